/* Halfway through its calls, it has its own code read anew in the way that its argument says. The
   first instruction of edge() lies across the end of the page that it does that to. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 4096,
};

extern char __executable_start[];
long first(long value), constant(void), edge(long value);
__asm__(".text\n.p2align 12\n"
        ".type first, @function\n.globl first\n"
        "first: .cfi_startproc\nlea 1000(%rdi), %rax\nret\n.cfi_endproc\n.size first, .-first\n"
        "constant: mov $7, %eax\nret\n"
        ".fill 4078, 1, 0xcc\n"
        ".type edge, @function\n.globl edge\n"
        "edge: .cfi_startproc\nlea 1000(%rdi), %rax\nret\n.cfi_endproc\n.size edge, .-edge\n");

static int read_anew(const char *how)
{
    static char copy[2 * PAGE];
    char *page = (char *)first;
    int all = PROT_READ | PROT_WRITE | PROT_EXEC, file = open("/proc/self/exe", O_RDONLY);
    off_t offset = page - __executable_start;
    if (strcmp(how, "discard") == 0)
        return madvise(page, PAGE, MADV_DONTNEED);
    if (strcmp(how, "misaligned") == 0)
        return madvise(page + 1, PAGE, MADV_DONTNEED);
    if (mprotect(page, sizeof copy, all) != 0)
        return -2;
    if (strcmp(how, "read") == 0)
        return (int)pread(file, page, sizeof copy, offset);
    if (strcmp(how, "copy") == 0 && pread(file, copy, sizeof copy, offset) > 0)
        return mprotect(memcpy(page, copy, sizeof copy), sizeof copy, PROT_READ | PROT_EXEC);
    /* Its own change to the code goes with the page. */
    ((volatile char *)constant)[1] = 9;
    return (int)(constant() + syscall(SYS_madvise, page - PAGE, 3 * PAGE, MADV_DONTNEED));
}

int main(int count, char **words)
{
    long sum = 0;
    for (long round = 0; count > 1 && round < 10; round++) {
        if (round == 5)
            printf("%d ", read_anew(words[1]));
        sum += first(round) + edge(round) + constant();
    }
    printf("%ld\n", sum);
    return 0;
}
