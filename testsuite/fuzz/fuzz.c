/* Picks the target, and keeps it to its scratch folder: whatever an input names, no other binary or
   process is opened and no command is run. */
#include "testsuite/fuzz/fuzz.h"

#include "binary/elf/loaded.h"
#include "runner/front/names/perf_map.h"
#include "support/file.h"
#include "support/install/cache.h"
#include "support/subprocess.h"

#include <elf.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct target {
    const char *name;
    fuzz_target *run;
    bool is_elf;
} targets[] = {
    {"script", fuzz_script, false},
    {"tapset_script", fuzz_tapset_script, false},
    {"options", fuzz_options, false},
    {"test_file", fuzz_test_file, false},
    {"regex", fuzz_regex, false},
    {"format", fuzz_format, false},
    {"trace_format", fuzz_trace_format, false},
    {"program", fuzz_program, true},
    {"operands", fuzz_operands, false},
    {"location", fuzz_location, false},
    {"frames", fuzz_frames, false},
    {"go_table", fuzz_go_table, false},
    {"package", fuzz_package, false},
    {"index", fuzz_index, false},
    {"perf_map", fuzz_perf_map, false},
    {"module", fuzz_module, true},
    {"description", fuzz_description, false},
    {"recipe", fuzz_recipe, false},
    {"control", fuzz_control, false},
    {"records", fuzz_records, false},
    {"member", fuzz_member, false},
};

static const struct target *target;
static char *scratch;

void demand_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: it is not true that %s\n", file, line, condition);
    abort();
}

void *take_bytes(struct input *input, size_t *size)
{
    *size = *size < input->size ? *size : input->size;
    void *copy = memcpy(arena_allocate(input->arena, *size), input->bytes, *size);
    input->bytes += *size;
    input->size -= *size;
    return copy;
}

uint64_t take_number(struct input *input, size_t size)
{
    uint64_t number = 0;
    const void *bytes = take_bytes(input, &size);
    memcpy(&number, bytes, size);
    return number;
}

char *take_until(struct input *input, char end)
{
    const uint8_t *found = memchr(input->bytes, end, input->size);
    size_t length = found ? (size_t)(found - input->bytes) : input->size;
    char *copy = memcpy(arena_allocate(input->arena, (length | 7) + 1), input->bytes, length);
    input->bytes += length + (found != NULL);
    input->size -= length + (found != NULL);
    return copy;
}

void write_file(const char *path, const void *bytes, size_t size)
{
    DEMAND(file_write(path, bytes, size, NULL));
}

/* The linker's --wrap sends the library's calls to these. */

__typeof__(binary_open) __real_binary_open, __wrap_binary_open;
__typeof__(loaded_map_read) __wrap_loaded_map_read;
__typeof__(loaded_open_executable) __wrap_loaded_open_executable;
__typeof__(subprocess_run) __wrap_subprocess_run;
__typeof__(glob) __wrap_glob;
__typeof__(perf_map_symbol_at) __real_perf_map_symbol_at, __wrap_perf_map_symbol_at;

struct binary *__wrap_binary_open(const char *path, struct failure *failure)
{
    if (strcmp(file_name(path), file_name(PROGRAM)) == 0)
        return __real_binary_open(PROGRAM, failure);
    failure_set(failure, "there is no such file");
    return NULL;
}

bool __wrap_loaded_map_read(pid_t task, struct loaded_map *map, struct failure *failure)
{
    *map = (struct loaded_map){0};
    return fail(failure, "there is no process %d", task);
}

struct binary *__wrap_loaded_open_executable(pid_t task, struct failure *failure)
{
    failure_set(failure, "there is no process %d", task);
    return NULL;
}

bool __wrap_subprocess_run(const struct subprocess *program, struct subprocess_result *result,
                           struct failure *failure)
{
    *result = (struct subprocess_result){0};
    return fail(failure, "cannot run %s", program->words[0]);
}

int __wrap_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    (void)pattern, (void)flags, (void)on_error, (void)found;
    return GLOB_NOMATCH;
}

bool __wrap_perf_map_symbol_at(struct perf_maps *maps, uint32_t pid, uint64_t address,
                               struct binary_symbol *symbol)
{
    return pid == (uint32_t)getpid() && __real_perf_map_symbol_at(maps, pid, address, symbol);
}

static void remove_scratch(void)
{
    folder_remove(scratch);
}

/* Paths among the arguments must be absolute, since the scratch folder becomes the current one. */
int LLVMFuzzerInitialize(int *count, char ***words)
{
    (void)count, (void)words;
    const char *name = getenv("FUZZ_TARGET") ?: "";
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            target = &targets[i];
    for (size_t i = 0; !target && i < COUNT_OF(targets); i++)
        puts(targets[i].name);
    if (!target)
        exit(*name != '\0');
    scratch = folder_make_temporary("ptap-fuzz.", NULL);
    DEMAND(scratch && chdir(scratch) == 0 && atexit(remove_scratch) == 0);
    setenv("DEBUGINFOD_URLS", "", 1);
    setenv("PTAP_CACHE_DIR", scratch, 1);
    setenv("PTAP_SYSTEM_INDEX_DIR", scratch, 1);
    setenv("PTAP_INDEX_FOLDERS", "", 1);
    cache_disable();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    target->run(&(struct input){bytes, size, &arena});
    arena_release(&arena);
    return 0;
}

__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);

/* Nothing in an ELF file may move, so a few bytes of one section, or anywhere, change in place. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (!target->is_elf || size < sizeof header)
        return LLVMFuzzerMutate(bytes, size, most);
    memcpy(&header, bytes, sizeof header);
    uint64_t at = header.e_shoff + rand_r(&seed) % (header.e_shnum + 1) * sizeof section;
    size_t start = rand_r(&seed) % size;
    if (at <= size - sizeof section && rand_r(&seed) % 16) {
        memcpy(&section, bytes + at, sizeof section);
        if (section.sh_size)
            start = (section.sh_offset + rand_r(&seed) % section.sh_size) % size;
    }
    size_t length = 1 + rand_r(&seed) % 16;
    length = length < size - start ? length : size - start;
    LLVMFuzzerMutate(bytes + start, length, length);
    return size;
}
