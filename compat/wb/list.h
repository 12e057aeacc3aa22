/* The records that the program itself can ask for. The caller holds the lock. */
#ifndef LAPSE_WB_LIST_H
#define LAPSE_WB_LIST_H

#include "open.h"

struct st_wbTimerNode_t {
    struct wb_record record;
    wbTimer_t list;
    struct open_timer *open; /* NULL once it has stopped */
    TAILQ_ENTRY(st_wbTimerNode_t) by_start;
    STAILQ_ENTRY(st_wbTimerNode_t) by_stop;
    char message[];
};

struct st_wbTimer_t {
    TAILQ_HEAD(, st_wbTimerNode_t) started;
    STAILQ_HEAD(, st_wbTimerNode_t) stopped;
    uint64_t start_ns, stops;
    int64_t starts;
};

void list_begin(wbTimer_t list);

/* Frees its records, and leaves it to be begun again. */
void list_clear(wbTimer_t list);

/* Adds a record with its index, kind and message, and an open timer for it that is in no chain. NULL without memory. */
wbTimerNode_t list_add(wbTimer_t list, const struct lapse_wb_impl_call *call);

/* Frees its open timer, and past the limit the record that stopped first. */
void list_close(wbTimerNode_t node);

/* Returns how many records are missing for that limit. */
uint64_t list_write(wbTimer_t list, bool as_xml, FILE *out);

#endif
