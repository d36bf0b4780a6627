/* A member's front end: it hands what the script gives to the hub, with every stack's names, and
   makes a summary when the hub asks for one. */
#ifndef PTAP_RUNNER_FLEET_FORWARD_H
#define PTAP_RUNNER_FLEET_FORWARD_H

#include "runner/front/output/front.h"

/* Takes the place of the format that the view was opened with, which is the hub's. */
void forward_open(struct front *front);
void forward_close(void);
/* Adds a LINK_LIVE. */
void forward_add_live(struct text *records, uint64_t sample_period);

#endif
