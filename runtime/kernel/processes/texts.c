/* insn_text(). A module has no disassembler, so the runner is asked about each instruction once. */
#include "runtime/kernel/processes/texts.h"

#include "runtime/kernel/processes/files.h"
#include "runtime/kernel/run/workers.h"

struct known_text {
    struct hlist_node link;
    struct ptap_file_request
        request; /* its `offset` is the address, which a branch's text depends on */
};

#define TEXT_BITS 14

static struct hlist_head *known_texts;
static DEFINE_MUTEX(texts_lock);
static size_t known_text_count;

static struct known_text *find_text(uint64_t address, const struct ptap_code *code)
{
    struct hlist_head *table = smp_load_acquire(&known_texts);
    struct known_text *known = NULL;
    rcu_read_lock();
    if (table)
        hlist_for_each_entry_rcu(known, &table[hash_64(address, TEXT_BITS)], link)
        {
            if (known->request.offset == address &&
                !memcmp(&known->request.code, code, sizeof *code))
                break;
        }
    rcu_read_unlock();
    return known;
}

/* They get no more than a sixteenth of the machine's memory. */
static struct known_text *add_text(uint64_t address, const struct ptap_code *code)
{
    if (!known_texts)
        smp_store_release(&known_texts, kvcalloc(1 << TEXT_BITS, sizeof *known_texts, PTAP_GFP));
    bool fits = known_text_count * (sizeof(struct known_text) + PTAP_TEXT_SIZE) / PAGE_SIZE <
                totalram_pages() / 16;
    struct known_text *known = known_texts && fits ? kzalloc(sizeof *known, PTAP_GFP) : NULL;
    if (known) {
        known->request =
            (struct ptap_file_request){.kind = PTAP_WANTS_TEXT, .offset = address, .code = *code};
        hlist_add_head_rcu(&known->link, &known_texts[hash_64(address, TEXT_BITS)]);
        known_text_count++;
    }
    return known;
}

const char *ptap_text_of(struct ptap_event *event, uint64_t address, const struct ptap_code *code)
{
    struct known_text *known = find_text(address, code);
    if (known && smp_load_acquire(&known->request.state) == PTAP_REQUEST_MET)
        return known->request.text;
    if (!ptap_sleep_begin(event))
        return NULL;
    mutex_lock(&texts_lock);
    known = find_text(address, code) ?: add_text(address, code);
    mutex_unlock(&texts_lock);
    if (known)
        ptap_request_send(&known->request);
    const char *text = known && ptap_request_await(&known->request) ? known->request.text : NULL;
    ptap_sleep_end(event);
    return text;
}

void ptap_texts_release(void)
{
    struct known_text *known;
    struct hlist_node *next;
    for (size_t bucket = 0; known_texts && bucket < 1 << TEXT_BITS; bucket++) {
        hlist_for_each_entry_safe(known, next, &known_texts[bucket], link)
        {
            kfree(known->request.text);
            kfree(known);
        }
        cond_resched();
    }
    kvfree(known_texts);
}
