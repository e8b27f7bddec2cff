#!/bin/sh
# inspect.sh DIR: prints facts as KEY=VALUE, and the checksums of what is installed under DIR.
command -v sha256sum >/dev/null || {
    echo "it has no sha256sum; install coreutils, busybox or toybox" >&2
    exit 1
}
echo "dir=$1"
echo "system=$(uname -s)"
# Android's own word counts, as a phone may run only 32-bit programs on a 64-bit kernel.
cpu=$(getprop ro.product.cpu.abi 2>/dev/null)
echo "cpu=${cpu:-$(uname -m)}"
cd "$1" 2>/dev/null || exit 0
for file in psilab-*/psi psilab-*/*.sh; do
    # A copy that has lost its mode counts as damaged.
    if [ -f "$file" ] && [ -x "$file" ]; then
        sum=$(sha256sum <"$file") && echo "$file=${sum%% *}"
    fi
done
exit 0
