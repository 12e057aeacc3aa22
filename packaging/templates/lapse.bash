# shellcheck shell=bash disable=SC2207
# @NOTICE@

# Sets `values` to what option $2 of subcommand $1 takes: PATH, some words, or any text. Fails if it takes nothing.
_lapse_values() {
    case $1:$2 in
        @VALUES@
        *) return 1 ;;
    esac
}

# Whether the program of `lapse run` begins at or before the cursor. If so, completes it as a command of its own.
_lapse_program() {
    local at

    for ((at = 2; at <= COMP_CWORD; at++)); do
        if _lapse_values run "${COMP_WORDS[at]}"; then
            ((at++))
        elif [[ ${COMP_WORDS[at]} == +([=:]) ]]; then
            # bash makes words of these, so what follows is more of a value.
            ((at++))
        elif [[ ${COMP_WORDS[at]} == -- && $at -lt $COMP_CWORD ]]; then
            _command_offset $((at + 1))
            return 0
        elif [[ ${COMP_WORDS[at]} != -* && ${COMP_WORDS[at - 1]} != = ]]; then
            _command_offset "$at"
            return 0
        fi
    done
    return 1
}

_lapse() {
    @NAMES@
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split operands options actions values
    _init_completion -s || return

    if ((cword == 1)) || [[ ${words[1]} == help && cword -eq 2 ]]; then
        [[ $cur == -* ]] && names='--help --version'
        COMPREPLY=($(compgen -W "$names" -- "$cur"))
        return
    fi
    case ${words[1]} in
        @COMMANDS@
        *) return ;;
    esac
    [[ $operands == program ]] && _lapse_program && return

    if _lapse_values "${words[1]}" "$prev"; then
        if [[ $values == PATH ]]; then _filedir; else COMPREPLY=($(compgen -W "$values" -- "$cur")); fi
    elif [[ $cur == -* ]]; then
        COMPREPLY=($(compgen -W "$options" -- "$cur"))
    elif [[ $operands == profile ]]; then
        _filedir '@(lapse|sum|sts)'
    elif [[ $operands == pid ]]; then
        _pids
    elif [[ $operands == action && $prev == snapshot ]]; then
        _filedir
    elif [[ $operands == action && ($cword -eq 2 || $prev == +([0-9])) ]]; then
        if [[ $cur == [0-9]* ]]; then _pids; else COMPREPLY=($(compgen -W "$actions" -- "$cur")); fi
    fi
}

complete -F _lapse lapse
