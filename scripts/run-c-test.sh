#!/usr/bin/env bash
# Runs a C test for ctest, and writes the cases that it skipped to a file of notes. The exit status
# is 77 if it skipped some and passed none. The second form prints all the notes in a folder.
# Usage: run-c-test.sh NOTES COMMAND...
#        run-c-test.sh --list FOLDER
set -euo pipefail

if [[ $1 == --list ]]; then
    [[ -d $2 ]] || exit 0
    printf '\nSkipped cases, with the tests that skipped them:\n'
    cd "$2"
    awk '{ tests[$0] = tests[$0] " " FILENAME }
         END { for (what in tests) print "  " what " (" substr(tests[what], 2) ")" }' [[:alnum:]]* | sort
    exit
fi

notes=$1
shift
programs=()
for word; do
    [[ ! -f $word ]] || programs+=("$word")
done
exec 3>&1
output=$("${0%/*}/remember.sh" "${programs[@]:-/dev/null}" -- "$@" | tee >(cat >&3))
skipped=$(sed -n 's/^skipped //p' <<<"$output" | sort -u)
[[ $skipped ]] || exit 0
mkdir -p "${notes%/*}"
echo "$skipped" >"$notes"
grep -q '^ok ' <<<"$output" || exit 77
