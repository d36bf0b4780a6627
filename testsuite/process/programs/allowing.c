/* allowing NAMES COMMAND...: runs the command under a seccomp filter that kills it for any system
   call that is not named in the file NAMES. */
#include "target.h"

#include <seccomp.h>

int main(int count, char **words)
{
    char name[64];
    EXPECT(count > 2);
    FILE *names = fopen(words[1], "re");
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    EXPECT(names && filter);
    while (fscanf(names, "%63s", name) == 1)
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name), 0);
    EXPECT(seccomp_load(filter) == 0 && execvp(words[2], words + 2) == 0);
}
