#!/usr/bin/env bash
# Sets up Intel IPP Crypto and prints its prefix, or prints nothing and says why not.
# IPP=0 goes without. IPP=1 makes a failed set-up an error. Run it from the top folder.
set -euo pipefail

failed=build/ipp-failed

without() {
    echo "Building without the ipp back end: $1" >&2
    exit 0
}

[[ $(uname -m) == x86_64 ]] || exit 0
[[ ${IPP:-} != 0 ]] || without "IPP=0."

# A failure is remembered, so that an offline machine does not wait for pip at every build.
if [[ ${IPP:-} == 1 || ! -e $failed ]] && scripts/python-packages.sh ipp >&2; then
    rm -f "$failed"
    echo "$PWD/build/venv"
elif [[ ${IPP:-} == 1 ]]; then
    echo "Could not install Intel IPP Crypto, which IPP=1 demands." >&2
    exit 1
else
    mkdir -p build
    touch "$failed"
    without "Intel's packages could not be installed. 'make IPP=1' tries again."
fi
