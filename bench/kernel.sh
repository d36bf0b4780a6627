# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $bench, $ptap and $repeats.
# The kernel runtime beside Debian's systemtap, on one kernel tree: script to .ko here, and the time
# added to a call in an emulated guest, whose figures compare only with each other.

guest_tools=$bench/../testsuite/kernel
declare -A kernel_scripts=(
    [hello]='probe begin { println("hello world"); exit() }'
    [stack]='probe process("./calls").function("ordinary") { print_ubacktrace() }'
    [entry]='global hits; probe process("./calls").function("ordinary") { hits++ }
        probe end { printf("@hits: %d\n", hits) }'
    [return]='global hits; probe process("./calls").function("ordinary").return { hits++ }
        probe end { printf("@hits: %d\n", hits) }'
    [unwind]='global stacks; probe process("./calls").function("ordinary") { stacks[ubacktrace()]++ }
        probe end { foreach (stack in stacks) hits += stacks[stack]; printf("@hits: %d\n", hits) }'
    [kprobe]='global hits; probe kprobe.function("__x64_sys_sched_getscheduler") { hits++ }
        probe end { printf("@hits: %d\n", hits) }'
    [kretprobe]='global hits; probe kprobe.function("__x64_sys_sched_getscheduler").return { hits++ }
        probe end { printf("@hits: %d\n", hits) }'
    [tracepoint]='global hits; probe kernel.trace("sys_enter") { if ($id == 145) hits++ } # sched_getscheduler
        probe end { printf("@hits: %d\n", hits) }'
)

# systemtap 4.8 needs a real System.map, and the name that late 6.1 kernels give to one function.
prepare_stap() {
    export SYSTEMTAP_DIR=$PWD/stap-cache
    cp -r /usr/share/systemtap/runtime stap-runtime
    sed -i -E 's/[&"]task_work_cancel\b/&_func/' stap-runtime/stp_task_work.c
    [[ -s $tree/System.map ]] ||
        "$guest_tools/vm-run" -k 6.1 grep -v ']$' /proc/kallsyms >"$tree/System.map"
    # It compiles each header of tracepoints that the sources have, so these have only one.
    mkdir -p stap-tree/source/include/trace/events
    ln -s "$tree"/{*,.config,.kernelvariables} stap-tree
    cp "$tree"/../*-common/include/trace/events/syscalls.h stap-tree/source/include/trace/events
}

# build_both SERIES NAME: a new global makes each script one that neither tool has cached.
build_both() {
    local script="global salt = $((++salt)); probe end { if (salt < 0) println(salt) } ${kernel_scripts[$2]}" more=()
    [[ $script != *backtrace* ]] || more=(--ldd)
    local stap_tree=$tree
    [[ $2 != tracepoint ]] || stap_tree=$PWD/stap-tree
    sample_time "$1-ptap" "$ptap" --runtime=kernel -r "$tree" -p4 -e "$script"
    cp "$(<output)" "ptap_$2.ko"
    sample_time "$1-stap" stap -r "$stap_tree" -R "$PWD/stap-runtime" -D STP_NO_OVERLOAD -p4 "${more[@]}" -e "$script"
    mkdir -p "stap-$2" && rm -f "stap-$2"/* && cp "$(<output)" "stap-$2"
}

sample_in_guest() {
    local calls=20000 name round
    {
        for ((round = 0; round < rounds; round++)); do
            echo "echo bare; ./calls ordinary $calls"
            for name in entry return unwind; do
                printf 'echo %s-ptap; %q ptap_%s.ko -c "./calls ordinary %d"\n' $name "$ptap" $name $calls
                printf 'echo %s-stap; staprun stap-%s/*.ko -c "./calls ordinary %d"\n' $name $name $calls
            done
            echo "echo syscall; ./calls kernel $calls"
            for name in kprobe kretprobe tracepoint; do
                printf 'echo %s-ptap; %q ptap_%s.ko -c "./calls kernel %d"\n' $name "$ptap" $name $calls
                printf 'echo %s-stap; staprun stap-%s/*.ko -c "./calls kernel %d"\n' $name $name $calls
            done
        done
    } >guest.sh
    # Uprobes need a folder that the guest caches, which its current one is not.
    mkdir elsewhere
    capture env -C elsewhere VM_CPUS=2 "$guest_tools/vm-run" -k 6.1 -t 240 env -C "$PWD" bash -e guest.sh
    (($(grep -cx "@hits: $calls" output) == 12 * rounds)) || die 'wrong result: a count of hits differs'
    awk '/^[a-z-]+$/ { series = $0 } /^nanoseconds: / { print $2 / 1000 >>("guest-" series ".samples") }' output
}

bench_kernel() {
    local tree salt=0 rounds=$((repeats < 3 ? repeats : 3)) round name
    if ! hash stap qemu-system-x86_64 2>/dev/null || ! tree=$("$guest_tools/vm-run" -k 6.1 -B); then
        printf '\nThe kernel runtime is not measured: it needs systemtap and the guest of make check-kernel.\n'
        return
    fi
    prepare_stap
    heading 'Kernel runtime: script to .ko'
    empty_cache
    build_both first hello
    for ((round = 0; round < rounds; round++)); do
        build_both hello-ko hello
        build_both stack-ko stack
    done
    row 'hello world, nothing cached' ms "$(median first-ptap)" stap "$(median first-stap)" 1/2
    row 'hello world' ms "$(median hello-ko-ptap)" stap "$(median hello-ko-stap)" 1/2
    row 'a backtrace from a function' ms "$(median stack-ko-ptap)" stap "$(median stack-ko-stap)" 1/2

    heading 'Kernel runtime: time added to a call, emulated'
    for name in entry return unwind kprobe kretprobe tracepoint; do
        build_both unused $name
    done
    sample_in_guest
    for name in 'entry counting entry probe' 'return counting return probe' 'unwind counting by ubacktrace()'; do
        row "${name#* }" us "$(median_above "guest-${name%% *}-ptap" guest-bare)" \
            stap "$(median_above "guest-${name%% *}-stap" guest-bare)" 1
    done
    for name in 'kprobe counting kprobe' 'kretprobe counting return in the kernel' 'tracepoint counting tracepoint'; do
        row "${name#* }" us "$(median_above "guest-${name%% *}-ptap" guest-syscall)" \
            stap "$(median_above "guest-${name%% *}-stap" guest-syscall)" 1
    done
}
