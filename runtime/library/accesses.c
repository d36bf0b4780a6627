#include "runtime/library/accesses.h"

#include "runtime/core/embedded.h"
#include "runtime/library/decimal.h"
#include "runtime/library/float.h"

enum {
    MOST_PLACES = 40,
};

static bool is_single(const struct ptap_site *site)
{
    return site->spread & PTAP_DATA_FLOAT && site->parameter == sizeof(uint32_t);
}

int64_t ptap_access_value(struct ptap_context *context, bool is_after)
{
    const struct ptap_host_context *host = ptap_host(context);
    uint64_t bytes = is_after ? host->access.after : host->access.before;
    unsigned spare = 8 * (sizeof bytes - host->site->parameter);
    if (is_single(host->site))
        return (int64_t)ptap_float_from_single((uint32_t)bytes);
    return host->site->spread & PTAP_DATA_SIGNED ? (int64_t)(bytes << spare) >> spare
                                                 : (int64_t)bytes;
}

/* With the fewest places that tell it from its neighbours. */
static void format_float(const struct ptap_site *site, uint64_t value, char *buffer, size_t size)
{
    for (int places = 1; places <= MOST_PLACES; places++) {
        uint64_t parsed;
        ptap_decimal_format(buffer, size, value, places);
        if (!ptap_decimal_parse(buffer, &parsed) || parsed == value ||
            (is_single(site) && ptap_float_to_single(parsed) == ptap_float_to_single(value)))
            return;
    }
}

void ptap_access_text(struct ptap_context *context, bool is_after, char *buffer, size_t size)
{
    const struct ptap_site *site = ptap_host(context)->site;
    int64_t value = ptap_access_value(context, is_after);
    if (site->spread & PTAP_DATA_FLOAT)
        format_float(site, value, buffer, size);
    else
        ptap_format(buffer, size,
                    site->spread & PTAP_DATA_SIGNED     ? "%lld"
                    : site->spread & PTAP_DATA_UNSIGNED ? "%llu"
                                                        : "0x%llx",
                    (long long)value);
}
