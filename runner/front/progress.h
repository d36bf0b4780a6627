/* Telling someone at a terminal what ptap is busy with. */
#ifndef PTAP_RUNNER_FRONT_PROGRESS_H
#define PTAP_RUNNER_FRONT_PROGRESS_H

/* Prints the line on standard error, unless progress_end() comes within half a second. The text
   must last until then. No other thread may call these, and nothing may fork in between but to call
   exec. */
void progress_begin(const char *line);
/* Does nothing if nothing has begun. */
void progress_end(void);

#endif
