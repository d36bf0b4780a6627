# shellcheck shell=bash disable=SC2154,SC2016 # bench/run sets $ptap and $repeats; the $ are ptap's.
# A watchpoint's hit, against gdb's.

bench_watchpoints() {
    local round writes=20000
    compile -g -o writer -x c - <<END
#include <stdio.h>
#include <time.h>
volatile long total;
int main(void)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long count = 1; count <= $writes; count++)
        total = count;
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("each %f\n", ((end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3) / $writes);
}
END
    for ((round = 0; round < repeats; round++)); do
        capture "$ptap" -c ./writer -e 'global hits probe process.data("total").write { hits++ }'
        expect_line "^hits=$writes\$"
        sed -n 's/^each //p' output >>watched.samples
        command -v gdb >/dev/null || continue
        capture gdb -batch -nx -ex 'watch total' -ex "ignore 1 $writes" -ex run -ex 'info watchpoints' ./writer
        expect_line "already hit $writes times"
        sed -n 's/^each //p' output >>watched-gdb.samples
    done
    heading Watchpoints
    row 'a counted write' us "$(median watched)" gdb "$(median watched-gdb)" 1
}
