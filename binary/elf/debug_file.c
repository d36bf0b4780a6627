/* Finds the files that hold a binary's debuginfo: by build id, by debuglink, in a debuginfod
   client's cache and on its servers. A file that belongs to another build is refused. */
#include "binary/elf/debug_file.h"
#include "binary/elf/package.h"
#include "binary/elf/sections.h"
#include "binary/elf/state.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <lzma.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/usr/lib/debug"
#define SERVER_PATIENCE "10" /* seconds without progress, where the client's own default is 90 */

enum {
    MOST_MINI_DEBUGINFO = 1 << 30,
};

struct search {
    struct binary *binary;
    struct elf_file *file;
    const char *build_id; /* or NULL, and then the checksum decides */
    uint32_t checksum;
};

static bool belongs(const struct search *search)
{
    Elf *elf = search->file->elf;
    if (search->build_id)
        return strcmp(elf_build_id(elf, &search->binary->arena) ?: "", search->build_id) == 0;
    size_t size;
    const char *image = elf_rawfile(elf, &size);
    return image && lzma_crc32((const uint8_t *)image, size, 0) == search->checksum;
}

/* A build id can be set by hand, and a tool that rewrites the code may keep it. */
static bool has_same_text(Elf *own, Elf *debug)
{
    GElf_Shdr header, other;
    if (!elf_section_named(own, ".text", &header))
        return true;
    bool has_code = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(debug, section));) {
        if (!gelf_getshdr(section, &other) || !(other.sh_flags & SHF_EXECINSTR))
            continue;
        if (other.sh_addr == header.sh_addr && other.sh_size == header.sh_size)
            return true;
        has_code = true;
    }
    return !has_code;
}

/* What in the file does not match, or NULL. */
static const char *mismatch(const struct search *search)
{
    if (!belongs(search))
        return search->build_id ? "build id" : "checksum";
    return has_same_text(search->binary->file.elf, search->file->elf) ? NULL : ".text section";
}

static bool try_file(const struct search *search, const char *path)
{
    struct binary *binary = search->binary;
    if (strcmp(path, binary->file.path) == 0 || !elf_file_open(search->file, path, &binary->arena))
        return false;
    const char *difference = mismatch(search);
    if (!difference)
        return true;
    if (!strstr(text_string(&binary->refusals), path))
        text_add_format(&binary->refusals, "; %s was refused, because its %s does not match", path,
                        difference);
    elf_file_close(search->file);
    return false;
}

/* Here, and then as the process sees it. */
static bool try_path(const struct search *search, const char *path)
{
    struct binary *binary = search->binary;
    return try_file(search, path) ||
           (binary->root && path[0] == '/' &&
            try_file(search, arena_format(&binary->arena, "%s%s", binary->root, path)));
}

static bool try_debug_folders(const struct search *search, const char *relative)
{
    struct arena *arena = &search->binary->arena;
    char *folders = arena_format(arena, "%s:" SYSTEM_FOLDER, getenv("PTAP_DEBUGINFO_PATH") ?: "");
    for (char *folder; (folder = strsep(&folders, ":"));)
        if (*folder && try_path(search, arena_format(arena, "%s/%s", folder, relative)))
            return true;
    return false;
}

static bool try_build_id(const struct search *search)
{
    const char *id = search->build_id;
    return id && try_debug_folders(search, arena_format(&search->binary->arena,
                                                        ".build-id/%.2s/%s.debug", id, id + 2));
}

static const char *folder_of(const char *path, struct arena *arena)
{
    char *real = realpath(path, NULL);
    const char *slash = strrchr(real ?: path, '/');
    const char *folder = slash ? arena_copy(arena, real ?: path, slash - (real ?: path)) : ".";
    free(real);
    return folder;
}

static bool try_link(const struct search *search, const char *link)
{
    struct arena *arena = &search->binary->arena;
    const char *folder = folder_of(search->binary->file.path, arena);
    return try_path(search, arena_format(arena, "%s/%s", folder, link)) ||
           try_path(search, arena_format(arena, "%s/.debug/%s", folder, link)) ||
           try_debug_folders(search,
                             arena_format(arena, "%s/%s", folder + (*folder == '/'), link)) ||
           try_debug_folders(search, link);
}

static const char *servers(void)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    return urls && urls[strspn(urls, " ")] ? urls : NULL;
}

static bool try_client_cache(const struct search *search)
{
    if (!search->build_id || !servers())
        return false;
    struct arena *arena = &search->binary->arena;
    const char *folder = getenv("DEBUGINFOD_CACHE_PATH");
    if (!folder && getenv("XDG_CACHE_HOME"))
        folder = arena_format(arena, "%s/debuginfod_client", getenv("XDG_CACHE_HOME"));
    if (!folder)
        folder = arena_format(arena, "%s/.cache/debuginfod_client", getenv("HOME") ?: "");
    return try_file(search, arena_format(arena, "%s/%s/debuginfo", folder, search->build_id));
}

/* Returns 0 or an errno. The client library is loaded only now, as libdw loads it: it brings in
   dozens of others, which would slow every start. */
static int download(const char *build_id, char **path)
{
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!library)
        return ELIBACC;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    if (!client)
        return ELIBACC;
    bool has_timeout = getenv("DEBUGINFOD_TIMEOUT");
    setenv("DEBUGINFOD_TIMEOUT", SERVER_PATIENCE, 0);
    int descriptor = find(client, build_id, 0, path);
    if (!has_timeout)
        unsetenv("DEBUGINFOD_TIMEOUT");
    end(client);
    if (descriptor < 0)
        return -descriptor;
    close(descriptor);
    return 0;
}

static bool try_servers(const struct search *search)
{
    static int lasting_error; /* A server that has stalled is not waited for again. */
    if (!search->build_id || !servers())
        return false;
    char *path = NULL;
    int error = lasting_error ?: download(search->build_id, &path);
    if (error == ETIME)
        lasting_error = error;
    bool found = !error && try_file(search, path);
    free(path);
    if (error)
        text_add_format(&search->binary->refusals, "; debuginfod at %s: %s", servers(),
                        error == ENOENT    ? "it does not have the file"
                        : error == ETIME   ? "it did not answer in time"
                        : error == ELIBACC ? "its client, libdebuginfod1, is not installed"
                                           : strerror(error));
    return found;
}

Elf *binary_debug_file(struct binary *binary, bool download)
{
    if (binary->debug_file.elf ||
        (binary->searched_folders && (!download || binary->asked_servers)))
        return binary->debug_file.elf;
    struct search search = {binary, &binary->debug_file,
                            elf_build_id(binary->file.elf, &binary->arena), 0};
    const char *link = dwelf_elf_gnu_debuglink(binary->file.elf, &search.checksum);
    bool needed = !elf_has_dwarf(binary->file.elf), found = false;
    if (needed && !binary->searched_folders)
        found =
            try_build_id(&search) || (link && try_link(&search, link)) || try_client_cache(&search);
    if (needed && !found && download && try_servers(&search))
        binary->read_all_symbols = false;
    binary->searched_folders = true;
    binary->asked_servers = download;
    return binary->debug_file.elf;
}

const char *debug_file_with_build_id(const char *build_id, struct arena *arena)
{
    struct binary unknown = {.file.path = ""};
    struct search search = {&unknown, &unknown.debug_file, build_id, 0};
    const char *path = try_build_id(&search) || try_client_cache(&search) || try_servers(&search)
                           ? arena_string(arena, unknown.debug_file.path)
                           : NULL;
    elf_file_close(&unknown.debug_file);
    text_release(&unknown.refusals);
    arena_release(&unknown.arena);
    return path;
}

bool binary_find_shared_file(struct binary *binary, const struct elf_file *holder, const char *name,
                             const char *build_id, bool download)
{
    struct search search = {binary, &binary->shared_file, build_id, 0};
    struct arena *arena = &binary->arena;
    const char *beside = arena_format(arena, "%s/%s", folder_of(holder->path, arena), name);
    return try_path(&search, name[0] == '/' ? name : beside) || try_build_id(&search) ||
           try_client_cache(&search) || (download && try_servers(&search));
}

static bool expand_xz(const Elf_Data *data, struct text *expanded)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MOST_MINI_DEBUGINFO, 0);
    stream.next_in = data->d_buf;
    stream.avail_in = data->d_size;
    while (status == LZMA_OK && expanded->length < MOST_MINI_DEBUGINFO) {
        uint8_t piece[16384];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = lzma_code(&stream, LZMA_FINISH);
        text_add_bytes(expanded, piece, sizeof piece - stream.avail_out);
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

Elf *binary_mini_debuginfo(struct binary *binary)
{
    Elf_Scn *section = elf_section_named(binary->file.elf, ".gnu_debugdata", NULL);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (data && !binary->mini_image.length && expand_xz(data, &binary->mini_image))
        binary->mini_elf = elf_memory(binary->mini_image.bytes, binary->mini_image.length);
    return gelf_getclass(binary->mini_elf) == ELFCLASS64 ? binary->mini_elf : NULL;
}

void binary_explain_no_debuginfo(struct binary *binary, struct failure *failure)
{
    const char *build_id = elf_build_id(binary->file.elf, &binary->arena);
    struct text advice = {0};
    const char *package = binary_package(binary);
    if (package)
        text_add_format(&advice, "Install %s-dbgsym or %s-dbg", package, package);
    else
        text_add(&advice, "Build it with -g, or install its debug package (-dbgsym or -debuginfo)");
    if (build_id && !servers())
        text_add_format(&advice, ", or set DEBUGINFOD_URLS to a server that has build id %s",
                        build_id);
    failure_set(failure, "no debuginfo was found for %s%s. %s", binary->file.path,
                text_string(&binary->refusals), text_string(&advice));
    text_release(&advice);
}
