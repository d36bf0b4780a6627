/* See clauses.h for the lines that are read here. */
#include "translator/values/variants.h"

#include "translator/values/show.h"

enum clause_kind {
    CLAUSE_SITE,
    CLAUSE_ENTRY,
    CLAUSE_DEFINED,
    CLAUSE_SAVED,
    CLAUSE_CONSTANT,
    CLAUSE_READ,
    CLAUSE_SKIP,
    CLAUSE_WRITE,
    CLAUSE_KINDS
};

enum {
    MOST_SLOTS = 1 << 20,
};

struct variant_clause {
    enum clause_kind kind;
    int64_t number, most_arguments;
    node_list chain;
    struct showing showing; /* the code of all sites */
    struct table terms;     /* where in that each starts, plus one */
    uint32_t code;
};

struct variants {
    struct values *values;
    VECTOR(struct variant_clause) clauses;
};

static bool read_chain(struct translation *translation, char *text, node_list *chain)
{
    for (const char *part; (part = strsep(&text, "\t"));) {
        struct node *node = translation_parse_expression(translation, part, NULL, 0, NOWHERE);
        if (!node || !node_has_path(node) || (chain->count && node->kind != NODE_CAST))
            return false;
        if (chain->count)
            node->kind = NODE_DEREFERENCE;
        VECTOR_PUSH_IN(&translation->arena, chain, node);
    }
    return true;
}

static bool read_clause(struct translation *translation, char *line, struct variant_clause *clause)
{
    static const char *const words[CLAUSE_KINDS] = {"site",     "entry", "defined", "saved",
                                                    "constant", "read",  "skip",    "write"};
    const char *word = strsep(&line, " ");
    while (clause->kind < CLAUSE_KINDS && strcmp(words[clause->kind], word) != 0)
        clause->kind++;
    if (clause->kind == CLAUSE_KINDS || !line)
        return false;
    clause->number = strtoll(line, &line, 10);
    if (clause->kind <= CLAUSE_ENTRY) {
        clause->most_arguments = strtoll(line, NULL, 10);
        return true;
    }
    return (clause->kind < CLAUSE_READ || (uint64_t)clause->number < MOST_SLOTS) &&
           read_chain(translation, line, &clause->chain);
}

struct variants *variants_read(struct translation *translation, const char *clauses)
{
    struct variants *variants = ARENA_NEW(&translation->arena, struct variants);
    char *rest = arena_string(&translation->arena, clauses);
    variants->values = values_of(translation);
    for (char *line; (line = strtok_r(rest, "\n", &rest));) {
        VECTOR_PUSH_IN(&translation->arena, &variants->clauses, {0});
        if (!read_clause(translation, line, &VECTOR_LAST(&variants->clauses)))
            return NULL;
    }
    return variants->clauses.count && variants->clauses.items[0].kind == CLAUSE_SITE ? variants
                                                                                     : NULL;
}

static bool resolve_chain(struct values *values, const struct site *site, const node_list *chain,
                          struct resolved *resolved)
{
    for (size_t index = 0;; index++) {
        if (!resolve(values, site, chain->items[index], resolved))
            return false;
        if (index + 1 == chain->count)
            return true;
        chain->items[index + 1]->operand->detail =
            detail_of_resolved(values, chain->items[index], resolved);
    }
}

static uint32_t encode_term(struct variant_clause *clause, const struct term *term)
{
    void **start = table_slot_bytes(&clause->terms, &term, sizeof term);
    if (!*start) {
        *start = (void *)(clause->showing.whole.length + 1);
        encode_value(&clause->showing.whole, term);
    }
    return (uintptr_t)*start - 1;
}

static bool refuse(const struct node *node, const char *cause, struct failure *failure)
{
    struct text text = {0};
    print_node(&text, node);
    failure_set(failure, "cannot use %s: %s", text_string(&text), cause);
    text_release(&text);
    return false;
}

/* At a return, a parameter has been read at the entry if it is to be read at all. */
static bool fetch(struct values *values, const struct site *site, struct variant_clause *clause,
                  struct resolved *resolved, bool is_found, uint32_t *start)
{
    const struct node *node = VECTOR_LAST(&clause->chain);
    struct frame *frame = &resolved->frame;
    bool is_string = node->pretty || node_is_variable_set(node);
    if (!is_found && clause->kind == CLAUSE_SKIP && !is_string) {
        *start = encode_term(clause, term_constant(&values->terms, 0));
        return true;
    }
    if (!is_found)
        return false;
    if (site->kind == PTAP_SITE_RETURN && !resolved->is_of_return &&
        (node->kind == NODE_TARGET || node->kind == NODE_AT_VAR) && node_has_path(node))
        return frame_fail(frame, "here it is no result, so put @entry() around it");
    fetcher_warn(values, node, resolved);
    const struct term *term =
        clause->kind == CLAUSE_WRITE
            ? fetcher_store_term(node, resolve_arguments(values, node).count, resolved)
            : resolved->term;
    if (is_string && clause->kind != CLAUSE_WRITE)
        *start = show_resolved(&clause->showing, site, node, resolved, &(struct demands){0});
    else if (term)
        *start = encode_term(clause, term);
    else
        return false;
    return true;
}

static bool holds(struct values *values, const struct site *site, struct variant_clause *clause,
                  struct resolved *resolved, uint32_t *start)
{
    bool is_found = resolve_chain(values, site, &clause->chain, resolved);
    struct frame *frame = &resolved->frame;
    switch (clause->kind) {
    case CLAUSE_DEFINED:
        return (is_found && !resolved_is_junk(resolved)) == clause->number ||
               frame_fail(frame, "the module has no handler for what @defined says of it here");
    case CLAUSE_SAVED:
        return !is_found || !resolved->is_of_return ||
               frame_fail(frame, "here it is a result, which the module does not expect");
    case CLAUSE_CONSTANT:
        return is_found && ((resolved->term && resolved->term->operation == PTAP_OP_CONSTANT &&
                             (int64_t)resolved->term->number == clause->number) ||
                            frame_fail(frame, "the module has it as the constant %lld",
                                       (long long)clause->number));
    default:
        return fetch(values, site, clause, resolved, is_found, start);
    }
}

static bool is_end(const struct variants *variants, const struct variant_clause *clause)
{
    return clause == variants->clauses.items + variants->clauses.count;
}

/* Whether the clauses that follow `head` hold. A failed @defined is the least telling cause. */
static bool fits(struct variants *variants, struct variant_clause *head, const struct site *site,
                 fetch_list *fetches, struct variant_choice *choice, struct failure *failure)
{
    *choice = (struct variant_choice){head->number, fetches->count};
    for (struct variant_clause *clause = head + 1;
         !is_end(variants, clause) && clause->kind > CLAUSE_ENTRY; clause++) {
        struct resolved resolved;
        uint32_t start = 0;
        bool is_met = holds(variants->values, site, clause, &resolved, &start);
        if (!is_met && (clause->kind != CLAUSE_DEFINED || !*failure->message))
            refuse(VECTOR_LAST(&clause->chain), resolved.frame.failure.message, failure);
        arena_release(&variants->values->scratch);
        if (!is_met) {
            fetches->count = choice->first_fetch;
            return false;
        }
        while (clause->kind >= CLAUSE_READ &&
               fetches->count <= choice->first_fetch + (size_t)clause->number)
            VECTOR_PUSH(fetches, {0});
        if (clause->kind >= CLAUSE_READ)
            fetches->items[choice->first_fetch + clause->number] = (struct fetch){clause, 0, start};
    }
    return true;
}

static bool has_entry_half(struct variants *variants, struct variant_clause *head,
                           const struct site *site, fetch_list *fetches,
                           struct variant_match *match, struct failure *failure)
{
    for (struct variant_clause *clause = head + 1;
         !is_end(variants, clause) && clause->kind != CLAUSE_SITE; clause++) {
        if (clause->kind != CLAUSE_ENTRY)
            continue;
        if (site->kind != PTAP_SITE_RETURN)
            return fail(failure, "it has no entry at which values could be saved");
        if (!match->entry_site)
            match->entry_site = entry_site_for(variants->values, site);
        if (fits(variants, clause, match->entry_site, fetches, &match->entry, failure))
            return true;
    }
    return !match->entry_site;
}

bool variants_match(struct variants *variants, const struct site *site, fetch_list *fetches,
                    struct variant_match *match, struct failure *failure)
{
    *failure->message = 0;
    VECTOR_EACH (head, &variants->clauses) {
        *match = (struct variant_match){0};
        if (head->kind != CLAUSE_SITE)
            continue;
        if (site->flags & PTAP_SITE_TRACE && site->parameter > head->most_arguments) {
            failure_set(failure, "it has more arguments than the module can show");
            continue;
        }
        if (!fits(variants, head, site, fetches, &match->own, failure))
            continue;
        if (has_entry_half(variants, head, site, fetches, match, failure))
            return true;
        fetches->count = match->own.first_fetch;
    }
    return false;
}

void variants_finish(struct variants *variants, fetch_list *fetches, struct text *pool)
{
    VECTOR_EACH (clause, &variants->clauses) {
        clause->code = pool->length;
        text_add_bytes(pool, clause->showing.whole.bytes, clause->showing.whole.length);
        showing_release(&clause->showing);
        table_release(&clause->terms);
    }
    VECTOR_EACH (fetch, fetches)
        fetch->code = fetch->clause ? fetch->clause->code : 0;
}
