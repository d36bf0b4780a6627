# shellcheck shell=bash
# For checks in two halves: prepare() builds programs and modules here, and inside() runs in the
# guest, in a copy of the same folder. A check defines both and ends with `run_halves "$@"`.
kernel_tests=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
[[ -z ${PTAP_ITSELF-} ]] || PTAP=$PTAP_ITSELF
# shellcheck source=testsuite/lib.sh
. "$kernel_tests/../lib.sh"

# module_from NAME ARGUMENT...: builds NAME.ko for the guest's kernel, or ends the check.
module_from() {
    local said
    said=$("$PTAP" --runtime=kernel -r "$PTAP_GUEST_TREE" -p4 -m "$@" 2>&1) || {
        fail "building $1.ko" "$said"
        exit 1
    }
}

# module NAME SCRIPT [OPTION...]
module() {
    module_from "$1" -e "${@:2}"
}

# launch OUTPUT ARGUMENT...: starts ptap, sets $tracer, and waits until it has printed "ready".
launch() {
    local output=$1
    shift
    : >"$output"
    start "$PTAP" "$@" >"$output" 2>&1
    tracer=$started
    wait_until grep -q ready "$output" || fail "starting ptap $*" "$(<"$output")"
}

# Ends the ptap of launch() in good order.
interrupt() {
    kill -INT "$tracer"
    wait "$tracer"
}

is_unloaded() {
    [[ ! -e /sys/module/$1 ]]
}

run_halves() {
    if [[ ${1-} == --inside ]]; then
        cd "$2" && inside | tee /dev/kmsg # so the console shows how far it came
        exit 0
    elif [[ -z ${PTAP_GUEST-} ]]; then
        skip "${0##*/}" "${PTAP_GUEST_ABSENCE:-needs the guest of make check-kernel}"
        exit 0
    fi
    prepare
    PTAP=$PTAP PTAP_GUEST_LIMIT=900 "$kernel_tests/in-guest" bash "$here/${0##*/}" --inside "$scratch"
}
