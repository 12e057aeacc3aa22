#compdef lapse
# @NOTICE@

local operands
local -a specs actions names=(
    @NAMES@
)

if (( CURRENT == 2 )) || [[ $words[2] == help && CURRENT -eq 3 ]]; then
    if [[ $PREFIX == -* ]]; then compadd -- --help --version; else _describe command names; fi
    return
fi
shift words
(( CURRENT-- ))

case $words[1] in
    @COMMANDS@
    *) return 1 ;;
esac

case $operands in
    program) _arguments -S $specs '(-)1:program:_command_names -e' '(-)*::argument:_normal' ;;
    profile) _arguments -S $specs '*:profile:_files -g "*.(lapse|sum|sts)(-.)"' ;;
    pid) _arguments -S $specs ':process:_pids' ;;
    action)
        if [[ $words[CURRENT-1] == snapshot ]]; then
            _files
        elif [[ $PREFIX == [0-9]* ]]; then
            _pids
        elif [[ $PREFIX != -* && ( CURRENT -eq 2 || $words[CURRENT-1] == <-> ) ]]; then
            _describe action actions
        else
            _arguments -S $specs '*: : '
        fi
        ;;
    *) _arguments -S $specs ;;
esac
