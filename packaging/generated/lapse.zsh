#compdef lapse
# Made by scripts/refresh from packaging/templates/lapse.zsh and the command's help.

local operands
local -a specs actions names=(
    'run:profile a program and print where its time went'
    'report:show a profile as a tree, a list, JSON or a web page'
    'top:watch a running program'
    'ctl:pause, resume, reset or snapshot a running program'
    'serve:show running programs to a browser and Prometheus'
    'export:write a profile for Perfetto, pprof, spreadsheets and other tools'
    'diff:tell what got slower or faster between two sets of runs'
    'merge:join the parts of an MPI job, or any profiles'
    'recover:save what killed programs left in shared memory'
    'doctor:check that this machine is ready to record'
)

if (( CURRENT == 2 )) || [[ $words[2] == help && CURRENT -eq 3 ]]; then
    if [[ $PREFIX == -* ]]; then compadd -- --help --version; else _describe command names; fi
    return
fi
shift words
(( CURRENT-- ))

case $words[1] in
    run)
        operands=program
        specs=(
            '*-o+[the profile]:FILE:_files'
            '*--output=[the profile]:FILE:_files'
            '*-q[print no report]'
            '*--quiet[print no report]'
            '*--repeat=[make N runs in one file, for `lapse diff`]:N: '
            '*--clock=[auto, ordered, fast or system]:MODE:(auto ordered fast system)'
            '*--budget=[time only a sample of tiny spans, to cost no more than this]:PERCENT: '
            '*--paused[record nothing until `lapse ctl resume`]'
            '*--checkpoint=[also save the figures this often while it runs]:TIME: '
            '*--deadline=[count longer spans as missed]:NAME=TIME: '
            '*--misses=[keep the N worst misses]:N: '
            '*--realtime[touch all memory first, so that no span takes a page fault]'
            '*--realtime-memory=[the same, with this much rather than 32M]:SIZE: '
            '*--trace[keep every span, for `lapse export`]'
            '*--keep=[keep every span of these sites]:NAMES: '
            '*--trace-buffer=[memory for kept spans that await the disk]:SIZE: '
            '*--energy[measure joules and watts, by RAPL and NVML]'
            '*--energy-period=[the same, reading this often rather than every 50ms]:TIME: '
            '*--ranks=[of an MPI job\: auto, whole (with their threads) or summed]:MODE:(auto whole summed)'
            '*--all-ranks[promise that every rank runs under lapse\: no roll call]'
            '*--include-functions=[of code built with -finstrument-functions\: record only]:NAMES: '
            '*--exclude-functions=[these, or leave these out]:NAMES: '
            '*--llm-ops[time each operator of llama.cpp, as well as each token]'
            '*--kokkos-fence[wait for each GPU kernel, to time it]'
            '*--no-cupti[record no GPU work, and leave CUPTI to PROGRAM]'
            '*--no-adapters[load nothing into PROGRAM]'
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        ;;
    report)
        operands=profile
        specs=(
            '*--tree[spans under the spans that they ran in (the default)]'
            '*--flat[each site once, wherever it ran]'
            '*--by=[a table for each thread, rank or phase]:GROUP:(thread rank phase)'
            '*--timeline[utilisation over time]'
            '*--from=[begin the timeline this long after the start of the run]:TIME: '
            '*--to=[end it this long after the start of the run]:TIME: '
            '*--bin=[list the timeline in bins of this length]:TIME: '
            '*--bins=[list the timeline in N bins]:N: '
            '*--misses[explain the worst missed deadlines, and triggers]'
            '*--sort=[total, self, count, mean, p50, p99, max or name]:KEY:(total self count mean p50 p99 max name)'
            '*--filter=[only names that contain TEXT, or fit it with * and ?]:TEXT: '
            '*--depth=[only the top N levels]:N: '
            '*--limit=[only the N costliest rows]:N: '
            '*--wide[every column and label, and names in full]'
            '*--json[for scripts]'
            '*--html=[one page with findings and charts, which opens offline]:FILE:_files'
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        ;;
    top)
        operands=pid
        specs=(
            '*-d+[between readings, such as 2 or 100ms]:TIME: '
            '*--interval=[between readings, such as 2 or 100ms]:TIME: '
            '*--view=[spans (the default), misses or threads]:VIEW:(spans misses threads)'
            '*--flat[each site once, rather than a tree]'
            '*--whole[the whole run, rather than the last interval]'
            '*--sort=[total, self, count, mean, p50, p99, max or name]:KEY:(total self count mean p50 p99 max name)'
            '*--filter=[only names that contain TEXT, or fit it with * and ?]:TEXT: '
            '*-b[plain text until the program ends]'
            '*--batch[plain text until the program ends]'
            '*-n+[plain text, and only N frames]:N: '
            '*--count=[plain text, and only N frames]:N: '
            '*-l[only list the programs that are recording]'
            '*--list[only list the programs that are recording]'
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        ;;
    ctl)
        operands=action
        specs=(
            '*-o+[another way to name a snapshot'"'"'s file]:FILE:_files'
            '*--output=[another way to name a snapshot'"'"'s file]:FILE:_files'
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        actions=(
            'pause:spans that begin in between are not recorded'
            'resume:spans that begin in between are not recorded'
            'reset:forget the figures so far'
            'snapshot:save the figures so far'
            'off:stop recording these sites'
            'on:record them again'
        )
        ;;
    serve)
        operands=pid
        specs=(
            '*--listen=[where to listen]:\[ADDRESS\:\]PORT: '
            '*-p+[the port alone]:PORT: '
            '*--port=[the port alone]:PORT: '
            '*--allow-host=[further names by which clients may ask for this server]:NAME,...: '
            '*--max-series=[the most series in a scrape]:N: '
            '*--idle-timeout=[when to close a silent connection]:TIME: '
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        ;;
    export)
        operands=profile
        specs=(
            '*-f+[one of those below]:NAME:(perfetto chrome otf2 pprof speedscope folded csv sqlite projections token-csv batch-csv wb-json wb-xml kokkos-csv kokkos-table kokkos-energy)'
            '*--format=[one of those below]:NAME:(perfetto chrome otf2 pprof speedscope folded csv sqlite projections token-csv batch-csv wb-json wb-xml kokkos-csv kokkos-table kokkos-energy)'
            '*-o+[- for standard output]:PATH:_files'
            '*--output=[- for standard output]:PATH:_files'
            '*--table=[for csv\: spans (the default), sites, thread_spans, rank_sites, kept, ...]:NAME:(spans sites run processes threads thread_spans ranks rank_sites phases phase_sites misses kept events gauges labels notes)'
            '*--from=[begin this long after the start of the run, such as 1.5s]:TIME: '
            '*--to=[end this long after the start of the run]:TIME: '
            '*--site=[names of spans, marks and gauges]:LIST: '
            '*--thread=[names or ids of threads]:LIST: '
            '*--rank=[ranks of an MPI job]:LIST: '
            '*--time-unit=[ms, us or ns]:UNIT:(ms us ns)'
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        ;;
    diff)
        operands=profile
        specs=(
            '*--metric=[total (the default), self, mean, p50, p90, p99, p99.9 or p99.99]:FIGURE:(total self mean p50 p90 p99 p99.9 p99.99)'
            '*--site=[only these sites]:NAMES: '
            '*--fail-above=[fail if a site is slower by more than this]:PERCENT: '
            '*--keep-failed[also use runs that crashed or did not exit with 0]'
            '*--limit=[show N rows rather than 30]:N: '
            '*--markdown[print in this form]'
            '*--json[print in this form]'
            '*--html=[also write a page]:FILE:_files'
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        ;;
    merge)
        operands=profile
        specs=(
            '*-o+[the result]:FILE:_files'
            '*--output=[the result]:FILE:_files'
            '*--whole[keep every rank whole, with its threads]'
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        ;;
    recover)
        operands=pid
        specs=(
            '*-o+[save to FILE instead]:FILE:_files'
            '*--output=[save to FILE instead]:FILE:_files'
            '*--list[show what there is, and change nothing]'
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        ;;
    doctor)
        operands=nothing
        specs=(
            '*-h[show the options, with examples]'
            '*--help[show the options, with examples]'
        )
        ;;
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
