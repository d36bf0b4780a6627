/* What precedes the embedded C of a script, or of a tapset that is not ptap's own: its host's
   script_c.h. Headers take longer to compile than most scripts do, so that file is told which kinds
   of name the code mentions, and a module with no such code never reads it. */
#include "translator/emit/emitter.h"

#include <regex.h>

#define HELPERS_PATTERN "\\b(_stp_|[ku](read|write)\\b)|deref|_from_user"

static const struct {
    const char *macro, *pattern;
} mentions[] = {
    {"PTAP_C_NAMES_CONSTANTS",
     "\\b(O|F|AT|S|SEEK|PROT|MAP|MADV|MS|AF|PF|SOCK|SOL|SO|MSG|IPPROTO|IP|TCP|CLONE|SCHED|SA|RLIMIT"
     "|CLOCK|RTLD|SYS|__NR)_|\\b(SIG|E?POLL)[A-Z_]|\\bW(NOHANG|UNTRACED|EXITED|CONTINUED|IF)"
     "|\\b[RWX]_OK\\b"},
    {"PTAP_C_INCLUDES_KERNEL", "include *<(linux|asm|asm-generic)/"},
    {"PTAP_C_NAMES_NETWORK",
     "sock|sk_buff|net_device|(ip|ipv6|tcp|udp|eth|arp)_?hdr|\\b(skb|inet|tcp|ntoh|hton)"
     "|\\b(AF|SOCK|SOL|SO|MSG|IPPROTO|IP|TCP|TCPF|NF|NFPROTO|ETH|IFF)_|\\bPF_(INET|UNIX|LOCAL)"},
    {"PTAP_C_NAMES_BLOCKS", "\\b(bio|request|gendisk|block_device)\\b|\\b(bio|blk|BIO|REQ)_"},
    {"PTAP_C_NAMES_REGISTERS", "\\b([ku]regs|user_mode_p)\\b"},
};

/* A host provides these, unless the code has one of its own. */
static const char *const yielding_names[] = {"min",     "max",     "u8",     "u16",    "u32",
                                             "u64",     "s8",      "s16",    "s32",    "s64",
                                             "strlen",  "strncmp", "strcmp", "strchr", "strncpy",
                                             "strlcpy", "strlcat", "strcpy", "strcat", "snprintf"};

static bool matches(const char *code, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, code, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

void add_script_c_header(struct emitter *emitter, struct text *output)
{
    if (!emitter->users_code.count)
        return;
    struct text all = {0};
    VECTOR_EACH (code, &emitter->users_code)
        text_add_format(&all, "%s\n", *code);
    for (size_t i = 0; i < COUNT_OF(mentions); i++)
        if (matches(text_string(&all), mentions[i].pattern))
            text_add_format(output, "#define %s\n", mentions[i].macro);
    VECTOR_EACH (embedded, &emitter->program->embedded)
        if ((*embedded)->is_scripts && matches((*embedded)->code, HELPERS_PATTERN))
            text_add(output, "#define PTAP_C_HELPS_TOP_LEVEL\n");
    text_release(&all);
    text_add(output, "#include \"script_c.h\"\n");
}

void add_script_c_block(struct emitter *emitter, struct text *output,
                        const struct embedded *embedded)
{
    for (size_t i = 0; i < COUNT_OF(yielding_names); i++) {
        const char *name = yielding_names[i];
        if (matches(
                embedded->code,
                c_format(emitter, "typedef[^;{]*\\b%s *;|static[^;{(=]*\\b%s *\\(", name, name)))
            text_add_format(output, "#undef %s\n#define %s script_%s\n", name, name, name);
    }
}
