#!/usr/bin/env bash
# Makes goals side by side, in the order given, each on one core and with a log in build/logs.
# It prints a summary of each, or the end of its log, and fails at the end if any has failed.
# Usage, from the top folder: test-parts.sh AT_ONCE GOAL...
set -euo pipefail

# All outside the checkout that a result depends on. Without dpkg, nothing is remembered.
machine() {
    dpkg-query --show || return
    uname --all
    id
    grep -m 1 -E '^(flags|Features)' /proc/cpuinfo
    echo "$PATH" build/venv/lib/*/site-packages/*.dist-info
    cat build/venv/pyvenv.cfg
    env | sed -nE '/^(PSI|PYTEST|ASAN|UBSAN|TSAN|LSAN)/p' | sort
}

if [[ $1 != --one ]]; then
    mkdir -p build/logs
    if [[ ${REMEMBER:-} != 0 ]] && key=$(machine 2>/dev/null | b2sum --length 64); then
        export PSI_PASSED=$PWD/build/passed/${key%% *}
        mkdir -p "$PSI_PASSED"
    fi
    printf '%s\n' "${@:2}" | xargs --max-args 1 --max-procs "$1" "$0" --one && exit
    echo "Some parts failed. Their logs are in build/logs." >&2
    exit 1
fi

goal=$2
log=build/logs/$goal.log
export PSI_REMEMBERED=$PWD/build/logs/$goal.remembered
: >"$PSI_REMEMBERED"
TIMEFORMAT='%0R s (%0U s user, %0S s system)'
if ! times=$({ time make --no-print-directory JOBS=1 IN_PARTS=1 "$goal" >"$log" 2>&1; } 2>&1); then
    printf 'FAILED  %s\n%s\n' "$goal" "$(tail -n 200 "$log" | sed 's/^/    /')"
    exit 1
fi

remembered=$(wc -l <"$PSI_REMEMBERED")
note=''
((remembered == 0)) || note=", with $remembered remembered from an earlier run"
summary=$(
    echo
    sed -nE -e 's/^=+ (.*) in [0-9].*=$/\1/p' \
        -e '/tests passed|^(SKIPPED|fuzz|clang-tidy:|Building without) /p' "$log"
    sed -nE '/^Skipped cases/,/^$/s/^  ([^:]*):.*/\1/p' "$log" | uniq | paste -sd , |
        sed -E "/./!d; s/,/, /g; s|.*|skipped: &; $log says why|"
)
printf 'ok      %-20s %s%s%s\n' "$goal" "$times" "$note" "${summary//$'\n'/$'\n    '}"
