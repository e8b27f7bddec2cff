#!/bin/sh
# Installed as build/bin/psilab: runs the checkout's package in the virtual environment.
build=$(dirname "$(readlink -f "$0")")/..
PYTHONPATH=$build/../testbed exec "$build/venv/bin/python" -P -m psilab "$@"
