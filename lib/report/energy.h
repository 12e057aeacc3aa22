/* The parts of a report on energy. For a profile without it, the text has nothing and the JSON a null. */
#ifndef LAPSE_REPORT_ENERGY_H
#define LAPSE_REPORT_ENERGY_H

#include "report/page.h"

/* energy.c */
void put_energy(struct page *page);
void add_energy_notes(struct buffer *notes, const struct page *page);

/* json_energy.c */
void json_energy(struct page *page);

#endif
