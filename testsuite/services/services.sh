# shellcheck shell=bash disable=SC2034,SC2317 # The checks read what these set; some are called by name.
# Real services, one at a time, each on a socket in the scratch folder and under a light load whose
# every answer is verified (programs/load.c). SERVICES='redis go' chooses among them.
#
#     for name in "${services[@]}"; do
#         start_service "$name" || continue
#         start_tracer -x "$target" ...
#         stop_service "$name comes to no harm"
#     done
#
# A service NAME is these functions, which run in its own folder:
#
#     needs_NAME    prints the programs that it cannot do without
#     prepare_NAME  makes its files, once
#     launch_NAME   starts it with `serve`, and its load with `start_load`; sets $target and $code
#     served_NAME   prints its own count of the requests that it has answered

# shellcheck source=testsuite/process/tracing.sh
. "$(dirname "${BASH_SOURCE[0]}")/../process/tracing.sh"

read -ra services <<<"${SERVICES:-node jvm go redis nginx postgresql python}"
sources=$top/testsuite/services/programs
postgres_folder=${POSTGRES_FOLDER:-/usr/lib/postgresql/15/bin}
python=/usr/bin/python3.11
PATH+=:/usr/sbin
longest_wait=200 # A module for every function of node takes long to build on a busy machine.
service_environment=() # NAME=VALUE words for the next start_service
service='' server='' load='' target='' code=''

# PostgreSQL refuses to run as root, and nginx's workers would change user.
unprivileged=()
((EUID != 0)) || unprivileged=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# build_tool NAME [FLAG...]: builds programs/NAME.c as ./NAME.
build_tool() { build "$@" -D_GNU_SOURCE "${top_includes[@]}" <"$sources/$1.c"; }

# mapped_file REGEX: the first file in $target's map that matches.
mapped_file() { awk -v wanted="$1" '$6 ~ wanted { print $6; exit }' "/proc/$target/maps"; }

served_over_http() { curl -sS --noproxy '*' --unix-socket socket http://localhost/served; }

# Debian's node has nearly all of its code in a library.
needs_node() { echo node curl; }
prepare_node() { cp "$sources/server.js" .; }
launch_node() {
    serve node server.js && start_load http socket || return
    code=$(mapped_file '/libnode[.]so')
}
served_node() { served_over_http; }

needs_jvm() { echo java javac curl; }
prepare_jvm() { javac -J-XX:-UsePerfData -d . "$sources/Server.java"; }
launch_jvm() {
    serve java -XX:-UsePerfData -XX:+UseG1GC -Xmx64m Server && start_load http socket || return
    code=$(mapped_file '/libjvm[.]so')
}
served_jvm() { served_over_http; }

needs_go() { echo go curl; }
prepare_go() { GOCACHE=$PWD/cache GOFLAGS='' CGO_ENABLED=1 go build -o server "$sources/server.go"; }
launch_go() { serve ./server && start_load http socket; }
served_go() { served_over_http; }

needs_redis() { echo redis-server redis-cli; }
prepare_redis() { :; }
launch_redis() { serve redis-server --port 0 --unixsocket socket --save '' && start_load redis socket; }
served_redis() { redis-cli -s socket info commandstats | sed -n 's/^cmdstat_eval:calls=\([0-9]*\),.*/\1/p'; }

needs_nginx() { echo nginx; }
prepare_nginx() {
    local question sum=0
    mkdir sums
    for question in {1..200}; do
        echo $((sum += question * question)) >"sums/$question"
    done
    cp "$sources/nginx.conf" .
}
launch_nginx() {
    rm -f access.log
    serve "${unprivileged[@]}" nginx -e stderr -p ./ -c nginx.conf && start_load http socket || return
    target=$(children_of "$server" | xargs)
}
served_nginx() { wc -l <access.log; }

sql() { env -i "$postgres_folder/psql" -XAtq -h "$PWD" -U test -c "$1" postgres; }
next_transaction() { sql 'select pg_snapshot_xmax(pg_current_snapshot())'; }
needs_postgresql() { echo "$postgres_folder/"{initdb,postgres,psql}; }
prepare_postgresql() { "${unprivileged[@]}" env -i "$postgres_folder/initdb" --no-sync -A trust -U test -D data; }
launch_postgresql() {
    serve "${unprivileged[@]}" "$postgres_folder/postgres" -D data -k "$PWD" -c listen_addresses= \
        -c fsync=off -c autovacuum=off -c shared_memory_type=mmap -c dynamic_shared_memory_type=mmap &&
        wait_until sql 'create table if not exists sums (sum bigint)' &&
        first_transaction=$(next_transaction) &&
        start_load postgresql .s.PGSQL.5432 || return
    target=$(sql "select pid from pg_stat_activity where query like 'insert%'")
}
served_postgresql() { echo $(($(next_transaction) - first_transaction)); }

needs_python() { echo "$python" curl; }
prepare_python() { cp "$sources/server.py" .; }
launch_python() { serve "$python" server.py && start_load http socket; }
served_python() { served_over_http; }

# serve COMMAND...: returns once it listens.
serve() {
    rm -f socket
    start env -i "PATH=$PATH" "${service_environment[@]}" "$@" </dev/null >server.log 2>&1
    server=$started target=$started
    wait_until listens_or_has_gone && is_alive "$server"
}
listens_or_has_gone() {
    local descriptor
    for descriptor in "/proc/$server/fd/"*; do
        [[ $(readlink "$descriptor") =~ socket:.([0-9]+) ]] &&
            grep -Eq " 00010000 .* ${BASH_REMATCH[1]} " /proc/net/unix && return
    done
    has_gone "$server"
}

# start_load PROTOCOL SOCKET
start_load() {
    rm -f hold
    echo 0 >answered
    start "$scratch/load" "$@" >load.log 2>&1
    load=$started
    await_answers 20
}

# in_service COMMAND...: runs it in the service's folder.
in_service() {
    local result
    cd "$scratch/$service" || return
    "$@"
    result=$?
    cd "$scratch" && return "$result"
}

# start_service NAME: returns once it answers. Sets $target, the process that does the work, and
# $code, the file with most of its functions. Otherwise reports a skip or a failure, and fails.
start_service() {
    local needed scope=/proc/sys/kernel/yama/ptrace_scope
    service=$1 code=''
    declare -F "launch_$1" >/dev/null || fail "there is a service called $1" || return
    for needed in $("needs_$1"); do
        command -v "$needed" >/dev/null || { skip "$1" "needs $needed" && return 1; }
    done
    if ((EUID != 0)) && grep -qsv '^0$' "$scope"; then
        skip "$1" "$scope lets only root attach to it"
        return 1
    fi
    [[ -e load ]] || build_tool load
    if [[ ! -d $1 ]]; then
        mkdir "$1"
        ((EUID != 0)) || { chmod a+x . && chown 65534 "$1"; }
        in_service "prepare_$1" >prepared 2>&1 || fail "preparing $1" "$(<prepared)" || return
    fi
    in_service "launch_$1" || {
        fail "starting $1" "$(service_logs)"
        end_service
        return 1
    }
    code=${code:-$(readlink "/proc/$target/exe")}
}

# served: the service's own count of requests. answered: the load's count of right answers.
served() { in_service "served_$service"; }
answered() { awk '{ print $1 }' "$scratch/$service/answered"; }

# await_answers N: returns once N more have come, and fails if the load has ended or stands still.
await_answers() {
    local goal=$(($(answered) + $1))
    wait_until has_answers_or_has_ended "$goal" && is_alive "$load"
}
has_answers_or_has_ended() { (($(answered) >= $1)) || has_gone "$load"; }

# hold_load: returns once no request is under way. release_load: returns once they come again.
hold_load() { touch "$service/hold" && wait_until grep -q held "$service/answered"; }
release_load() { rm "$service/hold" && await_answers 1; }

# is_serving: the same process still gives right answers.
is_serving() { await_answers 10 && is_alive "$target"; }

# both_ends POINT...: prints them and their returns, as a list for one probe.
libc='process.library("libc.so.6")'
both_ends() {
    local IFS=,
    echo "$*,${*/%/.return}"
}

# complaints: the first of ptap's warnings and errors, after stop_tracer.
complaints() { grep -m 5 -E '^(WARNING|ERROR)' <<<"$stderr"; }

service_logs() { tail -n 15 "$scratch/$service/"{load,server}.log 2>&1; }

# stop_service WHAT: it must still be serving, and must have given no wrong answer.
stop_service() {
    if is_serving; then pass "$1"; else fail "$1" "$(service_logs)"; fi
    end_service
}

# end_service: whatever state it is in. Only the postmaster can remove its System V segment.
end_service() {
    [[ -n $server ]] || return 0
    if [[ $service == postgresql ]] && is_alive "$server"; then
        kill -QUIT "$server"
        wait_until has_gone "$server"
    fi
    local job
    for job in $load $server; do
        ! is_alive "$job" || kill_family "$job"
        wait "$job"
    done 2>/dev/null
    server='' load=''
}
before_finish() { end_service; }
