/* Small ELF files, written here so that a kept input means the same with any compiler. */
#ifndef PTAP_TESTSUITE_FUZZ_IMAGE_H
#define PTAP_TESTSUITE_FUZZ_IMAGE_H

#include <stddef.h>
#include <stdint.h>

/* A file is one segment at address 0, whose first section lies here. */
#define CODE_START 0x100
#define CODE_SIZE 0x40
#define MARKER_ADDRESS 0x10c

struct image_section {
    const char *name;
    const void *bytes;
    size_t size;
};

/* Writes the code, and then these sections. */
void image_write(const char *path, const struct image_section *sections, size_t count);

/* What may differ in the sample. */
struct sample {
    const void *location; /* of each variable; or NULL */
    size_t location_size;
    const char *operands; /* of the marker; or NULL */
};

/* Writes PROGRAM: a function `f` at CODE_START, with variables of several types and a marker `m`.
 */
void image_write_sample(struct sample sample);

#endif
