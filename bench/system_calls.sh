# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $ptap, $bench and $repeats.
# What being traced adds to the program's own system calls, and what probes on them add.

sample_unprobed_calls() {
    local kind
    for kind in 'plain 2000000' 'generic 2000000' 'watched 2000'; do
        # shellcheck disable=SC2086 # It is two words.
        sample_calls "${kind% *}-bare" 0 ./system_calls $kind
        sample_calls "${kind% *}-ptap" 1 "$ptap" -c "./system_calls $kind" -e '
            global hits
            probe process.function("main") { hits++ }
            probe end { printf("@hits: %d\n", hits) }'
    done
    sample_calls other-ptap 1 "$ptap" -c './system_calls plain 2000000' -e 'global calls
        probe syscall.exit_group { calls++ }
        probe end { printf("@hits: %d\n", calls) }'
}

# sample_added SERIES HITS COMMAND...: a call takes many times what ptap adds to it, and the machine's
# speed swings, so each sample is the difference from an untraced run just before.
sample_added() {
    local series=$1
    shift
    sample_calls before 0 ./system_calls plain 200000
    sample_calls after "$@"
    calculate "$(tail -n 1 after.samples) - $(tail -n 1 before.samples)" >>"$series.samples"
}

sample_probed_calls() {
    local calls=200000 command number
    command="$PWD/system_calls plain $calls"
    number=$(cc -E -P -include sys/syscall.h - <<<SYS_getppid | tail -n 1)
    sample_added count-ptap $calls "$ptap" -c "$command" -e 'global calls
        probe syscall_any { calls[syscall_nr]++ }
        probe end { printf("@hits: %d\n", calls[$1]) }' "$number"
    sample_added histogram-ptap $calls "$ptap" -c "$command" -e 'global times
        probe syscall_any.return { times[syscall_nr] <<< local_clock_ns() - @entry(local_clock_ns()) }
        probe end { printf("@hits: %d\n", @count(times[$1])); print(@hist_log(times[$1])) }' "$number"
    has_bpftrace || return 0
    sample_added count-bpftrace 0 bpftrace -c "$command" -e '
        tracepoint:raw_syscalls:sys_enter /pid == cpid/ { @calls[args->id] = count() }'
    expect_line "^@calls\\[$number\\]: $calls\$"
    sample_added histogram-bpftrace 0 bpftrace -c "$command" -e '
        tracepoint:raw_syscalls:sys_enter /pid == cpid/ { @start[tid] = nsecs }
        tracepoint:raw_syscalls:sys_exit /@start[tid]/ {
            @times[args->id] = hist(nsecs - @start[tid]); delete(@start[tid]) }'
    expect_line "^@times\\[$number\\]:"
}

# sample_lines SERIES KIND CALLS TRACER...: the tracer writes a line for each call to the file lines.
sample_lines() {
    sample_calls "$1" 0 "${@:4}"
    (($(grep -cE 'getppid\(|(read|write)64\(.*/dev/' lines) == $3)) || die 'wrong result: a call has no line'
    calculate "$(tail -n 1 "$1.samples") - $(median "$2-bare")" >>"$1-added.samples"
}

# strace is asked for what the tool shows: times, durations, and what is behind each descriptor.
sample_strace() {
    local kind many=200000 few=5000
    sample_calls transfers-bare 0 ./system_calls transfers $many
    for kind in plain transfers; do
        sample_lines $kind-tool $kind $many "$ptap" --tool strace -o lines -c "./system_calls $kind $many"
        ! command -v strace >/dev/null ||
            sample_lines $kind-strace $kind $few strace -f -tt -T -yy -o lines ./system_calls $kind $few
    done
}

# sample_redis SERIES: microseconds for a request. Client and server share one processor, so all
# that a probe adds is lost from the throughput.
redis_requests=10000
sample_redis() {
    capture taskset -c 0 redis-benchmark -s redis.socket -n $redis_requests -t get --csv
    calculate "1e6 / $(awk -F'"' '$2 == "GET" { print $4 }' output)" >>"$1.samples"
}

bench_redis() {
    if ! hash redis-server redis-benchmark 2>/dev/null; then
        echo 'redis-benchmark with every call counted: not measured, for want of redis-server'
        return
    fi
    local round tracer
    taskset -c 0 redis-server --port 0 --unixsocket redis.socket --save '' >redis.log &
    redis=$!
    trap 'kill $redis; rm -rf "$work"' EXIT
    until [[ -S redis.socket ]]; do sleep 0.05 && kill -0 $redis; done
    for ((round = 0; round < 8 * repeats; round++)); do
        sample_redis redis-bare
        "$ptap" -x $redis -e 'global calls
            probe begin { println("attached") }
            probe syscall_any { calls[syscall_nr]++ }
            probe end { println(calls[syscall_num("write")]) }' >counted &
        tracer=$!
        until [[ -s counted ]]; do sleep 0.05 && kill -0 $tracer; done
        sample_redis redis-ptap
        kill $tracer && wait $tracer
        (($(sed -n 2p counted) >= redis_requests)) || die 'wrong result: not every answer was counted'
        rm counted
    done
    kill $redis && wait $redis
    trap 'rm -rf "$work"' EXIT
    row 'redis-benchmark, every call counted' us "$(median redis-ptap)" untraced "$(median redis-bare)" 1.03
}

bench_system_calls() {
    compile -o system_calls "$bench/system_calls.c"
    local round
    heading "The program's own system calls"
    for ((round = 0; round < repeats; round++)); do sample_unprobed_calls; done
    row 'getppid()' ns "$(median plain-ptap)" untraced "$(median plain-bare)" 1.02
    row 'the same, with a probe on another call' ns "$(median other-ptap)" untraced "$(median plain-bare)" 1.02
    row 'the same through syscall(2)' ns "$(median generic-ptap)" untraced "$(median generic-bare)"
    row 'seteuid(), which is watched' ns "$(median watched-ptap)" untraced "$(median watched-bare)"

    heading 'Time added to a system call'
    for ((round = 0; round < 2 * repeats; round++)); do sample_probed_calls; done
    for ((round = 0; round < repeats; round++)); do sample_strace; done
    row 'counting by call' ns "$(median count-ptap)" bpftrace "$(median count-bpftrace)" 1/5
    row 'a latency histogram by call' ns "$(median histogram-ptap)" bpftrace "$(median histogram-bpftrace)" 1/5
    row '--tool strace to a file: getppid()' ns "$(median plain-tool-added)" strace "$(median plain-strace-added)" 1/50
    row 'the same for pread() and pwrite()' ns "$(median transfers-tool-added)" \
        strace "$(median transfers-strace-added)" 1/50
    bench_redis
}
