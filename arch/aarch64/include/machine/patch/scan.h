/* How far the searches of code have to look. */
#ifndef PTAP_MACHINE_PATCH_SCAN_H
#define PTAP_MACHINE_PATCH_SCAN_H

enum {
    /* Instructions are aligned, so scan_long() finds every transfer, and scan_short() none. */
    SCAN_SHORT_REACH = 4,
    /* The address at which Go has preempted a goroutine is among so many words on its stack. */
    SCAN_PREEMPTION_WORDS = 128,
};

#endif
