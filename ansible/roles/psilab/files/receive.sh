#!/bin/sh
# receive.sh FOLDER NAME SHA256: installs standard input as FOLDER/NAME, if it has that checksum.
set -e
umask 022

# Marks each folder that it makes, so that remove.sh can tell ours from the user's.
make_folder() {
    [ ! -d "${1:-/}" ] || return 0
    make_folder "${1%/*}"
    if error=$(mkdir "$1" 2>&1); then
        : >"$1/.made-by-psilab"
    elif [ ! -d "$1" ]; then # else another inventory host on this machine was first
        echo "$error; set psilab_dir to a folder that this user can write to" >&2
        cat >/dev/null # or the sender would see only a broken pipe
        exit 1
    fi
}
make_folder "$1"

# A rename never shows half a file, and can replace a program that is running.
part="$1/.part.$$"
trap 'rm -f "$part"' EXIT
cat >"$part" || {
    cat >/dev/null
    exit 1
}
sum=$(sha256sum <"$part")
if [ "${sum%% *}" != "$3" ]; then
    echo "the checksum of $2 is wrong after copying; check the device's storage and connection" >&2
    exit 1
fi
chmod 755 "$part"
mv -f "$part" "$1/$2"
