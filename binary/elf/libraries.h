/* The shared libraries that a program would load, found as the loader finds them but without
   running it. */
#ifndef PTAP_BINARY_ELF_LIBRARIES_H
#define PTAP_BINARY_ELF_LIBRARIES_H

#include "binary/elf/binary.h"
#include "support/vector.h"

struct library {
    const char *name; /* as it is asked for: "libc.so.6" */
    const char *path;
};

typedef VECTOR(struct library) library_list;

/* What decides the search besides the files. Any string may be NULL. */
struct library_setting {
    const char *library_path, *preload; /* as LD_LIBRARY_PATH and LD_PRELOAD have them */
    /* If the program is started by naming a loader: that one, and the path that it is given. */
    const char *loader, *program_path;
    bool inhibits_cache;
};

enum {
    LIBRARY_SPELLINGS = 3,
};

/* The wildcards that a library's name stands for: "libz.so.1" may be called "libz" or "z". */
void library_spell(const char *name, const char *spellings[LIBRARY_SPELLINGS], struct arena *arena);
/* A pattern that is a path, with its links followed as far as it is there. For free(). */
char *library_real_pattern(const char *pattern);
/* Whether the file is a library whose path fits the pattern, if that has a slash; or else whose
   file name or soname fits one of its spellings. */
bool library_fits(struct binary *binary, const char *pattern);

/* Each adds to a list in `arena`. */

/* What is loaded at the start: LD_PRELOAD, all that the program needs, and the loader. */
void libraries_needed(struct binary *program, const struct library_setting *setting,
                      library_list *libraries, struct arena *arena);
/* What dlopen() would find under the names that fit a wildcard; failing that, what lies beside the
   program or in the current folder. `program` may be NULL. */
void libraries_available(struct binary *program, const struct library_setting *setting,
                         const char *pattern, library_list *libraries, struct arena *arena);
/* The libraries that fit a wildcard, of which none is opened: in the program's own places (its run
   paths, LD_LIBRARY_PATH, its folder and the current one, or the wildcard's if it is a path); and
   in those that all programs have in common. */
void libraries_for_later(struct binary *program, const struct library_setting *setting,
                         const char *pattern, library_list *own, library_list *common,
                         struct arena *arena);

#endif
