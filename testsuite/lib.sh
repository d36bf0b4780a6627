# shellcheck shell=bash
# Helpers for *.check programs, which print TAP. Start one with
#
#     # shellcheck source=testsuite/lib.sh
#     . "$(dirname "$0")/../lib.sh"
#
# It then runs in $scratch, a folder that is removed at exit, with $PTAP, $PTAP_TEST, $here (the
# check's folder) and $top (the source tree). To run it by hand: PTAP=build/ptap testsuite/x/y.check

# shellcheck disable=SC2034 # The checks read these variables.
set -u
export LC_ALL=C PTAP_CHECK_STATES=${PTAP_CHECK_STATES:-1}

here=$(cd "$(dirname "$0")" && pwd -P)
top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# For compiling C that includes the tree's own headers.
# shellcheck disable=SC2034 # The checks read it.
top_includes=(-I"$top" -I"$top/arch/$(uname -m)/include")
PTAP=$(realpath "${PTAP:-$top/build/ptap}")
PTAP_TEST=${PTAP_TEST:-${PTAP%/*}/ptap-test}
scratch=$(realpath "$(mktemp -d "${TMPDIR:-/tmp}/ptap-check.XXXXXX")")
failures=0
status=0 stdout='' stderr='' started=''

# All that is random in a check follows from this, and a failure prints it. A subshell's $RANDOM
# does not, so draw in the check's own shell, and pass $RANDOM to a program as its seed.
SEED=${SEED:-$((RANDOM << 15 | RANDOM))}
RANDOM=$SEED
echo "SEED=$SEED" >&2 # ptap-test shows this if the check hangs or ends early.

is_ptap() { [[ /proc/$1/exe -ef $PTAP ]]; }
is_no_ptap() { ! is_ptap "$1"; }

# A check redefines this if it has more to clean up than its jobs and its files.
before_finish() { :; }

# Only this shell's own jobs are ended, and only while it still has them, so no number is stale.
# A sanitized ptap gets time to exit: LeakSanitizer leaves a report if it is killed meanwhile.
finish() {
    local code=$? job
    before_finish
    for job in $(jobs -pr) $(jobs -ps); do
        if [[ -n ${SANITIZED:-} ]] && is_ptap "$job"; then
            kill -TERM "$job" && kill -CONT "$job"
            wait_until is_no_ptap "$job" && continue
        fi
        kill -KILL "$job"
    done 2>/dev/null
    wait 2>/dev/null
    cd / && chmod -R u+rwX "$scratch" && rm -rf "$scratch"
    exit $((code ? code : failures > 0))
}
trap finish EXIT
trap 'exit 143' TERM
trap 'exit 130' INT
cd "$scratch" || exit 1

# pass WHAT; fail WHAT [DETAIL...]; skip WHAT WHY
pass() { printf 'ok - %s\n' "$1"; }
skip() { printf 'ok - %s # SKIP %s\n' "$1" "$2"; }
fail() {
    printf 'not ok - %s\n' "$1"
    shift
    printf '%s\n' "$@" "SEED=$SEED repeats this run's random choices" | sed 's/^/# /'
    failures=$((failures + 1))
    return 1
}

# require PROGRAM-OR-PATH...: skips the rest of the check unless all are there.
require() {
    local needed
    for needed; do
        [[ $needed == */* && -e $needed ]] || command -v "$needed" >/dev/null || {
            skip "${0##*/}" "needs $needed"
            exit 0
        }
    done
}

# `make stress` runs every check that uses one of these two, with STRESS=1.
# is_stress: whether this is the long run. by_effort SHORT LONG: prints the one that applies.
is_stress() { [[ -n ${STRESS:-} ]]; }
by_effort() { if is_stress; then echo "$2"; else echo "$1"; fi; }

# may_watch: whether this machine gives this user watchpoints.
may_watch() {
    ! "$PTAP" --tool watch 0x10000 -c true 2>&1 | grep -qE 'are not allowed here|offers no debug registers'
}

# run COMMAND...: sets $status, $stdout and $stderr.
run() {
    "$@" >"$scratch/.stdout" 2>"$scratch/.stderr"
    status=$?
    stdout=$(<"$scratch/.stdout") stderr=$(<"$scratch/.stderr")
}

# check WHAT COMMAND...: the command succeeds.
check() {
    local what=$1 said
    shift
    if said=$("$@" 2>&1); then pass "$what"; else fail "$what" "failed: $*" "$said"; fi
}

# expect_equal WHAT EXPECTED ACTUAL
expect_equal() {
    if [[ $2 == "$3" ]]; then pass "$1"; else fail "$1" 'expected:' "$2" 'got:' "$3"; fi
}

# expect_match WHAT REGEX TEXT: some line of the text matches.
expect_match() {
    if grep -Eq -- "$2" <<<"$3"; then pass "$1"; else fail "$1" "no line matches $2 in:" "$3"; fi
}

# expect_output WHAT EXPECTED COMMAND...: it succeeds and prints this, final newlines apart.
expect_output() {
    local what=$1 expected=$2
    shift 2
    run "$@"
    if [[ $status == 0 && $stdout == "$expected" ]]; then
        pass "$what"
    else
        fail "$what" 'expected:' "$expected" "got, with status $status:" "$stdout" "$stderr"
    fi
}

# expect_error WHAT REGEX COMMAND...: it exits with 1, and some line of its stderr matches.
expect_error() {
    local what=$1 pattern=$2
    shift 2
    run "$@"
    if [[ $status == 1 ]] && grep -Eq -- "$pattern" <<<"$stderr"; then
        pass "$what"
    else
        fail "$what" "expected status 1 and $pattern; got status $status and:" "$stderr"
    fi
}

# build NAME [FLAG...] <SOURCE: compiles C into ./NAME with -O2 -g, or ends the check.
build() {
    local name=$1 said
    shift
    cat >"$name.c"
    said=$(cc -O2 -g -pthread -o "$name" "$name.c" "$@" 2>&1) || {
        fail "building $name" "$said"
        exit 1
    }
}

# start COMMAND...: runs it in the background and sets $started to its pid. Unlike with a plain &,
# it keeps its stdin and can be sent SIGINT. It is killed at exit if it is still there.
start() {
    env --default-signal=INT,QUIT "$@" <&0 &
    started=$!
}

# wait_until COMMAND...: tries it until it succeeds, for up to $longest_wait seconds.
longest_wait=60
wait_until() {
    local deadline=$((SECONDS + longest_wait))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || return 1
        sleep 0.02
    done
}

# draw_below N: sets $drawn to a random number from 0 to N - 1.
draw_below() { drawn=$(((RANDOM << 15 | RANDOM) * $1 >> 30)); }

# sleep_up_to MILLISECONDS: to reach a random moment.
sleep_up_to() {
    draw_below $(($1 * 1000))
    sleep "${drawn}e-6"
}

# freeze PID: SIGSTOP, for a process that no tracer holds. Its threads run on for a while after that
# is sent, so this returns once all have stopped.
is_frozen() { ! grep -qs '^State:.[^TZX]' "/proc/$1/task/"*/status; }
freeze() { kill -STOP "$1" && wait_until is_frozen "$1"; }

# become_ordinary: sets the array $ordinary to words that run a command without privilege: none for
# an ordinary user. For root they make it nobody, who is given $scratch and, as $PTAP, a copy of
# ptap, since the build may lie where only root can read.
become_ordinary() {
    ordinary=()
    ((EUID == 0)) || return 0
    local copy=$scratch/.ptap
    mkdir -p "$copy/runtime"
    cp -r "$top"/{abi,arch,runtime,tapset,tools} "$PTAP" "$copy"
    cp "${PTAP%/*}/runtime/libptap-user.a" "$copy/runtime"
    echo . >"$copy/ptap.uninstalled"
    chown -R 65534:65534 "$scratch"
    PTAP=$copy/ptap
    ordinary=(setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=-all
        env "HOME=$scratch" "PTAP_CACHE_DIR=$scratch/.cache")
}
