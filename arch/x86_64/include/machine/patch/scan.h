/* How far the searches of code have to look. */
#ifndef PTAP_MACHINE_PATCH_SCAN_H
#define PTAP_MACHINE_PATCH_SCAN_H

enum {
    /* A short transfer starts no farther than this from the stretch of code that it leads into. */
    SCAN_SHORT_REACH = 129,
    /* The address at which Go has preempted a goroutine is among so many words on its stack. */
    SCAN_PREEMPTION_WORDS = 128,
};

#endif
