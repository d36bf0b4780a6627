# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $ptap and $repeats; the $ are ptap's.
# Arrays and statistics: by kind of key, by size, and in two threads.

array_statements=('m[$number]++' 'm[$number] <<< $number' 'm[user_string($name)]++'
    'm[user_string($name)] <<< $number')
array_names=('m[number]++' 's[number] <<< v' 'm[string]++' 's[string] <<< v')
array_goals=(1.5 1.5 5 5)
shared_statements=('m++' 'm <<< $number' "${array_statements[@]:0:2}"
    'began[tid()] = $number; m <<< began[tid()]; delete began[tid()]')
shared_names=('n++' 's <<< v' "${array_names[@]:0:2}" 'began[tid()] set, sampled and deleted')

# sample_statement SERIES STATEMENT COUNT KEYS USED THREADS
sample_statement() {
    local series=$1 statement=$2 total=m
    shift 2
    [[ $statement != *'m['* ]] || total='m[key]'
    [[ $statement != *'<<<'* ]] || total="@count($total)"
    total="hits += $total"
    [[ $statement != *'m['* ]] || total="foreach (key in m) $total"
    sample_calls "$series" $(($1 * $4 + $2)) "$ptap" -c "./keys $*" -e "global m, began
        probe process.function(\"keyed\") { $statement }
        probe end { $total; printf(\"@hits: %d\\n\", hits) }"
}

bench_arrays() {
    local round kind many=20000000 few=256 million=1000000
    for ((round = 0; round < repeats; round++)); do
        sample_calls floor-bare 0 ./calls ordinary $many
        sample_calls floor $many ./calls trampoline $many
        sample_calls keys-bare 0 ./keys $many $few $few 1
        sample_statement scalar 'm <<< $number' $many $few $few 1
        for kind in "${!array_statements[@]}"; do
            sample_statement "small-$kind" "${array_statements[kind]}" $many $few $few 1
            sample_statement "large-$kind" "${array_statements[kind]}" $many $million $few 1
            sample_statement "missing-$kind" "${array_statements[kind]}" $million $million $million 1
        done
    done
    heading 'Time added to a call by a statistic or an array'
    row 's <<< v' ns "$(median_above scalar keys-bare)" 'bare trampoline' "$(median_above floor floor-bare)" 1.5
    for kind in "${!array_statements[@]}"; do
        row "${array_names[kind]}, $few keys" ns "$(median_above "small-$kind" keys-bare)" \
            'bare trampoline' "$(median_above floor floor-bare)" "${array_goals[kind]}"
        row "    the same $few, among a million" ns "$(median_above "large-$kind" keys-bare)" \
            "$few keys" "$(median_above "small-$kind" keys-bare)" 3
        row '    all of the million in turn' ns "$(median_above "missing-$kind" keys-bare)" \
            "$few keys" "$(median_above "small-$kind" keys-bare)"
    done
}

# sample_wait SERIES [STATEMENT-FOR-THE-TIMER]
sample_wait() {
    local command=(./waits 2 1000000)
    (($# == 1)) || command=("$ptap" -c "${command[*]}" -o printed -e "global m
        probe process.function(\"keyed\") { m[\$number]++ }
        probe timer.ms(500) { $2 }
        probe end { foreach (key in m) hits += m[key]; printf(\"calls: %d\\n\", hits) }")
    capture "${command[@]}"
    (($# == 1)) || expect_line "^$(tail -n1 printed)\$"
    awk '$1 == "longest:" { print $2 }' output >>"$1.samples"
}

bench_timers() {
    local round
    compile -g -o waits "$bench/waits.c"
    for ((round = 0; round < repeats && round < 3; round++)); do
        sample_wait wait-bare
        sample_wait wait-sorting 'foreach (key in m- limit 100) println(key)'
        sample_wait wait-printing 'foreach (key in m) printdln(" ", key, m[key])'
    done
    heading 'The longest hit, beside a timer'
    row 'that sorts a million entries' us "$(median wait-sorting)" 'a millisecond' 1000 1
    row 'that prints them' us "$(median wait-printing)" 'a millisecond' 1000 1
    row 'untraced: what this machine allows' us "$(median wait-bare)" 'a millisecond' 1000
}

bench_threads() {
    local round kind threads many=40000000
    for ((round = 0; round < repeats; round++)); do
        for threads in 1 2; do
            sample_calls "untraced-$threads" 0 ./keys $((5 * many)) 256 256 $threads
            for kind in "${!shared_statements[@]}"; do
                sample_statement "shared-$kind-$threads" "${shared_statements[kind]}" $many 256 256 $threads
            done
        done
    done
    heading 'Time for a call, with two threads calling'
    for kind in "${!shared_statements[@]}"; do
        row "${shared_names[kind]}" ns "$(median "shared-$kind-2")" \
            'one thread' "$(median "shared-$kind-1")" 1/1.8
    done
    row 'untraced: what this machine allows' ns "$(median untraced-2)" 'one thread' "$(median untraced-1)"
}
