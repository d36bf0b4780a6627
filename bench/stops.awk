# Reads `perf script -F tid,time,trace --ns --show-switch-events`, and prints the longest stop of each
# task in microseconds. A stop begins when a task leaves the processor for its tracer. It takes in any
# more of those that come before the task next sleeps, as the tracer may have it make system calls.

{
    task = $1
    time = $2 * 1e6
}

/prev_state=/ { is_held[task] = /prev_state=t/ }
/prev_state=t/ && !(task in began) { began[task] = time }
/prev_state=S/ { delete began[task] }

/PERF_RECORD_SWITCH IN/ && is_held[task] && task in began && time - began[task] > longest[task] {
    longest[task] = time - began[task]
}

END {
    for (task in longest)
        if (longest[task])
            printf "%.0f\n", longest[task]
}
