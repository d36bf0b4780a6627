# shellcheck shell=bash disable=SC2034 # The checks read what these set.
# Hosts for --remote. The check runs in a network of its own, and each host has a real sshd in its own
# network, mount, pid and UTS namespaces, with its own users, home and /srv, and no compiler. The ssh on
# PATH is the real one, with the check's keys and configuration.

if [[ -z ${IS_IN_OWN_NETWORK:-} ]] && ((EUID == 0)) && unshare --net true 2>/dev/null; then
    IS_IN_OWN_NETWORK=1 exec unshare --net "$0" "$@"
fi

# shellcheck source=testsuite/process/tracing.sh
. "$(dirname "${BASH_SOURCE[0]}")/../process/tracing.sh"

[[ -n ${IS_IN_OWN_NETWORK:-} ]] || { skip "${0##*/}" 'needs root, and network namespaces' && exit; }
require ssh ssh-keygen /usr/sbin/sshd ip nsenter jq

export PTAP_PATIENCE=60 # so that no host is named for being on a loaded machine
chmod 755 .
mkdir bin etc hosts
ssh-keygen -q -t ed25519 -N '' -f etc/host_key
ssh-keygen -q -t ed25519 -N '' -f etc/user_key
echo "* $(<etc/host_key.pub)" >etc/known_hosts
cat >etc/ssh_config <<END
IdentityFile $scratch/etc/user_key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile $scratch/etc/known_hosts
GlobalKnownHostsFile /dev/null
BatchMode yes
KexAlgorithms curve25519-sha256
END
printf '#!/bin/sh\nexec %s -F %s "$@"\n' "$(command -v ssh)" "$scratch/etc/ssh_config" >bin/ssh
chmod +x bin/ssh
PATH=$scratch/bin:$PATH
cat >etc/sshd_config <<END
HostKey $scratch/etc/host_key
AuthorizedKeysFile $scratch/etc/user_key.pub
StrictModes no
UsePAM no
PidFile none
SetEnv PATH=/srv/bin:/usr/bin:/bin PTAP_CHECK_STATES=1 "ASAN_OPTIONS=${ASAN_OPTIONS:-}" "UBSAN_OPTIONS=${UBSAN_OPTIONS:-}"
END
printf '%s\n' root:*:0:0::/srv/root:/bin/sh guest:*:4000:4000::/srv/guest:/bin/sh \
    sshd:*:4001:4001::/run/sshd:/bin/false >etc/passwd
printf '%s: files\n' passwd group shadow hosts >etc/nsswitch.conf
for padding in 8 16; do build service$padding -DPADDING=$padding <"$top/testsuite/remote/service.c"; done

# become_host NUMBER HUB: the first steps of a host, in its new namespaces.
become_host() {
    set -e
    ip link add eth0 type veth peer name "to$1" netns "$2"
    ip -batch - <<<"address add 10.0.$1.2/24 dev eth0"$'\n'"link set eth0 up"
    nsenter -t "$2" -n ip -batch - <<<"address add 10.0.$1.1/24 dev to$1"$'\n'"link set to$1 up"
    echo "host$1" >/proc/sys/kernel/hostname
    mount --bind "hosts/$1" /srv
    mount --bind etc/passwd /etc/passwd
    mount --bind /dev/null /etc/shadow
    mount --bind etc/nsswitch.conf /etc/nsswitch.conf
    mount -t tmpfs -o mode=1777 tmp /var/tmp
    mount -t tmpfs run /run
    mkdir /run/sshd
    local compiler
    for compiler in cc clang; do
        ! command -v $compiler >/dev/null || mount --bind /dev/null "$(realpath "$(command -v $compiler)")"
    done
    exec unshare --pid --fork --kill-child --mount-proc sh -c "/srv/service /srv/orders >/srv/handled &
        exec /usr/sbin/sshd -D -e -f $PWD/etc/sshd_config"
}

# start_hosts COUNT: host1 and so on. Each has /srv/service running as pid 2. hosts/NUMBER is its /srv.
declare -A host_pids
start_hosts() {
    local number
    for number in $(seq "$1"); do
        mkdir -p "hosts/$number"/{bin,root,guest}
        chown 4000:4000 "hosts/$number/guest"
        cp service$((number % 2 ? 8 : 16)) "hosts/$number/service"
        mkfifo "hosts/$number/orders"
        printf 'Host host%s\n  HostName 10.0.%s.2\n' "$number" "$number" >>etc/ssh_config
        start unshare --net --mount --uts bash -c "$(declare -f become_host); become_host $number $$" \
            2>"hosts/$number/log"
        host_pids[$number]=$started
    done
    for number in $(seq "$1"); do
        wait_until is_up_or_dead "$number"
        grep -q 'Server listening' "hosts/$number/log" ||
            { fail "host$number starts" "$(<"hosts/$number/log")" || exit; }
    done
}
is_up_or_dead() {
    has_gone "${host_pids[$1]}" || { grep -q 'Server listening' "hosts/$1/log" && [[ -s hosts/$1/handled ]]; }
}

# remotes NUMBER...: the flags for those hosts.
remotes() { printf -- '--remote=host%s ' "$@"; }

# first_of NUMBER, service_of NUMBER: its sshd and its service, by their pids here.
first_of() { children_of "${host_pids[$1]}" | xargs; }
service_of() { children_of "$(first_of "$1")" | cut -d ' ' -f 1; }

# order NUMBER COUNT: has its service handle so many requests.
order() {
    local before
    before=$(wc -l <"hosts/$1/handled")
    echo "$2" >"hosts/$1/orders"
    wait_until has_lines "hosts/$1/handled" $((before + 1))
}
has_lines() { (($(wc -l <"$1") >= $2)); }

# is_left_alone NUMBER...: nothing of ptap's runs there, and the service is not traced.
is_left_alone() {
    local number pid
    for number; do
        is_untraced "$(service_of "$number")" || return 1
        for pid in $(descendants_of "$(first_of "$number")"); do
            ! { is_alive "$pid" && grep -q ptap "/proc/$pid/comm"; } || return 1
        done
    done
}

# start_hub LIVE ARGUMENT...: returns once so many hosts have their probes in place. Sets $tracer.
start_hub() {
    local count=$1
    shift
    rm -f tracer.out
    start "$PTAP" -E 'probe begin(-1) { println("armed") }' "$@" >tracer.out 2>tracer.err
    tracer=$started
    wait_until are_armed "$count"
    ! has_gone "$tracer" || fail 'ptap starts' "$*" "$(<tracer.err)"
}
are_armed() { has_gone "$tracer" || (($(cat tracer.out tracer.err | grep -c armed) >= $1)); }

# await_hub, stop_hub: set $status, $stderr and $stdout, without the lines that start_hub waits for.
await_hub() {
    wait "$tracer"
    status=$?
    stdout=$(grep -v armed tracer.out) stderr=$(grep -v armed tracer.err)
}
stop_hub() {
    kill -INT "$tracer"
    await_hub
}
