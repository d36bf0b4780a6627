/* The words under a flame graph's title. */
#include "runner/front/views/subject.h"

#include "support/clock.h"

#include <string.h>
#include <sys/utsname.h>

enum {
    LONGEST_COMMAND = 90,
};

static void add_command(struct text *text, const struct text *words)
{
    size_t length = words->length ? words->length - 1 : 0;
    size_t kept = length < LONGEST_COMMAND ? length : LONGEST_COMMAND;
    for (size_t index = 0; index < kept; index++)
        text_add_bytes(text, words->bytes[index] ? &words->bytes[index] : " ", 1);
    text_add(text, kept < length ? "..." : "");
}

void subject_note(struct subject *subject, const struct runner_options *options)
{
    struct text text = {0}, words = {0};
    if (options->command) {
        for (char *const *word = options->command; *word; word++)
            text_add_bytes(&words, *word, strlen(*word) + 1);
        add_command(&text, &words);
    } else if (options->cgroup) {
        text_add_format(&text, "cgroup %s", options->cgroup);
    } else if (options->targets.count) {
        task_read_entry(options->target, "cmdline", &words);
        add_command(&text, &words);
        text_add_format(&text, " (pid %d", options->target);
        if (options->targets.count > 1)
            text_add_format(&text, " and %zu more", options->targets.count - 1);
        text_add(&text, ")");
    } else {
        text_add(&text, "ptap");
    }
    subject->targets = memory_string(text_string(&text));
    subject_restart(subject);
    text_release(&text);
    text_release(&words);
}

void subject_restart(struct subject *subject)
{
    subject->date = time(NULL);
    subject->start = clock_nanoseconds();
}

void subject_describe(const struct subject *subject, struct text *text)
{
    struct utsname host = {0};
    struct tm local = {0};
    char date[64];
    uname(&host);
    localtime_r(&subject->date, &local);
    strftime(date, sizeof date, "%F %T %z", &local);
    text_add_format(text, "%s on %s, %s, for ", subject->targets, subject->where ?: host.nodename,
                    date);
    add_duration(text, clock_nanoseconds() - subject->start);
}

void add_duration(struct text *text, uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    text_add_format(text, "%.*f %s",
                    !unit || value >= 100 ? 0
                    : value >= 10         ? 1
                                          : 2,
                    value, units[unit]);
}
