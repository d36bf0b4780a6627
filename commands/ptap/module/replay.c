/* kbuild leaves the command that made each file in ".FILE.cmd". A cache entry holds the folder that
   those name, the script, the imports, and then the name and the bytes of each file to restore. */
#include "commands/ptap/module/replay.h"

#include "runner/link/packets.h"
#include "support/file.h"
#include "support/install/cache.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#define CACHE_KIND "kbuild"

static const char *in_folder(const struct replay *replay, const char *name)
{
    return arena_format(replay->arena, "%s/%s", replay->folder, name);
}

static const char *with_suffix(const struct replay *replay, const char *suffix)
{
    return arena_format(replay->arena, "%s%s", replay->module_name, suffix);
}

static const char *replaced(struct arena *arena, const char *text, const char *old, const char *new)
{
    struct text result = {0};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        text_add_format(&result, "%.*s%s", (int)(found - text), text, new);
    const char *whole = arena_format(arena, "%s%s", text_string(&result), text);
    text_release(&result);
    return whole;
}

/* Each is a line, with a newline before and after it. */
static void list_imports(const struct replay *replay, struct text *imports)
{
    int descriptor = open(in_folder(replay, with_suffix(replay, ".ko")), O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    GElf_Sym symbol;
    text_add(imports, "\n");
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        for (int index = 1; gelf_getsym(elf_getdata(section, NULL), index, &symbol); index++)
            if (symbol.st_shndx == SHN_UNDEF)
                text_add_format(imports, "%s\n",
                                elf_strptr(elf, header.sh_link, symbol.st_name) ?: "");
    }
    elf_end(elf);
    close(descriptor);
}

/* The first line is "cmd_FILE := COMMAND", in make's spelling. From Linux 6.13 the commands run in
   the module's folder, and FILE is relative. */
static bool add_command(const struct replay *replay, const char *file, struct text *script)
{
    struct text saved = {0};
    file_read(in_folder(replay, arena_format(replay->arena, ".%s.cmd", file)), &saved, NULL);
    const char *line =
        arena_copy(replay->arena, text_string(&saved), strcspn(text_string(&saved), "\n"));
    const char *command = strstr(line, " := ");
    text_release(&saved);
    if (!command)
        return false;
    const char *place = strstr(line, "cmd_/") ? replay->tree : replay->folder;
    command = replaced(replay->arena, command + strlen(" := "), "$(pound)", "#");
    text_add_format(script, "cd '%s'\n%s\n", replaced(replay->arena, place, "'", "'\\''"),
                    replaced(replay->arena, command, "$$", "$"));
    return true;
}

void replay_record(const struct replay *replay)
{
    const char *kept[] = {with_suffix(replay, ".mod.o"), ".module-common.o"};
    struct text script = {0}, imports = {0}, entry = {0};
    bool is_whole = file_read(in_folder(replay, "exports"), &script, NULL) &&
                    add_command(replay, "ptap-script.o", &script) &&
                    add_command(replay, with_suffix(replay, ".o"), &script) &&
                    add_command(replay, with_suffix(replay, ".ko"), &script);
    list_imports(replay, &imports);
    packet_add_string(&entry, replay->folder);
    packet_add_string(&entry, text_string(&script));
    packet_add_string(&entry, imports.bytes);
    for (size_t index = 0; index < COUNT_OF(kept); index++) {
        struct text contents = {0};
        if (file_read(in_folder(replay, kept[index]), &contents, NULL)) {
            packet_add_string(&entry, kept[index]);
            packet_add_bytes(&entry, contents.bytes, contents.length);
        }
        text_release(&contents);
    }
    if (is_whole)
        cache_put(CACHE_KIND, replay->key, entry.bytes, entry.length);
    text_release(&script);
    text_release(&imports);
    text_release(&entry);
}

const char *replay_prepare(struct replay *replay)
{
    struct cache_entry entry;
    if (!cache_get(CACHE_KIND, replay->key, &entry))
        return NULL;
    struct byte_reader reader = packet_reader(entry.bytes, entry.size);
    const char *folder = packet_read_string(&reader);
    const char *script =
        replaced(replay->arena, packet_read_string(&reader), folder, replay->folder);
    replay->imports = arena_string(replay->arena, packet_read_string(&reader));
    while (script && reader.at < reader.end) {
        size_t size;
        const char *name = packet_read_string(&reader), *bytes = packet_read_bytes(&reader, &size);
        if (!file_write(in_folder(replay, name), bytes, size, NULL))
            script = NULL;
    }
    cache_release(&entry);
    const char *objects =
        arena_format(replay->arena, "%s\n%s\n", in_folder(replay, "ptap-script.o"),
                     in_folder(replay, "ptap-runtime.o"));
    return file_write(in_folder(replay, with_suffix(replay, ".mod")), objects, strlen(objects),
                      NULL)
               ? script
               : NULL;
}

bool replay_is_enough(const struct replay *replay)
{
    struct text imports = {0};
    bool is_covered = true;
    list_imports(replay, &imports);
    for (char *rest = imports.bytes, *name; is_covered && (name = strtok_r(rest, "\n", &rest));)
        is_covered = strstr(replay->imports, arena_format(replay->arena, "\n%s\n", name));
    text_release(&imports);
    return is_covered;
}
