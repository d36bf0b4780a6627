# shellcheck shell=bash disable=SC2016,SC2034 # Dollars are awk's, and the checks read what is set.
# Cases of dropped output, for both runtimes. A check defines `trace NAME CALLS THREADS OPTION...`,
# which runs `script_of NAME` on "./flood CALLS THREADS".

build_flood() {
    build flood <<'END'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static long calls;
__attribute__((noipa)) void probed(long n) { __asm__(""); }
static void *call(void *unused)
{
    for (long n = 0; n < calls; n++)
        probed(n);
    return unused;
}
/* flood CALLS THREADS: makes so many calls in each thread, again and again until it is told. */
int main(int count, char **words)
{
    pthread_t threads[8];
    calls = atol(words[1]);
    while (access("hold", F_OK) == 0)
        usleep(10000);
    do {
        for (int i = 0; i < atoi(words[2]); i++)
            pthread_create(&threads[i], NULL, call, NULL);
        for (int i = 0; i < atoi(words[2]); i++)
            pthread_join(threads[i], NULL);
        fclose(fopen("flooded", "w"));
        usleep(10000);
    } while (access("enough", F_OK) != 0);
}
END
}

# Most lines are "< N N >", with spaces to a width. A handler adds what it prints to `sent`.
whole='NF == 4 && $1 == "<" && $2 == $3 && $4 == ">"'
declare -A handlers=(
    [table]='for (k = 0; k < 3000; k++) { printf("< %7d", k); printf(" %40d", k); print(" >\n") }
        sent <<< 3000 * 53'
    [thirds]='if (n % 3 == 0) printf("< %298d", n); else if (n % 3 == 1) printf(" %199d", n - 1)
        else printf("%99s\n", ">"); sent <<< 300 - n % 3 * 100'
    [long]='printf("< %7d", n); parts = n % 8 == 7 ? 2000 : 100
        for (k = 0; k < parts; k++) printf("%1000s", ""); printf("%7d >\n", n); sent <<< 1000 * parts + 19'
    [stacks]='if (n % 2) print_ubacktrace_brief(); else printf("< %300d %300d > ", n, n)'
    [endless]='printf("%200d,", n); sent <<< 201'
    [binary]='parts = n % 50 ? 200 : 9000
        for (k = 0; k < parts; k++) printf("%8b%8b%8b", k, 10, k); sent <<< 24 * parts'
)
script_of() {
    echo "global sent probe process(\"./flood\").function(\"probed\") { n = long_arg(1); ${handlers[$1]} }
        probe end { if (@count(sent)) warn(sprint(@sum(sent), \" bytes were sent\")) }"
}

# The reader starts once the buffers have overflowed, and then takes more than they hold. So there is
# a loss with output after it, however fast each side runs.
beyond_buffers=2500000
read_late() {
    [[ ! -e hold ]] || { head -c 1 && rm hold; }
    wait_until test -e flooded
    timeout 200 head -c "$beyond_buffers"
    touch enough
    cat
}
flood() {
    rm -f flooded enough
    trace "$@" -s 1 --overflow=drop 2>said | read_late >out
}
lost() { sed -n 's/.* records (\([0-9]*\) bytes) were lost.*/\1/p' said | grep . || echo 0; }

# expect_lines WHAT AWK-CONDITION: every line meets it, though some were lost and many came.
expect_lines() {
    expect_equal "$1" 'torn: , many: 1, lost: 1' \
        "torn: $(awk "!($2) { print substr(\$0, 1, 200); exit }" out), many: $(($(wc -l <out) > 2)), lost: $(($(lost) > 0))"
}
expect_count() {
    expect_equal 'and received and lost make up what was sent' \
        "$(sed -n 's/^WARNING: \([0-9]*\) bytes were sent/\1/p' said)" "$(($(wc -c <out) + $(lost)))"
}
# expect_more WHAT COUNT-OF-BAD-RECORDS
expect_more() {
    expect_equal "$1" 'more: 1, lost: 1, bad: 0' \
        "more: $(($(wc -c <out) >= beyond_buffers)), lost: $(($(lost) > 0)), bad: $2"
}
# A stack's first line is the end of a line of text, which another run of the handler began.
expect_stacks() {
    expect_lines "$1" 'NF == 5 && $2 == $3 && $5 ~ /^probed/ || NF == 1 && !/^probed/ || /^ *\(/'
}

check_common_cases() {
    flood table 24 1
    expect_lines 'a table that is larger than what a handler can hold' "$whole && length == 52"
    expect_count
    flood table 6 4
    expect_lines 'such tables from several threads' "$whole && length == 52"
    expect_count
    flood thirds 18000 1
    expect_lines 'lines that three runs of a handler make' "$whole && length == 599"
    expect_count
    flood long 16 2
    expect_lines 'lines that are longer than the buffer, from two threads' \
        "$whole && (length == 100018 || length == 2000018)"
    expect_count
    flood stacks 12000 1
    expect_stacks 'stacks amid text'
    flood endless 18000 1
    expect_more 'text with no newline goes on after a loss' "$(tr , '\n' <out | grep -cvE '^ {195,199}[0-9]+$')"
    expect_count
    flood binary 400 1
    expect_more 'binary records stay in step, though they hold newlines' \
        "$(od -An -v -w24 -td8 out | awk '$1 != $3 || $2 != 10' | wc -l)"
    expect_count
}
