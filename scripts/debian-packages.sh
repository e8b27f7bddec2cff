#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing. APT=0 leaves the system alone.
# Usage: debian-packages.sh PACKAGE...
set -euo pipefail

[[ ${APT:-} != 0 ]] || exit 0

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt. Going on as if it had the equivalents of these Debian packages" >&2
    echo "(APT=0 hides this note): $*" >&2
    exit 0
fi

installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Architecture}\n')
native=$(dpkg --print-architecture)
missing=()
for package in $(printf '%s\n' "$@" | sort -u); do
    grep -qxF -e "installed $package $native" -e "installed $package all" <<<"$installed" ||
        missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif [[ -t 0 ]]; then
        sudo "$@"
    else
        sudo --non-interactive "$@"
    fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" >/dev/null
}

echo "Installing Debian packages: ${missing[*]}" >&2
# One broken source makes the update fail, though the others may have all that we need.
apt_get update || true
apt_get install --no-install-recommends "${missing[@]}" && exit 0

cat >&2 <<END
Could not install them. Have root run

    apt-get update && apt-get install --no-install-recommends ${missing[*]}

or, if you have these tools from elsewhere, run make again with APT=0.
END
exit 1
