/* What the files that read and change a stopped thread share. */
#ifndef PTAP_ARCH_AARCH64_SESSION_STOPS_H
#define PTAP_ARCH_AARCH64_SESSION_STOPS_H

#include "runner/session/machine.h"

#define SYSTEM_CALL_WORD 0xd4000001U /* svc #0 */

/* As in runner/ptrace/threads/machine_calls.h. */
enum {
    RESTART_IF_ASKED = -512,
    RESTART_ALWAYS = -513,
    RESTART_UNLESS_HANDLED = -514,
    RESTART_WITH_BLOCK = -516,
};

/* `kind` is an NT_ constant. Returns how many bytes the kernel has given, or 0. */
size_t register_set_read(pid_t thread, int kind, void *values, size_t size);
bool register_set_write(pid_t thread, int kind, const void *values, size_t size);

bool stop_will_restart(const struct machine *machine);
/* For a thread that was found just before a call: whether its last call had the same first
   argument, as it has if the kernel has rewound it. */
bool stop_has_entered(const struct machine *machine);
/* The registers with which the thread is to go on: before its call, if that is to start again. */
struct user_regs_struct stop_rewound(const struct machine *machine);

#endif
