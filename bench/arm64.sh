# shellcheck shell=bash disable=SC2154 # bench/run sets $bench and $repeats.
# A counting hit in an emulated arm64 guest, whose times compare only with each other. A second boot
# has the emulator count instructions, which are the same on any processor.

arm64_tools=$bench/../testsuite/arm64

# sample_arm64 WHAT ROUNDS: WHAT is the word before the figure, and the series' prefix.
sample_arm64() {
    local hits=1000000 uprobes=20000
    cat >arm64-guest.sh <<END
cc -O2 -g -o calls "$bench/arm64_calls.c"
for ((round = 0; round < $2; round++)); do
    echo bare && ./calls $hits
    echo uprobe && ./calls $uprobes uprobe
    echo ptap && ptap -c './calls $hits' -e 'global hits; probe process.function("ordinary") { hits++ }
        probe end { printf("@hits: %d\n", hits) }'
done
END
    capture "$arm64_tools/in-guest" "$arm64_build" bash -ec "$(<arm64-guest.sh)"
    (($(grep -cxE "@hits: ($hits|$uprobes)" output) == 2 * $2)) || die 'wrong result: a count of hits differs'
    awk -v what="$1" '/^[a-z]+$/ { series = $0 } $1 == what ":" { print $2 >>(what "-" series ".samples") }' output
}

bench_arm64() {
    local arm64_build=${ARM64_BUILD:-$PWD/arm64-build} added
    if ! hash aarch64-linux-gnu-gcc qemu-system-aarch64 2>/dev/null; then
        printf '\narm64 is not measured: it needs the cross compiler and the guest of make check-arm64.\n'
        return
    fi
    [[ -n ${ARM64_BUILD-} ]] || capture "$arm64_tools/build" "$arm64_build" -j"$(nproc)"
    sample_arm64 nanoseconds "$repeats"
    VM_CPUS=1 VM_COUNTS=1 sample_arm64 instructions 1
    heading 'arm64, emulated: added to a call'
    added=$(median_above instructions-ptap instructions-bare)
    row_alone 'a counting hit, in instructions' "$(printf %.0f "$added")" 25 "$added < 25.5"
    row 'likewise' '' "$added" 'kernel uprobe' "$(median_above instructions-uprobe instructions-bare)" 1/20
    row 'a counting hit, in time' ns "$(median_above nanoseconds-ptap nanoseconds-bare)" \
        'kernel uprobe' "$(median_above nanoseconds-uprobe nanoseconds-bare)" 1/20
}
