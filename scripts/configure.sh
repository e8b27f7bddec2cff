#!/usr/bin/env bash
# Configures a CMake tree afresh if its options have changed, so that none lingers in the cache.
# Usage, from the top folder: configure.sh TREE OPTION...
set -euo pipefail

tree=$1
shift
wanted=$(printf '%s\n' "$PWD" "${CC:-}" "${CFLAGS:-}" "${LDFLAGS:-}" "$@")
[[ -e $tree/options && $(<"$tree/options") == "$wanted" ]] && exit 0

echo "Configuring $tree" >&2
rm -f "$tree/options" "$tree/CMakeCache.txt"
cmake -S . -B "$tree" -G Ninja --no-warn-unused-cli "$@" >/dev/null
echo "$wanted" >"$tree/options"
