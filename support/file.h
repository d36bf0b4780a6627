/* Whole files and folders. A failure reads "cannot read PATH: cause". */
#ifndef PTAP_SUPPORT_FILE_H
#define PTAP_SUPPORT_FILE_H

#include "support/failure.h"
#include "support/text.h"
#include "support/vector.h"

/* These add to `contents`, and also read pipes and /proc. The second leaves the cause in errno. */
bool file_read(const char *path, struct text *contents, struct failure *failure);
bool file_read_descriptor(int descriptor, struct text *contents);
/* These stop once `contents` has more than `most` bytes, since a stream may have no end. */
bool file_read_within(const char *path, size_t most, struct text *contents,
                      struct failure *failure);
bool file_read_descriptor_within(int descriptor, size_t most, struct text *contents);

bool file_write(const char *path, const void *bytes, size_t size, struct failure *failure);
bool file_write_descriptor(int descriptor, const void *bytes, size_t size);
/* As file_write(), but a failure leaves the old contents, and no reader sees half of the new. */
bool file_replace(const char *path, const void *bytes, size_t size, struct failure *failure);

/* A descriptor for reading, or -1. No link leads out of `root`. It takes Linux 5.6. */
int file_open_in_root(const char *root, const char *path, struct failure *failure);

/* These follow symbolic links. */
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);

bool file_has_suffix(const char *path, const char *suffix);
/* What follows the last slash. */
const char *file_name(const char *path);
/* What precedes the last slash, or ".". Release it with free(). */
char *file_folder(const char *path);

typedef VECTOR(char *) file_list;

/* Adds the paths of the regular files in and below `folder`, sorted by name within each folder.
   Hidden names and links to folders are passed over. The list and its paths live in `arena`. */
bool folder_list(const char *folder, struct arena *arena, file_list *files,
                 struct failure *failure);
/* Makes the folder and those above it that are missing. */
bool folder_make(const char *path, unsigned mode, struct failure *failure);
/* A new folder that only this user can enter, under $TMPDIR or /tmp, with a name that starts with
   `prefix`. Returns its absolute path, for free(), or NULL. */
char *folder_make_temporary(const char *prefix, struct failure *failure);
/* From now on those are made under this folder, whose path must last. */
void folder_choose_temporary(const char *parent);
/* Removes the folder and all in it, without following links. */
void folder_remove(const char *path);

#endif
