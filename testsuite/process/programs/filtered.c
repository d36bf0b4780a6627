/* A program under a seccomp filter that kills it for the system call whose number it is given.
   With a word before that, it installs the filter only once the file "go" exists. With
   "exec" before it and a command after, it runs that command under the filter. */
#include "target.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>

PROBED void step(void)
{
    usleep(1000);
}

int main(int count, char **words)
{
    int execs = strcmp(words[1], "exec") == 0;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, strtol(words[execs ? 2 : count - 1], NULL, 10), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (count > 2 && !execs)
        for (announce(); access("go", F_OK) != 0;)
            step();
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
    EXPECT(!execs || execvp(words[3], words + 3) == 0);
    announce();
    while (!stopping)
        step();
    puts("ok");
    return 0;
}
