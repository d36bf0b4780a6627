/* Does to its code what its first argument says, and calls step() 25 times wherever that then is.
   With "early" it does so before it is ready, and makes the calls once the file "go" exists. With
   "late" it does all after that. Then, or without either, it makes 25 more calls: when it is told
   to stop, or at once. With "again" it does it over and over, while a second thread makes calls.
   With "jit" it first makes other memory executable many times. With "halting" it copies its code
   like "late", and moves that copy in only when it is told to stop.

   In the place of its code it puts:
       mremap    a copy                      fresh     a copy of the file, by mremap
       over      memory that it copies to    read      memory that it reads the file into
       memfd     a memfd with a copy         shared    the same, shared
       file      the file once more          all       a copy, and likewise for all its other pages
   It gets a second step() from:
       twice     its file                    public    its file, shared
       copy      a copy of the function      unseen    one in memory that was executable before
       aside     a memfd with a copy of its pages
       pages     an anonymous copy of those */
#include "target.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    CALLS = 25,
    RX = PROT_READ | PROT_EXEC,
    RWX = RX | PROT_WRITE,
};

/* This is in a library, since it cannot run from the pages that it replaces. */
void *fill_over(void *place, size_t size, const void *bytes, int file, off_t offset);

#ifdef LIBRARY
void *fill_over(void *place, size_t size, const void *bytes, int file, off_t offset)
{
    EXPECT(mmap(place, size, RWX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == place);
    if (bytes)
        EXPECT(mprotect(memcpy(place, bytes, size), size, RX) == 0);
    else
        EXPECT(pread(file, place, size, offset) == (ssize_t)size);
    return place;
}
#else
/* It refers to nothing, and so runs anywhere. */
extern char step_end[];
long step(long number);
__asm__(".text\n.globl step, step_end\n.type step, @function\n.p2align 4\nstep:\n.cfi_startproc\n"
        "mov %rdi, %rax\n.rept 20\nadd $2, %rax\n.endr\nsub $39, %rax\nret\n"
        ".cfi_endproc\nstep_end:\n.size step, . - step\n");

static char *base, *text, *end;
static size_t size;
static long (*stepper)(long) = step;

static int measure(struct dl_phdr_info *info, size_t unused, void *data)
{
    (void)unused, (void)data;
    base = (char *)info->dlpi_addr;
    for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        if (at->p_type == PT_LOAD)
            end = base + ((at->p_vaddr + at->p_memsz + PAGE - 1) & -PAGE);
        if (at->p_type == PT_LOAD && at->p_flags & PF_X)
            text = base + at->p_vaddr, size = end - text;
    }
    return 1;
}

static char *allocate(size_t length, int protection)
{
    return mmap(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static char *finish(char *copy, size_t length)
{
    EXPECT(mprotect(copy, length, RX) == 0);
    return copy;
}

static void move(char *copy, char *place, size_t length)
{
    EXPECT(mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place);
}

static char *map_memfd(char *place, int flags)
{
    int file = memfd_create("text", 0);
    EXPECT(write(file, text, size) == (ssize_t)size);
    place = mmap(place, size, RX, flags, file, 0);
    close(file);
    return place;
}

static void act(const char *how, const char *path)
{
    int file = open(path, O_RDONLY);
    char *second = text, *copy = allocate(end - base, PROT_READ | PROT_WRITE);
    size_t inside = (char *)step - text, length = step_end - (char *)step;
    if (strcmp(how, "mremap") == 0) {
        move(finish(memcpy(copy, text, size), size), text, size);
    } else if (strcmp(how, "fresh") == 0) {
        EXPECT(pread(file, copy, size, text - base) == (ssize_t)size);
        move(finish(copy, size), text, size);
    } else if (strcmp(how, "all") == 0) {
        EXPECT(mprotect(memcpy(copy, base, end - base), end - base, RWX) == 0);
        move(copy, base, end - base);
    } else if (strcmp(how, "over") == 0) {
        fill_over(text, size, memcpy(copy, text, size), -1, 0);
    } else if (strcmp(how, "read") == 0) {
        fill_over(text, size, NULL, file, text - base);
    } else if (strcmp(how, "memfd") == 0 || strcmp(how, "shared") == 0) {
        EXPECT(map_memfd(text, MAP_FIXED | (*how == 's' ? MAP_SHARED : MAP_PRIVATE)) == text);
    } else if (strcmp(how, "file") == 0) {
        EXPECT(mmap(text, size, RX, MAP_PRIVATE | MAP_FIXED, file, text - base) == text);
    } else if (strcmp(how, "twice") == 0 || strcmp(how, "public") == 0) {
        second = mmap(NULL, size, RX, *how == 'p' ? MAP_SHARED : MAP_PRIVATE, file, text - base);
    } else if (strcmp(how, "aside") == 0) {
        second = map_memfd(NULL, MAP_SHARED);
    } else if (strcmp(how, "pages") == 0) {
        second = finish(memcpy(copy, text, size), size);
    } else if (strcmp(how, "copy") == 0) {
        second = finish(memcpy(copy, step, length), PAGE) - inside;
    } else if (strcmp(how, "unseen") == 0) {
        second = (char *)memcpy(allocate(PAGE, RWX), step, length) - inside;
    }
    stepper = (long (*)(long))(second + inside);
    close(file);
}

static void make_calls(void)
{
    for (long number = 0; number < CALLS; number++)
        EXPECT(stepper(number) == number + 1);
}

static void *keep_calling(void *count)
{
    for (; !stopping; *(long *)count += CALLS)
        make_calls();
    return NULL;
}

int main(int count, char **words)
{
    const char *when = count > 2 ? words[2] : "";
    dl_iterate_phdr(measure, NULL);
    if (strcmp(when, "again") == 0) {
        pthread_t caller;
        long calls = 0;
        pthread_create(&caller, NULL, keep_calling, &calls);
        for (int round = 0; round < 20; round++)
            act(words[1], words[0]);
        stopping = 1;
        pthread_join(caller, NULL);
        return fprintf(stderr, "%ld\n", calls) < 0;
    }
    if (strcmp(when, "jit") == 0) {
        char *code = allocate(4 * size, PROT_READ);
        for (int round = 0; round < 20000; round++)
            finish(code, 4 * size);
        when = "";
    }
    if (strcmp(when, "early") == 0)
        act(words[1], words[0]);
    if (*when)
        for (announce(); access("go", F_OK) != 0;)
            usleep(1000);
    bool is_halting = strcmp(when, "halting") == 0;
    char *copy = is_halting ? memcpy(allocate(size, PROT_READ | PROT_WRITE), text, size) : NULL;
    if (strcmp(when, "early") != 0 && !is_halting)
        act(words[1], words[0]);
    make_calls();
    if (*when) {
        close(creat("done", 0600));
        while (!stopping)
            usleep(1000);
    }
    if (is_halting)
        move(finish(copy, size), text, size);
    make_calls();
    return *when && puts("ok") < 0;
}
#endif
