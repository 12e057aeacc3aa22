# @NOTICE@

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
    @VALUED@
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
@COMMANDS@
