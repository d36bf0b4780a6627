/* Copying and releasing a mapping, and finding the unused end of its code. */
#include "runner/patch/mapping/mapping.h"

#include <string.h>

#define COPY_VECTOR(to, from)                                                                      \
    do {                                                                                           \
        size_t size_ = (from)->count * sizeof *(from)->items;                                      \
        (to)->items = size_ ? memcpy(memory_allocate(size_), (from)->items, size_) : NULL;         \
        (to)->capacity = (from)->count;                                                            \
    } while (0)

uint64_t mapping_spare_code(const struct mapping *mapping, size_t size)
{
    uint64_t end = mapping->bias + mapping->object->code_end;
    uint64_t start = ((end - 1) | IN_PAGE) + 1 - size;
    return start >= end && mapping->code.end == mapping->object->code_end ? start : 0;
}

void mapping_copy(struct mapping *copy, const struct mapping *mapping)
{
    *copy = *mapping;
    COPY_VECTOR(&copy->active, &mapping->active);
    COPY_VECTOR(&copy->stubs, &mapping->stubs);
    COPY_VECTOR(&copy->stub_starts, &mapping->stub_starts);
    COPY_VECTOR(&copy->regions, &mapping->regions);
    COPY_VECTOR(&copy->shadows, &mapping->shadows);
    COPY_VECTOR(&copy->spare_code, &mapping->spare_code);
    COPY_VECTOR(&copy->left_out, &mapping->left_out);
    COPY_VECTOR(&copy->raised, &mapping->raised);
}

void mapping_release(struct mapping *mapping)
{
    VECTOR_RELEASE(&mapping->active);
    VECTOR_RELEASE(&mapping->stubs);
    VECTOR_RELEASE(&mapping->stub_starts);
    VECTOR_RELEASE(&mapping->regions);
    VECTOR_RELEASE(&mapping->shadows);
    VECTOR_RELEASE(&mapping->spare_code);
    VECTOR_RELEASE(&mapping->left_out);
    VECTOR_RELEASE(&mapping->raised);
}
