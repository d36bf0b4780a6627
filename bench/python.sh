# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap and $repeats.
# A large optimised program: Debian's python3.11, with its debuginfo (python3.11-dbg).

python=/usr/bin/python3.11

# gdb reads the debuginfo when it starts, so both commands are timed whole.
sample_resolving() {
    empty_cache
    sample_time resolve-ptap "$ptap" -p2 \
        -e "probe process(\"$python\").function(\"builtin_sorted\") { println(\$nargs) }"
    expect_line builtin_sorted
    command -v gdb >/dev/null || return 0
    sample_time resolve-gdb gdb -nx -batch -ex 'break builtin_sorted' $python
    expect_line '^Breakpoint 1 .*bltinmodule'
}

# sample_wildcard SERIES GLOB: probes entries and returns in a Python that only starts and exits.
sample_wildcard() {
    empty_cache
    sample_time "$1" /usr/bin/time -f %M -o memory "$ptap" --vp 00001 -c "$python -S -c 'print(6 * 7)'" \
        -e 'global calls, returns
            probe process.function(@1).call { calls++ }
            probe process.function(@1).return { returns++ }
            probe end { printf("%d calls, %d returns\n", calls, returns) }' "$2"
    expect_line '^42$'
    expect_line '^[1-9][0-9]* calls, [1-9][0-9]* returns$'
    cat memory >>"$1-memory.samples"
    cp errors "$1.patching"
}

# patched SERIES KINDS MEANS: how many sites -v reports, for patterns such as exits and 'jump|hop'.
patched() {
    awk -v kinds="^process [0-9]+: ($2) " -v means="^($3),?$" '
        $0 ~ kinds { for (i = 3; i <= NF; i++) if ($i ~ means) sum += $(i - 1) == "by" ? $(i - 2) : $(i - 1) }
        END { print sum + 0 }' "$1.patching"
}

sites() {
    patched "$1" 'entries|exits' 'jump|hop|trap|left'
}

# for_each_site SERIES SUFFIX: what a site adds to the run with one function, times 1000.
for_each_site() {
    calculate "$(median_above "$1$2" "one$2") * 1000 / ($(sites "$1") - $(sites one))"
}

row_of_jumps() {
    local jumps others share
    jumps=$(patched all "$1" 'jump|hop') others=$(patched all "$1" 'trap|left')
    ((jumps + others > 0)) || die "ptap -v did not say how it patched $1"
    share=$(calculate "100 * $jumps / ($jumps + $others)")
    row_alone "  of its $((jumps + others)) $1, reached by a jump" "${share%??} %" '99.99 %' "$share >= 99.99"
}

bench_python() {
    heading 'python3.11, with an empty cache'
    if [[ ! -x /usr/bin/time || ! -x $python-dbg ]]; then
        echo 'not measured: it needs the packages python3.11-dbg and time'
        return
    fi
    local round
    for ((round = 0; round < repeats; round++)); do
        sample_resolving
        sample_wildcard one Py_RunMain
        sample_wildcard some 'Py*'
        sample_wildcard all '*'
    done
    row 'resolving one function' ms "$(median resolve-ptap)" 'gdb break' "$(median resolve-gdb)" 1/2
    row_alone 'function("*") with returns, command to exit' \
        "$(printf '%.0f ms' "$(median all)")" '10 s' "$(median all) <= 10000"
    row "  time for each of its $(sites all) sites" us "$(for_each_site all '')" \
        "$(sites some) sites" "$(for_each_site some '')" 1.25
    row "  memory for each of them" kB "$(calculate "$(for_each_site all -memory) / 1000")" \
        "$(sites some) sites" "$(calculate "$(for_each_site some -memory) / 1000")" 1.25
    row_of_jumps entries
    row_of_jumps exits
}
