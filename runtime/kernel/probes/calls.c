#include "runtime/kernel/probes/calls.h"

#include "runtime/system_calls/table.h"

/* Two lists for each number: the entry's and the return's. All unknown numbers share the last two.
 */
static const struct ptap_site ***call_lists;
static const struct ptap_site **call_sites;

/* Returns the room that the lists take. It fills them in, if that room has been made. */
static size_t make_call_lists(void)
{
    size_t length = 0;
    for (size_t list = 0; list < 2 * (ptap_system_call_count + 1); list++) {
        if (call_sites)
            call_lists[list] = call_sites + length;
        PTAP_EACH_SITE(site)
        {
            if (site->kind != (list % 2 ? PTAP_SITE_SYSCALL_RETURN : PTAP_SITE_SYSCALL) ||
                (site->flags & PTAP_SITE_ONE_CALL && site->parameter != list / 2))
                continue;
            if (call_sites)
                call_sites[length] = site;
            length++;
        }
        length++;
    }
    return length;
}

bool ptap_calls_start(void)
{
    if (!(ptap_run.kinds & (PTAP_KIND(SYSCALL) | PTAP_KIND(SYSCALL_RETURN))))
        return true;
    call_lists = kvcalloc(2 * (ptap_system_call_count + 1), sizeof *call_lists, PTAP_GFP);
    call_sites = call_lists ? kvcalloc(make_call_lists(), sizeof *call_sites, PTAP_GFP) : NULL;
    return call_sites && make_call_lists();
}

void ptap_calls_release(void)
{
    kvfree(call_lists);
    kvfree(call_sites);
    call_lists = NULL;
    call_sites = NULL;
}

const struct ptap_site *const *ptap_sites_of_call(long number, bool has_returned)
{
    static const struct ptap_site *const none[] = {NULL};
    size_t row = min_t(size_t, (unsigned)number, ptap_system_call_count);
    return call_sites ? call_lists[2 * row + has_returned] : none;
}
