/* A thread finds its context through the GS base, so no memory is set aside for a search. */
#ifndef PTAP_MACHINE_ABI_CONTEXTS_H
#define PTAP_MACHINE_ABI_CONTEXTS_H

#define PTAP_KEY_TABLE_SIZE 0
#define PTAP_SPACE_KEY_ROOM 0

#endif
