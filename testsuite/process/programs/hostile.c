/* A target that misuses the mapping that it shares with ptap, once the file "go" exists. It prints
   "done" when it has had its way, and goes on with it until it is ended. Its arguments: what to do,
   and a seed or a command. */
#include "abi/user/shared.h"
#include "target.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    PAGE = 4096,
    MOST_PAGES = 1 << 16,
    MOST_STATUS_OFFSET = 1 << 20,
    ROUNDS = 200,
};

static char *start, *code_end, *end;
static uint64_t state;

PROBED long inner(long value)
{
    return value + 1;
}

PROBED long step(long value)
{
    return inner(value);
}

static uint64_t next(void)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return state ^ state >> 29;
}

static void say_done(void)
{
    puts("done");
    fflush(stdout);
}

static void find_mapping(void)
{
    char line[512], *rest;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "memfd:ptap")) {
            char *from = (char *)strtoull(line, &rest, 16);
            end = (char *)strtoull(rest + 1, NULL, 16);
            code_end = start ? code_end : end;
            start = start ? start : from;
        }
    fclose(maps);
    EXPECT(start && mprotect(start, code_end - start, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
}

static struct ptap_user_host *find_host(void)
{
    struct ptap_user_host *host = (void *)code_end;
    while ((char *)host->private_memory != end || host->target != getpid())
        host = (void *)((char *)host + sizeof(uint64_t));
    return host;
}

/* Those that anyone has used, from `from` on. */
static size_t find_pages(char *from, char **pages)
{
    size_t size = (end - from) / PAGE, count = 0;
    unsigned char *resident = malloc(size + 1);
    EXPECT(mincore(from, end - from, resident) == 0);
    for (size_t index = 0; index < size && count < MOST_PAGES; index++)
        if (resident[index] & 1)
            pages[count++] = from + index * PAGE;
    free(resident);
    EXPECT(count > 0);
    return count;
}

static uint64_t odd_value(uint64_t old)
{
    uint64_t values[] = {0,
                         next() % 16,
                         next() % 16 << 32,
                         -1,
                         next(),
                         old + 1,
                         old - 8,
                         old ^ 1ULL << next() % 64,
                         (uint64_t)start + next() % (end - start)};
    return values[next() % (sizeof values / sizeof *values)];
}

/* Probes on a spoilt mapping may keep the scribbler from ever finishing. */
static void *say_done_anyway(void *unused)
{
    sleep(1);
    say_done();
    return unused;
}

/* The seed decides how thickly, whether the code is spared, and whether probes are hit meanwhile.
 */
static void scribble(void)
{
    static char *pages[MOST_PAGES];
    uint64_t seed = state, thickness = 1ULL << seed % 4 * 3;
    struct ptap_user_host *host = find_host();
    size_t count = find_pages(seed & 4 ? start : code_end, pages);
    pthread_t watcher;
    pthread_create(&watcher, NULL, say_done_anyway, NULL);
    for (long round = 0;; round++) {
        for (uint64_t left = round < ROUNDS ? count * thickness / 8 + 1 : 1; left > 0; left--) {
            uint64_t *word = (uint64_t *)pages[next() % count] + next() % (PAGE / sizeof *word);
            *word = odd_value(*word);
        }
        uint64_t *word = (uint64_t *)host + next() % (sizeof *host / sizeof *word);
        *word = odd_value(*word);
        host->bell++;
        syscall(SYS_futex, &host->bell, 1, 1);
        if (seed & 8)
            step(round);
        if (round == ROUNDS)
            say_done();
        usleep(round < ROUNDS ? 100 : 10000);
    }
}

static void keep_asking(void)
{
    struct ptap_user_host *host = find_host();
    for (long round = 0;; round++) {
        char *context = (char *)host->threads + next() % host->thread_count * host->thread_stride;
        struct ptap_thread *thread = ptap_thread((struct ptap_context *)context);
        thread->request_address = round % 2 ? (uint64_t)puts + next() % PAGE : odd_value(0);
        thread->request = next() % 16;
        thread->request *= thread->request != PTAP_REQUEST_SLOT_REGISTER;
        host->bell++;
        syscall(SYS_futex, &host->bell, 1, 1);
        if (round == 5 * ROUNDS)
            say_done();
        usleep(round < 5 * ROUNDS ? 100 : 10000);
    }
}

static void forge_bytes(uint32_t kind, const void *text, size_t size)
{
    struct ptap_ring *ring = &find_host()->ring;
    struct ptap_record record = {kind, size};
    memcpy(ring->bytes + ring->head, &record, sizeof record);
    memcpy(ring->bytes + ring->head + sizeof record, text, record.size);
    __atomic_fetch_add(&ring->head, sizeof record + (record.size + 7) / 8 * 8, __ATOMIC_SEQ_CST);
}

static void forge(uint32_t kind, const char *text)
{
    forge_bytes(kind, text, strlen(text));
}

static void forge_stack(uint32_t pid)
{
    uint64_t room[sizeof(struct ptap_stack_record) / sizeof(uint64_t) + 1] = {0};
    memcpy(room, &(struct ptap_stack_record){.pid = pid}, sizeof(struct ptap_stack_record));
    room[sizeof room / sizeof *room - 1] = PAGE;
    forge_bytes(PTAP_RECORD_STACK, room, sizeof room);
}

/* Every handler then sleeps for ever, wherever it is entered. One that ran while the code was half
   replaced would crash instead, so this waits for the file "frozen". */
static void stall_handlers(void)
{
    static const char pause_again[] = "\xb8\x22\x00\x00\x00\x0f\x05\xeb\xf7";
    for (say_done(); access("frozen", F_OK) != 0;)
        usleep(1000);
    memset(start, 0x90, code_end - start);
    memcpy(code_end - sizeof pause_again, pause_again, sizeof pause_again);
    puts("replaced");
    fflush(stdout);
    step(0);
}

/* To the supervisor it looks like a handler that never ends. */
static void sit_on_handler_stack(void)
{
    struct ptap_user_host *host = find_host();
    char *context = (char *)host->threads + (host->thread_count - 1) * host->thread_stride;
    struct ptap_host_context *saved = ptap_host((struct ptap_context *)context);
    uint64_t *resume = &ptap_thread((struct ptap_context *)context)->resume;
    say_done();
    saved->registers[PTAP_SP] = (uint64_t)context - 2 * PAGE;
    __asm__ volatile("lea 1f - 15(%%rip), %%rax; mov %%rax, (%1); mov %0, %%rsp;"
                     "1: mov $34, %%eax; syscall; jmp 1b"
                     :
                     : "r"(saved->registers[PTAP_SP]), "r"(resume)
                     : "rax", "rcx", "r11", "memory");
}

/* The status is found by the count of suppressed errors, which the script has run up. */
static void deny_the_end(void)
{
    struct ptap_status *status = (void *)code_end;
    const char *limit = code_end + MOST_STATUS_OFFSET;
    while (status->phase != PTAP_PHASE_RUNNING || status->suppressed_errors != 7)
        status = (void *)((char *)status < limit ? (char *)status + sizeof(uint64_t) : code_end);
    say_done();
    for (;;)
        *(volatile uint32_t *)&status->phase = PTAP_PHASE_RUNNING;
}

int main(int count, char **words)
{
    EXPECT(count == 3);
    for (announce(); access("go", F_OK) != 0; usleep(1000))
        state += step((long)state);
    signal(SIGTERM, SIG_DFL);
    state = strtoull(words[2], NULL, 10);
    find_mapping();
    if (strcmp(words[1], "scribble") == 0)
        scribble();
    else if (strcmp(words[1], "ask") == 0)
        keep_asking();
    else if (strcmp(words[1], "stall") == 0)
        stall_handlers();
    else if (strcmp(words[1], "sit") == 0)
        sit_on_handler_stack();
    else if (strcmp(words[1], "deny") == 0)
        deny_the_end();
    forge_stack(getpid());
    forge_stack(getppid());
    forge(PTAP_RECORD_SWITCH_FILE, "");
    forge(PTAP_RECORD_SYSTEM, words[2]);
    forge(PTAP_RECORD_TEXT, "forged\n");
    say_done();
    pause();
    return 0;
}
