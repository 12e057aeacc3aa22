# shellcheck shell=bash disable=SC2207
# Made by scripts/refresh from packaging/templates/lapse.bash and the command's help.

# Sets `values` to what option $2 of subcommand $1 takes: PATH, some words, or any text. Fails if it takes nothing.
_lapse_values() {
    case $1:$2 in
        run:-o | run:--output) values='PATH' ;;
        run:--repeat) values='' ;;
        run:--clock) values='auto ordered fast system' ;;
        run:--budget) values='' ;;
        run:--checkpoint) values='' ;;
        run:--deadline) values='' ;;
        run:--misses) values='' ;;
        run:--realtime-memory) values='' ;;
        run:--keep) values='' ;;
        run:--trace-buffer) values='' ;;
        run:--energy-period) values='' ;;
        run:--ranks) values='auto whole summed' ;;
        run:--include-functions) values='' ;;
        run:--exclude-functions) values='' ;;
        report:--by) values='thread rank phase' ;;
        report:--from) values='' ;;
        report:--to) values='' ;;
        report:--bin) values='' ;;
        report:--bins) values='' ;;
        report:--sort) values='total self count mean p50 p99 max name' ;;
        report:--filter) values='' ;;
        report:--depth) values='' ;;
        report:--limit) values='' ;;
        report:--html) values='PATH' ;;
        top:-d | top:--interval) values='' ;;
        top:--view) values='spans misses threads' ;;
        top:--sort) values='total self count mean p50 p99 max name' ;;
        top:--filter) values='' ;;
        top:-n | top:--count) values='' ;;
        ctl:-o | ctl:--output) values='PATH' ;;
        serve:--listen) values='' ;;
        serve:-p | serve:--port) values='' ;;
        serve:--allow-host) values='' ;;
        serve:--max-series) values='' ;;
        serve:--idle-timeout) values='' ;;
        export:-f | export:--format) values='perfetto chrome otf2 pprof speedscope folded csv sqlite projections token-csv batch-csv wb-json wb-xml kokkos-csv kokkos-table kokkos-energy' ;;
        export:-o | export:--output) values='PATH' ;;
        export:--table) values='spans sites run processes threads thread_spans ranks rank_sites phases phase_sites misses kept events gauges labels notes' ;;
        export:--from) values='' ;;
        export:--to) values='' ;;
        export:--site) values='' ;;
        export:--thread) values='' ;;
        export:--rank) values='' ;;
        export:--time-unit) values='ms us ns' ;;
        diff:--metric) values='total self mean p50 p90 p99 p99.9 p99.99' ;;
        diff:--site) values='' ;;
        diff:--fail-above) values='' ;;
        diff:--limit) values='' ;;
        diff:--html) values='PATH' ;;
        merge:-o | merge:--output) values='PATH' ;;
        recover:-o | recover:--output) values='PATH' ;;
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
    local names='run report top ctl serve export diff merge recover doctor'
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split operands options actions values
    _init_completion -s || return

    if ((cword == 1)) || [[ ${words[1]} == help && cword -eq 2 ]]; then
        [[ $cur == -* ]] && names='--help --version'
        COMPREPLY=($(compgen -W "$names" -- "$cur"))
        return
    fi
    case ${words[1]} in
        run) operands=program options='--output --quiet --repeat --clock --budget --paused --checkpoint --deadline --misses --realtime --realtime-memory --trace --keep --trace-buffer --energy --energy-period --ranks --all-ranks --include-functions --exclude-functions --llm-ops --kokkos-fence --no-cupti --no-adapters --help' ;;
        report) operands=profile options='--tree --flat --by --timeline --from --to --bin --bins --misses --sort --filter --depth --limit --wide --json --html --help' ;;
        top) operands=pid options='--interval --view --flat --whole --sort --filter --batch --count --list --help' ;;
        ctl) operands=action options='--output --help' actions='pause resume reset snapshot off on' ;;
        serve) operands=pid options='--listen --port --allow-host --max-series --idle-timeout --help' ;;
        export) operands=profile options='--format --output --table --from --to --site --thread --rank --time-unit --help' ;;
        diff) operands=profile options='--metric --site --fail-above --keep-failed --limit --markdown --json --html --help' ;;
        merge) operands=profile options='--output --whole --help' ;;
        recover) operands=pid options='--output --list --help' ;;
        doctor) operands=nothing options='--help' ;;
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
