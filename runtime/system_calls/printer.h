/* What the files that write a call's arguments share. They know two notations: SystemTap's, for
   `argstr`, and strace's. Memory that cannot be read shows as its address. */
#ifndef PTAP_RUNTIME_SYSTEM_CALLS_PRINTER_H
#define PTAP_RUNTIME_SYSTEM_CALLS_PRINTER_H

#include "runtime/core/sink.h"
#include "runtime/system_calls/call.h"

#define PTAP_COUNT(array) (sizeof(array) / sizeof *(array))

struct ptap_printer {
    struct ptap_sink sink;
    struct ptap_context *context;
    const struct ptap_system_call *call;
    uint64_t arguments[PTAP_ARGUMENTS_MOST + 1]; /* the last is 0 */
    int64_t result;
    bool is_strace;
    enum ptap_naming naming;
};

/* pieces.c */

void ptap_show(struct ptap_printer *printer, const char *text);
/* One of two texts, by the notation. */
static inline void ptap_show_either(struct ptap_printer *printer, const char *systemtap,
                                    const char *strace)
{
    ptap_show(printer, printer->is_strace ? strace : systemtap);
}
void ptap_show_decimal(struct ptap_printer *printer, int64_t number);
void ptap_show_hex(struct ptap_printer *printer, uint64_t number);
void ptap_show_pointer(struct ptap_printer *printer, uint64_t address);
/* As strace escapes them, with no quotes. */
void ptap_show_escaped(struct ptap_printer *printer, const char *bytes, size_t size);
void ptap_show_quoted(struct ptap_printer *printer, const char *bytes, size_t size);
/* These two are in the target. strace's notation cuts a string after `most` bytes. */
void ptap_show_string(struct ptap_printer *printer, uint64_t address, size_t most);
void ptap_show_buffer(struct ptap_printer *printer, uint64_t address, uint64_t size);
/* If it cannot read, it shows the address and returns false. */
bool ptap_fetch_shown(struct ptap_printer *printer, void *to, uint64_t address, size_t size);

#define PTAP_SHOWN_BYTES 32 /* of a buffer, and elements of an array, in strace's notation */

/* constants.c */

/* False, with nothing shown, if the kind has no table of names. */
bool ptap_show_constant(struct ptap_printer *printer, enum ptap_argument_kind kind, uint64_t value);
void ptap_show_socket_option(struct ptap_printer *printer, int level, int option);
void ptap_show_file_type(struct ptap_printer *printer, uint32_t mode);
void ptap_show_file_system(struct ptap_printer *printer, uint64_t magic);
/* The sentence for an error's number, or NULL. */
const char *ptap_error_sentence(uint64_t number);

/* numbers.c */

/* For any kind that is no pointer, and does not depend on another argument. */
void ptap_show_number(struct ptap_printer *printer, enum ptap_argument_kind kind, uint64_t value);
void ptap_show_signal_set(struct ptap_printer *printer, uint64_t set);

/* structures.c */

/* For a kind that is a pointer. `size` is that of a buffer, or the count of an array. */
void ptap_show_pointed(struct ptap_printer *printer, enum ptap_argument_kind kind, uint64_t address,
                       uint64_t size);
/* The descriptors that poll found ready. */
void ptap_show_polled(struct ptap_printer *printer);

/* sockets.c */

void ptap_show_address(struct ptap_printer *printer, uint64_t address, uint64_t size);
void ptap_show_address_part(struct ptap_printer *printer, uint64_t address, uint64_t size,
                            enum ptap_address_part part);
void ptap_show_peer(struct ptap_printer *printer, uint64_t address, uint64_t size);
/* What is behind the descriptor, between `before` and `after`; or nothing. */
void ptap_show_descriptor_name(struct ptap_printer *printer, int descriptor, const char *before,
                               const char *after);

#endif
