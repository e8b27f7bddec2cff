#compdef psi
local -a choices=(${(f)"$($words[1] --complete ${words[2,CURRENT-1]} 2>/dev/null)"})
if (($#choices)); then compadd -a choices; else _files; fi
