/* Where ptap's own files lie, whether it runs from its build folder, from where it was installed,
   or from an installed tree that was moved as a whole. The paths are absolute and last for ever. */
#ifndef PTAP_SUPPORT_INSTALL_INSTALLATION_H
#define PTAP_SUPPORT_INSTALL_INSTALLATION_H

#include "support/failure.h"
#include "support/file.h"

#include <stdbool.h>

/* The program's own file. On a host to which it was sent, it is run by naming the loader that came
   with it. */
const char *installation_own_program(void);
/* The words that run it again with these arguments. Both lists end with NULL. */
const char *const *installation_own_command(const char *const *arguments, struct arena *arena);

/* Holds ptap and ptap-test. */
const char *installation_programs(void);
/* Holds tapset/, abi/, runtime/ and the runtime's part of arch/, as in the source tree. */
const char *installation_data(void);
/* Adds the paths of the files, other than its own C, from which a module may be compiled. */
bool installation_list_runtime(struct arena *arena, file_list *files, struct failure *failure);
/* Holds libptap-user.a. */
const char *installation_libraries(void);

/* Fails, and says what to do, if only what runs built modules is installed. */
bool installation_check_whole(struct failure *failure);

/* Whether the path is that of a tapset that came with ptap. */
bool installation_has_tapset(const char *path);

#endif
