# Made by scripts/refresh from packaging/templates/lapse.fish and the command's help.

function __lapse_needs_command
    set -l words (commandline -opc)
    test (count $words) = 1; or test "$words[2..]" = help
end

function __lapse_in
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]
end

# Prints the words of `lapse run` from its program on, but for the one being typed. Fails while options may follow.
function __lapse_program_words
    set -l valued -o --output --repeat --clock --budget --checkpoint --deadline --misses --realtime-memory --keep --trace-buffer --energy-period --ranks --include-functions --exclude-functions
    set -l words (commandline -opc)[3..]
    while set -q words[1]
        if contains -- $words[1] $valued
            set words $words[3..]
        else if test "$words[1]" = --
            string escape -- $words[2..]
            return 0
        else if string match -q -- '-*' $words[1]
            set -e words[1]
        else
            string escape -- $words
            return 0
        end
    end
    return 1
end

function __lapse_takes_options
    __lapse_in $argv[1]; and not begin
        __lapse_in run; and __lapse_program_words >/dev/null
    end
end

function __lapse_needs_action
    set -l words (commandline -opc)
    string match -qr '^ctl( \d+)?$' -- "$words[2..]"
end

function __lapse_program
    set -l words (__lapse_program_words) (commandline -ct)
    string match -q -- '-*' $words[1]; or complete -C "$words"
end

function __lapse_profile
    set -l typed (commandline -ct)
    complete -C "__lapse_any_file $typed" | string match -r '^[^\t]*(?:/|\.lapse|\.sum|\.sts)(?=\t|$)'
end

function __lapse_pid
    __fish_complete_pids
end

function __lapse_action
    if test (commandline -opc)[-1] = snapshot
        __fish_complete_path (commandline -ct)
    else if string match -qr '^\d' -- (commandline -ct)
        __lapse_pid
    end
end

complete -c lapse -f
complete -c lapse -n __lapse_needs_command -l help -d 'list the commands'
complete -c lapse -n __lapse_needs_command -l version -d 'show the version'

complete -c lapse -n __lapse_needs_command -a run -d 'profile a program and print where its time went'
complete -c lapse -n '__lapse_takes_options run' -s o -l output -r -F -d 'the profile'
complete -c lapse -n '__lapse_takes_options run' -s q -l quiet -d 'print no report'
complete -c lapse -n '__lapse_takes_options run' -l repeat -x -d 'make N runs in one file, for `lapse diff`'
complete -c lapse -n '__lapse_takes_options run' -l clock -x -a 'auto ordered fast system' -d 'auto, ordered, fast or system'
complete -c lapse -n '__lapse_takes_options run' -l budget -x -d 'time only a sample of tiny spans, to cost no more than this'
complete -c lapse -n '__lapse_takes_options run' -l paused -d 'record nothing until `lapse ctl resume`'
complete -c lapse -n '__lapse_takes_options run' -l checkpoint -x -d 'also save the figures this often while it runs'
complete -c lapse -n '__lapse_takes_options run' -l deadline -x -d 'count longer spans as missed'
complete -c lapse -n '__lapse_takes_options run' -l misses -x -d 'keep the N worst misses'
complete -c lapse -n '__lapse_takes_options run' -l realtime -d 'touch all memory first, so that no span takes a page fault'
complete -c lapse -n '__lapse_takes_options run' -l realtime-memory -x -d 'the same, with this much rather than 32M'
complete -c lapse -n '__lapse_takes_options run' -l trace -d 'keep every span, for `lapse export`'
complete -c lapse -n '__lapse_takes_options run' -l keep -x -d 'keep every span of these sites'
complete -c lapse -n '__lapse_takes_options run' -l trace-buffer -x -d 'memory for kept spans that await the disk'
complete -c lapse -n '__lapse_takes_options run' -l energy -d 'measure joules and watts, by RAPL and NVML'
complete -c lapse -n '__lapse_takes_options run' -l energy-period -x -d 'the same, reading this often rather than every 50ms'
complete -c lapse -n '__lapse_takes_options run' -l ranks -x -a 'auto whole summed' -d 'of an MPI job: auto, whole (with their threads) or summed'
complete -c lapse -n '__lapse_takes_options run' -l all-ranks -d 'promise that every rank runs under lapse: no roll call'
complete -c lapse -n '__lapse_takes_options run' -l include-functions -x -d 'of code built with -finstrument-functions: record only'
complete -c lapse -n '__lapse_takes_options run' -l exclude-functions -x -d 'these, or leave these out'
complete -c lapse -n '__lapse_takes_options run' -l llm-ops -d 'time each operator of llama.cpp, as well as each token'
complete -c lapse -n '__lapse_takes_options run' -l kokkos-fence -d 'wait for each GPU kernel, to time it'
complete -c lapse -n '__lapse_takes_options run' -l no-cupti -d 'record no GPU work, and leave CUPTI to PROGRAM'
complete -c lapse -n '__lapse_takes_options run' -l no-adapters -d 'load nothing into PROGRAM'
complete -c lapse -n '__lapse_takes_options run' -s h -l help -d 'show the options, with examples'
complete -c lapse -n '__lapse_in run' -a '(__lapse_program)'

complete -c lapse -n __lapse_needs_command -a report -d 'show a profile as a tree, a list, JSON or a web page'
complete -c lapse -n '__lapse_takes_options report' -l tree -d 'spans under the spans that they ran in (the default)'
complete -c lapse -n '__lapse_takes_options report' -l flat -d 'each site once, wherever it ran'
complete -c lapse -n '__lapse_takes_options report' -l by -x -a 'thread rank phase' -d 'a table for each thread, rank or phase'
complete -c lapse -n '__lapse_takes_options report' -l timeline -d 'utilisation over time'
complete -c lapse -n '__lapse_takes_options report' -l from -x -d 'begin the timeline this long after the start of the run'
complete -c lapse -n '__lapse_takes_options report' -l to -x -d 'end it this long after the start of the run'
complete -c lapse -n '__lapse_takes_options report' -l bin -x -d 'list the timeline in bins of this length'
complete -c lapse -n '__lapse_takes_options report' -l bins -x -d 'list the timeline in N bins'
complete -c lapse -n '__lapse_takes_options report' -l misses -d 'explain the worst missed deadlines, and triggers'
complete -c lapse -n '__lapse_takes_options report' -l sort -x -a 'total self count mean p50 p99 max name' -d 'total, self, count, mean, p50, p99, max or name'
complete -c lapse -n '__lapse_takes_options report' -l filter -x -d 'only names that contain TEXT, or fit it with * and ?'
complete -c lapse -n '__lapse_takes_options report' -l depth -x -d 'only the top N levels'
complete -c lapse -n '__lapse_takes_options report' -l limit -x -d 'only the N costliest rows'
complete -c lapse -n '__lapse_takes_options report' -l wide -d 'every column and label, and names in full'
complete -c lapse -n '__lapse_takes_options report' -l json -d 'for scripts'
complete -c lapse -n '__lapse_takes_options report' -l html -r -F -d 'one page with findings and charts, which opens offline'
complete -c lapse -n '__lapse_takes_options report' -s h -l help -d 'show the options, with examples'
complete -c lapse -n '__lapse_in report' -a '(__lapse_profile)'

complete -c lapse -n __lapse_needs_command -a top -d 'watch a running program'
complete -c lapse -n '__lapse_takes_options top' -s d -l interval -x -d 'between readings, such as 2 or 100ms'
complete -c lapse -n '__lapse_takes_options top' -l view -x -a 'spans misses threads' -d 'spans (the default), misses or threads'
complete -c lapse -n '__lapse_takes_options top' -l flat -d 'each site once, rather than a tree'
complete -c lapse -n '__lapse_takes_options top' -l whole -d 'the whole run, rather than the last interval'
complete -c lapse -n '__lapse_takes_options top' -l sort -x -a 'total self count mean p50 p99 max name' -d 'total, self, count, mean, p50, p99, max or name'
complete -c lapse -n '__lapse_takes_options top' -l filter -x -d 'only names that contain TEXT, or fit it with * and ?'
complete -c lapse -n '__lapse_takes_options top' -s b -l batch -d 'plain text until the program ends'
complete -c lapse -n '__lapse_takes_options top' -s n -l count -x -d 'plain text, and only N frames'
complete -c lapse -n '__lapse_takes_options top' -s l -l list -d 'only list the programs that are recording'
complete -c lapse -n '__lapse_takes_options top' -s h -l help -d 'show the options, with examples'
complete -c lapse -n '__lapse_in top' -a '(__lapse_pid)'

complete -c lapse -n __lapse_needs_command -a ctl -d 'pause, resume, reset or snapshot a running program'
complete -c lapse -n '__lapse_takes_options ctl' -s o -l output -r -F -d 'another way to name a snapshot'"'"'s file'
complete -c lapse -n '__lapse_takes_options ctl' -s h -l help -d 'show the options, with examples'
complete -c lapse -n '__lapse_in ctl' -a '(__lapse_action)'
complete -c lapse -n __lapse_needs_action -a pause -d 'spans that begin in between are not recorded'
complete -c lapse -n __lapse_needs_action -a resume -d 'spans that begin in between are not recorded'
complete -c lapse -n __lapse_needs_action -a reset -d 'forget the figures so far'
complete -c lapse -n __lapse_needs_action -a snapshot -d 'save the figures so far'
complete -c lapse -n __lapse_needs_action -a off -d 'stop recording these sites'
complete -c lapse -n __lapse_needs_action -a on -d 'record them again'

complete -c lapse -n __lapse_needs_command -a serve -d 'show running programs to a browser and Prometheus'
complete -c lapse -n '__lapse_takes_options serve' -l listen -x -d 'where to listen'
complete -c lapse -n '__lapse_takes_options serve' -s p -l port -x -d 'the port alone'
complete -c lapse -n '__lapse_takes_options serve' -l allow-host -x -d 'further names by which clients may ask for this server'
complete -c lapse -n '__lapse_takes_options serve' -l max-series -x -d 'the most series in a scrape'
complete -c lapse -n '__lapse_takes_options serve' -l idle-timeout -x -d 'when to close a silent connection'
complete -c lapse -n '__lapse_takes_options serve' -s h -l help -d 'show the options, with examples'
complete -c lapse -n '__lapse_in serve' -a '(__lapse_pid)'

complete -c lapse -n __lapse_needs_command -a export -d 'write a profile for Perfetto, pprof, spreadsheets and other tools'
complete -c lapse -n '__lapse_takes_options export' -s f -l format -x -a 'perfetto chrome otf2 pprof speedscope folded csv sqlite projections token-csv batch-csv wb-json wb-xml kokkos-csv kokkos-table kokkos-energy' -d 'one of those below'
complete -c lapse -n '__lapse_takes_options export' -s o -l output -r -F -d '- for standard output'
complete -c lapse -n '__lapse_takes_options export' -l table -x -a 'spans sites run processes threads thread_spans ranks rank_sites phases phase_sites misses kept events gauges labels notes' -d 'for csv: spans (the default), sites, thread_spans, rank_sites, kept, ...'
complete -c lapse -n '__lapse_takes_options export' -l from -x -d 'begin this long after the start of the run, such as 1.5s'
complete -c lapse -n '__lapse_takes_options export' -l to -x -d 'end this long after the start of the run'
complete -c lapse -n '__lapse_takes_options export' -l site -x -d 'names of spans, marks and gauges'
complete -c lapse -n '__lapse_takes_options export' -l thread -x -d 'names or ids of threads'
complete -c lapse -n '__lapse_takes_options export' -l rank -x -d 'ranks of an MPI job'
complete -c lapse -n '__lapse_takes_options export' -l time-unit -x -a 'ms us ns' -d 'ms, us or ns'
complete -c lapse -n '__lapse_takes_options export' -s h -l help -d 'show the options, with examples'
complete -c lapse -n '__lapse_in export' -a '(__lapse_profile)'

complete -c lapse -n __lapse_needs_command -a diff -d 'tell what got slower or faster between two sets of runs'
complete -c lapse -n '__lapse_takes_options diff' -l metric -x -a 'total self mean p50 p90 p99 p99.9 p99.99' -d 'total (the default), self, mean, p50, p90, p99, p99.9 or p99.99'
complete -c lapse -n '__lapse_takes_options diff' -l site -x -d 'only these sites'
complete -c lapse -n '__lapse_takes_options diff' -l fail-above -x -d 'fail if a site is slower by more than this'
complete -c lapse -n '__lapse_takes_options diff' -l keep-failed -d 'also use runs that crashed or did not exit with 0'
complete -c lapse -n '__lapse_takes_options diff' -l limit -x -d 'show N rows rather than 30'
complete -c lapse -n '__lapse_takes_options diff' -l markdown -d 'print in this form'
complete -c lapse -n '__lapse_takes_options diff' -l json -d 'print in this form'
complete -c lapse -n '__lapse_takes_options diff' -l html -r -F -d 'also write a page'
complete -c lapse -n '__lapse_takes_options diff' -s h -l help -d 'show the options, with examples'
complete -c lapse -n '__lapse_in diff' -a '(__lapse_profile)'

complete -c lapse -n __lapse_needs_command -a merge -d 'join the parts of an MPI job, or any profiles'
complete -c lapse -n '__lapse_takes_options merge' -s o -l output -r -F -d 'the result'
complete -c lapse -n '__lapse_takes_options merge' -l whole -d 'keep every rank whole, with its threads'
complete -c lapse -n '__lapse_takes_options merge' -s h -l help -d 'show the options, with examples'
complete -c lapse -n '__lapse_in merge' -a '(__lapse_profile)'

complete -c lapse -n __lapse_needs_command -a recover -d 'save what killed programs left in shared memory'
complete -c lapse -n '__lapse_takes_options recover' -s o -l output -r -F -d 'save to FILE instead'
complete -c lapse -n '__lapse_takes_options recover' -l list -d 'show what there is, and change nothing'
complete -c lapse -n '__lapse_takes_options recover' -s h -l help -d 'show the options, with examples'
complete -c lapse -n '__lapse_in recover' -a '(__lapse_pid)'

complete -c lapse -n __lapse_needs_command -a doctor -d 'check that this machine is ready to record'
complete -c lapse -n '__lapse_takes_options doctor' -s h -l help -d 'show the options, with examples'
