/* Other files that ptap reads: the marker index, a JIT compiler's map, and built modules. */
#include "commands/ptap/module/recipe.h"
#include "support/install/version.h"
#include "testsuite/fuzz/fuzz.h"

#include "binary/index/part.h"
#include "runner/front/names/perf_map.h"
#include "runner/kernel/description.h"
#include "runner/runner.h"
#include "support/digest.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static uint64_t checksum_of(const void *bytes, size_t size)
{
    struct digest digest = {0};
    digest_add_bytes(&digest, bytes, size);
    return digest.low;
}

/* The input has a byte of flags, a byte for each section's size, and the sections. Whoever can
   write the file can also make its checksums right, so that is done here. */
void fuzz_index(struct input *input)
{
    unsigned flags = take_number(input, 1);
    struct part_header header = {"ptapindx", PART_VERSION, .is_veiled = flags & 1};
    struct text file = {0};
    text_add_bytes(&file, &header, sizeof header);
    for (int i = 0; i < PART_SECTIONS; i++)
        header.sizes[i] = take_number(input, 1);
    for (int i = 0; i < PART_SECTIONS; i++) {
        size_t size = header.sizes[i];
        const void *bytes = take_bytes(input, &size);
        text_add_bytes(&file, bytes, size);
        header.sizes[i] = flags & 2 ? header.sizes[i] << (flags >> 2) : size;
        header.checksums[i] = checksum_of(bytes, size);
    }
    header.checksum = checksum_of(&header, offsetof(struct part_header, checksum));
    memcpy(file.bytes, &header, sizeof header);
    write_file("part", file.bytes, file.length);
    text_release(&file);

    struct part part = {0};
    part_open(&part, open("part", O_RDONLY), input->arena);
    record_list records = part_records(&part, PART_WATCHED);
    VECTOR_EACH (record, &records)
        DEMAND(strlen(record->path) < PATH_MAX);
    part_records(&part, PART_ENTRIES);
    part_may_have(&part, "provider", "*");
    DEMAND(part_plain(&part).count * sizeof(uint64_t) <= header.sizes[PART_PLAIN]);
    part_release(&part);
}

/* The map is this process's own, and grows between two look-ups. */
void fuzz_perf_map(struct input *input)
{
    const char *path = arena_format(input->arena, "/tmp/perf-%d.map", getpid());
    struct perf_maps maps = {0};
    for (uint64_t half = 1; half <= 2; half++) {
        struct binary_symbol symbol;
        write_file(path, input->bytes, input->size * half / 2);
        if (perf_map_symbol_at(&maps, getpid(), half << 12, &symbol))
            DEMAND((half << 12) - symbol.address < symbol.size && !strchr(symbol.name, '\n'));
    }
    perf_maps_release(&maps);
    unlink(path);
}

/* Follows what the runner will. */
static void use_module(struct module *module)
{
    const struct ptap_module *about = &module->about;
    for (uint32_t i = 0; i < about->site_count; i++) {
        const struct ptap_site *site = &module->sites[i];
        DEMAND(strlen(site->point) + strlen(module->probes[site->probe].name) <= 2 * module->size);
        if (site->object != PTAP_NONE)
            DEMAND(strlen(module->objects[site->object].path) <= module->size);
        DEMAND(!site->range_count || site->first_range < about->range_count);
    }
    module_recovery(module, 0);
}

/* A whole .so or .ko. */
void fuzz_module(struct input *input)
{
    struct failure failure;
    struct module module;
    write_file("module", input->bytes, input->size);
    module_reader *reader =
        runner_is_kernel_module("module") ? kernel_read_module : module_read_shared_object;
    if (module_read(&module, "module", 1ULL << 40, reader, &failure)) {
        use_module(&module);
        module_release(&module);
    }
    recipe_read("module", input->arena, &(recipe){0}, &failure);
    struct text file = {0};
    text_add_bytes(&file, input->bytes, input->size);
    kernel_module_name_field(&file);
    text_release(&file);
}

/* A module's image at address 0, from its struct ptap_module on, less the magic and the version. */
void fuzz_description(struct input *input)
{
    const size_t about = 8, start = about + offsetof(struct ptap_module, context_size);
    const size_t host = (start + input->size + PTAP_PAGE_SIZE) & -(size_t)PTAP_PAGE_SIZE;
    struct failure failure;
    struct module module = {.size = host + sizeof(struct ptap_user_host)};
    module.image = memory_allocate(module.size + 1);
    memcpy(module.image + about, &(struct ptap_module){PTAP_MAGIC, .version = version_number()},
           start - about);
    memcpy(module.image + start, input->bytes, input->size);
    if (module_describe(&module, about, host, &failure))
        use_module(&module);
    module_release(&module);
}

/* A module's notes. Whatever fields they begin with must come back the same once they have been
   written with a checksum, and not at all if a bit of that is wrong. */
void fuzz_recipe(struct input *input)
{
    recipe fields = {0}, again = {0};
    recipe_decode(input->bytes, input->size, input->arena, &fields);
    struct text notes = {0};
    recipe_encode(&fields, &notes);
    DEMAND(recipe_decode(notes.bytes, notes.length, input->arena, &again));
    DEMAND(again.count == fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        const struct recipe_field *before = &fields.items[i], *after = &again.items[i];
        DEMAND(strcmp(before->name, after->name) == 0 && before->size == after->size &&
               memcmp(before->value, after->value, before->size + 1) == 0);
    }
    size_t bit = checksum_of(input->bytes, input->size) % (8 * notes.length);
    notes.bytes[bit / 8] = (char)(notes.bytes[bit / 8] ^ 1 << bit % 8);
    DEMAND(!recipe_decode(notes.bytes, notes.length, input->arena, &(recipe){0}));
    text_release(&notes);
}
