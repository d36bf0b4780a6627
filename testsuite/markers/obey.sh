# shellcheck shell=bash disable=SC2154 # lib.sh sets $started, $here and $top.
# For checks that drive a target line by line, and a ptap that is attached to it.

PTAP_CTL=${PTAP%/*}/ptap-ctl

# start_target COMMAND...: sets $target. It must answer each line with one.
start_target() {
    rm -f to from
    mkfifo to from
    "$@" <to >from &
    target=$!
    exec 8>to 9<from
}

# tell LINE: prints the target's answer.
tell() {
    local answer
    echo "$1" >&8
    read -r -t 60 answer <&9
    echo "$answer"
}

# start_ptap SCRIPT [OPTION...]: sets $tracer once the probes are in place. It writes to `output`.
start_ptap() {
    local script=$1
    shift
    rm -f output
    start "$PTAP" -x "$target" "$@" -e "probe begin { println(\"ready\") } $script" \
        >output 2>errors 8>&- 9<&-
    tracer=$started
    wait_until has_started
    grep -q ready output || { fail 'ptap starts' "$(<errors)" || exit 1; }
}

has_started() {
    grep -q ready output || ! kill -0 "$tracer"
}

stop_ptap() {
    kill -INT "$tracer"
    wait "$tracer"
}

stop_target() {
    exec 8>&- 9<&-
    wait "$target"
}

control() {
    "$PTAP_CTL" "$tracer" "$@"
}
