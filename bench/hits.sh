# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap and $repeats.
# What a probe adds to each call. Every tracer's count must equal the number of calls.

# sample_calls SERIES HITS COMMAND...
sample_calls() {
    local series=$1 hits=$2
    shift 2
    capture "$@"
    expect_line '^nanoseconds: '
    ((hits == 0)) || expect_line "^@hits: $hits\$"
    sed -n 's/^nanoseconds: //p' output >>"$series.samples"
}

sample_counting() {
    local name=$1 many=20000000 few=200000
    sample_calls "$name-bare" 0 ./calls "$name" $many
    sample_calls "$name-ptap" $many "$ptap" -c "./calls $name $many" -e '
        global hits
        probe process.function(@1) { hits++ }
        probe end { printf("@hits: %d\n", hits) }' "$name"
    has_bpftrace || return 0
    sample_calls "$name-bpftrace" $few bpftrace -c "$PWD/calls $name $few" \
        -e "uprobe:$PWD/calls:$name { @hits = count() }"
}

sample_latency() {
    local many=5000000 few=200000
    sample_calls latency-ptap $many "$ptap" -c "./calls ordinary $many" -e '
        global latency
        probe process.function("ordinary").return {
            latency <<< gettimeofday_ns() - @entry(gettimeofday_ns())
        }
        probe end { printf("@hits: %d\n", @count(latency)); print(@hist_log(latency)) }'
    has_bpftrace || return 0
    # The histogram's own buckets give the count, so bpftrace does no more work than ptap.
    sample_calls latency-bpftrace 0 bpftrace -c "$PWD/calls ordinary $few" -e "
        uprobe:$PWD/calls:ordinary { @start[tid] = nsecs }
        uretprobe:$PWD/calls:ordinary { @latency = hist(nsecs - @start[tid]); delete(@start[tid]) }"
    [[ $(awk -F'[])]' '/^\[/ { sum += $2 } END { print sum }' output) == "$few" ]] ||
        die "wrong result: bpftrace's histogram does not hold $few calls"
}

# sample_fact SERIES CONDITION: a probe that counts while the condition holds, which is always.
sample_fact() {
    local many=30000000
    [[ $1 != ppid ]] || many=1000000
    sample_calls "$1" $many "$ptap" -c "./calls ordinary $many" -e "global hits
        probe process.function(\"ordinary\") { if ($2) hits++ }
        probe end { printf(\"@hits: %d\\n\", hits) }"
}

# The probe's first hit makes its condition false, and the time includes the wait until it is out.
sample_switched_off() {
    local many=1000000000
    sample_calls off-bare 0 ./calls ordinary $many
    sample_calls off-ptap 1 "$ptap" -c "./calls ordinary $many" -e '
        global hits
        probe process.function("ordinary") if (!hits) { hits++ }
        probe end { printf("@hits: %d\n", hits) }'
    sample_calls never-ptap 0 "$ptap" -c "./calls ordinary $many" -e '
        global wanted
        probe process.function("ordinary") if (wanted) { println("hit") }
        probe timer.s(1000) { wanted = 1 }'
}

bench_hits() {
    heading 'Time added to a call'
    local round
    for ((round = 0; round < repeats; round++)); do
        sample_counting ordinary
        sample_counting pushing
        sample_calls trampoline 20000000 ./calls trampoline 20000000
        sample_latency
        sample_fact uid "uid() == $UID"
        sample_fact execname 'execname() == "calls"'
        sample_fact ppid 'ppid() > 0'
        sample_switched_off
    done
    local counting
    counting=$(median_above ordinary-ptap ordinary-bare)
    row 'counting entry probe' ns "$counting" \
        bpftrace "$(median_above ordinary-bpftrace ordinary-bare)" 1/100
    row 'counting entry probe' ns "$counting" \
        'bare trampoline' "$(median_above trampoline ordinary-bare)" 1/2
    row 'counting entry probe' ns "$counting" 'an empty call' "$(median ordinary-bare)" 1.5
    row 'the same, on a function that opens with push' ns "$(median_above pushing-ptap pushing-bare)" \
        bpftrace "$(median_above pushing-bpftrace pushing-bare)"
    row 'entry and return, with a latency histogram' ns "$(median_above latency-ptap ordinary-bare)" \
        bpftrace "$(median_above latency-bpftrace ordinary-bare)" 1/30
    local fact
    for fact in uid execname; do
        row "counting if $fact() is right" ns "$(median_above $fact ordinary-bare)" \
            'ppid(), a call' "$(median_above ppid ordinary-bare)" 1/10
    done
    row 'a whole call, if the condition is false' ns "$(median never-ptap)" untraced "$(median off-bare)" 1.02
    row 'the same, in the 2 s after it became false' ns "$(median off-ptap)" untraced "$(median off-bare)"
}
