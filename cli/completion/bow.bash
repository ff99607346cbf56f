# bash completion for bow. The options are read from the command's own help.

_bow() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} words
    # bash makes three words of --format=file.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        words="schema info head cat validate dump convert diff repair help --help --version"
    else
        case $command:$previous:$current in
        head:-f:* | head:--format:* | cat:-f:* | cat:--format:*) words="table jsonl" ;;
        *:-f:* | *:--format:*) words="file stream" ;;
        *:--compression:*) words="none lz4 zstd" ;;
        *:--limit:*)
            words="depth= fields= metadata_bytes= body_bytes= decompressed_bytes= dictionary_bytes="
            compopt -o nospace 2>/dev/null
            ;;
        *:*:-*)
            words=$("$1" help "$command" 2>/dev/null |
                sed -n '/^Options:/,$s/^ .\{5\}\(--[a-z-]*\).*/\1/p')
            ;;
        esac
    fi
    COMPREPLY=()
    local word
    for word in $words; do
        [[ $word == "$current"* ]] && COMPREPLY+=("$word")
    done
    return 0
}

complete -o default -F _bow bow
