/* How a thread finds its context, with no register to spare. Assembly includes this too.

   A thread's *key* is its thread pointer, TPIDR_EL0, exclusive-or a word in its space's private
   memory, which tells a forked child from its parent. The supervisor enters each key in one table
   in the commons before the thread runs, and nobody else writes there. A thread whose pointer is 0,
   as in Go, is given one. An entry is two words: a key, and the address of the struct ptap_thread.

       ldp   xS, xT, [ptap_user_host + PTAP_HOST_SPACE_KEY]
       ldr   xS, [xS]
       mrs   xK, tpidr_el0
       eor   xK, xK, xS
       ubfx  xS, xK, #PTAP_KEY_SHIFT, #PTAP_KEY_BITS
       add   xT, xT, xS, lsl #4
       ldp   xS, xT, [xT]

   If xS is not xK, the search goes on at the next entry, up to a key of 0. It never wraps. A thread
   that has no entry, or whose `self` is NULL, passes through every site. */
#ifndef PTAP_MACHINE_ABI_CONTEXTS_H
#define PTAP_MACHINE_ABI_CONTEXTS_H

/* A thread pointer that was given is the address of the context with this bit, and so leads
 * nowhere. */
#define PTAP_GIVEN_POINTER 0x80000000000000

#define PTAP_KEY_SHIFT 12
#define PTAP_KEY_BITS 15
#define PTAP_KEY_ENTRY_SIZE 16
/* There is room for two keys of every thread after the last place at which a search can start. */
#define PTAP_KEY_ENTRIES (2 << PTAP_KEY_BITS)

/* What the commons, and each space's private memory, set aside for this. */
#define PTAP_KEY_TABLE_SIZE ((PTAP_KEY_ENTRIES + 1) * PTAP_KEY_ENTRY_SIZE)
#define PTAP_SPACE_KEY_ROOM 65536

/* From the address of ptap_user_host. */
#define PTAP_HOST_GATE 0
#define PTAP_HOST_SPACE_KEY 8
#define PTAP_HOST_KEY_TABLE 16
#define PTAP_HOST_WIDE_VECTORS 24
#define PTAP_GATE_CLOSED_BIT 30

#endif
