/* What the embedded C of a script sees under the user host. The translator defines PTAP_C_NAMES_...
   for each kind of name that the code mentions. Of the C library's headers only the constants and
   types are of use, since a module links with no library. */
#ifndef PTAP_RUNTIME_USER_SCRIPT_C_H
#define PTAP_RUNTIME_USER_SCRIPT_C_H

/* The kernel's headers and the C library's define many of the same structures. */
#if defined PTAP_C_NAMES_CONSTANTS && !defined PTAP_C_INCLUDES_KERNEL && __has_include(<fcntl.h>)
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#endif

#if __has_include(<asm-generic/errno.h>)
#include <asm-generic/errno.h>
#endif

/* CONTEXT->kregs and CONTEXT->uregs stay NULL. */
#undef PTAP_C_NAMES_REGISTERS

#include "runtime/library/script_c.h"
#include "runtime/user/c_library.h"

typedef unsigned char u8, __u8;
typedef unsigned short u16, __u16;
typedef unsigned int u32, __u32;
typedef unsigned long long u64, __u64;
typedef signed char s8, __s8;
typedef short s16, __s16;
typedef int s32, __s32;
typedef long long s64, __s64;

#define __user

#define PTAP_C_CHOOSE(type, left, operator, right)                                                 \
    ({                                                                                             \
        __typeof__((type)0) ptap_pair[] = {left, right};                                           \
        ptap_pair[0] operator ptap_pair[1] ? ptap_pair[0] : ptap_pair[1];                          \
    })
#define min_t(type, left, right) PTAP_C_CHOOSE(type, left, <, right)
#define max_t(type, left, right) PTAP_C_CHOOSE(type, left, >, right)
#define min(left, right) min_t(__typeof__(1 ? (left) : (right)), left, right)
#define max(left, right) max_t(__typeof__(1 ? (left) : (right)), left, right)

#define copy_from_user _stp_copy_from_user
#define strncpy_from_user _stp_strncpy_from_user

void ptap_c_refuse_kernel(void) __attribute__((
    error("the kernel's memory needs --runtime=kernel; uread() reads the target's")));
#define PTAP_C_KERNEL(operation) (ptap_c_refuse_kernel(), PTAP_C_USER(operation))
#define PTAP_C_EITHER PTAP_C_USER

#endif
