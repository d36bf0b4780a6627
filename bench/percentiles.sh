# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $ptap and $repeats; the $ are ptap's.
# What a statistic costs more when a percentile is read from it.

# sample_statistic SERIES STATISTIC READING THREADS: the reading is of m, or of each m[key].
sample_statistic() {
    local many=20000000 keys=256 place=m loop=
    [[ $2 == m ]] || place='m[key]' loop='foreach (key in m)'
    sample_calls "$1" $((many * $4 + keys)) "$ptap" -c "./keys $many $keys $keys $4" -e "global m
        probe process.function(\"keyed\") { $2 <<< \$number }
        probe end { $loop { hits += @count($place); println(${3/m,/$place,}) }
                    printf(\"@hits: %d\\n\", hits) }"
}

bench_percentiles() {
    local round
    for ((round = 0; round < repeats; round++)); do
        sample_statistic plain m 0 1
        sample_statistic percentile m '@percentile(m, 99)' 1
        sample_statistic percentile-2 m '@percentile(m, 99)' 2
        sample_statistic plain-keyed 'm[$number]' 0 1
        sample_statistic percentile-keyed 'm[$number]' '@percentile(m, 99)' 1
    done
    heading 'Time for a call, with a percentile'
    row 's <<< v' ns "$(median percentile)" 'with none' "$(median plain)" 1.25
    row 's[number] <<< v, 256 keys' ns "$(median percentile-keyed)" 'with none' "$(median plain-keyed)" 1.25
    row 's <<< v, two threads' ns "$(median percentile-2)" 'one thread' "$(median percentile)" 1/1.8
}
