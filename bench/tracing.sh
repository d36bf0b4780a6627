# shellcheck shell=bash disable=SC2154 # bench/run sets $bench, $ptap and $repeats.
# itrace beside a ptrace single-stepper, and btrace beside valgrind's lackey.

# count_with POINT SERIES COMMAND: times the command under a counting handler; sets $events.
count_with() {
    sample_time "$2" "$ptap" -c "$3" -e "global n probe process.$1 { n++ } probe end { println(\"events \", n) }"
    expect_line 'events [0-9]+$'
    events=$(grep -aoE 'events [0-9]+$' output | cut -d' ' -f2)
}

bench_tracing() {
    heading 'Every instruction, every branch'
    local round events steps instructions job='gzip -kf numbers' listing='ls -l /usr/share'
    cc -O2 -o stepper "$bench/../testsuite/process/programs/stepper.c"
    seq 100000 >numbers
    count_with itrace warm-up true
    count_with btrace warm-up true
    for ((round = 0; round < repeats; round++)); do
        sample_time stepped ./stepper 0 ffffffffffffffff /bin/true
        steps=$(wc -l <errors)
        count_with itrace itrace "$job"
        instructions=$events
        count_with btrace btrace "$job"
        # shellcheck disable=SC2086 # These are several words.
        ! command -v valgrind >/dev/null || sample_time lackey valgrind --tool=lackey $job
        count_with itrace listing "$listing"
    done
    local step
    step=$(calculate "$(median stepped) * 1e6 / $steps")
    row 'counting itrace, an instruction of gzip' ns "$(calculate "$(median itrace) * 1e6 / $instructions")" \
        'ptrace step' "$step" 1/300
    row 'counting btrace, all of gzip' ms "$(median btrace)" lackey "$(median lackey)" 1
    row 'itrace of ls -l, all of it cold' ms "$(median listing)" 'stepping it' "$(calculate "$step * $events / 1e6")"
}
