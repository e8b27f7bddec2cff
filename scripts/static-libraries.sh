#!/usr/bin/env bash
# Unpacks Debian's builds of the libraries that psi needs, for an architecture, into
# build/libraries/ARCH, as include/ and lib/. A multiarch install would upgrade the host's libc, so
# apt gets a state folder of its own, and needs no root.
# Usage, from the top folder: static-libraries.sh ARCH
set -euo pipefail

arch=$1
prefix=build/libraries/$arch
packages=(libssl-dev libsqlite3-dev libxxhash-dev libutf8proc-dev zlib1g-dev)
headers=(openssl sqlite3.h xxhash.h utf8proc.h zlib.h zconf.h)
archives=(libcrypto.a libssl.a libsqlite3.a libutf8proc.a libz.a)
(cd "$prefix/lib" && ls "${archives[@]}") &>/dev/null && exit 0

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

echo "Downloading ${packages[*]} for $arch" >&2
# A source that lacks this architecture fails the update, but another may have the packages.
apt_get update || true
if ! apt_get download "${packages[@]/%/:$arch}"; then
    echo "apt lacks one of ${packages[*]} for $arch. Put static builds into $prefix," >&2
    echo "with ${headers[*]} in include/ and ${archives[*]} in lib/, and run make again." >&2
    exit 1
fi

for package in "$work"/*.deb; do
    dpkg --extract "$package" "$work/files"
done
(cd "$work/files/usr/include" && cp -r "${headers[@]}" ./*-linux-*/openssl "$work/prefix/include")
(cd "$work"/files/usr/lib/*-linux-* && cp "${archives[@]}" "$work/prefix/lib")
rm -rf "$prefix"
mv "$work/prefix" "$prefix"
rm -rf "$work"
