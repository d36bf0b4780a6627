/* A sampler is what the kernel keeps for one thread, so as to choose the moments of its samples. */
#ifndef PTAP_RUNNER_PTRACE_REMOTE_SAMPLERS_H
#define PTAP_RUNNER_PTRACE_REMOTE_SAMPLERS_H

#include "runner/ptrace/space/inject.h"

#define SAMPLER_MOST_COPY (56 * 1024)

/* What it points to is good until the next call for the same thread. */
struct sample {
    uint64_t periods; /* that it stands for */
    bool is_in_kernel;
    const uint64_t *kernel_frames;
    size_t kernel_count;
    /* A timer gives none of the rest. */
    int64_t time;
    struct machine machine;
    const void *stack;
    size_t stack_size;
};

/* For starting the samplers of one process at one stop. Set only the injection, which is that of
   any of its threads. */
struct sampler_starter {
    struct injection injection;
    bool may_create_timers;
    struct task_status status; /* of that thread, if it may */
};

bool sampler_start(struct sampler_starter *starter, struct thread *thread, uint64_t period,
                   struct failure *failure);
/* Deletes the idle timers of the injection's process. */
void samplers_tidy(struct injection *injection);

/* Whether the signal is the one that a perf event sends if no summons can be queued. */
bool sampler_has_overflowed(const struct thread *thread, const siginfo_t *info);
/* For a thread that a timer has summoned. False if that is not its sampler. */
bool sampler_read_timer(struct thread *thread, const siginfo_t *info, struct sample *sample);
void sampler_note_exit(struct thread *thread);
/* For a stopped thread with a timer: whether it may have mapped code since the last call. */
bool sampler_sees_new_code(struct thread *thread);
/* Keeps that thread's sample for later, with its registers and `size` bytes of its stack. */
void sampler_keep(struct thread *thread, struct sample sample, size_t size);
bool sampler_has_samples(const struct sampler *sampler);
/* Gives each sample that has been kept, or that an event has recorded, to `take`, for as long as
   that returns true. Returns how many more were lost. */
uint64_t sampler_read(struct thread *thread, bool (*take)(void *data, const struct sample *),
                      void *data);

/* Turn a SAMPLER_EVENT into a SAMPLER_COPIES and back. The first copies at least `size` bytes,
   or the most that it can, and its ring must fit in `room`. Each changes nothing if it fails.
   Meanwhile the thread is summoned only when it maps code, and only since Linux 6.10. */
bool sampler_start_copying(struct thread *thread, size_t size, size_t room);
bool sampler_stop_copying(struct thread *thread);
bool sampler_has_seen_mapping(const struct sampler *sampler);

#endif
