/* The known forms, in a tree that has a level for each byte. */
#include "arch/x86_64/binary/forms.h"

#include <string.h>

enum {
    MOST_NODES = 16384,
    MOST_FORMS = 1024,
    IS_FORM = 0x8000,
};

/* An entry is 0, the number of a node, or that of a form with IS_FORM. Entries are set once, after
   what they lead to, so readers need no lock. */
static uint16_t nodes[MOST_NODES][256];
static struct x86_form forms[MOST_FORMS];
static size_t node_count = 1, form_count;
static bool is_learning;

const struct x86_form *x86_form_find(const uint8_t *bytes, size_t size)
{
    unsigned entry = 0;
    for (size_t at = 0; at < size; at++) {
        entry = __atomic_load_n(&nodes[entry][bytes[at]], __ATOMIC_ACQUIRE);
        if (entry & IS_FORM)
            return forms[entry - IS_FORM].length <= size ? &forms[entry - IS_FORM] : NULL;
        if (!entry)
            break;
    }
    return NULL;
}

static void add(const uint8_t *bytes, size_t count, const struct x86_form *form)
{
    size_t number = 0;
    while (number < form_count && memcmp(&forms[number], form, sizeof *form) != 0)
        number++;
    if (number == MOST_FORMS || node_count + count > MOST_NODES)
        return;
    if (number == form_count)
        forms[form_count++] = *form;
    uint16_t *entry = &nodes[0][bytes[0]];
    for (size_t at = 1; at < count && !(*entry & IS_FORM); at++) {
        if (!*entry)
            __atomic_store_n(entry, node_count++, __ATOMIC_RELEASE);
        entry = &nodes[*entry][bytes[at]];
    }
    if (!*entry)
        __atomic_store_n(entry, IS_FORM | number, __ATOMIC_RELEASE);
}

void x86_form_learn(const uint8_t *bytes, size_t count, const struct x86_form *form)
{
    if (__atomic_test_and_set(&is_learning, __ATOMIC_ACQUIRE))
        return;
    add(bytes, count, form);
    __atomic_clear(&is_learning, __ATOMIC_RELEASE);
}
