/* Entries are kept as pointers to constants and made into text only when they are shown, since
   there are several for each stop. */
#include "runner/ptrace/threads/history.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KEPT = 256,
    SHOWN_TO_USERS = 16,
};

struct entry {
    enum {
        TRANSITION,
        STEP
    } kind;
    pid_t id;
    const char *words[3];
    long number;
};

static struct {
    struct run *run;
    const char *setting; /* of PTAP_CHECK_STATES, or NULL */
    struct entry entries[KEPT];
    uint64_t count;
    bool has_warned;
} history;

void history_start(struct run *run)
{
    const char *setting = getenv("PTAP_CHECK_STATES");
    history.run = run;
    history.setting = setting && *setting ? setting : NULL;
}

bool history_is_strict(void)
{
    return history.setting;
}

static void describe(const struct entry *entry, struct text *text)
{
    const char *const *words = entry->words;
    if (entry->kind == TRANSITION) {
        text_add_format(text, "%s %d: %s -> %s", words[0], entry->id, words[1], words[2]);
        return;
    }
    text_add_format(text, "thread %d %s %s", entry->id, words[0], words[1]);
    if (words[2])
        text_add_format(text, ", %s %ld", words[2], entry->number);
}

static void add(const struct entry *entry)
{
    struct text text = {0};
    history.entries[history.count++ % KEPT] = *entry;
    if (!wants_details(history.run))
        return;
    describe(entry, &text);
    say_detail(history.run, "%s", text_string(&text));
    text_release(&text);
}

void history_add_transition(pid_t id, const char *what, const char *from, const char *to)
{
    add(&(struct entry){TRANSITION, id, {what, from, to}, 0});
}

void history_add_step(pid_t tid, const char *verb, const char *how, const char *detail, long number)
{
    add(&(struct entry){STEP, tid, {verb, how, detail}, number});
}

/* A test may ignore ptap's output and status. A path in the setting names a file that shows the
   fault all the same. */
static void abort_with(const char *report)
{
    int file = *history.setting == '/'
                   ? open(history.setting, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)
                   : -1;
    if (file >= 0)
        dprintf(file, "%s\n", report);
    dprintf(STDERR_FILENO, "ptap: %s\n", report);
    abort();
}

void history_report_fault(pid_t id, const char *rule)
{
    struct text report = {0};
    uint64_t shown = history.setting ? KEPT : SHOWN_TO_USERS;
    if (history.has_warned)
        return;
    history.has_warned = true;
    text_add_format(&report, "a fault in ptap, about task %d: %s. The last steps were:", id, rule);
    for (uint64_t index = history.count > shown ? history.count - shown : 0; index < history.count;
         index++) {
        text_add(&report, "\n    ");
        describe(&history.entries[index % KEPT], &report);
    }
    if (history.setting)
        abort_with(text_string(&report));
    say_warning(history.run, "%s", text_string(&report));
    text_release(&report);
}
