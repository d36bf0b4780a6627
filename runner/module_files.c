/* Tells a built module from a script. */
#include "runner/runner.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool runner_is_module(const char *path)
{
    char magic[SELFMAG];
    /* pread leaves a pipe's bytes where they are. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool is_elf = pread(descriptor, magic, sizeof magic, 0) == sizeof magic &&
                  memcmp(magic, ELFMAG, sizeof magic) == 0;
    close(descriptor);
    return is_elf;
}

bool runner_is_kernel_module(const char *path)
{
    Elf64_Ehdr header;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_relocatable = descriptor >= 0 &&
                          pread(descriptor, &header, sizeof header, 0) == sizeof header &&
                          header.e_type == ET_REL;
    if (descriptor >= 0)
        close(descriptor);
    return is_relocatable;
}
