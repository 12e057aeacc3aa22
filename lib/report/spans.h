/* The text tables of spans. */
#ifndef LAPSE_REPORT_SPANS_H
#define LAPSE_REPORT_SPANS_H

#include "report/page.h"

/* The few sites with the most self time. */
void put_top_costs(struct page *page);

/* The tree or the flat list, as the options choose. */
void put_spans(struct page *page, const struct rows *rows);

#endif
