/* The parts of a report that come from deadlines and the flight recorder. */
#ifndef LAPSE_REPORT_FLIGHT_H
#define LAPSE_REPORT_FLIGHT_H

#include "profile/misses.h"
#include "report/page.h"

/* deadlines.c */
void put_deadlines(struct page *page);

/* misses.c */
void put_incidents(struct page *page);

/* The last spans of a ring that had ended by `until_unix_ns`, with how long before that they did. */
void put_last_spans(struct page *page, const struct profile_ring *ring, uint64_t until_unix_ns);

const char *cause_word(enum miss_cause cause);

/* json_flight.c */
void json_deadlines(struct page *page);
void json_incidents(struct page *page);
void json_last_spans(struct page *page, const struct profile_ring *ring, uint64_t until_unix_ns);

/* The places in a ring of its last `most` spans that had ended by `until_unix_ns`. */
struct ring_part {
    size_t first, count;
};

struct ring_part ring_tail(const struct profile *profile, const struct profile_ring *ring, uint64_t until_unix_ns,
                           size_t most);

/* Whether the options' filter lets the incident be shown. */
bool incident_is_chosen(const struct page *page, const struct profile_incident *incident);

#endif
