#!/usr/bin/env bash
# Installs a dependency group of pyproject.toml into build/venv, unless it is there already.
# Usage, from the top folder: python-packages.sh GROUP
set -euo pipefail

group=$1
venv=build/venv
[[ $venv/has-$group -nt pyproject.toml ]] && exit 0

pip_install() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }

echo "Installing Python packages into $venv: $group" >&2
if [[ ! -e $venv/has-pip ]]; then
    scripts/debian-packages.sh python3 python3-venv ca-certificates
    "${PYTHON:-python3}" -m venv --clear "$venv"
    pip_install 'pip>=25.1' # the first that knows --group
    touch "$venv/has-pip"
fi
pip_install --group "$group"
touch "$venv/has-$group"
