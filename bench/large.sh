# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap and $repeats.
# Starting on large programs: rustc, whose two libraries have 350 MB, and node's 78,000 functions.

# sample_large SERIES COMMAND...: also the peak resident memory of its largest process.
sample_large() {
    local series=$1
    shift
    sample_time "$series" /usr/bin/time -f %M -o memory "$@"
    calculate "$(<memory) / 1000" >>"$series-memory.samples"
}

# rows_large WHAT SERIES MILLISECONDS MEGABYTES
rows_large() {
    row_alone "$1" "$(printf '%.0f ms' "$(median "$2")")" "$3 ms" "$(median "$2") <= $3"
    row_alone '  its peak memory' "$(printf '%.0f MB' "$(median "$2-memory")")" "$4 MB" \
        "$(median "$2-memory") <= $4"
}

measure_rustc() {
    local round job script='global n probe process.library("libc.so.6").function("write") { n++ }'
    job="$(rustc --print sysroot)/bin/rustc --version"
    capture "$ptap" -c "$job" -e "$script"
    for ((round = 0; round < repeats; round++)); do
        sample_large rustc "$ptap" -c "$job" -e "$script"
        expect_line '^n=1$'
        # shellcheck disable=SC2086 # These are several words.
        sample_large rustc-untraced $job
        ! has_bpftrace || sample_large rustc-bpftrace bpftrace -c "$job" -e 'uprobe:libc:write /pid == cpid/ { @n = count() }'
    done
    rows_large 'one libc probe on rustc, cached' rustc 134 97
    row '  the same time' ms "$(median rustc)" bpftrace "$(median rustc-bpftrace)" 1/2
    row '  the same time' ms "$(median rustc)" untraced "$(median rustc-untraced)"
}

measure_node() {
    local round
    for ((round = 0; round < repeats; round++)); do
        empty_cache
        sample_large node "$ptap" -w -c 'node -e 1' -e 'global n probe process.function("*") { n++ }'
        expect_line '^n=[0-9]{6,}$'
    done
    rows_large 'function("*") on node, cold' node 1600 121
}

bench_large() {
    heading 'Large programs, from command to exit'
    local name
    for name in rustc node; do
        if [[ -x /usr/bin/time ]] && command -v $name >/dev/null; then
            measure_$name
        else
            echo "$name: not measured, for want of it or of the package time"
        fi
    done
}
