# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $ptap, $bench and $repeats.
# What real programs lose: PostgreSQL with every query timed, and Python with every call counted.

postgres_bin=/usr/lib/postgresql/15/bin
queries=10000

as_database_owner() {
    local change=()
    ((EUID != 0)) || change=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    taskset -c "$database_processors" "${change[@]}" env -i "$postgres_bin/$1" "${@:2}"
}

# start_database PROCESSORS [SETTINGS]
start_database() {
    database_processors=$1
    chmod a+x .
    rm -rf database
    mkdir database
    ((EUID != 0)) || chown 65534 database
    capture as_database_owner initdb --no-sync -A trust -U bench -D database/data
    capture as_database_owner pg_ctl -w -D database/data -l database/log start \
        -o "-k $PWD/database -c listen_addresses= -c fsync=off -c autovacuum=off ${2:-}"
    trap 'stop_database; rm -rf "$work"' EXIT
    capture as_database_owner pgbench -h "$PWD/database" -U bench -i postgres
}

stop_database() {
    as_database_owner pg_ctl -s -w -D database/data -m fast stop
    trap 'rm -rf "$work"' EXIT
}

# sample_queries SERIES: microseconds for a query.
sample_queries() {
    capture as_database_owner pgbench -h "$PWD/database" -U bench -n -S -t $queries postgres
    calculate "1e6 / $(sed -n 's/^tps = \([0-9.]*\).*/\1/p' output)" >>"$1.samples"
}

sample_traced_queries() {
    local tracer
    "$ptap" -x "$(head -n 1 database/data/postmaster.pid)" -e 'global began, latency
        probe begin { println("attached") }
        probe postgresql.query.start { began[pid()] = gettimeofday_ns() }
        probe postgresql.query.done { latency <<< gettimeofday_ns() - began[pid()] }
        probe end { println(@count(latency)); print(@hist_log(latency)) }' >timed &
    tracer=$!
    until [[ -s timed ]]; do sleep 0.05 && kill -0 $tracer; done
    sample_queries queries-ptap
    kill $tracer && wait $tracer
    # pgbench asks two questions of its own first.
    [[ $(sed -n 2p timed) == $((queries + 2)) ]] || die 'wrong result: not every query was timed'
    rm timed
}

bench_postgresql() {
    if [[ ! -x $postgres_bin/pgbench ]]; then
        echo 'pgbench with every query timed: not measured, for want of postgresql-15'
        return
    fi
    local round
    # Client and server share one processor, so all that a probe adds is lost from the throughput.
    start_database 0
    for ((round = 0; round < 8 * repeats; round++)); do
        sample_queries queries-bare
        sample_traced_queries
    done
    stop_database
    row 'pgbench with every query timed: a query' us "$(median queries-ptap)" \
        untraced "$(median queries-bare)" 1.02
}

sample_python_calls() {
    local python=/usr/bin/python3.11 workload=$bench/workload.py calls=$((4 * 242785))
    sample_calls counted-bare 0 $python "$workload"
    sample_calls counted-ptap $calls "$ptap" -c "$python ${workload@Q}" -e 'global calls
        probe python.function.return { calls[funcname]++ }
        probe end { printf("@hits: %d\n", calls["fibonacci"]) }'
    sample_calls counted-profile 0 $python -m cProfile "$workload"
    expect_line "^ *$calls/4 .*fibonacci"
    has_bpftrace || return 0
    sample_calls counted-bpftrace 0 bpftrace -c "$python $workload" \
        -e "usdt:$python:python:function__return { @calls[str(arg1)] = count() }"
    expect_line "^@calls\\[fibonacci\\]: $calls\$"
}

milliseconds_lost() {
    calculate "$(median_above "$1" counted-bare) / 1e6"
}

bench_services() {
    local round
    heading 'Real programs'
    bench_postgresql
    for ((round = 0; round < repeats; round++)); do sample_python_calls; done
    row 'python3 with every call counted: time lost' ms "$(milliseconds_lost counted-ptap)" \
        cProfile "$(milliseconds_lost counted-profile)" 1
    row '' ms "$(milliseconds_lost counted-ptap)" bpftrace "$(milliseconds_lost counted-bpftrace)" 1
    row '' ms "$(milliseconds_lost counted-ptap)" 'the untraced run' \
        "$(calculate "$(median counted-bare) / 1e6")"
}
