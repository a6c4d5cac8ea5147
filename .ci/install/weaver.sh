#!/usr/bin/env bash
# Weaver itself, which the tests use as an oracle.
set -euo pipefail

version=0.10.0
venv="${HEDDLE_TOOLS:-$HOME/.cache/heddle}/weaver"

[ -f "$venv/installed-$version" ] && exit 0
python3 -m venv --clear "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check "weaverstack==$version"
touch "$venv/installed-$version"
