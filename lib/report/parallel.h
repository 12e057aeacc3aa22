/* The parts of a report on ranks, threads, teams, phases and time. */
#ifndef LAPSE_REPORT_PARALLEL_H
#define LAPSE_REPORT_PARALLEL_H

#include "profile/balance.h"
#include "profile/phases.h"
#include "report/page.h"

/* balance.c */
void put_balance(struct page *page);
void put_teams(struct page *page);

/* groups.c */
void put_ranks(struct page *page);
void put_phases(struct page *page);

/* Replaces what `stakes` holds by those of a rank that the options choose, the most self time first. */
void choose_stakes(const struct page *page, const struct profile_rank *rank, struct buffer *stakes);

/* timeline.c */
void put_timeline(struct page *page);

/* json_parallel.c */
void json_parallel(struct page *page);

#endif
