# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap, $bench and $repeats.
# What being traced adds to the program's own system calls.

bench_system_calls() {
    heading "The program's own system calls"
    compile -o system_calls "$bench/system_calls.c"
    local round kind
    for ((round = 0; round < repeats; round++)); do
        for kind in 'plain 2000000' 'generic 2000000' 'watched 2000'; do
            # shellcheck disable=SC2086 # It is two words.
            sample_calls "${kind% *}-bare" 0 ./system_calls $kind
            sample_calls "${kind% *}-ptap" 1 "$ptap" -c "./system_calls $kind" -e '
                global hits
                probe process.function("main") { hits++ }
                probe end { printf("@hits: %d\n", hits) }'
        done
    done
    row 'getppid()' ns "$(median plain-ptap)" untraced "$(median plain-bare)" 1.02
    row 'the same through syscall(2)' ns "$(median generic-ptap)" untraced "$(median generic-bare)"
    row 'seteuid(), which is watched' ns "$(median watched-ptap)" untraced "$(median watched-bare)"
}
