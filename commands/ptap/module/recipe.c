/* Writing and reading recipes. Generated C leaves a blank note, and the recipe takes its place once
   the module is linked. So the cache's key knows nothing of it, and no compiler sees its text. */
#include "commands/ptap/module/recipe.h"

#include "abi/module.h"
#include "runner/session/module.h"

#include <gelf.h>
#include <zlib.h>

#define OWNER "ptap"

enum {
    NOTE_FIELD = 1,
    NOTE_CHECKSUM = 2,
    NOTE_ALIGNMENT = 4,
};

struct note_start {
    Elf64_Nhdr header;
    char owner[8];
};

void recipe_add_bytes(recipe *fields, struct arena *arena, const char *name, const void *value,
                      size_t size)
{
    VECTOR_PUSH_IN(arena, fields, {name, arena_copy(arena, value, size), size});
}

void recipe_add(recipe *fields, struct arena *arena, const char *name, const char *value)
{
    recipe_add_bytes(fields, arena, name, value, strlen(value));
}

const char *recipe_find(const recipe *fields, const char *name)
{
    VECTOR_EACH (field, fields)
        if (strcmp(field->name, name) == 0)
            return field->value;
    return NULL;
}

static void align(struct text *text)
{
    while (text->length % NOTE_ALIGNMENT)
        text_add_character(text, 0);
}

static void start_note(struct text *notes, uint32_t type, size_t size)
{
    struct note_start start = {{sizeof OWNER, size, type}, OWNER};
    text_add_bytes(notes, &start, sizeof start);
}

void recipe_encode(const recipe *fields, struct text *notes)
{
    size_t first = notes->length;
    VECTOR_EACH (field, fields) {
        start_note(notes, NOTE_FIELD, strlen(field->name) + 1 + field->size);
        text_add_format(notes, "%s=", field->name);
        text_add_bytes(notes, field->value, field->size);
        align(notes);
    }
    uint32_t checksum =
        crc32_z(0, (const Bytef *)text_string(notes) + first, notes->length - first);
    start_note(notes, NOTE_CHECKSUM, sizeof checksum);
    text_add_bytes(notes, &checksum, sizeof checksum);
}

/* Takes the fields as far as they go. Writing them again then checks all else, the checksum too. */
bool recipe_decode(const void *notes, size_t size, struct arena *arena, recipe *fields)
{
    struct note_start start;
    for (size_t at = 0; at + sizeof start <= size;) {
        memcpy(&start, (const char *)notes + at, sizeof start);
        at += sizeof start;
        size_t length = start.header.n_descsz;
        if (start.header.n_type != NOTE_FIELD || length > size - at)
            break;
        char *name = arena_copy(arena, (const char *)notes + at, length),
             *value = strchr(name, '=');
        if (!value)
            break;
        *value++ = 0;
        VECTOR_PUSH_IN(arena, fields, {name, value, length - (value - name)});
        at += length + -length % NOTE_ALIGNMENT;
    }
    struct text again = {0};
    recipe_encode(fields, &again);
    bool is_same = again.length == size && memcmp(again.bytes, notes, size) == 0;
    text_release(&again);
    return is_same;
}

static Elf_Scn *find_notes(Elf *elf, GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (name && strcmp(name, PTAP_RECIPE_SECTION) == 0)
            return section;
    }
    return NULL;
}

bool recipe_attach(const recipe *fields, struct text *module, struct failure *failure)
{
    GElf_Ehdr file;
    GElf_Shdr header;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(module->bytes, module->length);
    Elf_Scn *section = gelf_getehdr(elf, &file) ? find_notes(elf, &header) : NULL;
    size_t place = section ? file.e_shoff + elf_ndxscn(section) * sizeof header : 0;
    elf_end(elf);
    if (!section)
        return fail(failure, "the linker left out the module's section " PTAP_RECIPE_SECTION);
    if (header.sh_offset > place && header.sh_offset + header.sh_size == module->length)
        text_truncate(module, header.sh_offset);
    align(module);
    header.sh_offset = module->length;
    recipe_encode(fields, module);
    header.sh_size = module->length - header.sh_offset;
    memcpy(module->bytes + place, &header, sizeof header);
    return true;
}

static bool read_notes(Elf *elf, struct arena *arena, recipe *fields)
{
    static const Elf64_Nhdr blank;
    GElf_Shdr header;
    Elf_Scn *section = find_notes(elf, &header);
    if (!section)
        return true;
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf)
        return false;
    return (data->d_size == sizeof blank && memcmp(data->d_buf, &blank, sizeof blank) == 0) ||
           recipe_decode(data->d_buf, data->d_size, arena, fields);
}

bool recipe_read(const char *path, struct arena *arena, recipe *fields, struct failure *failure)
{
    struct module_file file;
    if (!module_file_open(&file, path, failure))
        return false;
    bool is_sound = read_notes(file.elf, arena, fields);
    module_file_close(&file);
    return is_sound || fail(failure,
                            "%s is damaged or cut short: the note that says what it was built from "
                            "fails its checksum. Copy it again, or build it again from its script",
                            path);
}
