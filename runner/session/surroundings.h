/* A secondary's helper and commands are children of another run's supervisor, and are to behave as
   if their own front end had started them. */
#ifndef PTAP_RUNNER_SESSION_SURROUNDINGS_H
#define PTAP_RUNNER_SESSION_SURROUNDINGS_H

#include "runner/session/session.h"

/* In such a child: takes the front end's standard descriptors, folder, umask and environment,
   and keeps a copy of its arguments and environment as the kernel laid them out. False if it has
   gone. */
bool surroundings_enter(struct session *session);

#endif
