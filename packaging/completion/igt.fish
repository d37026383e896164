# igt itself says what may come next, from its real options.
function __igt_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    for line in ($words[1] --complete $words[2..-1] "$current" 2>/dev/null)
        switch $line
            case :files
                complete -C "__igt_has_no_completions $current"
            case :programs
                __fish_complete_command
            case '*'
                printf '%s\n' $line
        end
    end
end
complete -c igt -f -a '(__igt_complete)'
