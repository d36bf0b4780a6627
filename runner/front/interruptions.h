/* The signals that the front end is sent. The functions are in the order in which they are called.
 */
#ifndef PTAP_RUNNER_FRONT_INTERRUPTIONS_H
#define PTAP_RUNNER_FRONT_INTERRUPTIONS_H

#include "runner/front/output/front.h"

/* It only says that there is news. A process that is not yet ready for it ignores it. */
#define ROUSING_SIGNAL SIGWINCH

/* Those signals that must not end ptap. */
void interruptions_block_harmless(sigset_t *former);
/* Those that ask it to end. They wait for interruptions_start(), or for a caller that takes the
   returned ones itself. */
const sigset_t *interruptions_block_requests(void);
/* False comes with errno. */
bool interruptions_start(struct front *front);
/* From here on a second request only ends the process. */
void interruptions_forget_run(void);

#endif
