/* What the kernel lets a module do on this machine.

   At each exception the kernel tests one bit of the stack pointer, and panics if it is set. So on a
   handler's stack the pointer must keep to every other stretch of THREAD_SIZE bytes, a *window*.
   Each function of a script starts with PTAP_STACK_ROOM(), which puts its strings below its frame
   and leaves the pointer near the top of a window. Its callees then have about as much room as a
   new kernel thread, and the compiler refuses any frame that could take most of that. */
#ifndef PTAP_MACHINE_RUNTIME_KERNEL_H
#define PTAP_MACHINE_RUNTIME_KERNEL_H

#define PTAP_KERNEL_CAN_STEP 0    /* single-step a thread, and go on after a watchpoint */
#define PTAP_KERNEL_HAS_WINDOWS 1 /* only parts of a large stack can be used */
#define PTAP_MACHINE_KBUILD_FLAGS                                                                  \
    "ccflags-y += -mno-outline-atomics -Werror=frame-larger-than=9216\n"
/* Parts of their paths. */
#define PTAP_MACHINE_UNUSED_SOURCES                                                                \
    "runtime/kernel/stepping/", "languages/hotspot.c", "languages/v8.c"

#ifdef __KERNEL__
#if defined CONFIG_ARM64_64K_PAGES
#define PTAP_STACK_WINDOW (64 * 1024UL)
#elif defined CONFIG_KASAN_GENERIC || defined CONFIG_KASAN_SW_TAGS
#define PTAP_STACK_WINDOW (32 * 1024UL)
#else
#define PTAP_STACK_WINDOW (16 * 1024UL)
#endif
#define PTAP_LEAST_STACK_ROOM (14 * 1024UL)

/* The highest address up to this one that has enough of a window below it. */
static inline unsigned long ptap_window_at(unsigned long address)
{
    unsigned long offset = address % (2 * PTAP_STACK_WINDOW);
    if (offset > PTAP_STACK_WINDOW)
        return address - offset + PTAP_STACK_WINDOW;
    return offset < PTAP_LEAST_STACK_ROOM ? address - offset - PTAP_STACK_WINDOW : address;
}

/* At least `size` bytes, until the function returns. Asking for the frame's address keeps the
   reading of the stack pointer after the prologue. */
#define PTAP_STACK_ROOM(size)                                                                      \
    ({                                                                                             \
        unsigned long ptap_top;                                                                    \
        __asm__ volatile("mov %0, sp" : "=r"(ptap_top) : "r"(__builtin_frame_address(0)));         \
        char *ptap_room = __builtin_alloca(ptap_top - ptap_window_at(ptap_top - (size)));          \
        __asm__ volatile("" : : "r"(ptap_room) : "memory");                                        \
        ptap_room;                                                                                 \
    })
#endif

#endif
