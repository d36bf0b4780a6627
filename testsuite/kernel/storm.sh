# shellcheck shell=bash
# Runs storm.stp, and reads its report.

storm() {
    "$PTAP" storm.ko -o /dev/null "$@" 2>storm.said
    storm_status=$?
}

storm_figure() { sed -nE "s/.*$1.*/\1/p" storm.said | grep . || echo 0; }

# is_accounted_for COUNT: of the forks, and of the signals.
is_accounted_for() {
    local left_out=$(($(storm_figure ' ([0-9]+) hits were missed') + $(storm_figure 'skipped probes: ([0-9]+)')))
    local forks signals
    forks=$(storm_figure 'forks ([0-9]+)') signals=$(storm_figure 'signals ([0-9]+)')
    sed 's/^WARNING/# said/' storm.said
    ((storm_status == 0 && forks <= $1 && signals <= $1 && forks + signals + left_out >= 2 * $1)) &&
        (($(storm_figure 'hits ([0-9]+) forks') > $1))
}
