# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap and $repeats.
# How translation (passes 1 to 3) grows with the script.

# Every ten lines hold a global, a function and a probe, all of which are used.
write_script() {
    awk -v units=$(($1 / 10)) 'BEGIN {
        for (i = 0; i < units; i++) {
            print "global seen" i
            print "function step" i "(n, name) {"
            print "  for (k = 0; k < n; k++)"
            print "    seen" i "[name, k] += k * " i
            print "  return n > 1 ? step" int(i / 2) "(n - 1, name . \"x\") : strlen(name)"
            print "}"
            print "probe begin(" i ") {"
            print "  if (step" i "(2, \"a\") > 0)"
            print "    foreach ([name, k] in seen" i "- limit 1) printf(\"%s %d\\n\", name, k)"
            print "}"
        }
    }' >"lines-$1.stp"
}

microseconds_a_line() {
    calculate "$(median_above "lines-$1" lines-10) * 1000 / ($1 - 10)"
}

bench_translation() {
    heading 'Translation to C, for each line'
    local round lines
    for lines in 10 2500 10000; do
        write_script $lines
    done
    for ((round = 0; round < repeats; round++)); do
        for lines in 10 2500 10000; do
            sample_time "lines-$lines" "$ptap" -p3 "lines-$lines.stp"
            expect_line "step$((lines / 10 - 1))"
        done
    done
    row 'a script of 10,000 lines' us "$(microseconds_a_line 10000)" \
        '2,500 lines' "$(microseconds_a_line 2500)" 1.25
}
