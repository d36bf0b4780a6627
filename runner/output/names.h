/* Names for the addresses in printed stacks. The supervisor sends each object's open file and each
   image's layout, so names can be given after the process, or the file, has gone. */
#ifndef PTAP_RUNNER_OUTPUT_NAMES_H
#define PTAP_RUNNER_OUTPUT_NAMES_H

#include "binary/binary.h"
#include "runner/channel.h"
#include "runtime/abi.h"
#include "support/table.h"

struct named_object {
    int descriptor; /* until it is first needed, or -1 */
    struct text paths;
    struct binary *binary;
};

struct names {
    VECTOR(struct named_object) objects;
    VECTOR(struct text) images; /* by id, less one */
    struct table lines;
    struct arena line_memory;
};

/* Takes over a MESSAGE_OBJECT or MESSAGE_IMAGE. */
void names_learn(struct names *names, struct message *message);
/* Adds the text of a stack record of `size` bytes, which came from a target. */
void names_print_stack(struct names *names, const struct ptap_stack_record *stack, size_t size,
                       struct text *text);
void names_release(struct names *names);

#endif
