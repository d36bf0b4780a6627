/* Sections compressed with zstd, which libelf reads only from version 0.189. A file that has any is
   copied in memory with them expanded. Few files do, so the library is loaded only then. */
#include "binary/elf/zstd_sections.h"
#include "binary/elf/state.h"
#include "support/file.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    COMPRESSED_BY_ZSTD = 2,
    GREATEST_RATIO = 1 << 15, /* that the format can reach */
    ALIGNMENT = 16,
};

static bool uses_zstd(Elf_Scn *section, GElf_Shdr *header, Elf64_Chdr *compression)
{
    if (!gelf_getshdr(section, header) || !(header->sh_flags & SHF_COMPRESSED))
        return false;
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf || data->d_size < sizeof *compression)
        return false;
    memcpy(compression, data->d_buf, sizeof *compression);
    return compression->ch_type == COMPRESSED_BY_ZSTD &&
           compression->ch_size / GREATEST_RATIO <= data->d_size;
}

/* Adds the section's contents at the end of the copy, and points its header there. */
static bool expand(Elf *elf, Elf_Scn *section, GElf_Shdr header, size_t size, int copy)
{
    void *library = dlopen("libzstd.so.1", RTLD_LAZY);
    size_t (*decompress)(void *, size_t, const void *, size_t) =
        library ? dlsym(library, "ZSTD_decompress") : NULL;
    const Elf_Data *data = elf_rawdata(section, NULL);
    char *bytes = malloc(size);
    header.sh_flags &= ~SHF_COMPRESSED;
    header.sh_size = size;
    header.sh_offset = lseek(copy, ALIGNMENT - lseek(copy, 0, SEEK_END) % ALIGNMENT, SEEK_END);
    uint64_t place = elf64_getehdr(elf)->e_shoff + elf_ndxscn(section) * sizeof header;
    bool expanded = decompress && bytes &&
                    decompress(bytes, size, (const char *)data->d_buf + sizeof(Elf64_Chdr),
                               data->d_size - sizeof(Elf64_Chdr)) == size &&
                    file_write_descriptor(copy, bytes, size) &&
                    pwrite(copy, &header, sizeof header, place) == sizeof header;
    free(bytes);
    return expanded;
}

int elf_expand_zstd(Elf *elf)
{
    int copy = -1;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        Elf64_Chdr compression;
        if (!uses_zstd(section, &header, &compression))
            continue;
        size_t size = 0;
        const char *image = copy < 0 ? elf_rawfile(elf, &size) : NULL;
        if (copy < 0 && (copy = memfd_create("ptap-expanded", MFD_CLOEXEC)) < 0)
            return -1;
        if (!file_write_descriptor(copy, image, size) ||
            !expand(elf, section, header, compression.ch_size, copy)) {
            close(copy);
            return -1;
        }
    }
    return copy;
}
