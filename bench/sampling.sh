# shellcheck shell=bash disable=SC2154 # bench/run sets $bench, $ptap and $repeats.
# --tool profile beside perf record -g, at one rate. A figure is the CPU time of the profiler and
# its target together, so it includes the profiler's start and end.

# sample_cpu_time SERIES COMMAND...: in milliseconds.
sample_cpu_time() {
    local series=$1 TIMEFORMAT='%U %S'
    shift
    { time capture "$@"; } 2>&1 | awk '{ print 1000 * ($1 + $2) }' >>"$series.samples"
}

bench_sampling() {
    heading 'Sampling 1 s of work at 999 Hz: CPU time'
    local round sleepers as_timers=()
    compile -g -pthread -o worker "$bench/worker.c"
    # In a user namespace of its own, even root has no right to perf events.
    ! unshare -r true 2>/dev/null || as_timers=(unshare -r)
    for ((round = 0; round < repeats; round++)); do
        for sleepers in 0 1000; do
            sample_cpu_time "profile-$sleepers" "$ptap" --tool profile 999 -o profile.svg -c "./worker $sleepers"
            grep -q '<title>work (' profile.svg || die 'wrong result: the profile lacks the work'
            sed -n 's/^slowdown: //p' output >>"profile-slowdown-$sleepers.samples"
            sample_cpu_time "timers-$sleepers" "${as_timers[@]}" "$ptap" --tool profile 999 -o profile.svg -c "./worker $sleepers"
            sed -n 's/^slowdown: //p' output >>"timers-slowdown-$sleepers.samples"
            perf record -q -N -o perf.data true &>/dev/null || continue
            sample_cpu_time "perf-$sleepers" perf record -q -N -g -F 999 -o perf.data ./worker "$sleepers"
            sed -n 's/^slowdown: //p' output >>"perf-slowdown-$sleepers.samples"
        done
    done
    local way
    for way in profile timers; do
        for sleepers in 0 1000; do
            row "${way/profile/perf events}, beside $sleepers sleepers" ms "$(median "$way-$sleepers")" \
                'perf record -g' "$(median "perf-$sleepers")" 1
            row '  time that the working thread lost' ms "$(median "$way-slowdown-$sleepers")" \
                'perf record -g' "$(median "perf-slowdown-$sleepers")" 1
        done
    done
}
