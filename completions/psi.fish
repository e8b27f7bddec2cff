function __psi_choices
    set -l words (commandline -opc)
    $words[1] --complete $words[2..] 2>/dev/null
end
complete -c psi -n '__psi_choices | string length -q' -f -a '(__psi_choices)'
