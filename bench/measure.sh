# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap and $repeats.
# Takes samples and prints rows. A series of samples is the file NAME.samples, a number a line.

die() {
    echo "bench: $1" >&2
    tail -n 20 output errors >&2
    exit 1
}

# capture COMMAND...: it must succeed. Its streams go to the files output and errors.
capture() {
    "$@" >output 2>errors </dev/null || die "failed: $*"
}

expect_line() {
    grep -Eq -- "$1" output || die "wrong result: no line matches $1"
}

# sample_time SERIES COMMAND...: milliseconds from command to exit.
sample_time() {
    local series=$1 start=$EPOCHREALTIME
    shift
    capture "$@"
    calculate "($EPOCHREALTIME - $start) * 1000" >>"$series.samples"
}

empty_cache() {
    rm -rf "$PTAP_CACHE_DIR"
}

# Prints nothing if an operand is missing, as when a peer is.
calculate() {
    awk "BEGIN { printf \"%.4f\n\", $1 }" 2>/dev/null || true
}

median() {
    [[ -e $1.samples ]] || return 0
    sort -g "$1.samples" |
        awk '{ at[NR] = $1 } END { print (at[int((NR + 1) / 2)] + at[int(NR / 2) + 1]) / 2 }'
}

# median_above SERIES BASELINE
median_above() {
    [[ ! -e $1.samples ]] || calculate "$(median "$1") - $(median "$2")"
}

has_bpftrace() {
    [[ -z $bpftrace_absence ]]
}

describe_machine() {
    bpftrace_absence=
    if ! command -v bpftrace >/dev/null; then
        bpftrace_absence='it is not installed'
    elif ! bpftrace -e 'BEGIN { exit() }' >/dev/null 2>&1; then
        bpftrace_absence='it cannot run here (it needs root)'
    fi
    echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores, Linux $(uname -r)"
    echo "$("$ptap" -V | sed -n '1s/ (.*//p'); $(cc --version | sed -n 1p)"
    if has_bpftrace; then bpftrace --version; else echo "no bpftrace: $bpftrace_absence"; fi
    echo "Medians of $repeats runs; load average $(cut -d' ' -f1 /proc/loadavg) at the start."
}

row_format='%-44s %11s  %-16s %11s %8s  %-8s %s\n'

heading() {
    # shellcheck disable=SC2059
    printf "\n$row_format" "$1" ptap against '' ratio goal '' | sed 's/ *$//'
}

# row WHAT UNIT OURS PEER THEIRS [GOAL]: the goal is the largest ratio allowed, such as 4 or 1/50.
row() {
    awk -v format="$row_format" -v what="$1" -v unit="$2" -v ours="$3" -v peer="$4" \
        -v theirs="$5" -v goal="${6:-}" '
        function figure(x) { return sprintf(x < 5 ? "%.2f %s" : x < 100 ? "%.1f %s" : "%.0f %s", x, unit) }
        BEGIN {
            if (theirs == "" || theirs <= 0 || ours <= 0) {
                printf format, what, figure(ours), peer, "-", "-", goal, "not measured"
                exit
            }
            ratio = ours / theirs
            most = split(goal, part, "/") == 2 ? part[1] / part[2] : goal + 0
            shown = ratio < 0.5 || goal ~ "/" ? sprintf("1/%.1f", 1 / ratio) : sprintf("%.3g", ratio)
            verdict = goal == "" ? "" : ratio <= most ? "met" : "MISSED"
            printf format, what, figure(ours), peer, figure(theirs), shown, goal, verdict
        }' | sed 's/ *$//'
}

# row_alone WHAT FIGURE GOAL CONDITION: for a goal that has no peer. The condition is awk's.
row_alone() {
    # shellcheck disable=SC2059
    printf "$row_format" "$1" "$2" '' '' '' "$3" "$(awk "BEGIN { print ($4) ? \"met\" : \"MISSED\" }")"
}
