/* The kernel is found by a symbol that it exports, and each section of a module by a symbol in the
   module's own table. */
#include "runtime/kernel/run/parts.h"

#include "runtime/kernel/run/output.h"
#include "runtime/values/access.h"

#include <linux/kernel_stat.h>

enum {
    LONGEST_BUILD_ID = 64,
    NOTE_ALIGNMENT = 4,
};

struct part_state {
    unsigned long bias;
    bool is_present;
};

DEFINE_MUTEX(ptap_parts_lock);
static struct part_state *part_states;
static void (*part_observer)(struct module *module, enum module_state state);
static bool watches_modules;

static void set_part(uint32_t part, bool is_present, unsigned long anchor)
{
    if (is_present)
        WRITE_ONCE(part_states[part].bias, anchor - ptap_module.kernel_parts[part].address);
    smp_store_release(&part_states[part].is_present, is_present);
}

bool ptap_part_bias(uint32_t part, unsigned long *bias)
{
    bool is_present = part_states && smp_load_acquire(&part_states[part].is_present);
    *bias = is_present ? READ_ONCE(part_states[part].bias) : 0;
    return is_present;
}

uint64_t ptap_value_kernel_bias(struct ptap_context *context, uint32_t number)
{
    const struct ptap_kernel_part *part = &ptap_module.kernel_parts[number];
    unsigned long bias;
    if (!ptap_part_bias(number, &bias))
        ptap_error(context, "the module %s is not loaded, or has dropped that variable",
                   part->module);
    return part->is_per_cpu ? (unsigned long)raw_cpu_ptr((void __percpu *)bias) : bias;
}

/* No field of a module says where its notes are, so the id is looked for among its constants. */
static bool has_build_id(struct module *module, const char *digits)
{
    uint8_t id[LONGEST_BUILD_ID];
    size_t length = min(strlen(digits) / 2, sizeof id), size;
    const char *constants = ptap_module_constants(module, &size);
    if (hex2bin(id, digits, length))
        return false;
    for (size_t offset = 0; offset + length <= size; offset += NOTE_ALIGNMENT)
        if (constants[offset] == (char)id[0] && memcmp(constants + offset, id, length) == 0)
            return true;
    return false;
}

static unsigned long module_symbol_address(struct module *module, const char *name)
{
    unsigned long address = 0;
#ifdef CONFIG_KALLSYMS
    preempt_disable();
    const struct mod_kallsyms *table = rcu_dereference_sched(module->kallsyms);
    for (unsigned index = 0; !address && index < table->num_symtab; index++)
        if (table->symtab[index].st_shndx != SHN_UNDEF &&
            strcmp(table->strtab + table->symtab[index].st_name, name) == 0)
            address = table->symtab[index].st_value;
    preempt_enable();
#endif
    return address;
}

static void locate_part(uint32_t number, struct module *module, enum module_state state)
{
    const struct ptap_kernel_part *part = &ptap_module.kernel_parts[number];
    unsigned long anchor = part->anchor ? module_symbol_address(module, part->anchor) : 0;
    if (part->is_per_cpu)
        set_part(number, true, ptap_module_per_cpu(module));
    else if (state == MODULE_STATE_LIVE && within_module_init(anchor, module))
        set_part(number, false, 0);
    else
        set_part(number, anchor || !part->anchor, anchor);
}

/* False if the module is of another build than the script's. */
static bool follow_module(struct module *module, enum module_state state)
{
    const char *checked = NULL;
    for (uint32_t number = 0; number < ptap_module.kernel_part_count; number++) {
        const struct ptap_kernel_part *part = &ptap_module.kernel_parts[number];
        if (strcmp(part->module, module->name) != 0)
            continue;
        if (state == MODULE_STATE_GOING) {
            set_part(number, false, 0);
            continue;
        }
        if (part->build_id && !checked && !has_build_id(module, checked = part->build_id))
            return false;
        locate_part(number, module, state);
    }
    return true;
}

static void refuse_module(const struct module *module)
{
    ptap_report(PTAP_RECORD_ERROR,
                "the loaded module %s is not the build that the script was built for: build the "
                "script again, with that module's debuginfo",
                module->name);
}

static int on_module_change(struct notifier_block *block, unsigned long state, void *module)
{
    mutex_lock(&ptap_parts_lock);
    if (!follow_module(module, state) && !READ_ONCE(ptap_status.failed))
        refuse_module(module);
    if (part_observer)
        part_observer(module, state);
    mutex_unlock(&ptap_parts_lock);
    return NOTIFY_DONE;
}

/* It comes after that of kprobes, which reads a new module's blacklist. */
static struct notifier_block module_watcher = {.notifier_call = on_module_change, .priority = -1};

/* A module that is not in sysfs yet will be announced once it is live. */
static bool follow_loaded_module(const char *name)
{
    struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
    struct kobject *object = modules ? kset_find_obj(modules, name) : NULL;
    struct module *module = object ? container_of(object, struct module_kobject, kobj)->mod : NULL;
    enum module_state state = module ? READ_ONCE(module->state) : MODULE_STATE_UNFORMED;
    bool fits = state == MODULE_STATE_UNFORMED || follow_module(module, state);
    if (!fits)
        refuse_module(module);
    kobject_put(object);
    return fits;
}

static bool locate_parts(void)
{
    for (uint32_t number = 0; number < ptap_module.kernel_part_count; number++) {
        const struct ptap_kernel_part *part = &ptap_module.kernel_parts[number];
        if (!*part->module)
            set_part(number, true,
                     part->is_per_cpu ? (unsigned long)&kstat
                     : part->anchor   ? (unsigned long)&init_task
                                      : 0);
        else if (!part_states[number].is_present && !follow_loaded_module(part->module))
            return false;
    }
    return true;
}

bool ptap_parts_start(void)
{
    if (!ptap_module.kernel_part_count)
        return true;
    part_states = kvcalloc(ptap_module.kernel_part_count, sizeof *part_states, PTAP_GFP);
    watches_modules = part_states && register_module_notifier(&module_watcher) == 0;
    if (!watches_modules) {
        ptap_report(PTAP_RECORD_ERROR, "the kernel has no memory for the probes");
        return false;
    }
    mutex_lock(&ptap_parts_lock);
    bool fits = locate_parts();
    mutex_unlock(&ptap_parts_lock);
    return fits;
}

void ptap_parts_finish(void)
{
    if (watches_modules)
        unregister_module_notifier(&module_watcher);
    kvfree(xchg(&part_states, NULL));
}

void ptap_parts_observe(void (*observer)(struct module *module, enum module_state state))
{
    part_observer = observer;
}
