# shellcheck shell=bash disable=SC2154 # bench/run sets $bench, $ptap and $repeats.
# Unwinding 17 frames of optimised code that keeps no frame pointer, and a stack on every malloc.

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
    cc -O2 -o allocations "$bench/allocations.c"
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

bench_stacks() {
    bench_allocations
    heading 'A stack of 17 frames'
    if ! cc -O2 -o unwind "$bench/unwind.c" -lunwind 2>/dev/null; then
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
