# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap and $repeats, and kernel.sh the rest.
# Scripts on the kernel itself, from text to .ko. systemtap needs the kernel's DWARF, and ptap is
# timed with that and with BTF alone.

declare -A tapset_scripts=(
    [vfs]='global bytes; probe vfs.read.return, vfs.write.return { bytes[execname(), devname, name] += returnval() }
        probe end { foreach ([program, device, call] in bytes- limit 10) println(program, device, call) }'
    [syscall.*]='global calls; probe syscall.* { calls[name, argstr]++ }
        probe end { foreach ([call, text] in calls- limit 10) println(call, text) }'
)

# time_build SERIES NAME COMMAND...: the salt makes each script one that has not been cached.
time_build() {
    sample_time "$1" "${@:3}" -p4 \
        -e "global salt = $((++salt)); probe end { if (salt < 0) println(salt) } ${tapset_scripts[$2]}"
}

bench_kernel_builds() {
    local tree debug salt=0 rounds=$((repeats < 3 ? repeats : 3)) round name series
    if ! hash stap 2>/dev/null || ! debug=$("$guest_tools/debug-package" 6.1); then
        printf '\nScripts on the kernel are not measured: that needs systemtap and the debug package of Linux 6.1.\n'
        return
    fi
    tree=$("$guest_tools/vm-run" -k 6.1 -B)
    rm -rf stap-runtime stap-tree stap-cache
    prepare_stap
    ln -s "$debug"/boot/vmlinux-* stap-tree/vmlinux
    heading 'Scripts on the kernel: to .ko'
    empty_cache
    for ((round = 0; round <= rounds; round++)); do
        for name in vfs 'syscall.*'; do
            series=${name%.*}
            ((round)) || series=first-$series
            time_build "$series-dwarf" "$name" "$ptap" --runtime=kernel -r "$PWD/stap-tree"
            time_build "$series-btf" "$name" "$ptap" --runtime=kernel -r "$tree"
            # It needs over a minute for each script on every system call.
            [[ $name != vfs && $round -gt 1 ]] ||
                time_build "$series-stap" "$name" stap -r "$PWD/stap-tree" -R "$PWD/stap-runtime"
        done
    done
    row 'vfs, nothing cached' ms "$(median first-vfs-dwarf)" stap "$(median first-vfs-stap)" 1/3
    for name in vfs 'syscall.*'; do
        row "$name, from DWARF" ms "$(median "${name%.*}-dwarf")" stap "$(median "${name%.*}-stap")" 1/3
        row '  from BTF' ms "$(median "${name%.*}-btf")" stap "$(median "${name%.*}-stap")" 1/3
    done
}
