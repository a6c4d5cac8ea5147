#!/usr/bin/env bash
# code-server is VS Code's real workbench and extension host, served to a browser.
set -euo pipefail
version=4.114.0
prefix="${HEDDLE_TOOLS:-$HOME/.cache/heddle}/code-server"
if compgen -G "$prefix/conda-meta/code-server-$version-*.json" >/dev/null; then exit; fi
rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "code-server=$version"
