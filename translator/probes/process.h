/* The probe families under `process`, and the files and processes that their points name. */
#ifndef PTAP_TRANSLATOR_PROBES_PROCESS_H
#define PTAP_TRANSLATOR_PROBES_PROCESS_H

#include "binary/elf/binary.h"
#include "translator/semantics/family.h"

/* The payload of a site of the first is a struct code_point. */
extern const struct probe_family process_code_family, process_event_family;

/* How every pattern of these families starts. */
#define PROCESS_PATTERN "process{,(number),(string)}"
#define LIBRARY_PATTERN PROCESS_PATTERN "{,.library(string)}"

#define NEEDS_A_TARGET                                                                             \
    "give -c COMMAND or -x PID, or use --runtime=kernel to trace every process on the machine"

/* Whether a point that names no process has any to fire in. If not, that is noted. */
bool process_may_trace_any(struct translation *translation);

/* One file that a point's `process` and `library` stand for. */
struct process_target {
    struct binary *binary; /* open until the translation ends */
    uint32_t scope;
    const char *prefix; /* process("/path").library("/path"), for pp() */
};

typedef VECTOR(struct process_target) process_target_list;

/* In the translation's arena. If there is none, the resolution has been told why. */
process_target_list process_find_targets(struct resolution *resolution);
/* If the point has found no site, but may find some in files that come later: adds the site that
   stands for those, whose payload is a struct code_point. Otherwise NULL. */
struct site *process_add_model(struct resolution *resolution, enum ptap_site_kind kind);
/* Adds the sites of a point that names processes and no code. With a bare `process` they follow the
   target into whatever it executes. */
void process_add_event(struct resolution *resolution, enum ptap_site_kind kind, uint16_t flags,
                       const char *suffix);
/* The index of a file among the program's objects. */
uint32_t process_object(struct translation *translation, struct binary *binary);

/* The file that a module of @cast or @var names: a path, a program, or a library as the target has
   it. With no name, the executable of -c or -x. */
struct binary *process_find_module(struct translation *translation, const char *name,
                                   struct failure *failure);

/* The file that holds a run-time address of a process, and the address within that file. */
struct binary *process_file_at(struct translation *translation, pid_t pid, uint64_t *address,
                               struct failure *failure);

/* As a string of the script language, with its quotes. */
const char *process_quote(struct arena *arena, const char *string);

/* For a site that does not fit the code: an error if it was named, and otherwise a warning. Returns
   false if it is to be left out. */
bool process_refuse_site(struct translation *translation, struct source_span span, bool is_named,
                         const char *reason);

#endif
