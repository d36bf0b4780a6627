/* Puts the script's text together into lines, so that a line which has lost a part is dropped
   whole. abi/gaps.h says how a loss is made known.

   The start of a line is held back until its end comes, or until lines_show() is called. If a line
   that has been shown in part then loses a part, it ends with a mark that says so. Text with a zero
   byte in it is binary and has no lines: what one handler printed is then kept or dropped, until
   one ends a line and has printed no zero byte. */
#ifndef PTAP_RUNNER_FRONT_OUTPUT_LINES_H
#define PTAP_RUNNER_FRONT_OUTPUT_LINES_H

#include "abi/gaps.h"
#include "runner/front/views/view.h"

/* A line that has not ended yet. */
struct open_line {
    struct text held;
    uint64_t records; /* that `held` came in */
    bool is_broken;   /* a part of it is lost */
    bool is_shown;    /* its start has gone out, so nothing more of it is held */
};

struct lines {
    struct view *view;
    struct open_line line; /* of the output */
    uint64_t patience_end; /* when that is shown though it is broken; or 0 */
    bool is_binary, has_lost_an_end;

    struct table writers;      /* by id, of those whose handlers have sent pieces */
    struct line_writer *piece; /* whose piece is being read, or NULL */

    uint64_t lost_records, lost_bytes; /* dropped here, as the rest of a broken line */
};

/* The usual record: whole lines, with no line open. Its text can go straight to the view. */
static inline bool lines_are_whole(const struct lines *lines, const struct ptap_record *record)
{
    return record->kind == PTAP_RECORD_TEXT && record->size &&
           ((const char *)(record + 1))[record->size - 1] == '\n' && !lines->piece &&
           !lines->is_binary && !lines->line.held.length && !lines->line.is_broken &&
           !lines->line.is_shown;
}

/* Every other record comes here first. True if the caller is to go on with it: it is no text, and
   no part of a broken line. Then lines_end_record() follows, in either case. */
bool lines_take_record(struct lines *lines, const struct ptap_record *record);
void lines_end_record(struct lines *lines, const struct ptap_record *record);
/* Adds to the output's line what the handler that is being read has printed so far. */
void lines_catch_up(struct lines *lines);
/* Lets out the start of a line. Call it only if what comes next is sure not to be lost. */
void lines_show(struct lines *lines);
/* No more will come. `outline` is that of what was lost since the last record. */
void lines_finish(struct lines *lines, uint32_t outline);

#endif
