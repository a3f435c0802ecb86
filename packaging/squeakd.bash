# shellcheck shell=bash
# Completes commands and options from the program's own help, and anything else as a file.
_squeakd() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\) .*/\1/p')
    elif [[ $3 == --preset ]]; then
        choices='mouse mouse-pup rat finch'
    elif [[ $3 == --format ]]; then
        choices='csv jsonl raven audacity mupet das'
    elif ((COMP_CWORD == 2)) && [[ $3 == dictionary || $3 == trial ]]; then
        choices=$("$1" "$3" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _squeakd squeakd
