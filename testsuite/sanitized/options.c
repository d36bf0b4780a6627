/* Linked into every program of the sanitized build. A report goes to a file of its own in REPORTS,
   so it is seen whichever process makes it, and whatever a test does with that process's stderr and
   environment. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <seccomp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef REPORTS
#define REPORTS "."
#endif

const char *__ubsan_default_options(void);

/* The helper has a signal stack of its own, which ASan would take for its own and try to unmap. */
const char *__asan_default_options(void)
{
    return "log_path='" REPORTS "/report':handle_abort=1:handle_sigill=1:"
           "use_sigaltstack=0:allocator_may_return_null=1:quarantine_size_mb=64";
}

const char *__ubsan_default_options(void)
{
    return "log_path='" REPORTS "/report':print_stacktrace=1";
}

/* LeakSanitizer stops threads with ptrace, which it cannot do in a process that a test traces. */
int __lsan_is_turned_off(void)
{
    char status[1024] = "";
    int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 1;
    ssize_t size = read(descriptor, status, sizeof status - 1);
    close(descriptor);
    return size <= 0 || !strstr(status, "TracerPid:\t0\n");
}

/* Under its filter the helper can open no file, and a sanitizer that cannot open its own ends the
   process. So the file is opened first, and may stay empty. */
int seccomp_load(scmp_filter_ctx ctx)
{
    int (*load)(scmp_filter_ctx) = dlsym(RTLD_NEXT, "seccomp_load");
    char path[sizeof REPORTS + 32];
    snprintf(path, sizeof path, REPORTS "/sealed.%d", getpid());
    int report = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    __sanitizer_set_report_fd((void *)(intptr_t)(report < 0 ? STDERR_FILENO : report));
    return load(ctx);
}
