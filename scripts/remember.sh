#!/usr/bin/env bash
# Runs a test, unless it has passed before with the same words, inputs and machine: then it prints
# what the test printed. An input is a file or a folder. Only `make test` remembers, through the
# variables that test-parts.sh sets.
# Usage: remember.sh INPUT... -- COMMAND...
set -euo pipefail

inputs=()
while [[ $1 != -- ]]; do
    inputs+=("$1")
    shift
done
shift
[[ ${PSI_PASSED:-} ]] || exec "$@"

key() {
    {
        printf '%s\n' "$@"
        find -H "${inputs[@]}" -name __pycache__ -prune -o -xtype f -printf '%m %p\n' | sort
        find -H "${inputs[@]}" -name __pycache__ -prune -o -xtype f -exec b2sum {} + | sort
    } | b2sum --length 128 | cut -d ' ' -f 1
}

before=$(key "$@")
passed=$PSI_PASSED/$before
if [[ -e $passed ]]; then
    echo >>"$PSI_REMEMBERED"
    exec cat "$passed"
fi

trap 'rm -f "$passed.$$"' EXIT
# A test's own children must not look here.
env --unset=PSI_PASSED "$@" | tee "$passed.$$"
[[ $(key "$@") != "$before" ]] || mv "$passed.$$" "$passed"
