# shellcheck shell=bash disable=SC2154 # bench/run sets $bench, $ptap and $repeats.
# Unwinding 17 frames of optimised code that keeps no frame pointer, a stack on every malloc, the two
# methods of unwinding, and memory.

# sample_unwinding SERIES EXPRESSION: the expression must be true at every call.
sample_unwinding() {
    capture "$ptap" -c ./unwind -e "global right
        probe process.function(\"leaf\") { right += $2 }
        probe end { println(right) }"
    expect_line '^500001$'
    expect_line '^frames 17$'
    awk '$1 == "leaf" { print $2 }' output >>"$1.samples"
    awk '$1 == "libunwind" { print $2 }' output >>libunwind.samples
}

# sample_allocations SERIES COMMAND...
sample_allocations() {
    capture "${@:2}"
    expect_line '^malloc '
    awk '$1 == "malloc" { print $2 }' output >>"$1.samples"
}

bench_allocations() {
    heading 'A stack on every malloc'
    compile -o allocations "$bench/allocations.c"
    local round
    for ((round = 0; round < repeats; round++)); do
        sample_allocations untraced-malloc ./allocations
        sample_allocations by-stack "$ptap" -c ./allocations -e 'global sizes
            probe process.library("libc.so.6").function("malloc").call { sizes[ubacktrace()] <<< ulong_arg(1) }
            probe end { foreach (stack in sizes) println(@count(sizes[stack])) }'
        expect_line '^500000$'
        sample_allocations heap-tool "$ptap" -c ./allocations --tool heap
        expect_line '^  500000$'
        if command -v heaptrack >/dev/null; then
            sample_allocations heaptrack heaptrack -o heaptrack-data ./allocations
        fi
    done
    row 'sizes[ubacktrace()] <<< size' ns "$(median_above by-stack untraced-malloc)" \
        heaptrack "$(median_above heaptrack untraced-malloc)" 1/2
    row '--tool heap, with frees, leaks and the peak' ns "$(median_above heap-tool untraced-malloc)" \
        heaptrack "$(median_above heaptrack untraced-malloc)" 1/2
}

# sample_method METHOD: a stack for each of 500,000 calls, counted by ptap's front end.
sample_method() {
    local script='probe process.library("libc.so.6").function("malloc").call { emit_stack(ubacktrace(), 1) }'
    capture "$ptap" -c ./allocations --unwind="$1" --vp 00002 --format=folded -e "$script"
    expect_line '^_start;.*;malloc 500000$'
    awk '$1 == "malloc" { print $2 }' output >>"$1-cost.samples"
    awk '/bytes passed through/ { print $1 / 500000 }' errors >>"$1-bytes.samples"
    capture "$ptap" -c ./allocations --unwind="$1" -p4 -m module -e "$script"
    size module.so | awk 'NR == 2 { print ($1 + $2) / 1024 }' >>"$1-size.samples"
}

bench_methods() {
    heading 'A stack by --unwind=snapshot'
    local round
    for ((round = 0; round < repeats; round++)); do
        sample_method probe
        sample_method snapshot
    done
    row 'emit_stack(ubacktrace(), 1), a hit' ns "$(median_above snapshot-cost untraced-malloc)" \
        --unwind=probe "$(median_above probe-cost untraced-malloc)"
    row '  through the output buffer, a hit' B "$(median snapshot-bytes)" --unwind=probe "$(median probe-bytes)"
    row "  the module's code and data" kB "$(median snapshot-size)" --unwind=probe "$(median probe-size)"
}

# Prints the kB that a process and all below it have, of the kinds that $kinds matches.
memory_below() {
    local child sum
    sum=$(awk -v kinds="^Pss_($kinds):" '$1 ~ kinds { sum += $2 } END { print sum + 0 }' "/proc/$1/smaps_rollup")
    for child in $(pgrep -P "$1"); do
        sum=$((sum + $(memory_below "$child")))
    done
    echo "$sum"
}

# footprint 'CALLS LEVELS LIVE' ARGUMENT-FOR-PTAP...: the kB of ptap and the program, once it is done.
footprint() {
    local input line process
    rm -f to-program from-program
    mkfifo to-program from-program
    "$ptap" -c "./footprint $1" --format=folded -o output "${@:2}" <to-program >from-program 2>errors &
    process=$!
    exec {input}>to-program
    read -r line <from-program
    [[ $line == 'done' ]] || die 'the program has not finished'
    memory_below "$process"
    exec {input}>&-
    wait "$process" || die 'failed: ptap'
    [[ $(awk '{ sum += $NF } END { print sum }' output) == "${1%% *}" ]] || die 'wrong result: the sum of the stacks'
}

bench_footprints() {
    heading 'Memory, of ptap and the program'
    cc -O2 -o footprint "$bench/footprint.c"
    local few many live stacks kinds='Anon|Shmem'
    local emitting=(-e 'probe process.library("libc.so.6").function("malloc").call { emit_stack(ubacktrace(), 1) }')
    footprint '1 0 0' "${emitting[@]}" >/dev/null # Translating and compiling are not counted.
    few=$(footprint '1000000 4 0' "${emitting[@]}")
    many=$(footprint '10000000 4 0' "${emitting[@]}")
    row 'emit_stack, 10 million events' kB "$many" '1 million' "$few" 1.05
    footprint '1 0 0' --tool heap >/dev/null
    few=$(footprint '1000000 4 0' --tool heap)
    many=$(footprint '10000000 4 0' --tool heap)
    live=$(footprint '1000000 4 1000000' --tool heap)
    stacks=$(footprint '1000000 16 0' --tool heap)
    row '--tool heap, 10 million allocations' kB "$many" '1 million' "$few" 1.05
    row '  a live allocation' B "$(((live - few) * 1024 / 1000000))" 'the block itself' 32
    row '  a distinct stack' B "$(((stacks - few) * 1024 / 65520))" 'its 21 addresses' 168
    kinds=Shmem
    row 'shared with the target, --unwind=snapshot' kB "$(footprint '1 0 0' --unwind=snapshot "${emitting[@]}")" \
        --unwind=probe "$(footprint '1 0 0' "${emitting[@]}")"
}

bench_stacks() {
    bench_allocations
    bench_methods
    bench_footprints
    heading 'A stack of 17 frames'
    if ! compile -o unwind "$bench/unwind.c" -lunwind 2>/dev/null; then
        echo 'not measured: it needs the package libunwind-dev'
        return
    fi
    local round
    for ((round = 0; round < repeats; round++)); do
        sample_unwinding no-stack 'uaddr() != 0'
        sample_unwinding walked 'ustack(16) != 0'
        sample_unwinding as-text 'ubacktrace() != ""'
    done
    row 'unwinding' ns "$(median_above walked no-stack)" libunwind "$(median libunwind)" 1
    row '  and making the string, as ubacktrace() does' ns "$(median_above as-text no-stack)" \
        libunwind "$(median libunwind)"
}
