# shellcheck shell=sh disable=SC2154 # runner/fleet/ssh.c sets the variables.
# What a host's sh is given on its standard input: starts a member, after asking for the bundle if
# the host has no ptap of this version. sh reads all within the braces before it runs any, so the
# rest of the input is left to the commands.
{
    refuse() {
        echo "ptap: error: $*" >&2
        exit 1
    }

    # A link to a folder does not count, since whoever owns the link can change it.
    # shellcheck disable=SC2012,SC3067 # No other program shows a mode everywhere; every sh has -O.
    is_private() { [ -O "$1" ] && [ "$(ls -ld "$1" | cut -c 1-10 | tr S -)" = drwx------ ]; }

    # The file system may be full, read-only or mounted noexec.
    lets_programs_run() {
        { echo : >"$1/try.$$" && chmod 700 "$1/try.$$" && "$1/try.$$"; } 2>/dev/null
        set -- "$1" $?
        rm -f "$1/try.$$"
        return "$2"
    }

    is_member() { "$@" --member "$version" </dev/null >/dev/null 2>&1; }

    start_bundle() {
        set -- "$1/$loader" --library-path "$1" "$1/$program"
        is_member "$@" && touch "$3" && exec "$@" --member "$version"
    }

    # The bundle gets its name in one step, which fails harmlessly if another run was quicker.
    receive_bundle() (
        umask 077
        find "$1/." ! -name . -prune -mtime +30 -exec rm -rf {} +
        new=$(mktemp -d "$1/new.XXXXXX") || exit
        trap 'rm -rf "$new"' EXIT
        trap 'exit 1' HUP PIPE TERM
        mkdir "$new/$digest" && echo "$asking" && read -r size &&
            head -c "$size" | tar -xzmof - -C "$new/$digest" || exit
        mv "$new/$digest" "$1" 2>/dev/null || [ -d "$1/$digest" ]
    )

    [ "$(uname -sm)" = "$machine" ] || refuse "this host is $(uname -sm), and ptap is for $machine"
    is_member ptap && exec ptap --member "$version"
    for parent in "${XDG_CACHE_HOME:-$HOME/.cache}" /var/tmp /tmp; do
        folder=$parent/ptap-remote-$(id -u)
        mkdir -m 700 "$parent" "$folder" 2>/dev/null
        { is_private "$folder" && lets_programs_run "$folder"; } || continue
        [ ! -d "$folder/$digest" ] || start_bundle "$folder/$digest" || rm -rf "${folder:?}/$digest"
        receive_bundle "$folder" || refuse "cannot unpack ptap in $folder"
        start_bundle "$folder/$digest"
        "$folder/$digest/$loader" --library-path "$folder/$digest" "$folder/$digest/$program" -V >&2
        refuse "the ptap that was sent to $folder does not run"
    done
    refuse "there is no private folder from which ptap could run, in ~/.cache, /var/tmp or /tmp"
}
