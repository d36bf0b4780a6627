# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $ptap, $bench and $repeats; the $ are ptap's.
# A run that is left on: the cost of a scrape, memory over time, and what pgbench loses.

# How long memory is watched. The goal is for 3600.
flat_seconds=${FLAT_SECONDS:-15}

# start_serving ARGUMENT...: sets $tracer and $url.
start_serving() {
    : >errors
    "$ptap" --metrics=0 "$@" >output 2>errors </dev/null &
    tracer=$!
    until url=$(grep -o 'http://.*' errors); do sleep 0.05 && { kill -0 $tracer || die "failed: $*"; }; done
}

# scrape: into the file scraped. It prints the milliseconds.
scrape() {
    local seconds
    seconds=$(curl -q -fsS --noproxy '*' -o scraped -w '%{time_total}' "$url") || die 'a scrape has failed'
    calculate "$seconds * 1000"
}

scraped_sum() {
    awk -v name="$1" 'index($0, name) == 1 { sum += $NF } END { printf "%d\n", sum }' scraped
}

# The target goes on hitting every key, so each scrape has all of them to fold.
sample_scrapes() {
    local time
    start_serving -c './waits 3 10000' -e 'global calls probe process.function("keyed") { calls[$number]++ }
        probe summary { @export_counter(calls, "calls{key}") }' --format=folded -o folded
    while time=$(scrape 2>/dev/null); do
        (($(grep -c ^calls_total scraped) < 10000)) || echo "$time" >>scrape.samples
        sleep 0.1
    done
    [[ -s scrape.samples ]] || die 'wrong result: no scrape had every series'
    wait $tracer || die 'failed: the run that was scraped'
    awk '$1 == "longest:" { print $2 }' output >>scrape-wait.samples
    expect_line "^calls: $(awk '{ sum += $NF } END { printf "%d", sum }' folded)\$"
}

# family PID: it and its descendants.
family() {
    local child
    echo "$1"
    for child in $(pgrep -P "$1"); do family "$child"; done
}

# In kB. Pages that only workers have touched count too, by the size of the file that ptap shares.
tracer_memory() {
    local pid
    for pid in $(family "$tracer"); do
        awk '/^RssAnon/ { print $2 }' "/proc/$pid/status"
        find -L "/proc/$pid/fd" -type f -links 0 -printf '%i %k\n' 2>/dev/null || true # descriptors come and go
    done | awk 'NF == 1 { sum += $1 } NF == 2 && !seen[$1]++ { sum += $2 } END { print sum }'
}

# watch_memory ARGUMENT...: scrapes twice a second, and compares the second quarter with the last.
watch_memory() {
    local service start
    ./churn &
    service=$!
    start_serving -x $service "$@"
    start=$SECONDS
    while ((SECONDS - start < flat_seconds)); do
        scrape >/dev/null
        tracer_memory >>"memory-$((4 * (SECONDS - start) / flat_seconds)).samples"
        sleep 0.5
    done
    kill $tracer && wait $tracer
    kill $service
    wait $service || true
}

# Processor time, in nanoseconds, that all threads of ptap's own processes have had.
tracer_time() {
    local pid
    for pid in $(family "$tracer"); do cat "/proc/$pid/task/"*/schedstat; done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# The share is taken within one run, from samples of the backend and of its client, so the machine's
# swings cancel. ptap's code is what lies in no file that the untraced server has.
sample_exported_queries() {
    local client backend before own count=$((5 * queries))
    before=$(tracer_time)
    as_database_owner pgbench -h "$PWD/database" -U bench -n -S -t $count postgres >benched &
    client=$!
    until backend=$(pgrep -n -P "$postmaster" -f 'postgres: .*(SELECT|idle)'); do sleep 0.01; done
    perf record -q -e cpu-clock -c 100000 -o samples.data -p "$backend,$(family $client | tail -n 1)" 2>/dev/null &
    while kill -0 $client 2>/dev/null; do
        scrape >/dev/null
        sleep 1
    done
    wait $client $! || true
    own=$(($(tracer_time) - before))
    perf script -i samples.data -F ip,dso 2>/dev/null | awk -v own=$own '
        { all++ } /memfd:|\[unknown\]|\/tmp\/perf-|anon/ && $1 !~ /^ffff/ { inside++ }
        END { if (inside) print 100 * (inside + own / 100000) / (all - inside) }' >>lost.samples
    scrape >/dev/null
    # pgbench asks two questions of its own first.
    (($(scraped_sum query_seconds_count) % (count + 2) == 0)) || die 'wrong result: not every query was timed'
}

bench_exported_queries() {
    if [[ ! -x $postgres_bin/pgbench ]] || ! command -v perf >/dev/null; then
        echo 'pgbench with latency exported: not measured, for want of postgresql-15 or perf'
        return
    fi
    local round postmaster
    start_database 0
    postmaster=$(head -n 1 database/data/postmaster.pid)
    start_serving -x "$postmaster" "$bench/../examples/metrics/queries.stp"
    scrape >/dev/null
    for ((round = 0; round < repeats; round++)); do sample_exported_queries; done
    kill $tracer && wait $tracer
    stop_database
    row_alone 'pgbench, latency exported: CPU time added' "$(printf '%.2f %%' "$(median lost)")" '1 %' "$(median lost) < 1"
}

bench_flat() {
    compile -g -pthread -o churn "$bench/churn.c"
    watch_memory -e 'global began, times
        probe process.function("serve") { began[tid()] = local_clock_ns() }
        probe process.function("serve").return { times[$page] <<< local_clock_ns() - began[tid()]; delete began[tid()] }
        probe summary { @export_histogram(times, "time{page}", "nanoseconds") }'
    row "memory after $flat_seconds s, $(($(scraped_sum time_seconds_count) / 100)) workers" kB "$(median memory-3)" \
        'its second quarter' "$(median memory-1)" 1.05
}

bench_metrics() {
    local round
    compile -g -o waits "$bench/waits.c"
    for ((round = 0; round < repeats && round < 3; round++)); do
        sample_scrapes
        sample_wait wait-bare
    done
    heading 'A run that is left on'
    row 'a scrape of 10,000 series' ms "$(median scrape)" 'the goal' 20 1
    row 'the longest hit meanwhile' us "$(median scrape-wait)" untraced "$(median wait-bare)"
    bench_flat
    bench_exported_queries
}
