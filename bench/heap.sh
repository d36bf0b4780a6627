# shellcheck shell=bash disable=SC2154 # bench/run sets $bench, $ptap and $repeats.
# --tool heap on millions of live blocks: the whole run's time, and the memory for each block.

# sample_heap SERIES COMMAND...: the kB are those of the largest process, which is the program.
sample_heap() {
    sample_time "$1" /usr/bin/time -f %M -a -o "$1-kB.samples" "${@:2}"
}

# heap_rows MILLIONS LEVELS WHAT
heap_rows() {
    local round blocks=$(($1 * 1000000)) series=heap-$1-$2
    local program=(./footprint "$blocks" "$2" "$blocks")
    for ((round = 0; round < repeats && round < 3; round++)); do
        sample_heap "$series-bare" "${program[@]}"
        sample_heap "$series" "$ptap" --tool heap -c "${program[*]}"
        expect_line "leaked \\(bytes\\): $blocks in"
        if command -v heaptrack >/dev/null; then
            sample_heap "$series-heaptrack" heaptrack -o heaptrack-data "${program[@]}"
        fi
    done
    row "$1 million blocks, $3" ms "$(median "$series")" heaptrack "$(median "$series-heaptrack")" 1/2
    row '  what the tool adds to that' ms "$(median_above "$series" "$series-bare")" \
        heaptrack "$(median_above "$series-heaptrack" "$series-bare")" 1/2
    row '  memory for each block' B \
        "$(calculate "$(median_above "$series-kB" "$series-bare-kB") * 1024 / $blocks")" 'the block itself' 32 1
}

bench_heap() {
    heading '--tool heap, from command to exit'
    cc -O2 -o footprint "$bench/footprint.c"
    capture "$ptap" --tool heap -c './footprint 1 0 0' # The tables are cached from here on.
    heap_rows 5 0 'one stack of 5 frames'
    heap_rows 20 0 'one stack of 5 frames'
    heap_rows 5 8 '256 stacks of 13 frames'
}
