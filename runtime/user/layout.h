/* The offsets that the trampoline uses, from a context's address. shared.h checks them. */
#ifndef PTAP_RUNTIME_USER_LAYOUT_H
#define PTAP_RUNTIME_USER_LAYOUT_H

#define PTAP_THREAD_SIZE 1024
#define PTAP_THREAD_SELF (0 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_RESUME (8 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_FLAGS (16 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_ATTENTION (20 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_MASK (24 - PTAP_THREAD_SIZE)
#define PTAP_THREAD_FINISH (32 - PTAP_THREAD_SIZE)

#define PTAP_RED_ZONE 128

#endif
