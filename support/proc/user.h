/* The names of users. */
#ifndef PTAP_SUPPORT_PROC_USER_H
#define PTAP_SUPPORT_PROC_USER_H

#include <sys/types.h>

struct user_name {
    char text[64];
};

/* Its number, if it has no name. */
struct user_name user_name(uid_t user);

#endif
