# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap, $bench and $repeats.
# The time from the command to "Tracing 1 process", on a node and a JVM that were running before.
# Each run must then see events. The first run has an empty cache, and the second has the first's.

# sample_live SERIES EXPECTED PTAP-ARGUMENT...
sample_live() {
    local series=$1 expected=$2 state
    shift 2
    empty_cache
    for state in first again; do
        capture ./until_live "$series-$state.samples" "$ptap" "$@"
        expect_line "$expected"
    done
}

row_live() {
    local time
    time=$(median "$2")
    row_alone "$1" "$(printf '%.0f ms' "$time")" '300 ms' "$time <= 300"
}

# measure_live NAME OWNER FUNCTION COMMAND...: OWNER starts a probe point for the function's file.
measure_live() {
    local name=$1 owner=$2 function=$3 service round
    shift 3
    if ! command -v "$1" >/dev/null; then
        echo "$name: not measured, for want of $1"
        return
    fi
    "$@" <ticker-orders >ticker-answers &
    service=$!
    {
        read -r || die "$name has failed"
        for ((round = 0; round < repeats; round++)); do
            sample_live "$name-heap" 'allocations' --tool heap -x $service
            sample_live "$name-latency" "^$function: [1-9][0-9]* calls" --tool latency "$function" -x $service
            sample_live "$name-script" '^@hits: [1-9]' -x $service -e "global hits
                probe $owner.function(\"$function\") { hits++ }
                probe end { printf(\"@hits: %d\n\", hits) }"
        done
    } 3>ticker-orders <ticker-answers
    wait $service || die "$name has failed"
    row_live "$name: a cached script" "$name-script-again"
    row_live "$name: --tool heap" "$name-heap-again"
    row_live "$name: --tool heap, with an empty cache" "$name-heap-first"
    row_live "$name: --tool latency" "$name-latency-again"
    row_live "$name: --tool latency, with an empty cache" "$name-latency-first"
}

bench_live() {
    heading 'From command to live probes'
    compile -o until_live "$bench/until_live.c" -lutil
    mkfifo ticker-orders ticker-answers
    measure_live node process uv_fs_scandir node "$bench/ticker.js"
    measure_live JVM 'process.library("libjvm.so")' JVM_Sleep java "$bench/Ticker.java"
}
