/* Live control: a thread of the front end answers ptap-ctl on a socket. For each request it sends
   the supervisor, of either runtime, a MESSAGE_CONTROL or a MESSAGE_SWITCH
   (runner/session/channel.h). */
#ifndef PTAP_RUNNER_FRONT_CONTROL_CONTROL_H
#define PTAP_RUNNER_FRONT_CONTROL_CONTROL_H

#include "runner/session/session.h"

struct control;

/* `supervisor` is the channel to it. Returns NULL, with errno, if there can be no socket. */
struct control *control_start(const struct session *session, int supervisor);
/* Call it once the supervisor has ended. `control` may be NULL. */
void control_stop(struct control *control);

#endif
