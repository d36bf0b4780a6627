/* What the debug registers can watch. */
#ifndef PTAP_MACHINE_ABI_WATCHPOINTS_H
#define PTAP_MACHINE_ABI_WATCHPOINTS_H

#define PTAP_DEBUG_REGISTERS 4 /* in each thread, on nearly all processors */

#endif
