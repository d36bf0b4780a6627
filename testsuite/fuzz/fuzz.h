/* The fuzz targets: each gives one parser any bytes. All are in one program, and FUZZ_TARGET in the
   environment picks one. docs/testing.md says how to run them. */
#ifndef PTAP_TESTSUITE_FUZZ_FUZZ_H
#define PTAP_TESTSUITE_FUZZ_FUZZ_H

#include "support/arena.h"
#include "support/text.h"

#include <stdbool.h>
#include <stdint.h>

struct input {
    const uint8_t *bytes;
    size_t size;
    struct arena *arena; /* released after each input */
};

typedef void fuzz_target(struct input *input);

/* scripts.c */
fuzz_target fuzz_script, fuzz_tapset_script, fuzz_test_file, fuzz_options;
/* texts.c */
fuzz_target fuzz_regex, fuzz_format, fuzz_trace_format;
/* binaries.c */
fuzz_target fuzz_program, fuzz_operands, fuzz_location, fuzz_frames, fuzz_go_table, fuzz_package;
/* files.c */
fuzz_target fuzz_index, fuzz_perf_map, fuzz_module, fuzz_description, fuzz_recipe;
/* control.c */
fuzz_target fuzz_control;
/* records.c */
fuzz_target fuzz_records, fuzz_member;

/* What libFuzzer calls, and so does replay.c. */
int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);

#define DEMAND(condition) ((condition) ? (void)0 : demand_failed(#condition, __FILE__, __LINE__))
_Noreturn void demand_failed(const char *condition, const char *file, int line);

/* These take from the front of the input, and give zeros once it is used up. */
uint64_t take_number(struct input *input, size_t size);
/* Up to `end`, which is dropped. The copy may be read a word at a time. */
char *take_until(struct input *input, char end);
/* An aligned copy of exactly `size` bytes, or of as many as there are. */
void *take_bytes(struct input *input, size_t *size);

/* The targets run in a scratch folder. The one binary that a script can reach is there. */
#define PROGRAM "./program"
void write_file(const char *path, const void *bytes, size_t size);

/* Passes 1 to 3, without the tapsets, with PROGRAM as the target. */
void translate(const char *script);
/* Prints what an output ring holds, for a target that has PROGRAM loaded. */
void print_records(const char *format, const void *bytes, size_t size);

#endif
