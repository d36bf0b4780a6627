# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap, $bench and $repeats.
# The supervisor's costs beside thousands of sleeping threads, and those of a fork and an exec.

# sample_crowd SERIES SCRIPT THREADS WORK COUNT: the microseconds for each piece of the work. With
# no script, it is untraced.
sample_crowd() {
    if [[ $2 ]]; then
        capture "$ptap" -c "./crowd ${*:3}" -e "global hits $2
            probe process.function(\"round_done\") { hits++ } probe end { println(\"rounds \", hits) }"
        expect_line "^rounds $5\$"
    else
        capture ./crowd "${@:3}"
    fi
    head -n 1 output >>"$1.samples"
}

sample_crowd_pause() {
    local sleepers pause whole
    ./crowd-sleepers "$1" >crowd-events &
    sleepers=$!
    read -r <crowd-events
    capture ./stopper $sleepers whole
    read -r pause whole <output
    echo "$pause" >>"bare-pause-$1.samples"
    calculate "$whole / 1000" >>"bare-visit-$1.samples"
    sample_time "visit-$1" "$ptap" --vp 00001 -x $sleepers -e 'probe process.function("beat") { exit() }'
    pauses | grep . >>"first-pause-$1.samples" || die 'no pause'
    kill $sleepers
    wait $sleepers || true
}

bench_crowds() {
    heading 'Beside sleeping threads'
    local round threads work function='probe begin { hits = 0 }'
    local calls='global made probe syscall_any { made[syscall_nr] <<< 1 } probe end { if (!(0 in made)) error("no calls") }'
    local library="global seen probe process.library(\"$PWD/probed.so\").function(\"plugin\") { seen <<< 1 }"
    compile -g -pthread -o crowd "$bench/crowd.c" -ldl
    compile -g -pthread -o crowd-sleepers "$bench/sleepers.c"
    compile -o stopper "$bench/stopper.c"
    echo 'int plugin(int x) { return 3 * x; }' | compile -g -shared -fPIC -o probed.so -x c -
    echo 'int other(int x) { return 5 * x; }' | compile -g -shared -fPIC -o unprobed.so -x c -
    mkfifo crowd-events
    sample_crowd_pause 1
    rm ./*-1.samples # that run has filled the cache
    for ((round = 0; round < repeats && round < 3; round++)); do
        for threads in 1000 8000; do sample_crowd_pause $threads; done
        for threads in 0 8000; do
            sample_crowd "create-untraced-$threads" '' $threads create 2000
            sample_crowd "create-$threads" "$function" $threads create 2000
        done
        sample_crowd dlopen-untraced '' 1000 ./unprobed.so 200
        for threads in 0 1000; do sample_crowd "dlopen-$threads" "$function" $threads ./unprobed.so 200; done
        sample_crowd dlopen-probed "$library" 1000 ./probed.so 1
        for work in fork exec; do
            sample_crowd "$work-untraced" '' 0 $work 200
            sample_crowd "$work-function" "$function" 0 $work 200
        done
        sample_crowd exec-calls "$calls" 0 exec 200
        if command -v strace >/dev/null; then
            capture strace -f -c -o /dev/null ./crowd 0 exec 200
            cat output >>exec-strace.samples
        fi
    done
    for threads in 1000 8000; do
        row "the first pause, $threads threads" us "$(median "first-pause-$threads")" \
            'stop and resume' "$(median "bare-pause-$threads")" 3
        row "a whole run: attach, pause and detach" ms "$(median "visit-$threads")" 'bare ptrace' "$(median "bare-visit-$threads")"
    done
    row 'the first pause, for each of 8,000 threads' us "$(calculate "$(median first-pause-8000) / 8000")" \
        'each of 1,000' "$(calculate "$(median first-pause-1000) / 1000")" 1.5
    row 'creating and joining a thread' us "$(median create-0)" untraced "$(median create-untraced-0)"
    row 'the same beside 8,000 threads' us "$(median create-8000)" 'beside none' "$(median create-0)" 1.25
    row '' us "$(median create-8000)" untraced "$(median create-untraced-8000)"
    row 'dlopen, no probes, beside 1,000 threads' us "$(median dlopen-1000)" untraced "$(median dlopen-untraced)"
    row '' us "$(median dlopen-1000)" 'beside none' "$(median dlopen-0)"
    row 'the same with a probe, the first time' us "$(median dlopen-probed)" 'stop and resume' "$(median bare-pause-1000)"
    row 'fork and wait, under a function probe' us "$(median fork-function)" untraced "$(median fork-untraced)"
    row 'fork, exec and wait, likewise' us "$(median exec-function)" untraced "$(median exec-untraced)"
    row 'the same, with every system call counted' us "$(median exec-calls)" 'strace -c' "$(median exec-strace)" 1
}
