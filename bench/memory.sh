# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $ptap and $repeats; the $ are ptap's.
# Resident memory, summed over a tracer's processes and its target, at the end of the target's work.

# sample_resident SERIES COMMAND...: in MB. The target waits on the FIFO `held`.
sample_resident() {
    local series=$1 session descriptor
    shift
    setsid "$@" >output 2>errors </dev/null &
    session=$!
    exec {descriptor}>held
    ps -o rss= -s $session | awk '{ sum += $1 } END { print sum / 1024 }' >>"$series.samples"
    exec {descriptor}>&-
    wait $session || die "failed: $*"
}

# sample_ptap_resident SERIES EVENTS
sample_ptap_resident() {
    sample_resident "$1" "$ptap" -c "./keys $2 256 256 1 held" -e 'global sizes
        probe process.function("keyed") { sizes[$number] <<< $number }
        probe end { foreach (key in sizes) hits += @count(sizes[key]); printf("@hits: %d\n", hits) }'
    expect_line "^@hits: $(($2 + 256))\$"
}

bench_memory() {
    local round few=100000
    mkfifo held
    for ((round = 0; round < repeats; round++)); do
        sample_resident resident-bare ./keys $few 256 256 1 held
        empty_cache
        sample_ptap_resident resident-ptap $few
        ! has_bpftrace || sample_resident resident-bpftrace bpftrace -c "$PWD/keys $few 256 256 1 held" \
            -e "uprobe:$PWD/keys:keyed { @sizes[arg0] = stats(arg0) }"
    done
    empty_cache
    sample_ptap_resident resident-long 1000000000
    heading 'Resident memory, with what the target gains'
    row 'statistics by key' MB "$(median_above resident-ptap resident-bare)" \
        bpftrace "$(median_above resident-bpftrace resident-bare)" 1
    row 'the same, after 10^9 events' MB "$(median_above resident-long resident-bare)" \
        'after 10^5' "$(median_above resident-ptap resident-bare)" 1.05
}
