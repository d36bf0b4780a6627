/* Running the compiler on C that another machine has sent. Such C could name any file in #include
   or .incbin, and the module would then carry that file back. */
#ifndef PTAP_COMMANDS_PTAP_MODULE_ENCLOSURE_H
#define PTAP_COMMANDS_PTAP_MODULE_ENCLOSURE_H

#include "support/subprocess.h"

/* As subprocess_run(), but the compiler can write only in `folder`, and besides that can read only
   its own files, the system's programs, libraries and headers, and the runtime. */
bool enclosure_run(const struct subprocess *compiler, const char *folder,
                   struct subprocess_result *result, struct failure *failure);

#endif
