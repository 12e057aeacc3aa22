/* The parts of the page's JSON. Each adds members to the object that is open. */
#ifndef LAPSE_HTML_DATA_H
#define LAPSE_HTML_DATA_H

#include "report/json_writer.h"

/* data_rows.c. `sites` is the flat list, the most self time first. */
void data_rows(struct page *page, const struct rows *sites);

/* data_time.c */
void data_time(struct page *page, const struct rows *sites);

/* data_incidents.c */
void data_incidents(struct page *page);

/* A site is given by its index in the profile, or null for NO_INDEX. */
static inline void data_site(struct page *page, const char *key, uint32_t site)
{
    json_if_known(page, key, site, site != NO_INDEX);
}

#endif
