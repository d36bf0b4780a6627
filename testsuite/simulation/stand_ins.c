/* The parts of the supervisor that the model has nothing to say about. Each gives the answer for an
   ordinary process with no filters, limits or sandbox. */
#include "runner/joining/reception.h"
#include "runner/ptrace/attach/leftovers.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/helper.h"
#include "runner/ptrace/space/borrowers.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/space/sequences.h"
#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/threads/records.h"
#include "runner/session/cgroups.h"
#include "runner/session/facts.h"
#include "testsuite/simulation/model.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* clang-format off */
/* NOLINTBEGIN(misc-unused-parameters) */
bool machine_is_native(const struct machine *machine) { return true; }
size_t threads_count(const struct supervisor *supervisor)
    { return supervisor->threads.count * (model.is_crowded ? 1000 : 1); }
void run_become_supervisor(void) {}
bool commons_provide_slot(struct commons *commons, uint32_t slot) { return true; }
bool task_describe(pid_t task, struct ptap_process *process) { return true; }
bool cgroups_have_frozen(pid_t task) { return false; }
bool credentials_read(struct credentials *credentials, pid_t pid) { return true; }
bool credentials_admit(const struct credentials *credentials, pid_t pid, struct failure *failure)
    { return true; }

void helper_attend(struct tenant *tenant) {}
bool helper_is_overdue(struct tenant *tenant) { return false; }
bool custody_shields(const struct tenant *tenant, const struct space *space)
    { return false; }
bool custody_admit(struct supervisor *supervisor, pid_t pid, tenant_set *seals_due,
                   struct failure *failure) { return true; }
bool custody_on_begin(struct tenant *tenant, struct thread *thread) { return false; }
bool custody_on_call(struct tenant *tenant, struct thread *thread) { return false; }
bool custody_review(struct tenant *tenant) { return false; }
void custody_place_helper(struct tenant *tenant) {}
bool custody_has_lost_helper(const struct tenant *tenant) { return false; }

int joining_listen(void) { return -1; }
bool leftovers_clear(struct supervisor *supervisor, struct space *space, struct failure *failure)
    { return true; }
bool borrowers_may_start_in(pid_t pid) { return !model_choose(4); }
bool seccomp_allows_resending(struct thread *thread) { return true; }
void sequence_abort(struct thread *thread) {}
void sleepers_note(const struct space *space) {}
void sleepers_note_before_wakeups(const struct process *process) {}
/* NOLINTEND(misc-unused-parameters) */
/* clang-format on */
