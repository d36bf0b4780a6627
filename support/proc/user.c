/* The names are read from /etc/passwd alone. The supervisor asks while targets are stopped, so it
   must not wait for a directory service, which may even be one of them. */
#include "support/proc/user.h"

#include <pwd.h>
#include <stdio.h>

struct user_name user_name(uid_t user)
{
    struct user_name name;
    snprintf(name.text, sizeof name.text, "%u", user);
    FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return name;
    const struct passwd *entry;
    while ((entry = fgetpwent(file)) && entry->pw_uid != user)
        continue;
    if (entry)
        snprintf(name.text, sizeof name.text, "%s", entry->pw_name);
    fclose(file);
    return name;
}
