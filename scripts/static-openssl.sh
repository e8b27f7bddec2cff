#!/usr/bin/env bash
# Unpacks Debian's OpenSSL for an architecture into build/openssl/ARCH, as include/ and lib/.
# A multiarch install would upgrade the host's libc, so apt gets a state folder of its own, and
# needs no root.
# Usage, from the top folder: static-openssl.sh ARCH
set -euo pipefail

arch=$1
prefix=build/openssl/$arch
[[ -e $prefix/lib/libcrypto.a ]] && exit 0

work=$PWD/$prefix.partial
rm -rf "$work"
mkdir -p "$work"/{lists/partial,cache,prefix/{include,lib}}
touch "$work/status"
# Read after the system's settings, whose hooks would tidy the system's own cache.
printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$work/apt.conf"

apt_get() {
    (cd "$work" && apt-get -qq -c apt.conf -o "Dir::State::Lists=$work/lists" \
        -o "Dir::State::Status=$work/status" -o "Dir::Cache=$work/cache" \
        -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o Acquire::Languages=none \
        -o "APT::Sandbox::User=$(id -un)" "$@")
}

echo "Downloading OpenSSL for $arch" >&2
# A source that lacks this architecture fails the update, but another may have the package.
apt_get update || true
if ! apt_get download "libssl-dev:$arch"; then
    echo "apt has no libssl-dev for $arch. Put a static OpenSSL 3 for it into $prefix," >&2
    echo "as include/openssl/, lib/libcrypto.a and lib/libssl.a, and run make again." >&2
    exit 1
fi

dpkg --extract "$work"/libssl-dev_*.deb "$work/files"
cp -r "$work"/files/usr/include/{,*-linux-*/}openssl "$work/prefix/include"
cp "$work"/files/usr/lib/*-linux-*/lib{crypto,ssl}.a "$work/prefix/lib"
rm -rf "$prefix"
mv "$work/prefix" "$prefix"
rm -rf "$work"
