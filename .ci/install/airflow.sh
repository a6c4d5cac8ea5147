#!/usr/bin/env bash
# Apache Airflow, which imports and runs an exported DAG.
set -euo pipefail

version=3.4.1
venv="${HEDDLE_TOOLS:-$HOME/.cache/heddle}/airflow"

[ -f "$venv/installed-$version" ] && exit 0
python3 -m venv --clear "$venv"
# Airflow has well over a hundred dependencies, which uv installs many times faster than pip.
"$venv/bin/pip" install --quiet --disable-pip-version-check "uv==0.14.0"
"$venv/bin/uv" pip install --quiet --system-certs --python "$venv/bin/python" "apache-airflow==$version"
touch "$venv/installed-$version"
