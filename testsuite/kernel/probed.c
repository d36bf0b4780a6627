/* A kernel module to be probed. Writing a line to /proc/probed makes calls whose arguments and
   results are known, and reading the file gives the sum of what they have returned. */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#define OPAQUE __attribute__((noipa))

struct parcel {
    int weight;
    const char *label;
    unsigned urgent : 1, zone : 5;
    long sides[3];
    struct parcel *next;
};

static struct parcel second = {20, "second", 0, 17, {4, 5, 6}, NULL};
static struct parcel first = {10, "first", 1, 3, {1, 2, 3}, &second};
static long total;
static DEFINE_PER_CPU(int, processor_number);

static OPAQUE long weigh(struct parcel *parcel, int times)
{
    long weight = (long)parcel->weight * times;
    if (parcel->next)
        weight += weigh(parcel->next, times + 1);
    WRITE_ONCE(total, total + weight); /* the statement */
    return weight;
}

static OPAQUE long many(long a, long b, long c, long d, long e, long f, long seventh)
{
    return a + b + c + d + e + f + seventh;
}

static __always_inline void add_result(long result)
{
    WRITE_ONCE(total, total + result);
}

static OPAQUE long descend(int depth)
{
    long below = depth ? descend(depth - 1) : 0;
    barrier();
    return below + 1;
}

static ssize_t on_write(struct file *file, const char __user *line, size_t size, loff_t *position)
{
    total = 0;
    add_result(weigh(&first, 2));
    add_result(many(1, 2, 3, 4, 5, 6, 700));
    if (descend(50) != 51)
        goto failure;
    return size;
failure:
    pr_info("probed: a result was changed\n");
    return -EIO;
}

static int show(struct seq_file *file, void *unused)
{
    seq_printf(file, "%ld\n", total + this_cpu_read(processor_number) * (total < 0));
    return 0;
}

static int on_open(struct inode *inode, struct file *file)
{
    return single_open(file, show, NULL);
}

static const struct proc_ops operations = {.proc_open = on_open,
                                           .proc_read = seq_read,
                                           .proc_write = on_write,
                                           .proc_release = single_release};

static int __init start(void)
{
    int processor;
    for_each_possible_cpu(processor)
    {
        per_cpu(processor_number, processor) = 100 + processor;
    }
    return proc_create("probed", 0600, NULL, &operations) ? 0 : -ENOMEM;
}

static void __exit finish(void)
{
    remove_proc_entry("probed", NULL);
}

module_init(start);
module_exit(finish);
MODULE_DESCRIPTION("Functions for ptap's tests to probe");
MODULE_LICENSE("Dual MIT/GPL");
