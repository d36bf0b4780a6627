/* A copy is made for two reasons. libelf reads zstd only from version 0.189; few files need that
   library, so it is loaded only then. And inflating the C library's debuginfo would take most of a
   cached start, so copies of that order of size are kept in the cache. */
#include "binary/dwarf/expansion.h"

#include "support/file.h"
#include "support/install/cache.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    COMPRESSED_BY_ZSTD = 2,
    GREATEST_RATIO = 1 << 15, /* that either format can reach */
    ALIGNMENT = 16,
    LEAST_CACHED_SIZE = 1 << 20,
    MOST_CACHED_SIZE = 32 << 20,
};

static bool is_compressed(Elf_Scn *section, GElf_Shdr *header, Elf64_Chdr *compression)
{
    if (!gelf_getshdr(section, header) || !(header->sh_flags & SHF_COMPRESSED))
        return false;
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf || data->d_size < sizeof *compression)
        return false;
    memcpy(compression, data->d_buf, sizeof *compression);
    return compression->ch_size / GREATEST_RATIO <= data->d_size;
}

static bool write_from_zstd(Elf_Scn *section, size_t size, int copy)
{
    void *library = dlopen("libzstd.so.1", RTLD_LAZY);
    size_t (*decompress)(void *, size_t, const void *, size_t) =
        library ? dlsym(library, "ZSTD_decompress") : NULL;
    const Elf_Data *data = elf_rawdata(section, NULL);
    char *bytes = malloc(size);
    bool is_written = decompress && bytes &&
                      decompress(bytes, size, (const char *)data->d_buf + sizeof(Elf64_Chdr),
                                 data->d_size - sizeof(Elf64_Chdr)) == size &&
                      file_write_descriptor(copy, bytes, size);
    free(bytes);
    return is_written;
}

static bool write_from_zlib(Elf_Scn *section, size_t size, int copy)
{
    const Elf_Data *data = elf_compress(section, 0, 0) == 1 ? elf_getdata(section, NULL) : NULL;
    return data && data->d_size == size && file_write_descriptor(copy, data->d_buf, size);
}

/* Adds the section's contents at the end of the copy, and points its header there. */
static bool expand(Elf *elf, Elf_Scn *section, int copy)
{
    GElf_Shdr header;
    Elf64_Chdr compression;
    if (!is_compressed(section, &header, &compression))
        return true;
    header.sh_flags &= ~SHF_COMPRESSED;
    header.sh_size = compression.ch_size;
    header.sh_offset = lseek(copy, ALIGNMENT - lseek(copy, 0, SEEK_END) % ALIGNMENT, SEEK_END);
    uint64_t place = elf64_getehdr(elf)->e_shoff + elf_ndxscn(section) * sizeof header;
    return (compression.ch_type == COMPRESSED_BY_ZSTD ? write_from_zstd : write_from_zlib)(
               section, compression.ch_size, copy) &&
           pwrite(copy, &header, sizeof header, place) == sizeof header;
}

static int make_copy(Elf *elf)
{
    size_t size = 0;
    const char *image = elf_rawfile(elf, &size);
    int copy = memfd_create("ptap-expanded", MFD_CLOEXEC);
    bool is_made = copy >= 0 && file_write_descriptor(copy, image, size);
    for (Elf_Scn *section = NULL; is_made && (section = elf_nextscn(elf, section));)
        is_made = expand(elf, section, copy);
    if (!is_made && copy >= 0)
        close(copy);
    return is_made ? copy : -1;
}

static int open_cached_copy(Elf *elf)
{
    size_t size = 0;
    const char *image = elf_rawfile(elf, &size);
    struct digest key = digest_of(image, size);
    char *path = cache_path("dwarf", key);
    int copy = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
    free(path);
    if (copy >= 0 || (copy = make_copy(elf)) < 0)
        return copy;
    size = lseek(copy, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, copy, 0);
    if (bytes != MAP_FAILED) {
        cache_put("dwarf", key, bytes, size);
        munmap(bytes, size);
    }
    return copy;
}

int expansion_open(const struct elf_file *file)
{
    size_t gain = 0, size = 0;
    bool uses_zstd = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        Elf64_Chdr compression;
        if (is_compressed(section, &header, &compression)) {
            gain += compression.ch_size;
            uses_zstd |= compression.ch_type == COMPRESSED_BY_ZSTD;
        }
    }
    elf_rawfile(file->elf, &size);
    if (gain >= LEAST_CACHED_SIZE && gain + size <= MOST_CACHED_SIZE)
        return open_cached_copy(file->elf);
    return uses_zstd ? make_copy(file->elf) : -1;
}
