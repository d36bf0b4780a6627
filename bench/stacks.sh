# shellcheck shell=bash disable=SC2154 # bench/run sets $bench, $ptap and $repeats.
# Unwinding 17 frames of optimised code that keeps no frame pointer.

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

bench_stacks() {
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
