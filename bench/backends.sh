# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap, $bench and $repeats.
# How long a PostgreSQL backend is stopped when ptap attaches to 200 of them at once, and when it
# attaches to each alone. The scheduler's own events tell. The backends serve queries meanwhile, and
# their statement timeouts send them signals, at which a traced process has to wait for ptap.

backend_count=200

list_backends() {
    as_database_owner psql -h "$PWD/database" -U bench -At postgres \
        -c "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'"
}

# sample_stops SERIES PID...: runs ptap on each PID in turn.
sample_stops() {
    local series=$1
    shift
    # shellcheck disable=SC2016
    capture perf record -q -o stops.data --switch-events -e sched:sched_switch -p "$(IFS=, && echo "${backends[*]}")" -- \
        bash -ec 'for pid in "${@:2}"; do "$0" -x "$pid" -T 0.02 -e "$1"; done' "$ptap" \
        'global queries  probe postgresql.query.start { queries++ }' "$@"
    perf script -i stops.data -F tid,time,trace --ns --show-switch-events 2>errors |
        awk -f "$bench/stops.awk" | sort -g >stops.samples
    (($(wc -l <stops.samples) == backend_count)) || die 'wrong result: not every backend was stopped'
    median stops >>"$series-median.samples"
    tail -n 1 stops.samples >>"$series-longest.samples"
}

bench_backends() {
    heading 'Attaching to 200 PostgreSQL backends'
    if [[ ! -x $postgres_bin/pgbench ]] || ! perf record -q -o stops.data -e sched:sched_switch true 2>/dev/null; then
        echo 'not measured, for want of postgresql-15, linux-perf or root'
        return
    fi
    local round clients backends=()
    start_database "0-$(($(nproc) - 1))" "-c max_connections=$((backend_count + 10)) -c statement_timeout=1000"
    # It ends when the database does.
    as_database_owner pgbench -h "$PWD/database" -U bench -n -S -c $backend_count -R 1000 -T 3600 postgres &>/dev/null &
    clients=$!
    while ((${#backends[@]} < backend_count)); do
        kill -0 $clients || die 'pgbench has failed'
        sleep 0.2
        mapfile -t backends < <(list_backends)
    done
    sample_stops warming "$(head -n 1 database/data/postmaster.pid)"
    for ((round = 0; round < repeats; round++)); do
        sample_stops together "$(head -n 1 database/data/postmaster.pid)"
        sample_stops alone "${backends[@]}"
    done
    stop_database
    wait $clients || true
    row 'the stop of the median backend' us "$(median together-median)" 'each alone' "$(median alone-median)" 1
    row 'the longest stop of any' us "$(median together-longest)" 'each alone' "$(median alone-longest)" 1
}
