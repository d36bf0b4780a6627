/* What embedded C may use, besides host.h and the headers below.

   In a function's body STAP_ARG_name is an int64_t or a `const char *`, and STAP_RETVALUE an
   int64_t that starts as 0 or a `char *` to MAXSTRINGLEN bytes that start as "". STAP_RETURN(value)
   takes a value of the function's type, or none. The translator defines these for each function,
   and STAP_GLOBAL_GET_name() and STAP_GLOBAL_SET_name(value) for each global that a pragma names.
 */
#ifndef PTAP_RUNTIME_CORE_EMBEDDED_H
#define PTAP_RUNTIME_CORE_EMBEDDED_H

#include "runtime/core/format.h"
#include "runtime/core/output.h"
#include "runtime/core/strings.h"

#define CONTEXT context

#define STAP_PRINTF(...) ptap_output_format(CONTEXT, __VA_ARGS__)

#define STAP_ERROR(...)                                                                            \
    do {                                                                                           \
        ptap_error(CONTEXT, __VA_ARGS__);                                                          \
        goto out;                                                                                  \
    } while (0)

/* Gives up in favour of the function's next overload. */
#define STAP_NEXT                                                                                  \
    do {                                                                                           \
        CONTEXT->unwinding = PTAP_UNWINDING_NEXT;                                                  \
        goto out;                                                                                  \
    } while (0)

/* STAP_RETURN is one of these. */

#define PTAP_RETURN_LONG(...)                                                                      \
    do {                                                                                           \
        __VA_OPT__(STAP_RETVALUE = (int64_t)(__VA_ARGS__);)                                        \
        goto out;                                                                                  \
    } while (0)

#define PTAP_RETURN_STRING(...)                                                                    \
    do {                                                                                           \
        __VA_OPT__(ptap_string_copy(STAP_RETVALUE, __VA_ARGS__);)                                  \
        goto out;                                                                                  \
    } while (0)

#endif
