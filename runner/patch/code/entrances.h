/* The entrances of a unit: the instructions that control may reach other than from the
   instruction before, or by one of the unit's own direct jumps. */
#ifndef PTAP_RUNNER_PATCH_CODE_ENTRANCES_H
#define PTAP_RUNNER_PATCH_CODE_ENTRANCES_H

#include "runner/patch/code/crossings.h"
#include "runner/patch/code/unit.h"

/* Sets `entered[i]` for each entrance of a unit of one part. With `weeds`, it takes the time to
   leave out those that only seem to be entrances. False if there are signs that the unit has more.
 */
bool entrances_find(const struct unit *unit, struct crossings *crossings, bool weeds,
                    bool *entered);
/* Whether the binary's index shows that nothing but a call leads into `head`, the first few
   instructions of the function. The rest then need not be decoded. */
bool entrances_spare_head(const struct unit *head, struct unit_part function,
                          struct crossings *crossings);

#endif
