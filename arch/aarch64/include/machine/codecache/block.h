/* The sizes of the code cache's blocks. */
#ifndef PTAP_MACHINE_CODECACHE_BLOCK_H
#define PTAP_MACHINE_CODECACHE_BLOCK_H

enum {
    BLOCK_READ_SIZE = 64, /* of the program's code, at most, for one block */
    /* No instruction of a block starts later than this. */
    BLOCK_STOP_SIZE = BLOCK_READ_SIZE,
    BLOCK_ENTRANCE_SIZE = 8, /* the bytes by which a prologue's entrance is recognised */
    BLOCK_MOST_SIZE = 16 * 1024,
    STEP_MOST_INSTRUCTIONS = 8,
};

#endif
