# shellcheck shell=bash
# For checks that attach: targets that run until told to stop, and ptap in the
# background.

# shellcheck source=testsuite/lib.sh
. "$(dirname "$0")/../lib.sh"

ordinary=()
programs=$top/testsuite/process/programs

# program NAME [FLAG...]: builds programs/NAME.c as ./NAME.
program() { build "$@" -D_GNU_SOURCE -I"$programs" <"$programs/$1.c"; }

# start_target COMMAND...: returns once it has printed "ready" in target.out. Sets $target.
start_target() {
    rm -f target.out
    start "${ordinary[@]}" "$@" >target.out
    target=$started
    wait_until grep -q ready target.out
}

# stop_target WHAT: it must still be running, and must find nothing wrong with its own results.
stop_target() {
    kill -TERM "$target"
    wait "$target"
    expect_equal "$1" '0 ok' "$? $(tail -n 1 target.out)"
}

# start_tracer ARGUMENT...: returns once the probes are in place. Sets $tracer.
start_tracer() {
    rm -f tracer.out
    start "${ordinary[@]}" "$PTAP" -E 'probe begin(-1) { println("armed") }' "$@" \
        >tracer.out 2>tracer.err
    tracer=$started
    wait_until grep -q -e armed -e ERROR tracer.out tracer.err
}

# stop_tracer: as Ctrl-C does. Sets $status, and $stdout without its first line.
stop_tracer() {
    kill -INT "$tracer" 2>/dev/null
    wait "$tracer"
    status=$?
    stdout=$(tail -n +2 tracer.out) stderr=$(<tracer.err)
}

is_untraced() { grep -q '^TracerPid:.0$' "/proc/$1/status"; }
has_state() { grep -q "^State:.[$2]" "/proc/$1/status"; }
children_of() { cat "/proc/$1/task/$1/children"; }

# fingerprint PID: its executable and shared mappings, and a digest of all its code.
fingerprint() {
    local range mode start end
    while read -r range mode _; do
        [[ $mode != ???s ]] || echo "$range $mode"
        [[ $mode == r?xp ]] || continue
        start=$((16#${range%-*})) end=$((16#${range#*-}))
        echo "$range $mode $(dd if="/proc/$1/mem" bs=4096 skip=$((start / 4096)) \
            count=$(((end - start) / 4096)) status=none | cksum)"
    done <"/proc/$1/maps"
}
