# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $ptap and $repeats; the $ are ptap's.
# Events that are written to a file. The program waits if ptap's buffer fills, so none is lost.

# expect_size OPTION_OF_WC SIZE: of the file events, which is then removed.
expect_size() {
    [[ $(wc "$1" <events) == "$2" ]] || die "wrong result: wc $1 of the events is not $2"
    rm events
}

sample_printing() {
    local many=10000000 few=500000
    sample_calls printf-ptap 0 "$ptap" -o events -c "./calls pushing $many" -e '
        probe process.function("pushing") { printf("%d %d %d\n", tid(), long_arg(1), long_arg(2)) }'
    expect_size -l $many
    has_bpftrace || return 0
    # With as large a buffer as ptap's. Where it loses events, its rate is that of the rest.
    capture env BPFTRACE_PERF_RB_PAGES=2048 bpftrace -o events -c "$PWD/calls pushing $few" \
        -e "uprobe:$PWD/calls:pushing { printf(\"%d %ld %ld\\n\", tid, arg0, arg1) }"
    calculate "$(sed -n 's/^nanoseconds: //p' output) * $few / $(grep -c ' 3$' events)" \
        >>printf-bpftrace.samples
    rm events
}

# sample_record SERIES COUNT ENTRY RETURN
sample_record() {
    sample_calls "$1" 0 "$ptap" -o events -c "./calls pushing $2" -e "
        probe process.function(\"pushing\") { $3 }
        probe process.function(\"pushing\").return { $4 }"
}

sample_recording() {
    local many=5000000
    sample_calls record-bare 0 ./calls pushing $many
    # What uftrace writes for an event: 16 bytes, with the time, the direction and an address.
    sample_record record-binary $many 'printf("%8b%8b", local_clock_ns(), uaddr() * 2)' \
        'printf("%8b%8b", local_clock_ns(), uaddr() * 2 + 1)'
    expect_size -c $((32 * many))
    sample_record record-text $many 'printf("%d > %s\n", local_clock_ns(), ppfunc())' \
        'printf("%d < %s\n", local_clock_ns(), ppfunc())'
    expect_size -l $((2 * many))
    command -v uftrace >/dev/null || return 0
    sample_calls record-uftrace 0 uftrace record --no-libcall --no-event -P pushing -d recorded \
        ./calls pushing $many
    capture uftrace report -d recorded
    expect_line " $many +pushing\$"
    rm -r recorded
}

# The program was running before, so it does not wait: what ptap cannot write in time is lost.
sample_callgraph() {
    local many=2000000 target tracer
    ./calls pushing $many stopped >timed &
    target=$!
    until grep -q '^State:.T' /proc/$target/status; do sleep 0.01; done
    rm -f events
    "$ptap" -x $target -o events -E 'probe begin { println("armed") }' --tool callgraph pushing \
        >output 2>errors </dev/null &
    tracer=$!
    until grep -qs armed events; do
        kill -0 $tracer || die 'failed: --tool callgraph'
        sleep 0.02
    done
    kill -CONT $target
    wait $target || die 'the traced program has failed'
    wait $tracer || die 'failed: --tool callgraph'
    sed -n 's/^nanoseconds: //p' timed >>callgraph.samples
    echo $((2 * many - $(grep -c ' pushing' events))) >>callgraph-lost.samples
    rm events
}

bench_output() {
    local round
    for ((round = 0; round < repeats; round++)); do
        sample_printing
        sample_recording
        sample_callgraph
    done
    heading 'Events written to a file'
    row 'printf of three values: time for an event' ns "$(median printf-ptap)" \
        bpftrace "$(median printf-bpftrace)" 1/10
    row 'entry and return, recorded with timestamps' ns "$(median_above record-binary record-bare)" \
        uftrace "$(median_above record-uftrace record-bare)" 1/2
    row 'the same, as lines of text' ns "$(median_above record-text record-bare)" \
        uftrace "$(median_above record-uftrace record-bare)"
    row '-x --tool callgraph: time added to a call' ns "$(median_above callgraph record-bare)" \
        uftrace "$(median_above record-uftrace record-bare)"
    local lost
    lost=$(sort -n callgraph-lost.samples | tail -n 1)
    row_alone '    the most records that a run has lost' "$lost" 0 "$lost == 0"
}
