# shellcheck shell=bash disable=SC2154 # bench/run sets $bench, $ptap and $repeats.
# itrace and btrace beside valgrind's tools and a ptrace single-stepper.

# count_with SERIES COMMAND PROBES: times the command under probes that count in n or m; sets $events.
count_with() {
    sample_time "$1" "$ptap" -w -c "$2" -e "global n, m probe begin { m[\"\"] = 0 } $3
        probe end { foreach (key in m) n += m[key]; println(\"events \", n) }"
    expect_line 'events [0-9]+$'
    events=$(grep -aoE 'events [0-9]+$' output | cut -d' ' -f2)
}

# under_valgrind SERIES COMMAND TOOL
under_valgrind() {
    # shellcheck disable=SC2086 # The command is several words.
    ! command -v valgrind >/dev/null || sample_time "$1" valgrind --tool="$3" $2
}

bench_tracing() {
    heading 'Every instruction, every branch'
    local round events steps instructions few_instructions probes
    local job='gzip -kf numbers' short_job='gzip -kf few' listing='ls -l /usr/share'
    local itrace='probe process.itrace { n++ }' btrace='probe process.btrace { n++ }'
    local by_function='probe process.itrace { m[probefunc()]++ }'
    local coverage='global runs, taken probe process.itrace { runs[uaddr()]++ }
        probe process.btrace { taken[branch_source(), uaddr()]++ }
        probe end(-1) { foreach (at in runs) n++; foreach ([from, at] in taken) n++ }'
    # This handler must run each time.
    local each='probe process.itrace { n += registers_valid() }'
    cc -O2 -o stepper "$bench/../testsuite/process/programs/stepper.c"
    seq 300000 >numbers
    seq 30000 >few
    for probes in "$itrace" "$btrace" "$by_function" "$coverage" "$each"; do
        count_with warm-up true "$probes"
    done
    for ((round = 0; round < repeats; round++)); do
        sample_time untraced gzip -kf numbers
        count_with itrace "$job" "$itrace"
        instructions=$events
        count_with by-function "$job" "$by_function"
        count_with btrace "$job" "$btrace"
        count_with coverage "$job" "$coverage"
        under_valgrind callgrind "$job" callgrind
        under_valgrind none "$job" none
        count_with each "$short_job" "$each"
        few_instructions=$events
        count_with listing "$listing" "$itrace"
        under_valgrind listing-none "$listing" none
    done
    sample_time stepped ./stepper 0 ffffffffffffffff /bin/true
    steps=$(wc -l <errors)
    local cost
    cost=$(calculate "$(median itrace) * 1e6 / $instructions")
    row 'instructions by function, all of gzip' ms "$(median by-function)" callgrind "$(median callgrind)" 1/2
    row_alone 'counting itrace, an instruction of gzip' "$(printf '%.2f ns' "$cost")" '2 ns' "$cost <= 2"
    row 'counting btrace, all of gzip' ms "$(median btrace)" 'valgrind, none' "$(median none)" 2
    row 'each instruction and branch, all of gzip' ms "$(median coverage)" untraced "$(median untraced)"
    row 'itrace that is not tallied, an instruction' ns "$(calculate "$(median each) * 1e6 / $few_instructions")" \
        'ptrace step' "$(calculate "$(median stepped) * 1e6 / $steps")" 1/300
    row 'itrace of ls -l, all of it cold' ms "$(median listing)" 'valgrind, none' "$(median listing-none)"
}
