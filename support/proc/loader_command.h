/* A command that starts a program by naming its loader: ld.so [OPTION...] PROGRAM [ARGUMENT...]. */
#ifndef PTAP_SUPPORT_PROC_LOADER_COMMAND_H
#define PTAP_SUPPORT_PROC_LOADER_COMMAND_H

#include <stdbool.h>
#include <sys/types.h>

/* The strings are the command's own, and NULL where it has none. */
struct loader_command {
    const char *program;
    const char *library_path, *preload;
    bool inhibits_cache;
};

/* `words` are those after the loader's name, and end with NULL. */
struct loader_command loader_command_read(const char *const *words);
/* For a task whose executable is a loader: a path at which ptap finds the program that the task was
   told to run. For free(); or NULL. */
char *loader_command_program_of(pid_t task);

#endif
