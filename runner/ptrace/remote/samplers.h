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
    /* The rest comes only from a perf event. */
    int64_t time;
    struct machine machine;
    const void *stack;
    size_t stack_size;
};

/* The injection is that of any thread of the same process. */
bool sampler_start(struct injection *injection, struct thread *thread, uint64_t period,
                   struct failure *failure);
/* Deletes the idle timers of the injection's process. */
void samplers_tidy(struct injection *injection);

/* Whether the signal is the one that a SAMPLER_EVENT sends if no summons can be queued. */
bool sampler_has_overflowed(const struct thread *thread, const siginfo_t *info);
/* For a thread that a timer has summoned. False if that is not its sampler. */
bool sampler_read_timer(struct thread *thread, const siginfo_t *info, struct sample *sample);
void sampler_note_exit(struct thread *thread);
/* Gives each sample that an event has recorded to `take`, for as long as that returns true.
   Returns how many more were lost. */
uint64_t sampler_read_event(struct thread *thread, bool (*take)(void *data, const struct sample *),
                            void *data);

/* Turn a SAMPLER_EVENT into a SAMPLER_COPIES and back. The first copies at least `size` bytes,
   or the most that it can, and its ring must fit in `room`. Each changes nothing if it fails. */
bool sampler_start_copying(struct thread *thread, size_t size, size_t room);
bool sampler_stop_copying(struct thread *thread);

#endif
