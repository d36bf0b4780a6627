/* The values of single options. Each returns false after reporting what the option takes. */
#ifndef PTAP_COMMANDS_PTAP_VALUES_H
#define PTAP_COMMANDS_PTAP_VALUES_H

#include "commands/ptap/options.h"

bool value_read_pass(const char *text, enum pass *pass);
bool value_read_pid(const char *text, pid_t *pid);
bool value_read_user(const char *text, uid_t *user);
/* Each gives an absolute path. */
bool value_check_host(const char *text);
bool value_read_cgroup(const char *text, struct arena *arena, const char **folder);
bool value_read_folder(const char *flag, const char *text, struct arena *arena,
                       const char **folder);
bool value_read_buffer_size(const char *text, uint64_t *bytes);
bool value_read_file_limits(const char *text, uint64_t *bytes, unsigned *count);
bool value_read_seconds(const char *flag, const char *text, uint64_t *milliseconds);
bool value_read_color(const char *text, bool *color);
bool value_read_overflow(const char *text, enum runner_overflow *overflow);
/* `snapshot_bytes` becomes 0 for the usual method. */
bool value_read_unwind(const char *text, unsigned *snapshot_bytes);
bool value_read_module_name(const char *text, struct arena *arena, const char **name);
/* `text` has a digit for each pass, from the first. */
bool value_add_verbosity(const char *text, int verbosity[PASS_RUN + 1]);
bool value_check_setting(const char *text);
bool value_check_privilege(const char *text);
bool value_check_version(const char *text);
bool value_read_runtime(const char *text, bool *is_kernel);
bool value_read_series(const char *text, uint64_t *count);

#endif
