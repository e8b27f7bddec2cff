# shellcheck shell=bash
_psi() {
    local word=${COMP_WORDS[COMP_CWORD]} choice
    COMPREPLY=()
    while read -r choice; do
        [[ $choice == "$word"* ]] && COMPREPLY+=("$choice")
    done < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
    return 0
}
complete -o default -F _psi psi
