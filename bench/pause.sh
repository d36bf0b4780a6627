# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap, $bench and $repeats.
# What attaching costs a running process of 16 threads: the pause in which it is patched, as -v
# reports it, and the times to the first event and to exit, for 1 to 10,000 probes.

pauses() { sed -n 's/.*: paused for \([0-9]*\) us$/\1/p' errors; }

# sample_attach SERIES POINTS: ends ptap with SIGINT once it has printed.
sample_attach() {
    local start=$EPOCHREALTIME tracer line
    "$ptap" --vp 00001 -x "$sleepers" -e "global hits
        probe $2 { if (!hits++) println(\"hit\") }" >events 2>errors &
    tracer=$!
    {
        read -r line
        local first=$EPOCHREALTIME
        [[ $line == hit ]] || die 'ptap saw no event'
        kill -INT $tracer
        wait $tracer || die 'ptap failed'
        calculate "($EPOCHREALTIME - $first) * 1000" >>"$1-exit.samples"
    } <events
    calculate "($first - $start) * 1000" >>"$1-event.samples"
    pauses | grep . >>"${1%-*}-pause.samples" || die 'no pause'
}

# The module is mapped already, and one site is switched on and off.
sample_switching() {
    local tracer toggle
    "$ptap" --vp 00002 -x "$sleepers" -e 'global hits
        probe process.function("beat") { if (!hits++) println("hit") }' >events 2>errors &
    tracer=$!
    {
        read -r
        for toggle in disable enable disable enable; do
            "${ptap%/*}/ptap-ctl" $tracer $toggle 1 >/dev/null || die 'ptap-ctl failed'
        done
        kill -INT $tracer
        wait $tracer || die 'ptap failed'
    } <events
    pauses | tail -n +2 | grep . >>later-pause.samples || die 'no pause'
}

bench_pause() {
    heading 'Attaching to 16 threads'
    local round site state sleepers beat='process.function("beat")'
    local -A points=([1]=$beat [1000]="$beat, process.function(\"site_1???\")"
        [10000]="$beat, process.function(\"site_*\")")
    for ((site = 1; site < 10000; site++)); do
        echo "long site_$site(long n) { return n * $site + 12345678; }"
    done >sites.c
    cc -O1 -g -pthread -o sleepers "$bench/sleepers.c" sites.c
    compile -o stopper "$bench/stopper.c"
    mkfifo events
    ./sleepers >events &
    sleepers=$!
    read -r <events
    for ((round = 0; round < repeats; round++)); do
        sample_switching
        for site in "${!points[@]}"; do
            ./stopper $sleepers >>bare-pause.samples || die 'cannot stop the target'
            empty_cache
            for state in cold cached; do
                sample_attach "$site-$state" "${points[$site]}"
            done
        done
    done
    kill $sleepers
    wait $sleepers || true
    row 'the pause to switch one site' us "$(median later-pause)" 'stop and resume' "$(median bare-pause)" 5
    row 'the first pause, for one site' us "$(median 1-pause)" 'stop and resume' "$(median bare-pause)" 5
    row 'the first pause, for 10,000 sites' us "$(median 10000-pause)" '1,000 sites' "$(median 1000-pause)" 10
    for state in cold cached; do
        row "to the first event, 10,000 sites, $state" ms "$(median "10000-$state-event")" \
            'one site' "$(median "1-$state-event")"
    done
    row 'from Ctrl-C to exit, 10,000 sites' ms "$(median 10000-cached-exit)" 'one site' "$(median 1-cached-exit)"
}
