/* A module's recipe: what it was built from, as a list of named fields. Every version of ptap must
   be able to read every other's, so this format never changes; commands/ptap/rebuild.c gives the
   fields their meaning.

   The section .note.ptap, which is never loaded, holds ELF notes whose owner is "ptap". One of type
   1 is a field, "NAME=VALUE", whose value may be any bytes. The last is of type 2, and holds the
   CRC-32 of all the bytes before it. */
#ifndef PTAP_COMMANDS_PTAP_MODULE_RECIPE_H
#define PTAP_COMMANDS_PTAP_MODULE_RECIPE_H

#include "support/failure.h"
#include "support/text.h"
#include "support/vector.h"

struct recipe_field {
    const char *name;
    const char *value; /* followed by a zero byte */
    size_t size;
};

typedef VECTOR(struct recipe_field) recipe;

/* Copies the value, and not the name. */
void recipe_add_bytes(recipe *fields, struct arena *arena, const char *name, const void *value,
                      size_t size);
void recipe_add(recipe *fields, struct arena *arena, const char *name, const char *value);
/* The value of the first field of that name, or NULL. */
const char *recipe_find(const recipe *fields, const char *name);

/* Adds the bytes of the section to `notes`. */
void recipe_encode(const recipe *fields, struct text *notes);
/* False if the bytes are not exactly what recipe_encode() makes. */
bool recipe_decode(const void *notes, size_t size, struct arena *arena, recipe *fields);

/* Puts a recipe into the bytes of a .so or .ko, in the place of any that it had. */
bool recipe_attach(const recipe *fields, struct text *module, struct failure *failure);
/* A file that has no recipe, or is no module at all, gives no fields and no failure. */
bool recipe_read(const char *path, struct arena *arena, recipe *fields, struct failure *failure);

#endif
