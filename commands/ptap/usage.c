/* What -h and -V print. */
#include "commands/ptap/usage.h"

#include "support/install/installation.h"
#include "support/install/version.h"
#include "translator/translator.h"

#include "config.h"

#include <stdio.h>

static const char help[] =
    "Usage: ptap [OPTION...] FILE [ARGUMENT...]       run a script; - is standard input\n"
    "       ptap [OPTION...] -e SCRIPT [ARGUMENT...]  run the script given here\n"
    "       ptap [OPTION...] MODULE [NAME=VALUE...]   run a module built earlier with -p4\n"
    "       ptap [OPTION...] --tool NAME [ARG...]     run a ready-made script; see --tool list\n"
    "       ptap [OPTION...] -l POINT | -L POINT      list probe points; -L with variables\n"
    "       ptap --dump-probe-types | --dump-probe-aliases | --dump-functions\n"
    "\n"
    "The target:\n"
    "  -c COMMAND        start COMMAND, trace it, and end when it does\n"
    "  -x PID            trace a running process and its descendants; may be repeated\n"
    "  --no-descendants  trace only the processes of -c or -x themselves\n"
    "  --cgroup PATH     trace the processes of a cgroup, and those that join it\n"
    "  --container NAME  trace each container whose name fits, now or later; may be repeated\n"
    "  --container-label KEY=VALUE\n"
    "                    likewise, by a label of the container or of its pod\n"
    "  --node NAME       ask Kubernetes for the containers of this node, which is NAME\n"
    "  --remote [USER@]HOST\n"
    "                    run there, by ssh, and merge the results here; may be repeated\n"
    "  --user NAME       if the processes have several users, serve this one\n"
    "  -a aarch64        with -p4, build the module for arm64\n"
    "  --sysroot FOLDER  look for the script's programs and libraries under FOLDER\n"
    "  -T SECONDS        end this long after the probes are in place\n"
    "\n"
    "The script:\n"
    "  -E SCRIPT         add a script to the main one\n"
    "  -I FOLDER         look for tapsets here too\n"
    "  -G NAME=VALUE     set a global\n"
    "  -D NAME[=VALUE]   set a limit such as MAXACTION, or define a C macro\n"
    "  --any-program     a bare `process` means whatever program a traced process runs\n"
    "  -g                guru mode: allow embedded C and writes to the target\n"
    "  -u                keep dead code\n"
    "  -w, -W            hide warnings; make them errors\n"
    "  --unwind=probe|snapshot[:BYTES]\n"
    "                    walk stacks in the probe (the default), or copy them out to ptap\n"
    "  --skip-badvars    take 0 for a $variable that cannot be had\n"
    "  --suppress-handler-errors\n"
    "                    count run-time errors and carry on\n"
    "  --suppress-time-limits\n"
    "                    let a handler run for any time (needs -g)\n"
    "  --compatible=VERSION\n"
    "                    follow the language of an older SystemTap\n"
    "  --privilege=stapdev|stapsys|stapusr, --unprivileged\n"
    "                    set systemtap_privilege; below stapdev, -g is refused\n"
    "\n"
    "Output:\n"
    "  -o FILE           write to FILE, whose name may hold strftime formats\n"
    "  --format=text|json|folded|flamegraph|pprof|callgrind|chrome|lcov\n"
    "                    how to write it; folded:METRIC and flamegraph:METRIC choose a metric\n"
    "  -S SIZE[,COUNT]   with -o, start a new file after SIZE megabytes, and keep COUNT\n"
    "  --interval SECONDS\n"
    "                    report as the run goes: a table, JSON rows, or a file for each profile\n"
    "  --metrics=[ADDRESS:]PORT\n"
    "                    serve /metrics for Prometheus, and /debug/pprof/; a bare port is "
    "loopback\n"
    "  --max-series N    serve at most so many series of one metric; the default is 20000\n"
    "  -s SIZE           buffer this many megabytes of output\n"
    "  --overflow=drop|wait\n"
    "                    when the buffer is full; the default is wait with -c, else drop\n"
    "  --sites-off       start with every site off, for ptap-ctl to switch on\n"
    "  --allow-traps     use a trap where no jump fits: slow, and fatal if ptap is killed\n"
    "  -t                report each probe's hits and cost\n"
    "  --coverage=FILE   record which handlers, functions and lines ran\n"
    "  --no-global-var-display\n"
    "                    do not print unread globals at the end\n"
    "  -q, --quiet       show no progress on a terminal\n"
    "  --color[=always|never|auto]\n"
    "\n"
    "The passes (1 parse, 2 elaborate, 3 translate, 4 compile, 5 run):\n"
    "  -p PASS           stop after this pass and print its result\n"
    "  -v, --vp DIGITS   say more about every pass; or about each, as in --vp 00020\n"
    "  -m NAME           name the module, and save it here as NAME.so or NAME.ko\n"
    "  -k                keep the temporary folder, with the generated C\n"
    "  --tmpdir FOLDER   make that folder here\n"
    "  --disable-cache   neither read nor write the cache\n"
    "  --poison-cache    compile anew, and replace the cached module\n"
    "  --runtime=user    run handlers inside the target (the default)\n"
    "  --runtime=kernel  run them in a kernel module, which can trace every process\n"
    "  -r RELEASE|DIR    build that module for this kernel\n"
    "  -B NAME=VALUE     pass this to the make that builds it\n"
    "\n"
    "  -h, --help        print this\n"
    "  -V, --version     print the version\n"
    "  --                what follows is not an option\n"
    "\n"
    "Accepted and never needed: -d FILE, --ldd, --all-modules, -P, --prologue-searching,\n"
    "-b, --dyninst, --check-version, --download-debuginfo, --save-uprobes.\n"
    "The manual is ptap(1); start with ptap-tutorial(7).\n";

void usage_print_help(void)
{
    fputs(help, stdout);
}

/* Wrappers take the first "version X.Y" for SystemTap's, so ptap's own must not be spelt so. */
void usage_print_version(void)
{
    printf("ptap %s (SystemTap language version %s)\n", PACKAGE_VERSION, LANGUAGE_VERSION);
    printf("runtimes: user kernel\n");
    printf("modules: %s\n", version_name);
    struct failure failure;
    if (installation_check_whole(&failure))
        printf("tapsets: %s/tapset\n", installation_data());
    else
        printf("tapsets: none; this installation runs only tools and built modules\n");
}
