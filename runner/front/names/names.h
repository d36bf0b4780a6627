/* Names for the addresses in printed stacks. The supervisor sends each object's open file and each
   image's layout, so names can be given after the process, or the file, has gone. */
#ifndef PTAP_RUNNER_FRONT_NAMES_NAMES_H
#define PTAP_RUNNER_FRONT_NAMES_NAMES_H

#include "abi/image.h"
#include "abi/module.h"
#include "abi/records.h"
#include "binary/elf/binary.h"
#include "runner/front/names/kernel_symbols.h"
#include "runner/front/names/language_frames.h"
#include "runner/front/names/perf_map.h"
#include "runner/session/channel.h"
#include "support/table.h"

#define BLOCKED_NAME "[blocked]" /* of PTAP_FRAME_BLOCKED */

struct named_object {
    int descriptor; /* until it is first needed, or -1 */
    struct text paths;
    struct binary *binary;
};

struct named_frame {
    const char *name;          /* never NULL: code with no symbol is named after its file */
    const char *object, *file; /* or NULL */
    uint64_t address, file_address;
    unsigned line;
    bool is_inlined; /* in the frame that follows */
    enum ptap_frame_kind kind;
    const char *language; /* "Python", or NULL */
    const char *label;    /* for where a frame is only a name: "work (app.py:12)"; or NULL */
};

typedef VECTOR(struct named_frame) frame_list;

struct names {
    VECTOR(struct named_object) objects;
    VECTOR(struct text) images; /* by id, less one */
    struct table lines;
    struct arena line_memory;
    struct table stacks; /* the text of each definition, by its serial number */
    size_t stack_bytes;
    struct table frames; /* a frame_list for each address */
    struct perf_maps perf_maps;
    struct kernel_symbols kernel;
    struct kernel_sources *kernel_sources;
    struct language_frames language_frames;
    struct arena arena;
};

/* Takes over a MESSAGE_OBJECT or MESSAGE_IMAGE. */
void names_learn(struct names *names, struct message *message);
/* What the image holds, by address; nothing if it is unknown. */
const struct image_entry *names_image(const struct names *names, uint32_t id, size_t *count);
const struct image_entry *names_entry_at(const struct names *names, uint32_t id, uint64_t address);
/* The file of an entry's object, or NULL. */
struct binary *names_binary(struct names *names, uint64_t number);
/* Keeps a PTAP_RECORD_STACK_DEFINITION. */
void names_define_stack(struct names *names, const struct ptap_stack_record *stack, size_t size);
/* NULL if no stack has that serial number. */
const struct ptap_stack_record *names_known_stack(const struct names *names, uint32_t serial,
                                                  size_t *size);
/* Adds a stack's frames, innermost first. Their strings last as long as the names. */
void names_list_frames(struct names *names, const struct ptap_stack_record *stack, size_t size,
                       frame_list *frames);
/* Adds the text of a stack record of `size` bytes, which came from a target. */
void names_print_stack(struct names *names, const struct ptap_stack_record *stack, size_t size,
                       enum ptap_stack_style style, struct text *text);
void names_release(struct names *names);

#endif
