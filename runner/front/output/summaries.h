/* Asking the module for summaries, on the output thread: at each --interval, and for the clients of
   --metrics. One is under way at a time, and nothing here waits for it. */
#ifndef PTAP_RUNNER_FRONT_OUTPUT_SUMMARIES_H
#define PTAP_RUNNER_FRONT_OUTPUT_SUMMARIES_H

#include "runner/front/output/front.h"

/* The nanoseconds until one is due, as far as is known. If that is 0, `need` says what for. */
uint64_t summaries_find_due(struct summaries *summaries, struct view *view, struct server *server,
                            uint64_t milliseconds, enum server_need *need);
/* Asks for one if it is due. Returns the nanoseconds for which there is no more to do. */
uint64_t summaries_attend(struct front *front);
/* Takes a PTAP_RECORD_SUMMARY_END. False if it is damaged. */
bool summaries_end(struct front *front, const char *bytes, size_t size);

#endif
