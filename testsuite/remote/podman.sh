# shellcheck shell=bash disable=SC2034 # The checks read what these set.
# Containers for a check. The podman on PATH is the real one, with storage, state and cgroups of the
# check's own, and the check has its own mounts, so podman leaves nothing on the machine.

if [[ -z ${HAS_OWN_MOUNTS:-} ]] && ((EUID == 0)) && unshare --mount true 2>/dev/null; then
    HAS_OWN_MOUNTS=1 exec unshare --mount "$0" "$@"
fi

# shellcheck source=testsuite/process/tracing.sh
. "$(dirname "${BASH_SOURCE[0]}")/../process/tracing.sh"

[[ -n ${HAS_OWN_MOUNTS:-} ]] || { skip "${0##*/}" 'needs root, and mount namespaces' && exit; }
require podman runc jq curl

chmod 755 .
mkdir -p bin podman own
for folder in /run /dev/shm /var/lib/containers /var/lib/cni /etc/cni; do
    [[ ! -d $folder ]] || mount -t tmpfs -o mode=755 own "$folder"
done
cat >podman/containers.conf <<END
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
log_driver = "k8s-file"
cgroups = "no-conmon"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
runtime = "runc"
[network]
network_config_dir = "$scratch/podman/networks"
END
printf '#!/bin/sh\nCONTAINERS_CONF=%s exec %s --root %s "$@"\n' "$scratch/podman/containers.conf" \
    "$(command -v podman)" "$scratch/podman/storage" >bin/podman
printf '#!/bin/sh\necho "docker does not run here" >&2\nexit 1\n' >bin/docker
chmod +x bin/*
PATH=$scratch/bin:$PATH
parent=ptap-check-$$ # below the cgroups of the check

remove_containers() {
    # A container stays if another shares its namespaces, until that one has gone.
    podman rm --all --force --time 0 >/dev/null || podman rm --all --force --time 0 >/dev/null
    findmnt -rn -o TARGET | grep "^$scratch/" | sort -r | xargs -r umount --lazy
    wait_until remove_parents
} 2>/dev/null
remove_parents() { find /sys/fs/cgroup -depth -type d \( -name "$parent" -o -path "*/$parent/*" \) -delete; }
before_finish() { remove_containers; }

# start_service NAME PADDING [FLAG FOR PODMAN...]: a container with podman's usual seccomp profile, in
# which an ordinary user runs /service. own/NAME is its root. Sets $id.
start_service() {
    local root=own/$1
    [[ -e service$2 ]] || build "service$2" -static -DPADDING="$2" <"$here/service.c"
    mkdir -p "$root" && cp "service$2" "$root/service"
    [[ -e $root/orders ]] || mkfifo -m 666 "$root/orders"
    id=$(podman run --detach --name "$1" --cgroup-parent "$parent" --network none --user 4000:4000 "${@:3}" \
        --rootfs "$PWD/$root" /service /orders 2>podman.err)
}

# order NAME COUNT: has its service handle so many requests.
order() {
    local before
    before=$(podman logs "$1" | wc -l)
    echo "$2" >"own/$1/orders"
    wait_until has_logged "$1" $((before + 1))
}
has_logged() { (($(podman logs "$1" | wc -l) >= $2)); }
pid_of() { podman inspect --format '{{.State.Pid}}' "$1"; }
