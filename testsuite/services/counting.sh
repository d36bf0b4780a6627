# shellcheck shell=bash disable=SC2034 # The checks read what these set.
# Comparing what ptap counts in a service with what the service has counted.

# shellcheck source=testsuite/services/services.sh
. "$(dirname "${BASH_SOURCE[0]}")/services.sh"

# Each request calls this once, and it has returned before the answer is sent.
declare -A once_a_request=(
    [node]=uv_os_getpriority
    [jvm]=JVM_FreeMemory
    [go]=main.answer
    [redis]=evalCommand
    [nginx]=ngx_http_map_uri_to_path
    [postgresql]=XactLogCommitRecord
    [python]=Py_GetCopyright
)

# request_point: prints the probe point of that function. Debian's node has it in libuv.
request_point() {
    local file
    file=$(mapped_file '/libuv[.]so')
    echo "process(\"${file:-$code}\").function(\"${once_a_request[$service]}\")"
}

# trace_requests ARGUMENT...: ptap attaches and detaches under load. In between, its global
# `counting` is set for some hundred requests; $requests is the service's own count of those.
# Sets what stop_tracer does.
trace_requests() {
    local before
    requests='an unknown number of'
    start_tracer -x "$target" "$@"
    await_answers 10 && switch_counting 1 && before=$requests_so_far &&
        await_answers "$(by_effort 200 5000)" && switch_counting 0 &&
        requests=$((requests_so_far - before))
    stop_tracer
}

# switch_counting VALUE: between two requests. nginx logs one only after it has answered it.
switch_counting() {
    hold_load && wait_until has_served_all && requests_so_far=$(served) &&
        "${PTAP%/*}/ptap-ctl" "$tracer" set counting "$1" && release_load
}
has_served_all() { [[ $(served) == "$(answered)" ]]; }

# expect_exact_count WHAT [ARGUMENT...]: the entries and returns of that function equal the service's
# count of requests. ptap must say what $warning holds, with N for a number, and nothing else.
expect_exact_count() {
    local point
    point=$(request_point)
    trace_requests "${@:2}" -e "global counting = 0, calls, returns
        probe $point { if (counting) calls++ }
        probe $point.return { if (counting) returns++ }
        probe end { printf(\"%d calls, %d returns\\n\", calls, returns) }"
    expect_equal "$1" "0 $requests calls, $requests returns${warning:-}" \
        "$status $stdout$(complaints | sed -E 's/up to [0-9]+ /up to N /')"
}
