/* Opening an ELF file, and what its headers say: its kind and its segments. */
#include "binary/elf/dynamic.h"
#include "binary/elf/sections.h"
#include "binary/elf/state.h"
#include "machine/abi/name.h"
#include "machine/binary/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A private mapping, because libelf rewrites a section's header when it decompresses it. */
static Elf *begin_elf(int descriptor)
{
    elf_version(EV_CURRENT);
    return elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
}

/* O_NONBLOCK, so that a path that turns out to be a FIFO does not hang. */
static int open_for_reading(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool is_regular(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

bool elf_file_adopt(struct elf_file *file, int descriptor, const char *path)
{
    if (descriptor < 0)
        return false;
    Elf *elf = is_regular(descriptor) ? begin_elf(descriptor) : NULL;
    if (gelf_getclass(elf) != ELFCLASS64) {
        elf_end(elf);
        close(descriptor);
        return false;
    }
    *file = (struct elf_file){descriptor, elf, path};
    return true;
}

bool elf_file_open(struct elf_file *file, const char *path, struct arena *arena)
{
    return elf_file_adopt(file, open_for_reading(path), arena_string(arena, path));
}

void elf_file_close(struct elf_file *file)
{
    if (!file->elf)
        return;
    elf_end(file->elf);
    close(file->descriptor);
    file->elf = NULL;
}

static bool check_kind(const struct binary *binary, struct failure *failure)
{
    const char *path = binary->file.path;
    GElf_Ehdr header;
    if (elf_kind(binary->file.elf) != ELF_K_ELF || !gelf_getehdr(binary->file.elf, &header))
        return fail(failure, "%s is not an ELF executable or shared library", path);
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return fail(failure,
                    "%s is a 32-bit program; only 64-bit " PTAP_MACHINE_NAME
                    " programs can be traced",
                    path);
    if (header.e_machine != ELF_MACHINE)
        return fail(failure, "%s is built for another processor than " PTAP_MACHINE_NAME, path);
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return fail(failure, "%s is %s, not an executable or shared library", path,
                    header.e_type == ET_CORE ? "a core dump" : "an object file");
    return true;
}

static bool read_segments(struct binary *binary, struct failure *failure)
{
    binary->image = (const uint8_t *)elf_rawfile(binary->file.elf, &binary->image_size);
    GElf_Phdr header;
    for (int i = 0; binary->image && gelf_getphdr(binary->file.elf, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        if (header.p_filesz && (header.p_offset > binary->image_size ||
                                header.p_filesz > binary->image_size - header.p_offset))
            return fail(failure, "%s is cut short: a segment lies past its end", binary->file.path);
        VECTOR_PUSH_IN(&binary->arena, &binary->segments,
                       {header.p_vaddr, header.p_memsz, header.p_offset, header.p_filesz,
                        (header.p_flags & PF_X) != 0, (header.p_flags & PF_W) != 0});
    }
    return binary->segments.count ||
           fail(failure, "%s is damaged: it has no loadable segment", binary->file.path);
}

/* A linker script may have merged some of Go's sections into others, and a file may have none. The
   search for the table reads all the data, which other files are spared. */
static bool may_be_go(Elf *elf)
{
    static const char *const names[] = {".go.module", ".gopclntab", ".note.go.buildid",
                                        ".noptrdata", ".typelink",  ".itablink"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (elf_section_named(elf, names[i], NULL))
            return true;
    return !elf_section_named(elf, ".text", NULL);
}

struct binary *binary_open_descriptor(int descriptor, const char *path, const char *root,
                                      struct failure *failure)
{
    Elf *elf = is_regular(descriptor) ? begin_elf(descriptor) : NULL;
    if (!elf) {
        failure_set(failure, "%s is not an ELF executable or shared library", path);
        close(descriptor);
        return NULL;
    }
    struct binary *binary = memory_allocate(sizeof *binary);
    binary->file = (struct elf_file){descriptor, elf, arena_string(&binary->arena, path)};
    binary->root = root ? arena_string(&binary->arena, root) : NULL;
    if (!check_kind(binary, failure) || !read_segments(binary, failure)) {
        binary_close(binary);
        return NULL;
    }
    binary->is_go = elf_section_named(elf, ".go.buildinfo", NULL);
    if (binary->is_go || may_be_go(elf))
        binary->go_table = go_module_table(binary);
    binary->is_go |= binary->go_table.header != NULL;
    if (binary->is_go && !binary->go_table.header)
        text_add(&binary->refusals, "; its Go function table was refused, because it is from "
                                    "before Go 1.18 or does not match the runtime's module data");
    return binary;
}

struct binary *binary_open(const char *path, struct failure *failure)
{
    int descriptor = open_for_reading(path);
    if (descriptor >= 0)
        return binary_open_descriptor(descriptor, path, NULL, failure);
    failure_set(failure, "cannot read %s: %m", path);
    return NULL;
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    if (binary->eh_frame)
        dwarf_cfi_end(binary->eh_frame);
    dwarf_end(binary->dwarf);
    dwarf_end(binary->shared_dwarf);
    elf_end(binary->mini_elf);
    elf_file_close(&binary->expanded_file);
    elf_file_close(&binary->shared_file);
    elf_file_close(&binary->debug_file);
    elf_file_close(&binary->file);
    VECTOR_RELEASE(&binary->own_symbols.symbols);
    VECTOR_RELEASE(&binary->all_symbols.symbols);
    VECTOR_RELEASE(&binary->frames);
    free(binary->survey.findings);
    text_release(&binary->mini_image);
    text_release(&binary->refusals);
    text_release(&binary->unwind_table);
    table_release(&binary->full_paths);
    table_release(&binary->cold_parts);
    if (binary->functions)
        binary->release_functions(binary->functions);
    binary_close(binary->vdso);
    arena_release(&binary->arena);
    free(binary);
}

const char *binary_path(const struct binary *binary)
{
    return binary->file.path;
}

int binary_descriptor(const struct binary *binary)
{
    return binary->file.descriptor;
}

Elf *binary_elf(const struct binary *binary)
{
    return binary->file.elf;
}

/* The segments are mapped afresh where libelf has them. It writes only to what no segment holds. */
void binary_drop_pages(const struct binary *binary)
{
    uint64_t page = getpagesize();
    if ((uintptr_t)binary->image % page)
        return;
    VECTOR_EACH (segment, &binary->segments) {
        uint64_t start = (segment->offset + page) & -page;
        uint64_t end = (segment->offset + segment->file_size) & -page;
        if (start < end)
            (void)mmap((void *)(binary->image + start), end - start, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_FIXED, binary->file.descriptor, start);
    }
}

bool binary_has_section(const struct binary *binary, const char *name)
{
    return elf_section_named(binary->file.elf, name, NULL);
}

/* libc has an interpreter, so that it can be run, but it also has a library's name. */
bool binary_is_executable(struct binary *binary)
{
    return elf64_getehdr(binary->file.elf)->e_type == ET_EXEC ||
           dynamic_value(binary, DT_FLAGS_1) & DF_1_PIE ||
           (dynamic_interpreter(binary) && !dynamic_value(binary, DT_SONAME));
}

bool binary_is_loader(struct binary *binary)
{
    size_t count, found = 0;
    const Elf64_Sym *symbols = dynamic_symbols(binary, &count);
    if (binary_is_executable(binary) || dynamic_value(binary, DT_NEEDED))
        return false;
    for (size_t i = 0; i < count; i++)
        found += symbols[i].st_shndx != SHN_UNDEF &&
                 strcmp(dynamic_string(binary, symbols[i].st_name) ?: "", "__tls_get_addr") == 0;
    return found;
}

const struct binary_segment *binary_segments(const struct binary *binary, size_t *count)
{
    *count = binary->segments.count;
    return binary->segments.items;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *size)
{
    VECTOR_EACH (segment, &binary->segments) {
        uint64_t offset = address - segment->address;
        if (offset < segment->file_size) {
            *size = segment->file_size - offset;
            return binary->image + segment->offset + offset;
        }
    }
    *size = 0;
    return NULL;
}

const void *binary_object(const struct binary *binary, uint64_t address, size_t size,
                          size_t alignment)
{
    size_t available;
    const uint8_t *bytes = binary_bytes(binary, address, &available);
    return available >= size && (uintptr_t)bytes % alignment == 0 ? bytes : NULL;
}

/* Address 0 is where a linker puts the debuginfo of the functions that it discards. */
bool binary_is_code(const struct binary *binary, uint64_t address)
{
    VECTOR_EACH (segment, &binary->segments)
        if (address - segment->address < segment->file_size)
            return segment->executable && address >= sizeof(Elf64_Ehdr);
    return false;
}

uint64_t binary_code_between(const struct binary *binary, uint64_t start, uint64_t end)
{
    uint64_t size = 0;
    VECTOR_EACH (segment, &binary->segments) {
        uint64_t first = segment->address > start ? segment->address : start;
        uint64_t last = segment->address + segment->file_size;
        last = last < end ? last : end;
        size += segment->executable && first < last ? last - first : 0;
    }
    return size;
}

uint64_t binary_section_end(const struct binary *binary, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->file.elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            address - header.sh_addr < header.sh_size)
            return header.sh_addr + header.sh_size;
    return address;
}

bool binary_program_header(const struct binary *binary, uint32_t type, GElf_Phdr *header)
{
    for (int i = 0; gelf_getphdr(binary->file.elf, i, header); i++)
        if (header->p_type == type)
            return true;
    return false;
}

bool binary_is_only_loader(struct binary *binary)
{
    struct binary_symbol symbol;
    return binary_is_loader(binary) && !binary_own_symbol(binary, "mremap", &symbol);
}
