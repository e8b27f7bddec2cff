#!/usr/bin/env bash
# Runs the fuzzers of build/fuzz, JOBS at a time: each for some seconds on a corpus that it keeps,
# or briefly and repeatably from its seeds alone.
# Usage, from the top folder: fuzz.sh SECONDS|briefly [NAME...]
set -euo pipefail

length=$1
shift
if (($# != 1)); then
    if (($# == 0)); then
        mapfile -t names < <(basename -s _fuzz.c core/tests/fuzz/*_fuzz.c)
        set -- "${names[@]}"
    fi
    printf '%s\n' "$@" | xargs -n 1 -P "${JOBS:-2}" "$0" "$length"
    exit
fi

name=$1
if [[ $length == briefly ]]; then
    case $name in
    jobs) runs=30 ;;
    messages) runs=250 ;;
    shards) runs=100 ;;
    stores) runs=300 ;;
    wire) runs=1500 ;;
    *) runs=2500 ;;
    esac
    corpus=build/fuzz/brief/$name
    limits=(-seed=1 -runs="$runs" -reload=0)
    rm -rf "$corpus"
else
    corpus=build/fuzz/corpus/$name
    limits=(-max_total_time="$length")
fi

mkdir -p "$corpus"
if ! "build/fuzz/bin/${name}_fuzz" "${limits[@]}" -timeout=60 -artifact_prefix="$corpus-" \
    "$corpus" >"$corpus.log" 2>&1; then
    echo "fuzz $name: FAILED; all of this is in $corpus.log"
    grep -v '^#[0-9]' "$corpus.log" | tail -n 80
    exit 1
fi
echo "fuzz $name: $(grep -o 'DONE.*corp: [0-9]*' "$corpus.log" | cut -c 8-); $(tail -n 1 "$corpus.log")"
