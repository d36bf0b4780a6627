# shellcheck shell=bash disable=SC2154 # bench/run sets $bench, $ptap and $repeats.
# A stack with Python's frames, for Debian's Python and each one in $PYTHONS.

# sample_frames SERIES PYTHON STATEMENT
sample_frames() {
    capture "$ptap" -c "$2 -BS $bench/frames.py" -e "global calls
        probe process.library(\"libc.so.6\").function(\"getppid\").call { calls++; $3 }
        probe end { println(calls) }"
    expect_line '^100000$'
    awk '/^getppid / { print $2 }' output >>"$1.samples"
    awk '$1 == "traceback" { print $2 }' output >>"$1-traceback.samples"
}

bench_frames() {
    heading "A stack with 20 of Python's frames"
    local interpreter version round
    for interpreter in /usr/bin/python3.11 ${PYTHONS:-}; do
        [[ -x $interpreter ]] || { echo "not measured: it needs $interpreter" && continue; }
        version=$("$interpreter" -c 'import sys; print("%d.%d" % sys.version_info[:2] + sys.abiflags)')
        for ((round = 0; round < repeats; round++)); do
            sample_frames "counted-$version" "$interpreter" ''
            sample_frames "mixed-$version" "$interpreter" 'emit_stack(ubacktrace(), 1)'
            expect_line '^    measure at .*frames.py:14$'
        done
        row "CPython $version, with the native ones" ns "$(median_above "mixed-$version" "counted-$version")" \
            traceback "$(median "counted-$version-traceback")" 1
    done
}
