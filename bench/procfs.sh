# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $ptap and $repeats; the $ are not ours.
# Using procfs files, and feeding input.line.

# The command of a run: it times each use in microseconds, and adds that to the use's series.
use_procfs_files() {
    local count start text
    timed() {
        start=${EPOCHREALTIME/./}
        for ((count = 0; count < $2; count++)); do eval "$3"; done
        echo $(((${EPOCHREALTIME/./} - start) / $2)) >>"$1.samples"
    }
    timed procfs-read 1000 'read -r text <"$PTAP_PROCFS/count"'
    timed procfs-write 1000 'echo 1 >"$PTAP_PROCFS/add"'
    timed procfs-series 10 'cat "$PTAP_PROCFS/__prometheus" >series'
    timed plain-series 10 'cat series >copy'
    read -r text <"$PTAP_PROCFS/count"
    echo "$text writes, $(wc -l <series) series"
}

bench_procfs() {
    local round lines=2000000
    { declare -f use_procfs_files && echo use_procfs_files; } >use.sh
    seq $lines >numbers
    for ((round = 0; round < repeats; round++)); do
        capture "$ptap" -c 'bash use.sh' -e 'global count, series
            probe begin { for (i = 0; i < 10000; i++) series[sprint("name-", i), i] = i }
            probe procfs("count").read { $value = sprintln(count) }
            probe procfs("add").write { count++ }
            probe prometheus { @prometheus_dump_array2(series, "series", "name", "number") }'
        expect_line '^1000 writes, 10000 series$'
        sample_time input-ptap sh -c '"$0" -e "$1" <numbers' "$ptap" "global n, sum
            probe input.line { sum += strtol(line, 10); if (++n == $lines) { println(sum); exit() } }"
        expect_line "^$((lines * (lines + 1) / 2))\$"
        sample_time input-awk awk '{ sum += $1 } END { print sum }' numbers
    done
    heading 'Procfs files and input'
    row 'reading a line' us "$(median procfs-read)" 'a millisecond' 1000 1
    row 'writing a line' us "$(median procfs-write)" 'a millisecond' 1000 1
    row 'cat of 10,000 series' us "$(median procfs-series)" 'a plain file' "$(median plain-series)"
    row 'input.line, 2 million lines' ms "$(median input-ptap)" awk "$(median input-awk)" 3
}
