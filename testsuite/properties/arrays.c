/* Random operations on arrays of random shapes, against a plain list.

   `arrays SEED` writes a script that does an operation whenever step_N() is called.
   `arrays SEED STEPS EXPECTED` makes the calls, and writes what that script should print. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"

#define ARRAYS 9
#define KEYS_MAX 9
#define CELLS 6000
#define ENTRIES_MAX 6000
#define STRING_MAX 4094 /* what user_string() can give */
/* Up to this limit a sort orders only the entries that the loop will see. */
#define SELECTION_MAX 30

enum values {
    LONGS,
    STRINGS,
    STATISTICS
};
enum bound {
    GROWS,
    OVERFLOWS,
    WRAPS
};
/* clang-format off */
enum operation { PUT, ADD, GET, HAS, REMOVE, HAS_SLICE, LIST_SLICE, REMOVE_SLICE, LIST, CLEAR,
                 SORT, OPERATIONS = SORT + 4 };
enum column { FIRST_KEY, LAST_KEY, VALUE, SUM, MIN, MAX, AVERAGE, COLUMNS };
/* clang-format on */

/* Keys and string values are indexes into `numbers` or `strings`. */
struct entry {
    uint16_t keys[KEYS_MAX], string;
    int64_t value, sum, min, max, in_bucket; /* a statistic's value is its count */
};

struct array {
    unsigned key_count, string_keys, limit, slice_key, count;
    enum values values;
    enum bound bound;
    bool is_linear;
    struct order {
        enum column column;
        int direction;
    } orders[OPERATIONS - SORT];
    struct entry entries[ENTRIES_MAX + 1];
};

static struct array arrays[ARRAYS];
static int64_t numbers[CELLS];
static char *strings[CELLS];
static FILE *expected;

#define STEP(n)                                                                                    \
    __attribute__((noipa)) void step_##n(long operation, const long *keys, long number,            \
                                         const char *text)                                         \
    {                                                                                              \
        __asm__ volatile("" : : "r"(operation), "r"(keys), "r"(number), "r"(text) : "memory");     \
    }
/* clang-format off */
STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8)
static void (*const steps[ARRAYS])(long, const long *, long, const char *) = {
    step_0, step_1, step_2, step_3, step_4, step_5, step_6, step_7, step_8};
/* clang-format on */

/* Strings differ in one byte anywhere, or only in length; numbers often only in high bits. */
static void make_cell(unsigned index)
{
    numbers[index] = index % 3 ? any_number() : (int64_t)((uint64_t)index << choose(52));
    size_t length = choose(200) ? choose(choose(8) ? 34 : 300) : STRING_MAX - choose(3);
    free(strings[index]);
    if (!(strings[index] = calloc(1, length + 1)))
        exit(1);
    memset(strings[index], 'a', length);
    for (unsigned changes = length ? choose(3) : 0; changes--;)
        strings[index][choose(length)] = "bcdefghABC019_"[choose(14)];
}

static bool is_repeated(unsigned index)
{
    for (unsigned earlier = 0; earlier < index; earlier++)
        if (numbers[earlier] == numbers[index] || strcmp(strings[earlier], strings[index]) == 0)
            return true;
    return false;
}

static void make_shape(struct array *array, unsigned index, unsigned seed)
{
    static const unsigned key_counts[] = {1, 1, 1, 2, 2, 3, 5, KEYS_MAX};
    static const unsigned limits[] = {1, 2, 7, 32, 33, 100, 500, 1024};
    array->values = index % 3;
    array->bound = index < 6 ? GROWS : (index + seed) % 3 ? WRAPS : OVERFLOWS;
    array->key_count = index < 3 ? 1 : ONE_OF(key_counts);
    array->string_keys = index < 3 ? (index + seed) % 2 : choose(1U << array->key_count);
    array->limit = array->bound == GROWS ? ENTRIES_MAX : ONE_OF(limits);
    array->slice_key = choose(array->key_count);
    array->is_linear = choose(2);
    for (unsigned i = 0; i < COUNT_OF(array->orders); i++) {
        array->orders[i].column = choose(array->values == STATISTICS ? COLUMNS : SUM);
        array->orders[i].direction = i % 2 ? 1 : -1;
    }
}

static bool is_string_key(const struct array *array, unsigned key)
{
    return array->string_keys >> key & 1;
}

/* The script. Its macros stand for the keys, the array and an entry's value. */

static void write_keys(const struct array *array, const char *macro, char letter, int marked,
                       const char *mark)
{
    printf("%s", macro);
    for (unsigned key = 0; key < array->key_count; key++) {
        printf("%s", key ? ", " : "");
        if (letter == '*' && key != array->slice_key)
            printf("*");
        else
            printf("%c%u%s", letter == '*' ? 'k' : letter, key, (int)key == marked ? mark : "");
    }
}

static void write_sort(const struct array *array, unsigned index, const struct order *order)
{
    static const char *const extractors[COLUMNS] = {
        [VALUE] = "", [SUM] = " @sum", [MIN] = " @min", [MAX] = " @max", [AVERAGE] = " @avg"};
    const char *sign = order->direction > 0 ? "+" : "-";
    int key = order->column == FIRST_KEY ? 0 : (int)array->key_count - 1;
    write_keys(array, "foreach ([", 'j', order->column < VALUE ? key : -1, sign);
    printf("] in a%u", index);
    if (order->column >= VALUE)
        printf("%s%s", extractors[order->column], sign);
    printf(" limit n) @row%u\n", index);
}

static void write_macros(const struct array *array, unsigned n)
{
    printf("@define keys%u %%(", n);
    write_keys(array, " ", 'k', -1, "");
    printf(" %%)\n@define slice%u %%(", n);
    write_keys(array, " ", '*', -1, "");
    printf(" %%)\n@define seen%u %%(", n);
    write_keys(array, " ", 'j', -1, "");
    printf(" %%)\n@define show%u(e) %%( ", n);
    if (array->values != STATISTICS)
        printf("println(@e)");
    else
        printf("if (!@count(@e)) println(0) else printdln(\" \", @count(@e), @sum(@e), @min(@e), "
               "@max(@e), @avg(@e), %s)",
               array->is_linear ? "@hist_linear(@e, -20, 100, 10)[4]" : "@hist_log(@e)[69]");
    printf(" %%)\n@define row%u %%( { printd(\",\", @seen%u, \"\"); @show%u(a%u[@seen%u]) } %%)\n",
           n, n, n, n, n);
}

static void write_handler(const struct array *array, unsigned n)
{
    static const char *const changes[][2] = {
        {"= n", "+= n"}, {"= user_string($text)", ".= user_string($text)"}, {"<<< n", "<<< n"}};
    /* A # stands for the array's number. */
    static const char *const statements[SORT] = {
        [GET] = "{ @show#(a#[@keys#]) }",
        [HAS] = "println([@keys#] in a#)",
        [REMOVE] = "delete a#[@keys#]",
        [HAS_SLICE] = "println([@slice#] in a#)",
        [LIST_SLICE] = "foreach ([@seen#] in a#[@slice#]) @row#",
        [REMOVE_SLICE] = "delete a#[@slice#]",
        [LIST] = "foreach ([@seen#] in a# limit n) @row#",
        [CLEAR] = "delete a#",
    };
    printf("probe process.function(\"step_%u\") {\no = $operation; n = $number\n", n);
    for (unsigned key = 0; key < array->key_count; key++)
        printf("k%u = %s($keys[%u])\n", key, is_string_key(array, key) ? "user_string" : "", key);
    for (unsigned operation = 0; operation < OPERATIONS; operation++) {
        printf("if (o == %u) ", operation);
        if (operation <= ADD) {
            printf("try { a%u[@keys%u] %s } catch { println(\"full\") }\n", n, n,
                   changes[array->values][operation]);
        } else if (operation >= SORT) {
            write_sort(array, n, &array->orders[operation - SORT]);
        } else {
            for (const char *letter = statements[operation]; *letter; letter++)
                putchar(*letter == '#' ? '0' + (int)n : *letter);
            puts(";");
        }
    }
    puts("}");
}

static void write_script(void)
{
    for (unsigned n = 0; n < ARRAYS; n++) {
        const struct array *array = &arrays[n];
        printf("global a%u%s", n, array->bound == WRAPS ? "%" : "");
        if (array->bound != GROWS)
            printf("[%u]", array->limit);
        puts("");
        write_macros(array, n);
        write_handler(array, n);
    }
}

/* The model. */

static void show(const struct array *array, const struct entry *entry)
{
    if (array->values == STRINGS)
        fprintf(expected, "%s\n", entry ? strings[entry->string] : "");
    else if (array->values == LONGS || !entry)
        fprintf(expected, "%" PRId64 "\n", entry ? entry->value : 0);
    else
        fprintf(expected,
                "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
                entry->value, entry->sum, entry->min, entry->max, entry->sum / entry->value,
                entry->in_bucket);
}

static void show_row(const struct array *array, const struct entry *entry)
{
    for (unsigned key = 0; key < array->key_count; key++)
        if (is_string_key(array, key))
            fprintf(expected, "%s,", strings[entry->keys[key]]);
        else
            fprintf(expected, "%" PRId64 ",", numbers[entry->keys[key]]);
    show(array, entry);
}

static void drop(struct array *array, struct entry *entry)
{
    memmove(entry, entry + 1, (&array->entries[--array->count] - entry) * sizeof *entry);
}

static struct entry *find(struct array *array, const struct entry *wanted)
{
    for (unsigned i = 0; i < array->count; i++)
        if (memcmp(array->entries[i].keys, wanted->keys, sizeof wanted->keys) == 0)
            return &array->entries[i];
    return NULL;
}

static void change(struct array *array, struct entry *entry, const struct entry *wanted,
                   bool replaces, int64_t number)
{
    if (!entry && array->count == array->limit && array->bound == OVERFLOWS) {
        fputs("full\n", expected);
        return;
    }
    if (!entry && array->count == array->limit)
        drop(array, array->entries);
    if (!entry)
        *(entry = &array->entries[array->count++]) = *wanted;
    entry->string = wanted->string;
    if (array->values != STATISTICS) {
        entry->value = (int64_t)((replaces ? 0 : (uint64_t)entry->value) + number);
        return;
    }
    entry->min = !entry->value || number < entry->min ? number : entry->min;
    entry->max = !entry->value || number > entry->max ? number : entry->max;
    entry->sum = (int64_t)((uint64_t)entry->sum + number);
    entry->in_bucket += array->is_linear ? number >= 10 && number < 20 : number / 16 == 1;
    entry->value++;
}

static int compare(const struct array *array, const struct order *order, const struct entry *left,
                   const struct entry *right)
{
    unsigned key = order->column == FIRST_KEY ? 0 : array->key_count - 1;
    if (order->column < VALUE && is_string_key(array, key))
        return strcmp(strings[left->keys[key]], strings[right->keys[key]]);
    if (order->column == VALUE && array->values == STRINGS)
        return strcmp(strings[left->string], strings[right->string]);
    int64_t cells[2];
    for (int side = 0; side < 2; side++) {
        const struct entry *entry = side ? right : left;
        int64_t number = numbers[entry->keys[key]];
        int64_t average = order->column == AVERAGE ? entry->sum / entry->value : 0;
        cells[side] = (int64_t[]){number,     number,     entry->value, entry->sum,
                                  entry->min, entry->max, average}[order->column];
    }
    return (cells[0] > cells[1]) - (cells[0] < cells[1]);
}

static void sort(struct array *array, const struct order *order, int64_t limit)
{
    unsigned head = limit > SELECTION_MAX ? array->count : limit;
    for (unsigned i = 1; limit > 0 && i < array->count; i++) {
        struct entry moved = array->entries[i];
        unsigned end = i < head ? i : head, low = 0, high = end;
        while (low < high) {
            unsigned middle = (low + high) / 2;
            if (compare(array, order, &moved, &array->entries[middle]) * order->direction < 0)
                high = middle;
            else
                low = middle + 1;
        }
        if (low == end)
            continue;
        memmove(&array->entries[low + 1], &array->entries[low], (i - low) * sizeof moved);
        array->entries[low] = moved;
    }
}

static void visit_slice(struct array *array, enum operation operation, const struct entry *wanted)
{
    bool is_there = false;
    for (unsigned i = 0; i < array->count; i++) {
        struct entry *entry = &array->entries[i];
        if (entry->keys[array->slice_key] != wanted->keys[array->slice_key])
            continue;
        is_there = true;
        if (operation == LIST_SLICE) {
            show_row(array, entry);
        } else if (operation == REMOVE_SLICE) {
            drop(array, entry);
            i--;
        }
    }
    if (operation == HAS_SLICE)
        fprintf(expected, "%d\n", is_there);
}

static void perform(struct array *array, enum operation operation, struct entry *wanted,
                    int64_t number)
{
    struct entry *entry = find(array, wanted);
    if (operation == ADD && array->values == STRINGS && entry)
        operation = PUT; /* the model has only the strings of its table */
    if (operation <= ADD && array->bound == GROWS && array->count == array->limit)
        operation = REMOVE;
    long keys[KEYS_MAX];
    for (unsigned key = 0; key < array->key_count; key++)
        keys[key] = is_string_key(array, key) ? (long)strings[wanted->keys[key]]
                                              : numbers[wanted->keys[key]];
    steps[array - arrays](operation, keys, number, strings[wanted->string]);

    if (operation <= ADD)
        change(array, entry, wanted, operation == PUT, number);
    else if (operation == GET)
        show(array, entry);
    else if (operation == HAS)
        fprintf(expected, "%d\n", entry != NULL);
    else if (operation == REMOVE && entry)
        drop(array, entry);
    else if (operation >= HAS_SLICE && operation <= REMOVE_SLICE)
        visit_slice(array, operation, wanted);
    else if (operation == CLEAR)
        array->count = 0;
    else if (operation >= SORT)
        sort(array, &array->orders[operation - SORT], number);
    if (operation == LIST || operation >= SORT)
        for (int64_t i = 0; i < number && i < array->count; i++)
            show_row(array, &array->entries[i]);
}

/* An array fills, is churned, and empties, in turn. */
static enum operation choose_operation(unsigned phase)
{
    static const unsigned removals[] = {2, 2, 2, 35, 75, 10};
    unsigned rare = choose(3000), usual = choose(100);
    if (rare < 24)
        return rare < 16 ? SORT + rare % 4 : rare < 19 ? LIST : HAS_SLICE + rare % 2;
    if (rare < 27 && phase >= 3)
        return rare == 24 && !choose(4) ? CLEAR : REMOVE_SLICE;
    return usual < removals[phase] ? REMOVE : usual < 85 ? PUT + choose(2) : GET + choose(2);
}

static void random_step(struct array *array, unsigned phase)
{
    static const int64_t limits[] = {-1, 0, 1, 2, 5, 10, 29, 30, 31, 100, INT64_MAX};
    enum operation operation = choose_operation(phase);
    struct entry wanted = {.string = choose(choose(2) ? 5 : CELLS)};
    bool is_known = array->count && choose(100) < (operation <= ADD ? 25 : 75);
    const struct entry *known = &array->entries[array->count ? choose(array->count) : 0];
    for (unsigned key = 0; key < array->key_count; key++)
        wanted.keys[key] = is_known && choose(20) ? known->keys[key]
                                                  : choose(choose(array->key_count) ? 4 : CELLS);
    int64_t number = operation >= LIST ? ONE_OF(limits)
                     : choose(8)       ? (int)choose(60) - 25
                                       : any_number();
    perform(array, operation, &wanted, number);
}

int main(int count, char **arguments)
{
    unsigned seed = count > 1 ? strtoul(arguments[1], NULL, 10) : 0;
    random_state = seed;
    for (unsigned n = 0; n < ARRAYS; n++)
        make_shape(&arrays[n], n, seed);
    if (count < 4) {
        write_script();
        return 0;
    }
    if (!(expected = fopen(arguments[3], "w")))
        return 1;
    for (unsigned i = 0; i < CELLS; i++)
        do
            make_cell(i);
        while (is_repeated(i));
    unsigned long total = strtoul(arguments[2], NULL, 10);
    for (unsigned long i = 0; i < total; i++)
        random_step(&arrays[choose(ARRAYS)], i * 9 / total % 6);
    for (unsigned n = 0; n < ARRAYS; n++)
        perform(&arrays[n], LIST, &(struct entry){0}, INT64_MAX);
    return fclose(expected) != 0;
}
