/* The languages whose own frames a stack can show, and what the runner tells a module of the ELF
   file that implements one. */
#ifndef PTAP_ABI_LANGUAGES_H
#define PTAP_ABI_LANGUAGES_H

#include "abi/types.h"

enum ptap_language_number {
    PTAP_LANGUAGE_PYTHON,
    PTAP_LANGUAGE_HOTSPOT,
    PTAP_LANGUAGE_V8,
    PTAP_LANGUAGES,
};

static inline const char *ptap_language_name(uint32_t number)
{
    static const char *const names[PTAP_LANGUAGES] = {"Python", "Java", "JavaScript"};
    return number < PTAP_LANGUAGES ? names[number] : "unknown";
}

struct ptap_language_symbol {
    uint64_t address, size; /* the address is the file's own */
    int64_t value; /* what the file has there: the first 1, 2, 4 or 8 bytes, with their sign */
    uint64_t name; /* an offset among the names */
};

/* The symbols are followed by their names. */
struct ptap_language_table {
    uint32_t language, count;
    struct ptap_language_symbol symbols[];
};

#endif
