/* libdw opens each form of the file. Unpacking a boot image takes it about a second. */
#include "binary/kernel/survey.h"

#include "binary/elf/sections.h"
#include "support/file.h"
#include "support/install/cache.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <linux/btf.h>
#include <unistd.h>

#define CACHE_KIND "btf"

static void read_elf(Elf *elf, struct kernel_survey *survey, struct arena *arena)
{
    Elf_Scn *section = elf_section_named(elf, ".BTF", NULL);
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    survey->build_id = elf_build_id(elf, arena);
    survey->has_dwarf = elf_has_dwarf(elf);
    if (data && data->d_buf)
        text_add_bytes(&survey->btf, data->d_buf, data->d_size);
}

/* An entry is the build id, a zero byte and the BTF. */
static bool read_cached(struct digest key, struct kernel_survey *survey, struct arena *arena)
{
    struct cache_entry entry;
    if (!cache_get(CACHE_KIND, key, &entry))
        return false;
    size_t start = strlen(entry.bytes) + 1;
    survey->build_id = start > 1 ? arena_string(arena, entry.bytes) : NULL;
    text_add_bytes(&survey->btf, (const char *)entry.bytes + start, entry.size - start);
    cache_release(&entry);
    return true;
}

static void put_in_cache(struct digest key, const struct kernel_survey *survey)
{
    struct text entry = {0};
    text_add(&entry, survey->build_id ?: "");
    text_add_character(&entry, 0);
    text_add_bytes(&entry, survey->btf.bytes, survey->btf.length);
    cache_put(CACHE_KIND, key, entry.bytes, entry.length);
    text_release(&entry);
}

static bool read_file(int descriptor, const char *path, struct kernel_survey *survey,
                      struct arena *arena)
{
    char magic[SELFMAG] = {0};
    struct digest key = {0};
    if (pread(descriptor, magic, sizeof magic, 0) != sizeof magic)
        return false;
    if (memcmp(magic, &(uint16_t){BTF_MAGIC}, sizeof(uint16_t)) == 0)
        return file_read_descriptor(descriptor, &survey->btf);
    bool is_packed = memcmp(magic, ELFMAG, SELFMAG) != 0;
    digest_add_file_stamp(&key, path);
    if (is_packed && read_cached(key, survey, arena))
        return true;
    elf_version(EV_CURRENT);
    Elf *elf = dwelf_elf_begin(descriptor);
    bool is_read = gelf_getclass(elf) == ELFCLASS64;
    if (is_read)
        read_elf(elf, survey, arena);
    if (is_read && is_packed && !survey->has_dwarf)
        put_in_cache(key, survey);
    elf_end(elf);
    return is_read;
}

bool kernel_survey(const char *path, struct kernel_survey *survey, struct arena *arena)
{
    *survey = (struct kernel_survey){0};
    int descriptor = file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    bool is_read = read_file(descriptor, path, survey, arena);
    close(descriptor);
    return is_read;
}

static size_t padded(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

const char *kernel_notes_build_id(const char *path, struct arena *arena)
{
    struct text notes = {0};
    const char *build_id = NULL;
    Elf64_Nhdr note;
    file_read(path, &notes, NULL);
    for (size_t at = 0; !build_id && at + sizeof note <= notes.length;) {
        memcpy(&note, notes.bytes + at, sizeof note);
        const char *name = notes.bytes + at + sizeof note;
        at += sizeof note + padded(note.n_namesz) + padded(note.n_descsz);
        if (at <= notes.length && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            strcmp(name, "GNU") == 0)
            build_id = hexadecimal((const uint8_t *)name + sizeof "GNU", note.n_descsz, arena);
    }
    text_release(&notes);
    return build_id;
}
