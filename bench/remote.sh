# shellcheck shell=bash disable=SC2154 # bench/run sets $ptap, $bench and $repeats.
# --remote, against ssh alone.

bench_remote() {
    PTAP=$ptap capture "$bench/on-hosts" "$PWD" $((repeats < 3 ? repeats : 3))
    if [[ ! -e remote-scrape.samples ]]; then
        echo "--remote: not measured, since it $(sed -n 's/.*# SKIP //p' output)"
        return
    fi
    heading 'Other hosts, from command to exit'
    row 'a tool on one host' ms "$(median remote-one)" ssh "$(median remote-ssh-one)"
    row 'the same, if ptap must be sent' ms "$(median remote-sent)" ssh "$(median remote-ssh-one)"
    row 'on 20 hosts' ms "$(median remote-all)" '20 ssh at once' "$(median remote-ssh-all)"
    row 'a scrape of 20 hosts' ms "$(median remote-scrape)" 'ssh to one' "$(median remote-ssh-one)"
}
