# shellcheck shell=bash disable=SC2154 # lib.sh sets $started.
# A target that does what it is told, so that a check knows what has been counted at each moment.

build obeyer <<'END_OF_C'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define APART __attribute__((noipa))
static void *volatile kept;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
APART void serve(const char *path, long size) { __asm__(""); }
APART void allocate(long size) { kept = malloc(size); }
APART void spin(long ms) { for (clock_t end = clock() + 1000 * ms; clock() < end;) for (volatile int i = 0; i < 100000; i++); }
APART void *contend(void *data) { pthread_mutex_lock(&mutex); pthread_mutex_unlock(&mutex); return data; }
int main(void)
{
    char order[16], path[64];
    long first, last;
    FILE *pid = fopen("pid", "w");
    fprintf(pid, "%d", getpid());
    fclose(pid);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    FILE *orders = fopen("orders", "r"), *answers = fopen("answers", "w");
    pthread_t thread;
    while (fscanf(orders, "%15s %63s %ld %ld", order, path, &first, &last) == 4) {
        int forks = !strcmp(order, "fork");
        if (forks && fork()) wait(0);
        else for (long n = first; n <= last; n++) {
            char name[100];
            sprintf(name, "%s%ld", path, n);
            if (!strcmp(order, "keys")) serve(name, n);
            else if (!strcmp(order, "allocate")) allocate(n);
            else if (!strcmp(order, "spin")) spin(n);
            else if (!strcmp(order, "contend")) {
                pthread_mutex_lock(&mutex);
                pthread_create(&thread, 0, contend, 0);
                while (__atomic_load_n((int *)&mutex, __ATOMIC_SEQ_CST) != 2) usleep(1000);
                usleep(1000 * n);
                pthread_mutex_unlock(&mutex);
                pthread_join(thread, 0);
            } else serve(path, n);
            if (forks && n == last) _exit(0);
        }
        fputs("done\n", answers);
        fflush(answers);
    }
    return 0;
}
END_OF_C
mkfifo orders answers

cat >exporter.stp <<'END_OF_SCRIPT'
global requests, sizes, level
probe process("./obeyer").function("serve") {
  requests[user_string($path)]++
  sizes <<< $size
  level += $size < 0 ? -1 : 1
}
probe summary {
  @export_counter(requests, "requests{path}", "", "Requests \\ by\npath")
  @export_histogram(sizes, "size", "bytes")
  @export_gauge(level, "level")
}
END_OF_SCRIPT

# launch_obeyer COMMAND...: the command starts ./obeyer. Its streams go to the files said and warned.
launch_obeyer() {
    start "$@" >said 2>warned
    tracer=$started
    exec {orders}>orders {answers}<answers
}

# order WHAT PATH FIRST LAST: returns once it has been done for each of those numbers.
order() {
    printf '%s %s %s %s\n' "$@" >&"$orders"
    read -r <&"$answers"
}

dismiss_obeyer() {
    exec {orders}>&- {answers}<&-
    wait "$tracer"
}
