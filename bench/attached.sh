# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap, $bench and $repeats.
# What a probe on malloc adds in a process that was running before the tracer came: a small one, and
# one whose address space is full of memory and threads. Each count must equal the calls.

# sample_service SERIES SHAPE CALLS [TRACER...]: the tracer is given the pid last. It prints "armed"
# first, and its count when the service has ended.
sample_service() {
    local series=$1 shape=$2 calls=$3 service tracer line
    shift 3
    # shellcheck disable=SC2086 # The shape is two words.
    LD_LIBRARY_PATH=$PWD/own ./service $shape "$calls" <orders >answers &
    service=$!
    {
        read -r line
        if (($#)); then
            : >output
            "$@" "$service" >output 2>errors </dev/null &
            tracer=$!
            until grep -q armed output; do
                kill -0 $tracer || die "failed: $*"
                sleep 0.02
            done
        fi
        echo >&3
        read -r line || die 'the service has failed'
        echo "$line" >>"$series.samples"
    } 3>orders <answers
    wait $service || die 'the service has failed'
    (($#)) || return 0
    kill -INT $tracer 2>/dev/null || true
    wait $tracer || die "failed: $*"
    expect_line "^@hits: $calls\$"
}

bench_attached() {
    heading 'Added to malloc, after an attach'
    local round name libc=$PWD/own/libc.so.6
    local -A shapes=([small]='0 0' [large]='1024 16')
    local frame='global hits, stacks  probe begin { println("armed") }
        probe end { printf("@hits: %d\n", hits) }
        probe process.library("libc.so.6").function("malloc")'
    compile -pthread -o service "$bench/service.c"
    # A uprobe is on a file, so the service gets a libc of its own.
    mkdir own
    cp "$(cc -print-file-name=libc.so.6)" own
    mkfifo orders answers
    for ((round = 0; round < repeats; round++)); do
        for name in small large; do
            sample_service "$name-bare" "${shapes[$name]}" 5000000
            sample_service "$name-ptap" "${shapes[$name]}" 5000000 "$ptap" -w -e "$frame { hits++ }" -x
        done
        sample_service stack-ptap "${shapes[large]}" 2000000 "$ptap" -w -e "$frame { hits++; stacks[ubacktrace()]++ }" -x
        has_bpftrace || continue
        sample_service large-bpftrace "${shapes[large]}" 200000 bpftrace -B line -e "
            interval:ms:100 { print(\"armed\") } uprobe:$libc:malloc { @hits = count() }" -p
        sample_service stack-bpftrace "${shapes[large]}" 200000 bpftrace -B line -e "
            interval:ms:100 { print(\"armed\") } uprobe:$libc:malloc { @hits = count(); @stacks[ustack] = count() }" -p
    done
    local large
    large=$(median_above large-ptap large-bare)
    row 'counting, beside 1 GiB and 16 threads' ns "$large" bpftrace "$(median_above large-bpftrace large-bare)" 1/100
    row 'counting, beside 1 GiB and 16 threads' ns "$large" 'a small process' "$(median_above small-ptap small-bare)" 1.25
    row 'the same, by stack' ns "$(median_above stack-ptap large-bare)" \
        bpftrace "$(median_above stack-bpftrace large-bare)" 1/2
}
