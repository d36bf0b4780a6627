#include "runner/binding/late_sites.h"

#include "support/file.h"

#include <sys/mman.h>
#include <unistd.h>

static const struct binding *keep(struct module *module, const void *bytes, size_t size)
{
    return arena_copy(&module->bindings, bytes, size);
}

/* Its strings lie in `pool`. */
static struct ptap_site site_of(const struct module *module, uint32_t pattern,
                                const struct binding_site *bound, const char *pool, uint32_t number)
{
    const struct ptap_pattern *source = &module->patterns[pattern];
    struct ptap_site site =
        module
            ->models[source->first_model + (bound->model < source->model_count ? bound->model : 0)];
    return (struct ptap_site){.handler = site.handler,
                              .kind = bound->kind,
                              .flags = bound->flags,
                              .probe = site.probe,
                              .scope = source->scope,
                              .object = PTAP_NONE,
                              .address = bound->address,
                              .parameter = bound->parameter,
                              .spread = bound->spread,
                              .point = pool + bound->point,
                              .function = pool + bound->function,
                              .semaphore = bound->semaphore,
                              .provider = pool + bound->provider,
                              .name = pool + bound->name,
                              .format = pool + bound->format,
                              .number = number,
                              .pattern = pattern};
}

static const struct ptap_fetch *share_fetches(struct commons *commons,
                                              const struct binding *binding, const char *pool)
{
    struct ptap_fetch *fetches = memory_resize(NULL, binding->fetch_count + 1, sizeof *fetches);
    for (uint32_t index = 0; index < binding->fetch_count; index++)
        fetches[index] = (struct ptap_fetch){pool + binding_fetches(binding)[index].code,
                                             binding_fetches(binding)[index].start};
    const struct ptap_fetch *shared =
        commons_add_table(commons, fetches, binding->fetch_count * sizeof *fetches);
    free(fetches);
    return shared;
}

bool late_sites_prepare(struct run *run, uint32_t pattern, const struct binding *binding,
                        struct late_sites *sites)
{
    struct module *module = &run->session->module;
    const char *pool = binding_pool(binding);
    *sites = (struct late_sites){pattern, .first_range = module->about.range_count};
    if (binding->site_count > module->site_room - module->site_promised)
        return false;
    sites->pool =
        commons_add_table(run->commons, pool, (const char *)binding + binding->size - pool);
    sites->fetches = sites->pool ? share_fetches(run->commons, binding, sites->pool) : NULL;
    if (!sites->fetches)
        return false;
    sites->binding = keep(module, binding, binding->size);
    module->site_promised += binding->site_count;
    module->about.range_count += binding->range_count;
    module->ranges =
        memory_resize(module->ranges, module->about.range_count + 1, sizeof *module->ranges);
    memcpy(module->ranges + sites->first_range, binding_ranges(binding),
           binding->range_count * sizeof *module->ranges);
    return true;
}

static void tell_front(struct run *run, const struct late_sites *sites, uint32_t first)
{
    struct message message = {MESSAGE_SITES, first,
                              .descriptor = memfd_create("ptap-sites", MFD_CLOEXEC)};
    file_write_descriptor(message.descriptor, sites->binding, sites->binding->size);
    text_add_bytes(&message.body, &sites->pattern, sizeof sites->pattern);
    outbox_add(run, message);
}

uint32_t late_sites_add(struct run *run, const struct late_sites *sites, bool is_internal)
{
    struct module *module = &run->session->module;
    const struct binding *binding = sites->binding;
    uint32_t first = module->site_total,
             end = is_internal ? binding->site_count : binding->visible_count;
    for (uint32_t index = is_internal ? binding->visible_count : 0; index < end; index++) {
        const struct binding_site *bound = &binding_sites(binding)[index];
        uint32_t number = module->site_total++;
        struct ptap_site *own = &module->sites[number], *shared = &run->commons->sites[number];
        *own = site_of(module, sites->pattern, bound, binding_pool(binding), number);
        own->first_range = sites->first_range + bound->first_range;
        own->range_count = bound->range_count;
        *shared = site_of(module, sites->pattern, bound, sites->pool, number);
        shared->fetches = sites->fetches + bound->first_fetch;
    }
    SHARED_SET(run->commons->about->site_count, module->site_total);
    if (!is_internal && end)
        tell_front(run, sites, first);
    return module->site_total - first;
}

void late_sites_learn(struct module *module, const struct message *message)
{
    struct text bytes = {0};
    uint32_t pattern;
    memcpy(&pattern, message->body.bytes, sizeof pattern);
    if (lseek(message->descriptor, 0, SEEK_SET) == 0 &&
        file_read_descriptor(message->descriptor, &bytes) &&
        bytes.length >= sizeof(struct binding) &&
        bytes.length == ((struct binding *)bytes.bytes)->size) {
        const struct binding *binding = keep(module, bytes.bytes, bytes.length);
        for (uint32_t index = 0, number = message->number; index < binding->visible_count;
             index++, number++)
            module->sites[number] = site_of(module, pattern, &binding_sites(binding)[index],
                                            binding_pool(binding), number);
        SHARED_SET(module->site_total, message->number + binding->visible_count);
    }
    text_release(&bytes);
}
