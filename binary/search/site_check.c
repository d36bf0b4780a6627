/* The start of a frame description is believed. Any other address is judged by a *survey* of the
   code around it, which follows the flow of control from that code's start, and so passes over data
   that a plain decoding would take for instructions. */
#include "binary/search/site_check.h"

#include "binary/dwarf/frames.h"
#include "binary/elf/instruction.h"

#include <inttypes.h>

enum {
    SAMPLE_SIZE = 32,
};

/* What a survey has found out about a byte. */
enum {
    STARTS = 1,    /* an instruction that control reaches */
    CONTINUES = 2, /* likewise */
    IS_READ = 4,
    IS_POINTED_TO = 8,
};

static uint8_t *finding_at(const struct code_survey *survey, uint64_t address)
{
    return address - survey->start < survey->end - survey->start
               ? &survey->findings[address - survey->start]
               : NULL;
}

static bool is_reached(const struct code_survey *survey, uint64_t address)
{
    return *finding_at(survey, address) & (STARTS | CONTINUES);
}

static bool decode_likely(const struct binary *binary, uint64_t address,
                          struct instruction *instruction)
{
    return instruction_at(binary, address, instruction) &&
           !(instruction->flags & INSTRUCTION_UNLIKELY) &&
           (!instruction_destination(instruction) ||
            binary_is_code(binary, instruction_destination(instruction)));
}

static void note(struct code_survey *survey, const struct instruction *instruction)
{
    for (uint64_t at = instruction->address; at < instruction_end(instruction) && at < survey->end;
         at++)
        *finding_at(survey, at) |= at == instruction->address ? STARTS : CONTINUES;
    uint8_t *referred = finding_at(survey, instruction_reference(instruction));
    if (referred)
        *referred |= instruction->flags & INSTRUCTION_ADDRESS ? IS_POINTED_TO : IS_READ;
    survey->has_computed_jump |= instruction->flow == FLOW_INDIRECT_JUMP;
}

/* Sites in one function are asked about in a row, so the last survey is kept. */
static const struct code_survey *survey_code(struct binary *binary, uint64_t start, uint64_t end)
{
    struct code_survey *survey = &binary->survey;
    if (survey->findings && survey->start == start && survey->end == end)
        return survey;
    free(survey->findings);
    *survey = (struct code_survey){start, end, .findings = memory_allocate(end - start)};
    bool is_described = binary_frame_entry(binary, start);
    VECTOR(uint64_t) pending = {0};
    VECTOR_PUSH(&pending, start);
    while (pending.count) {
        struct instruction each = {.address = pending.items[--pending.count]};
        while (instruction_goes_on(&each) && finding_at(survey, instruction_end(&each)) &&
               !(*finding_at(survey, instruction_end(&each)) & STARTS)) {
            bool may_be_past_end = instruction_is_call(&each); /* of one that never returns */
            if (!(is_described ? instruction_at : decode_likely)(binary, instruction_end(&each),
                                                                 &each)) {
                survey->has_nonsense |= !may_be_past_end;
                break;
            }
            note(survey, &each);
            if (instruction_destination(&each))
                VECTOR_PUSH(&pending, instruction_destination(&each));
        }
    }
    VECTOR_RELEASE(&pending);
    return survey;
}

static bool fail_within(struct failure *failure, uint64_t address, uint64_t start)
{
    return fail(failure, "no instruction starts at %#" PRIx64 "; one starts at %#" PRIx64, address,
                start);
}

static bool fail_as_data(struct failure *failure, uint64_t address)
{
    return fail(failure, "the bytes at %#" PRIx64 " look like data: they do not decode as code",
                address);
}

/* The first few instructions only: further on, real code may have one that the decoder lacks. */
static bool runs_sensibly(const struct binary *binary, uint64_t address, uint64_t end)
{
    struct instruction each = {.address = address};
    while (each.flow == FLOW_NEXT && instruction_goes_on(&each) && instruction_end(&each) < end &&
           instruction_end(&each) - address < SAMPLE_SIZE)
        if (!decode_likely(binary, instruction_end(&each), &each))
            return false;
    return true;
}

/* No frame description covers the symbol's start. One with no type may well be a table's. */
static bool check_symbol(struct binary *binary, const struct symbol *symbol, uint64_t end,
                         struct failure *failure)
{
    bool is_label =
        symbol->type == STT_NOTYPE && symbol->address != elf64_getehdr(binary->file.elf)->e_entry;
    return (is_label ? !survey_code(binary, symbol->address, end)->has_nonsense
                     : runs_sensibly(binary, symbol->address, end)) ||
           fail_as_data(failure, symbol->address);
}

/* Only a jump table, an exception or another function leads here, if anything does. Decoding starts
   after the last instruction that was reached, or at a function's symbol if that is nearer. */
static bool check_unreached(struct binary *binary, const struct code_survey *survey,
                            uint64_t address, const struct symbol *symbol, struct failure *failure)
{
    uint64_t from = address;
    for (;; from--) {
        if (symbol && symbol->address == from && symbol->type != STT_NOTYPE)
            break;
        if (*finding_at(survey, from) & (IS_READ | (survey->has_computed_jump ? 0 : IS_POINTED_TO)))
            return fail(failure, "%#" PRIx64 " is in data that the code before it refers to",
                        address);
        if (from == survey->start || is_reached(survey, from - 1))
            break;
    }
    struct instruction each = {.address = from};
    while (instruction_end(&each) < address)
        if (!decode_likely(binary, instruction_end(&each), &each))
            return fail_as_data(failure, each.address > from ? each.address : from);
    if (instruction_end(&each) != address)
        return fail_within(failure, address, each.address);
    return runs_sensibly(binary, address, survey->end) || fail_as_data(failure, address);
}

static bool check_not_within(const struct code_survey *survey, uint64_t address,
                             struct failure *failure)
{
    if (!(*finding_at(survey, address) & CONTINUES))
        return true;
    uint64_t start = address - 1;
    while (!(*finding_at(survey, start) & STARTS))
        start--;
    return fail_within(failure, address, start);
}

static bool check_in_code(struct binary *binary, uint64_t start, uint64_t end, uint64_t address,
                          const struct symbol *symbol, struct failure *failure)
{
    const struct code_survey *survey = survey_code(binary, start, end);
    return check_not_within(survey, address, failure) &&
           (*finding_at(survey, address) == STARTS ||
            *finding_at(survey, address) == (STARTS | IS_POINTED_TO) ||
            check_unreached(binary, survey, address, symbol, failure));
}

/* A symbol's size is no more to be trusted than its address. */
static uint64_t within_file(const struct binary *binary, uint64_t start, uint64_t end)
{
    size_t size;
    binary_bytes(binary, start, &size);
    return end - start < size ? end : start + size;
}

/* The code before a symbol may run on over its start. */
static bool check_code_before(struct binary *binary, uint64_t address, struct failure *failure)
{
    const struct symbol *before = symbol_covering(binary, binary_symbols(binary), address - 1);
    if (!before || !before->code || (before->size && before->address + before->size <= address))
        return true;
    uint64_t end = before->size ? before->address + before->size : address + 1;
    const struct code_survey *survey =
        survey_code(binary, before->address, within_file(binary, before->address, end));
    return !finding_at(survey, address) || (before->type == STT_NOTYPE && survey->has_nonsense) ||
           check_not_within(survey, address, failure);
}

/* An executable segment may hold constants too. A file with no sections cannot tell. */
static bool is_in_code_section(const struct binary *binary, uint64_t address)
{
    return binary_is_code(binary, address) &&
           (!elf_nextscn(binary->file.elf, NULL) || binary_section_end(binary, address) > address);
}

bool binary_check_site(struct binary *binary, uint64_t address, struct failure *failure)
{
    if (!is_in_code_section(binary, address))
        return fail(failure, "%#" PRIx64 " is in no section of code", address);
    const struct frame_entry *frame = binary_frame_entry(binary, address);
    if (frame && frame->common->is_signal_frame) /* It starts a byte early. */
        frame = NULL;
    if (frame && frame->start == address)
        return true;
    struct symbol_list *list = binary_symbols(binary);
    const struct symbol *symbol = symbol_covering(binary, list, address);
    if (symbol && !symbol->code)
        return fail(failure, "%#" PRIx64 " is in %s, which is data", address, symbol->name);
    if (frame && symbol && symbol->address == address && symbol->size > frame->end - address &&
        !symbol->stub)
        return fail(failure,
                    "the symbol at %#" PRIx64 " does not fit the unwind data, by which a function "
                    "runs from %#" PRIx64 " to %#" PRIx64,
                    address, frame->start, frame->end);
    uint64_t start = frame ? frame->start : symbol ? symbol->address : address;
    uint64_t end = within_file(binary, start,
                               frame    ? frame->end
                               : symbol ? symbol_end(binary, list, symbol)
                                        : address);
    if (end <= address)
        return fail(failure, "neither unwind data nor a symbol says that %#" PRIx64 " is code",
                    address);
    if (!frame &&
        !(check_code_before(binary, start, failure) && check_symbol(binary, symbol, end, failure)))
        return false;
    return start == address || check_in_code(binary, start, end, address, symbol, failure);
}

/* In a stripped program without unwind data, the note and its nop are all that there is. */
static bool is_undescribed_code(struct binary *binary, uint64_t address)
{
    uint64_t start, end;
    return is_in_code_section(binary, address) &&
           !binary_code_around(binary, address, &start, &end);
}

bool binary_check_marker(struct binary *binary, uint64_t address, struct failure *failure)
{
    struct instruction instruction;
    return (is_undescribed_code(binary, address) || binary_check_site(binary, address, failure)) &&
           ((instruction_at(binary, address, &instruction) && instruction_is_nop(&instruction)) ||
            fail(failure, "its note points to %#" PRIx64 ", where there is no nop", address));
}
