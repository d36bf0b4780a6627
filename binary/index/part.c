/* Writes and reads the file of a part. */
#include "binary/index/part.h"

#include "support/clock.h"
#include "support/digest.h"

#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define MAGIC "ptapindx"

enum {
    /* A marker has three keys. With these, one wrong "maybe" in some 2,000. */
    BLOOM_BYTES_PER_KEY = 2,
    BLOOM_PROBES = 11,
    KEYS_PER_MARKER = 3,
};

static uint64_t checksum_of(const void *bytes, size_t size)
{
    struct digest digest = {0};
    digest_add_bytes(&digest, bytes, size);
    return digest.low;
}

static uint64_t header_checksum(const struct part_header *header)
{
    return checksum_of(header, offsetof(struct part_header, checksum));
}

static uint64_t bloom_bit(uint64_t key, unsigned probe, size_t size)
{
    return (key + probe * (key >> 32 | 1)) % (8 * size);
}

static void bloom_add(struct text *bloom, uint64_t key)
{
    for (unsigned probe = 0; probe < BLOOM_PROBES; probe++) {
        uint64_t bit = bloom_bit(key, probe, bloom->length);
        ((uint8_t *)bloom->bytes)[bit / 8] |= 1 << bit % 8;
    }
}

static void fill_bloom(struct text *bloom, const struct scan *scan, const bool *is_included,
                       uint64_t salt)
{
    size_t keys = 0;
    for (size_t i = 0; i < scan->found.count; i++)
        keys += is_included[i] ? KEYS_PER_MARKER * scan->found.items[i].markers.count : 0;
    while (bloom->length < BLOOM_BYTES_PER_KEY * keys + 8)
        text_add_character(bloom, 0);
    for (size_t i = 0; i < scan->found.count; i++) {
        if (!is_included[i])
            continue;
        VECTOR_EACH (marker, &scan->found.items[i].markers) {
            bloom_add(bloom, veil_hash(salt, marker->provider, marker->name));
            bloom_add(bloom, veil_hash(salt, marker->provider, "*"));
            bloom_add(bloom, veil_hash(salt, "*", marker->name));
        }
    }
}

static void add_record(struct text *section, uint64_t number, const char *path)
{
    text_add_bytes(section, &number, sizeof number);
    text_add_bytes(section, path, strlen(path) + 1);
}

static void fill_sections(struct part *part, const struct scan *scan, const bool *is_included,
                          struct text *sections)
{
    const struct part_header *header = &part->header;
    for (size_t i = 0; i < scan->found.count; i++) {
        const struct scanned *found = &scan->found.items[i];
        if (!is_included[i])
            continue;
        const char *path = header->is_veiled ? veil_draw(&part->veil, found->path) : found->path;
        add_record(&sections[PART_WATCHED], found->stamp, path);
        if (found->identity)
            add_record(&sections[PART_ENTRIES], veil_hash(header->salt, found->identity, NULL),
                       path);
    }
    fill_bloom(&sections[PART_BLOOM], scan, is_included, header->salt);
    if (!header->is_veiled && scan->plain.count)
        text_add_bytes(&sections[PART_PLAIN], scan->plain.items,
                       scan->plain.count * sizeof *scan->plain.items);
}

size_t part_build(struct part *part, const struct scan *scan, const bool *is_included,
                  bool is_veiled, uint64_t folders)
{
    uint64_t salt;
    if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) != sizeof salt)
        salt = clock_nanoseconds();
    part_release(part);
    *part = (struct part){true,
                          {MAGIC, PART_VERSION, is_veiled, salt, .folders = folders},
                          .veil = {.arena = scan->arena, .salt = salt}};
    struct text sections[PART_SECTIONS] = {0}, image = {0};
    fill_sections(part, scan, is_included, sections);
    for (int i = 0; i < PART_SECTIONS; i++) {
        part->header.sizes[i] = sections[i].length;
        part->header.checksums[i] = checksum_of(text_string(&sections[i]), sections[i].length);
    }
    part->header.checksum = header_checksum(&part->header);
    text_add_bytes(&image, &part->header, sizeof part->header);
    for (int i = 0; i < PART_SECTIONS; i++) {
        text_add_bytes(&image, text_string(&sections[i]), sections[i].length);
        text_release(&sections[i]);
    }
    size_t size = image.length;
    part->image = arena_copy(scan->arena, image.bytes, size);
    text_release(&image);
    return size;
}

static bool has_sound_header(int descriptor, struct part_header *header)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 ||
        pread(descriptor, header, sizeof *header, 0) != sizeof *header ||
        memcmp(header->magic, MAGIC, sizeof header->magic) != 0 ||
        header->version != PART_VERSION || header->checksum != header_checksum(header))
        return false;
    uint64_t left = status.st_size - sizeof *header;
    for (int i = 0; i < PART_SECTIONS; i++) {
        if (header->sizes[i] > left)
            return false;
        left -= header->sizes[i];
    }
    return !left && header->sizes[PART_BLOOM];
}

void part_open(struct part *part, int descriptor, struct arena *arena)
{
    part_release(part);
    part->is_sound = descriptor >= 0 && has_sound_header(descriptor, &part->header);
    if (part->is_sound) {
        part->descriptor = descriptor;
        part->veil = (struct veil){.arena = arena, .salt = part->header.salt};
    } else if (descriptor >= 0) {
        close(descriptor);
    }
}

void part_release(struct part *part)
{
    if (part->veil.arena && !part->image)
        close(part->descriptor);
    veil_release(&part->veil);
    *part = (struct part){0};
}

/* A zero follows the bytes. NULL if they are not sound. */
static void *read_section(struct part *part, enum part_section section)
{
    if (!part->is_sound)
        return NULL;
    uint64_t offset = sizeof part->header, size = part->header.sizes[section];
    for (unsigned i = 0; i < section; i++)
        offset += part->header.sizes[i];
    char *bytes = arena_allocate(part->veil.arena, size + 1);
    if (part->image)
        return memcpy(bytes, part->image + offset, size);
    part->is_sound = pread(part->descriptor, bytes, size, (off_t)offset) == (ssize_t)size &&
                     checksum_of(bytes, size) == part->header.checksums[section];
    return part->is_sound ? bytes : NULL;
}

record_list part_records(struct part *part, enum part_section section)
{
    record_list records = {0};
    const char *bytes = read_section(part, section);
    for (size_t at = 0; bytes && at + sizeof(uint64_t) < part->header.sizes[section];) {
        struct part_record record = {.path = bytes + at + sizeof record.number};
        memcpy(&record.number, bytes + at, sizeof record.number);
        at += sizeof record.number + strlen(record.path) + 1;
        if (!part->header.is_veiled || (record.path = veil_lift(&part->veil, record.path)))
            VECTOR_PUSH_IN(part->veil.arena, &records, record);
    }
    return records;
}

bool part_may_have(struct part *part, const char *provider, const char *name)
{
    bool any_provider = strpbrk(provider, "*?[\\"), any_name = strpbrk(name, "*?[\\");
    const uint8_t *bloom = read_section(part, PART_BLOOM);
    uint64_t key =
        veil_hash(part->header.salt, any_provider ? "*" : provider, any_name ? "*" : name);
    for (unsigned probe = 0; bloom && !(any_provider && any_name) && probe < BLOOM_PROBES;
         probe++) {
        uint64_t bit = bloom_bit(key, probe, part->header.sizes[PART_BLOOM]);
        if (!(bloom[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return bloom;
}

stamp_list part_plain(struct part *part)
{
    uint64_t *stamps = read_section(part, PART_PLAIN);
    return (stamp_list){.items = stamps,
                        .count = stamps ? part->header.sizes[PART_PLAIN] / sizeof *stamps : 0};
}
