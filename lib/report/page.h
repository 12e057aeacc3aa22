/* What the parts of a report share. */
#ifndef LAPSE_REPORT_PAGE_H
#define LAPSE_REPORT_PAGE_H

#include "profile/summary.h"
#include "report/report.h"

struct page {
    const struct profile *profile;
    const struct report_options *options;
    struct summary summary;
    FILE *stream;
    struct buffer out; /* not yet written */
    struct buffer scratch;
    int error;
};

/* Writes what has gathered, if that is much, so that memory does not grow with the report. */
void page_spill(struct page *page);

void page_select(struct page *page, struct rows *rows, uint32_t thread, const struct selection *selection);

/* How long after the start of the run something came. */
static inline uint64_t page_time_ns(const struct page *page, uint64_t unix_ns)
{
    return subtract_or_zero(unix_ns, page->summary.life.start_unix_ns);
}

void text_report(struct page *page);
void json_report(struct page *page);

/* Appends what a reader must know about the figures: sentences, each with its NUL. */
void notes_gather(struct buffer *notes, const struct page *page);

const char *clock_word(enum clock_source source);

/* "SIGSEGV", or NULL for a signal without a usual name. */
const char *signal_name(uint32_t number);

#endif
