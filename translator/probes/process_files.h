/* Finds and opens the files that process probes name. Each stays open until the translation ends.
   `pid`, if not 0, is a process whose own copy of a file counts, whatever is now at its path. */
#ifndef PTAP_TRANSLATOR_PROBES_PROCESS_FILES_H
#define PTAP_TRANSLATOR_PROBES_PROCESS_FILES_H

#include "translator/probes/process.h"

/* In the translation's arena. */
typedef VECTOR(struct binary *) binary_list;

struct binary *files_executable(struct translation *translation, pid_t pid,
                                struct failure *failure);
/* That of -c or -x. */
struct binary *files_target(struct translation *translation, struct failure *failure);
/* What a bare `process` means: that, and the programs of any further -x. */
binary_list files_targets(struct translation *translation, struct failure *failure);
/* A process of the roster that runs the program, or 0. */
pid_t files_process_of(struct translation *translation, struct binary *program);

/* What process("NAME") means: a path, a wildcard for paths, or a program in PATH. A script stands
   for its interpreter. */
binary_list files_programs(struct translation *translation, const char *name,
                           struct failure *failure);
/* What library("PATTERN") means for a program, which may be NULL. */
binary_list files_libraries(struct translation *translation, struct binary *program,
                            const char *pattern, pid_t pid, struct failure *failure);
/* The pattern of a .library as the runner is to match it: see library_fits(). */
const char *files_library_pattern(struct translation *translation, const char *pattern);
/* Adds those that fit a wildcard and that the program could load later. */
void files_add_later_libraries(struct translation *translation, struct binary *program,
                               const char *pattern, binary_list *list);

#endif
