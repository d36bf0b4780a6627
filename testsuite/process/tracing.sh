# shellcheck shell=bash disable=SC2034 # The checks read what these set.
# For checks that attach: targets that run until told to stop, and ptap in the
# background.

# shellcheck source=testsuite/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

ordinary=()
programs=$top/testsuite/process/programs

# program NAME [FLAG...]: builds programs/NAME.c as ./NAME.
program() { build "$@" -D_GNU_SOURCE -I"$programs" <"$programs/$1.c"; }

# build_libserve: ./libserve.so, for programs that load a library.
build_libserve() {
    echo 'int served(int x) { return x + 1; }' | cc -O2 -g -fPIC -shared -o libserve.so -x c -
}

# build_module NAME ARGUMENT...: compiles a script into NAME.so, or ends the check.
build_module() {
    local said
    said=$("$PTAP" -p4 -m "$@" 2>&1) || {
        fail "building the module $1" "$said"
        exit 1
    }
}

# start_target COMMAND...: returns once it has printed "ready" in target.out. Sets $target.
start_target() {
    rm -f target.out
    start "${ordinary[@]}" "$@" >target.out
    target=$started
    wait_until grep -q ready target.out || fail "$* gets ready" "$(<target.out)"
}

# stop_target WHAT: it must still be running, and must find nothing wrong with its own results.
stop_target() {
    kill -TERM "$target"
    wait "$target"
    expect_equal "$1" '0 ok' "$? $(tail -n 1 target.out)"
}

# stop_target_or_note WHEN: likewise, but what is wrong is added to $problems.
stop_target_or_note() {
    kill -TERM "$target"
    await_target_or_note "$1"
}
await_target_or_note() {
    local result
    wait "$target"
    result="$? $(tail -n 1 target.out)"
    [[ $result == '0 ok' ]] || problems+="$1: $result"$'\n'
}

# start_tracer ARGUMENT...: returns once the probes are in place. Sets $tracer. A run that never
# gets that far is a failure, since the target would pass any test without it.
start_tracer() { start_armed_tracer -E 'probe begin(-1) { println("armed") }' "$@"; }

# start_armed_tracer ARGUMENT...: likewise, for a script or module that prints "armed" by itself.
start_armed_tracer() {
    rm -f tracer.out
    start "${ordinary[@]}" "$PTAP" "$@" >tracer.out 2>tracer.err
    tracer=$started
    wait_until is_armed_or_has_gone
    grep -q armed tracer.out || fail 'ptap starts' "$*" "$(<tracer.err)"
}
is_armed_or_has_gone() { grep -q armed tracer.out || has_gone "$tracer"; }

# await_line TEXT: the script prints it, or that is a failure.
await_line() { wait_until grep -q -- "$1" tracer.out || fail "the script prints '$1'" "$(<tracer.err)"; }

# start_tracer_to_kill ARGUMENT...: likewise, for kill_all_of_ptap. The front end may have begun to
# exit by then, and LeakSanitizer leaves a report if a process is killed during its search.
start_tracer_to_kill() {
    ASAN_OPTIONS=detect_leaks=0 start_tracer "$@"
    tracer_to_kill=$tracer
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
    done <<<"$(<"/proc/$1/maps")" # read seeks, and the file may change meanwhile
}

# run_attached COMMAND ARGUMENT...: as `run ptap -c COMMAND ARGUMENT...`, but ptap attaches to the
# program, which has programs/hold.c in it. $status has the program's and ptap's, $printed the
# program's output, and $stdout ptap's.
run_attached() {
    # shellcheck disable=SC2086 # The command is words.
    start "${ordinary[@]}" env HOLD=1 $1 >target.out
    target=$started
    shift
    wait_until has_state "$target" T
    start_tracer -x "$target" "$@"
    kill -CONT "$target"
    wait "$target"
    status=$?
    wait "$tracer"
    status+=" $?" printed=$(<target.out) stdout=$(tail -n +2 tracer.out) stderr=$(<tracer.err)
}

# is_alive PID; has_gone PID...: a zombie has.
is_alive() { has_state "$1" '^ZX' 2>/dev/null; }
has_gone() {
    local pid
    for pid; do
        ! is_alive "$pid" || return 1
    done
}

# kill_tracer: SIGKILL for the front end alone. Returns once the supervisor has let $target go.
kill_tracer() {
    local supervisor
    freeze "$tracer" # so that it starts nothing more
    supervisor=$(children_of "$tracer")
    kill -KILL "$tracer"
    wait "$tracer" 2>/dev/null
    # shellcheck disable=SC2086 # It is a number, or nothing.
    wait_until has_gone $supervisor && is_untraced "$target"
}

# descendants_of PID: parents before their children.
descendants_of() {
    local child
    # shellcheck disable=SC2013 # These are numbers, all on one line.
    for child in $(cat "/proc/$1/task/"*/children 2>/dev/null); do
        echo "$child"
        descendants_of "$child"
    done
}

is_halted() { ! grep -qs '^State:.[^tTZX]' "/proc/$1/task/"*/status; }

# kill_family PID: SIGKILL for it and its descendants at once. It is stopped first, so that it
# starts no more.
kill_family() {
    kill -STOP "$1" 2>/dev/null || return 0
    wait_until is_halted "$1"
    # shellcheck disable=SC2046 # It is a list of numbers.
    kill -KILL $(descendants_of "$1") "$1" 2>/dev/null
}

# kill_all_of_ptap: SIGKILL for the supervisor, the helper and the front end, or those that are left.
kill_all_of_ptap() {
    [[ $tracer == "${tracer_to_kill:-}" ]] || fail 'kill_all_of_ptap needs start_tracer_to_kill'
    kill_family "$tracer"
    wait "$tracer" 2>/dev/null
    wait_until has_no_tracer "$target"
}
has_no_tracer() { is_untraced "$1" || has_gone "$1"; }

mapping_count() { wc -l <"/proc/$1/maps"; }

# make_cgroup TYPE [CONTROLLER]: one below this shell's. Sets $cgroup. A check that makes any must
# call remove_cgroups as it exits.
made=()
make_cgroup() {
    local mount own
    mount=$(findmnt -n -f -o TARGET -t "$1" ${2:+-O "$2"}) &&
        own=$(grep -E "^[0-9]+:(.*,)?${2:-}(,.*)?:" /proc/self/cgroup | head -n 1 | cut -d: -f3) &&
        cgroup=$mount${own%/}/ptap-check-$$-${#made[@]} && mkdir "$cgroup" && made+=("$cgroup")
} 2>/dev/null

# set_frozen FOLDER 0|1
set_frozen() {
    local states=(THAWED FROZEN)
    [[ ! -e $1/freezer.state ]] || echo "${states[$2]}" >"$1/freezer.state"
    [[ ! -e $1/cgroup.freeze ]] || echo "$2" >"$1/cgroup.freeze"
}

remove_cgroups() {
    local code=$? folder
    for folder in "${made[@]}"; do
        [[ -d $folder ]] || continue
        set_frozen "$folder" 0
        xargs -r kill -KILL <"$folder/cgroup.procs"
        wait_until rmdir "$folder"
    done 2>/dev/null
    return $code
}
