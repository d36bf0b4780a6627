/* Tables from numbers to names. */
#ifndef PTAP_RUNTIME_LIBRARY_NAMES_H
#define PTAP_RUNTIME_LIBRARY_NAMES_H

#include "abi/types.h"

struct ptap_names {
    const char *const *names; /* NULL where a number has none */
    size_t count;
};

#define PTAP_NAMES(array)                                                                          \
    {                                                                                              \
        array, sizeof(array) / sizeof *(array)                                                     \
    }

extern const struct ptap_names ptap_error_names, ptap_signal_names;
extern const struct ptap_names ptap_limit_names, ptap_family_names, ptap_socket_type_names;
extern const struct ptap_names ptap_protocol_names;
extern const struct ptap_names ptap_message_flag_names; /* by bit number */

const char *ptap_names_at(const struct ptap_names *table, uint64_t number, const char *otherwise);
/* The number that has this name, or -1. */
int64_t ptap_names_find(const struct ptap_names *table, const char *name);

#endif
