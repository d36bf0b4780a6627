/* With no --runtime a script is first translated for the user runtime. If that shows that it needs
   the kernel's, root gets that instead, and anyone else is told what it takes. */
#ifndef PTAP_COMMANDS_PTAP_RUNTIME_CHOICE_H
#define PTAP_COMMANDS_PTAP_RUNTIME_CHOICE_H

#include "commands/ptap/options.h"
#include "translator/translator.h"

struct runtime_choice {
    struct options *options;
    struct translation *translation; /* NULL unless the choice is open */
    FILE *stream;                    /* which holds the translation's messages back */
    char *messages;
    size_t size;
};

/* Before pass 1. The choice must not move until it is made. */
void runtime_choice_begin(struct runtime_choice *choice, struct options *options,
                          struct translation *translation);
/* After pass 2, or when a pass has failed. True if the options now ask for the kernel runtime, and
   the script must be translated again. Otherwise it prints what the translation has said. */
bool runtime_choice_make(struct runtime_choice *choice, bool is_translated);

#endif
