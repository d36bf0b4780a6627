/* What the supervisor's files offer each other.

   events_wait() handles what threads report, and never pauses a process. Whatever needs a pause is
   marked on the space and done from the main loop. Spaces are freed only there, too. */
#ifndef PTAP_RUNNER_PTRACE_PARTS_H
#define PTAP_RUNNER_PTRACE_PARTS_H

#include "runner/ptrace/patching/patches.h"
#include "runner/session/launch.h"

/* tracees.c: the records of threads, processes and spaces. */

struct thread *thread_find(const struct supervisor *supervisor, pid_t tid);
struct thread *thread_add(struct supervisor *supervisor, struct process *process, pid_t tid);
void thread_rename(struct supervisor *supervisor, struct thread *thread, pid_t tid);
/* Gives the thread a clean context in its slot. */
void thread_reopen_slot(struct supervisor *supervisor, struct thread *thread);
/* It is no longer traced. The record lasts until the helper is done with it. */
void thread_forget(struct supervisor *supervisor, struct thread *thread);
struct process *process_add(struct supervisor *supervisor, struct space *space, pid_t pid);
/* Brings the facts that handlers read up to date. */
void process_describe(struct supervisor *supervisor, struct process *process, pid_t task);
void process_move(struct supervisor *supervisor, struct thread *thread, struct space *space);
/* `parent` is the space that it was forked from, or NULL. */
struct space *space_add(struct supervisor *supervisor, pid_t owner, pid_t task,
                        const struct space *parent);
/* A thread through which /proc shows the space, or 0. */
pid_t space_task(const struct space *space);
/* From the map as it was last read; or NULL. */
const struct loaded_region *space_region_at(const struct space *space, uint64_t address);
void spaces_sweep(struct supervisor *supervisor);

/* memory.c: what is in a space, whatever its protection. */

/* Opens it through this thread if it is not open, as when the last one was exiting, and returns
   whether that was so. The first thread is preferred, being the likeliest to last. */
bool space_open_memory(struct space *space, pid_t task);
/* Returns how many bytes there were. */
size_t space_read_some(const struct space *space, uint64_t address, void *bytes, size_t most);
bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size);
bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t size);

/* control.c: stopping and resuming. */

/* The registers of a stopped thread; from the second, to be written back when it goes on. */
const struct machine *thread_machine(struct thread *thread);
struct machine *thread_change(struct thread *thread);
uint64_t thread_mask(const struct thread *thread);
void thread_set_mask(const struct thread *thread, uint64_t mask);
/* Whether it has to get somewhere before it can be parked. */
bool thread_must_run(const struct thread *thread);
void thread_interrupt(struct thread *thread);
/* Writes its registers back, with a context if the commons is loaded and without if not. */
void thread_settle(struct supervisor *supervisor, struct thread *thread);
void thread_resume(struct supervisor *supervisor, struct thread *thread, int signal);
/* Has its threads parked as they stop, until its next update; it does not wait for that. */
void space_begin_pause(struct supervisor *supervisor, struct space *space);
/* Parks all its threads but those that are stuck in the kernel. */
void space_pause(struct supervisor *supervisor, struct space *space);
/* One of the parked threads, or NULL if there is none. */
struct thread *space_parked(const struct space *space);
void space_resume(struct supervisor *supervisor, struct space *space);

/* events.c */

/* Handles what has happened, after waiting for something at most until `deadline`. */
void events_wait(struct supervisor *supervisor, uint64_t deadline);

/* lifecycle.c: threads and processes that come and go. */

void on_clone(struct supervisor *supervisor, struct thread *thread, int event);
void on_exec(struct supervisor *supervisor, pid_t pid);
void on_exit_stop(struct supervisor *supervisor, struct thread *thread);
void on_death(struct supervisor *supervisor, struct thread *thread);
/* Takes an exiting thread as far as it can go without an answer from the helper. */
void exit_advance(struct supervisor *supervisor, struct thread *thread);
/* Gives a thread that has called exec its new space, once the old one has had its last event. */
void exec_advance(struct supervisor *supervisor, struct thread *thread);

/* strays.c: new threads whose creator has not reported them yet. */

void strays_add(struct supervisor *supervisor, pid_t tid, int status);
/* False if the thread is not one of them. Otherwise it no longer is. */
bool strays_take(struct supervisor *supervisor, pid_t tid, struct report *report);
/* Lets go of those that have waited too long, with a warning. */
void strays_review(struct supervisor *supervisor, uint64_t now);
void strays_let_go(struct supervisor *supervisor);

/* leave.c: getting a thread out of ptap's code. */

bool is_in_handler(const struct supervisor *supervisor, struct thread *thread);
/* True if the thread is in the program's own code, or could be moved there. Otherwise it is set up
   to get there, and is to be resumed. */
bool leave_now(struct supervisor *supervisor, struct thread *thread, bool for_signal);
/* As leave_now(), but a thread that cannot be moved is left as it is. */
bool leave_if_at_rest(struct supervisor *supervisor, struct thread *thread);
/* For a thread that is leaving. Returns the signal to deliver. */
int leave_on_syscall(struct supervisor *supervisor, struct thread *thread, bool entering);
/* Puts a thread whose stub faulted back at the program's instruction. Returns the signal to
   deliver. */
int leave_after_fault(struct supervisor *supervisor, struct thread *thread, siginfo_t *info);
/* Cuts short the handler that the thread is in. */
void leave_handler_undone(struct supervisor *supervisor, struct thread *thread);
/* Gives the thread its signals back. Returns the one that was held, set up for delivery; or 0. */
int leave_no_more(struct thread *thread);

/* steps.c: running a thread for a few instructions. */

/* Sets it up to run as far as `stop` or a jump, and to report. False if it cannot. */
bool step_begin(struct supervisor *supervisor, struct thread *thread, uint64_t stop);
/* Sets it up just to report. */
void step_nowhere(struct supervisor *supervisor, struct thread *thread);
/* For a thread at the entry of a system call: unless it is moved, it makes that call again after
   whichever it makes now. */
void step_back_to_call(struct supervisor *supervisor, struct thread *thread);
/* From the report to where the instructions led. */
void step_finish(struct supervisor *supervisor, struct thread *thread);
/* If it is within a step, puts it at the instruction that it has come to. */
void step_abandon(struct supervisor *supervisor, struct thread *thread);

/* holding.c: the signal of a thread that is leaving. */

/* At the signal's stop. */
void holding_begin(struct supervisor *supervisor, struct thread *thread, const siginfo_t *info);
/* After the thread's slot has been cleared. */
void holding_renew(struct supervisor *supervisor, struct thread *thread);
/* At the entry and at the end of the system call with which the thread reports. */
void holding_on_report(struct supervisor *supervisor, struct thread *thread, bool entering);
void holding_send_token(struct supervisor *supervisor, struct thread *thread);
bool holding_takes_token(struct thread *thread, const siginfo_t *info);
/* Returns the signal, set up for delivery; or 0. */
int holding_end(struct thread *thread);

/* signals.c */

void on_signal(struct supervisor *supervisor, struct thread *thread, int signal);
bool has_forced_signal_pending(const struct thread *thread);

enum signal_effect {
    SIGNAL_IS_IGNORED,
    SIGNAL_RUNS_HANDLER,
    SIGNAL_ENDS_OR_STOPS,
};

/* What it would do if it were delivered now. Signal 0 is ignored. */
enum signal_effect signal_effect(const struct thread *thread, int signal);

/* restart.c: system calls that fail with EINTR when a tracer so much as looks. */

void restart_if_cut_short(struct thread *thread);
/* After that, at a stop where the thread can make system calls. Returns whether it has made any,
   and so has stopped anew or died. */
bool restart_ask_thread(struct supervisor *supervisor, struct thread *thread);
void restart_on_syscall(struct thread *thread, bool entering);
/* Interrupts the calls whose time is up. Returns the next deadline. */
uint64_t restart_expire(struct supervisor *supervisor, uint64_t now);
void restart_before_resume(struct thread *thread, int signal);
void restart_before_detach(struct thread *thread);
bool restart_may_have_limit(long number);

/* sleepers.c: when waits began. */

/* Before the threads are interrupted. */
void sleepers_note(const struct space *space);
void sleepers_note_unwatched(const struct process *process);
/* Afterwards; 0 if it is not known. */
uint64_t sleepers_start_of_wait(struct thread *thread);

/* wakeups.c: calls that an ignored signal cuts short, though another thread takes it. */

void wakeups_on_signal(struct thread *thread, const siginfo_t *info);
/* At the end of a system call. */
void wakeups_on_exit(struct thread *thread);
void wakeups_before_resume(struct thread *thread);

/* transfers.c: writes that a stop has cut short. */

void transfer_on_stop(struct thread *thread);
void transfer_on_exit(struct thread *thread);
/* Whether the rest will be moved if the thread goes on with this signal. */
bool transfer_goes_on(const struct thread *thread, int signal);
void transfer_before_resume(struct thread *thread, int signal);

/* calls.c and locking.c: system calls that change what ptap may do in a process. */

void calls_expect(struct thread *thread);
/* For a thread that is about to get its first patches. */
void calls_expect_if_past_hook(struct thread *thread);
void calls_on_birth(struct thread *thread, const struct thread *creator);
void calls_before_resume(struct thread *thread);
void calls_on_use_of_gs(struct supervisor *supervisor, struct space *space);
void calls_on_syscall(struct supervisor *supervisor, struct thread *thread, bool entering);
/* Whether ptap has to stand in for mlockall with these flags. */
bool locking_is_for_ptap(const struct supervisor *supervisor, const struct thread *thread,
                         uint64_t flags);
/* Sets the call's result, or else gives the space up. */
void locking_stand_in(struct supervisor *supervisor, struct thread *thread, uint64_t flags);

/* borrowers.c and loans.c: a traced process that wants to trace another. */

/* The traced thread to which the call that `caller` is entering would attach; or NULL. */
struct thread *borrowers_find_wanted(const struct supervisor *supervisor, struct thread *caller);
/* Whether that call asks for its parent, which ptap traces, to be its tracer. */
bool borrowers_include_parent(const struct supervisor *supervisor, struct thread *caller);
/* Whether the space needs the hooks that announce such calls, even if it has no probes. */
bool borrowers_may_run_in(const struct supervisor *supervisor, const struct space *space);
/* Whether a process that is not traced yet may check itself for leaks at any moment. */
bool borrowers_may_start_in(pid_t pid);
/* Marks the wanted thread's space to be let go, unless it is already. */
void loans_begin(struct supervisor *supervisor, struct thread *wanted, struct thread *borrower);
bool loans_have(const struct supervisor *supervisor, pid_t pid);
/* For each thread that is about to be detached. True if it is to stay traced, in a new space. */
bool loans_keep_on_release(struct supervisor *supervisor, struct thread *thread);
/* True if the thread is to stay at its exit stop, until loans_attend() resumes it. */
bool loans_hold_at_exit(struct supervisor *supervisor, const struct thread *thread);
/* Attaches again to the processes that have been given back. */
void loans_attend(struct supervisor *supervisor);

/* remote.c: handlers that the helper runs. */

bool helper_start(struct supervisor *supervisor, int commands);
/* Ends a helper that a target may have brought to a halt. */
void helper_check(struct supervisor *supervisor);
/* Kills it, and ends the run with that error. */
void helper_end(struct supervisor *supervisor, const char *reason);
/* Waits for the helper's answer. */
void helper_ask(struct supervisor *supervisor, enum message_kind kind);
void helper_ask_for(struct supervisor *supervisor, const struct message *request);
void helper_on_readable(struct supervisor *supervisor, int channel);
void remote_fire(struct supervisor *supervisor, struct thread *thread, enum ptap_site_kind kind);
void remote_begin(struct supervisor *supervisor, struct thread *thread);
void remote_finish(struct supervisor *supervisor, struct thread *thread);
void remote_on_syscall(struct supervisor *supervisor, struct thread *thread, bool entering);
void remote_before_resume(struct supervisor *supervisor, struct thread *thread, int signal);

/* samples.c: timer.profile. */

/* Interrupts the threads that are due a sample. Returns when to ask again. */
uint64_t samples_request(struct supervisor *supervisor, uint64_t now);
/* For a thread that has come to rest and is about to be resumed. */
void samples_take(struct supervisor *supervisor, struct thread *thread);
bool sample_is_for(const struct supervisor *supervisor, const struct thread *thread, uint32_t site);

/* sharers.c: what else runs in the memory of a process that was attached to. */

/* Waits, while the process runs, until neither its parent nor a child that is not traced does. */
bool sharers_outwait(struct supervisor *supervisor, struct space *space, struct failure *failure);
/* Pauses it, with the threads that it was making as it was attached to. */
bool sharers_pause(struct supervisor *supervisor, struct space *space, bool writes,
                   struct failure *failure);

/* stragglers.c: threads that a pause cannot stop. */

/* Pauses a space that is to be written. Returns a thread that is stuck in a clone, or 0. */
pid_t stragglers_pause(struct supervisor *supervisor, struct space *space);
void stragglers_note_writing(const struct space *space);
/* For the new space that a thread has made which missed the writing. */
void stragglers_let_child_go(struct supervisor *supervisor, struct space *space);

/* seizing.c: taking hold of running threads. */

/* Returns -1 if one is refused, and more than 0 if there may be more to seize. Otherwise `process`
   is set, to NULL if no thread is held. */
int seize_new_threads(struct supervisor *supervisor, pid_t pid, struct process **process);
/* Nothing reports the end of a first thread whose id an untraced one has taken by exec. */
bool seize_forget_if_replaced(struct supervisor *supervisor, pid_t pid);

/* targets.c: which processes are traced. */

bool scope_has(const struct supervisor *supervisor, uint32_t scope, const struct space *space,
               pid_t pid);
/* Whether a site could ever fire in this process or in one that it starts. */
bool may_matter(const struct supervisor *supervisor, pid_t pid);
/* The kinds of site, as bits, that could fire in the program that the space is running. Those in
   its code count also if it needs ptap's own hooks. */
uint32_t space_matters(const struct supervisor *supervisor, const struct space *space);
bool target_attach(struct supervisor *supervisor, pid_t pid, struct failure *failure);
/* For one that has been lent, and so belongs to the run whatever walls it has put up. Its threads
   stay stopped until the probes are back. */
bool target_attach_again(struct supervisor *supervisor, pid_t pid, struct failure *failure);
/* Returns whether they have changed. */
bool targets_note_filters(struct thread *thread, const struct task_status *status);
/* Attaches to what -x and the script name by pid. */
bool targets_attach(struct supervisor *supervisor, struct failure *failure);
/* The process whose user the run is to serve, or 0. */
pid_t targets_first(struct supervisor *supervisor);
/* Looks at each process again: its user, its name, its filters. */
void targets_review(struct supervisor *supervisor);
/* Likewise for one thread, now. */
void targets_review_thread(struct supervisor *supervisor, struct thread *thread, bool may_let_go);
/* For a space that is paused, and about to run untraced. */
void targets_on_release(struct supervisor *supervisor, const struct space *space);
/* Whether a thread that has called exec may go on being traced. It says why not. */
bool targets_keep_after_exec(struct supervisor *supervisor, struct thread *thread);

/* unmet.c */

/* A library may still be loaded until the run is over. */
void match_warn_if_unmet(struct supervisor *supervisor, bool is_over);

/* watch.c: processes that the script names by their executable. */

bool watch_start(struct supervisor *supervisor, struct failure *failure);
void watch_find(struct supervisor *supervisor, struct pids *found);
void watch_attach(struct supervisor *supervisor);
void watch_on_readable(struct supervisor *supervisor);

/* inject.c: system calls made in the target. */

struct injection {
    struct supervisor *supervisor;
    struct thread *thread; /* NULL if it has died meanwhile */
    bool begun, overdue;
    bool is_barred; /* the kernel has refused to write its code */
    uint64_t mask, code, frame;
    uint8_t saved_code[128];
    struct machine_frame saved_stack;
};

/* Nothing is done to the thread until the first call. Returns what the kernel does. */
long inject_call(struct injection *injection, long number,
                 const uint64_t arguments[MACHINE_CALL_ARGUMENTS]);
#define INJECT(injection, number, ...)                                                             \
    inject_call(injection, number, (const uint64_t[MACHINE_CALL_ARGUMENTS]){__VA_ARGS__})
/* The address of MACHINE_SCRATCH_SIZE bytes in the target, for a call's data; or 0. */
uint64_t inject_scratch(struct injection *injection);
void inject_end(struct injection *injection);
/* The last `size` bytes of the pages with the mapping's code, if they are unused; or 0. */
uint64_t inject_spare_code(const struct space *space, const struct mapping *mapping, size_t size);

/* sequences.c */

/* For a stopped thread that is about to run elsewhere. */
void sequence_abort(struct thread *thread);

/* handover.c */

#define HANDOVER_SOCKET_TYPE (SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC)

/* The target's descriptor for the commons; or less than 0, with the reason. */
long handover_give_commons(struct injection *injection, const struct task_status *status,
                           struct failure *failure);

/* sockets.c: what is asked about a socket of a stopped thread. */

/* getsockopt(), by the thread itself if there is an injection and no other way. False if it could
   not be asked; `value` then stays as it is. */
bool socket_ask(const struct thread *thread, struct injection *injection, int descriptor,
                int option, void *value, size_t size);
bool socket_is_local(const struct thread *thread, int descriptor);
bool socket_is_stream(const struct thread *thread, int descriptor);

/* load.c and seccomp.c: the commons in a target. */

bool load_commons(struct injection *injection, struct failure *failure);
bool load_is_commons(const struct loaded_region *region);
void unload_commons(struct injection *injection);
/* Whether its filters, and the other parked threads', allow the calls that ptap needs. It must be
 * stopped. */
bool seccomp_allows(const struct thread *thread, struct failure *failure);
bool seccomp_allows_others(const struct thread *thread, struct failure *failure);
bool seccomp_allows_locking(const struct thread *thread, struct failure *failure);
bool seccomp_allows_restarting(const struct thread *thread);
bool seccomp_allows_asking(const struct thread *thread);
bool seccomp_allows_resending(struct thread *thread);
bool seccomp_check(const struct thread *thread, const struct task_status *status,
                   enum seccomp_purpose purpose, struct failure *failure);
/* Likewise for the struct sock_fprog at `address`, which it is about to install. */
bool seccomp_allows_new(struct thread *thread, uint64_t address, struct failure *failure);

/* semaphores.c: those of markers. The last two need the space paused. */

/* Whether one that had to wait for its memory can now be raised. */
bool semaphores_are_due(const struct supervisor *supervisor, const struct space *space);
void semaphores_update(const struct supervisor *supervisor, struct space *space);
void semaphores_restore(struct space *space);

/* switches.c: live control. */

/* Whether the site is armed, switched on and meant for the space. */
bool site_is_wanted(const struct supervisor *supervisor, const struct space *space, uint32_t index);
void switches_serve(struct supervisor *supervisor);

/* update.c: bringing a space in line with what is loaded and armed. */

/* Adds the hooks that a unit should now have, sorted. */
void update_find_hooks(const struct supervisor *supervisor, const struct space *space,
                       const struct mapping *mapping, uint32_t number, struct hooks *hooks);
void space_update(struct supervisor *supervisor, struct space *space);
/* Says why it cannot be traced, and marks it to be let go, unless it is dying. */
void space_give_up(struct supervisor *supervisor, struct space *space, const char *reason);
/* Leaves it as it was found, and detaches. */
void space_release(struct supervisor *supervisor, struct space *space);

/* code_cache.c and tracing.c: itrace and btrace. */

void code_cache_prepare(struct supervisor *supervisor);
/* The offset of the block for `address`, 0 if there can be none, or PTAP_ANSWER_LATER. */
uint32_t code_cache_find_block(struct supervisor *supervisor, struct space *space, uint64_t address,
                               bool has_changed);
void code_cache_forget_blocks(struct supervisor *supervisor, struct space *space);
const struct origin *code_cache_origin(const struct supervisor *supervisor,
                                       const struct space *space, uint64_t address);
void code_cache_release(struct code_cache *cache);
void tracing_prepare(struct supervisor *supervisor);
/* Tells a process's handlers which sites apply to it. */
void tracing_describe(struct supervisor *supervisor, const struct process *process);
void tracing_before_resume(struct supervisor *supervisor, struct thread *thread, int signal);
void tracing_on_syscall(struct supervisor *supervisor, struct thread *thread, bool entering);
/* Interrupts the threads that should be in the cache and are not. True while a condition can switch
   tracing on without the supervisor's being told, so that this must be called often. */
bool tracing_gather(struct supervisor *supervisor);

/* requests.c: conditions, and what handlers ask for. */

void arming_start(struct supervisor *supervisor);
void arming_retire(struct supervisor *supervisor);
/* After a change in which sites are wanted. */
void rearm_spaces(struct supervisor *supervisor);
bool syscalls_are_armed(const struct supervisor *supervisor, const struct space *space);
void requests_serve(struct supervisor *supervisor);
/* Updates, releases and frees whichever spaces are due. */
void spaces_attend(struct supervisor *supervisor);

#endif
