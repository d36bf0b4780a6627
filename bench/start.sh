# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap and $repeats.
# The time from command to exit. Cold means that ptap's cache is empty, so the C compiler runs.

# sample_start SERIES EXPECTED PTAP-SCRIPT BPFTRACE-SCRIPT [OPTION...]
sample_start() {
    local series=$1 expected=$2 ours=$3 theirs=$4 state
    shift 4
    empty_cache
    for state in cold cached; do
        sample_time "$series-$state" "$ptap" "$@" -e "$ours"
        expect_line "$expected"
    done
    has_bpftrace || return 0
        # bpftrace 0.17 can abort while naming the frames of a process that has exited.
    sample_time "$series-bpftrace" bpftrace "$@" -e "$theirs"
    expect_line "$expected"
}

bench_start() {
    heading 'From command to exit'
    local round
    for ((round = 0; round < repeats; round++)); do
        sample_start hello '^hello world$' 'probe begin { println("hello world"); exit() }' \
            'BEGIN { printf("hello world\n"); exit() }'
        sample_start stack 'ordinary\+0x0/|^called$' \
            'probe process.function("ordinary") { print_ubacktrace() }' \
            "uprobe:$PWD/calls:ordinary { printf(\"called\n\") }" -c "$PWD/calls ordinary 1"
        sample_start calls '^exit_group$|^called$' \
            'probe syscall.* { if (argstr == "0") println(name) }' \
            'tracepoint:raw_syscalls:sys_enter /pid == cpid/ { printf("called\n") }' \
            -c "$PWD/calls ordinary 1"
    done
    row 'hello world, cold' ms "$(median hello-cold)" bpftrace "$(median hello-bpftrace)" 1/2
    row 'hello world, cached' ms "$(median hello-cached)" bpftrace "$(median hello-bpftrace)" 1/10
    row 'a backtrace from a function, cold' ms "$(median stack-cold)" \
        bpftrace "$(median stack-bpftrace)" 1/2
    row 'a backtrace from a function, cached' ms "$(median stack-cached)" \
        bpftrace "$(median stack-bpftrace)"
    row_alone 'syscall.* with argstr, cold' "$(printf '%.0f ms' "$(median calls-cold)")" '1000 ms' \
        "$(median calls-cold) <= 1000"
    row 'syscall.* with argstr, cached' ms "$(median calls-cached)" \
        'bpftrace, raw' "$(median calls-bpftrace)"
}
