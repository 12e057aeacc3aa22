/* The open timers, indexed so that no start or stop walks over the others. The caller holds the lock. */
#ifndef LAPSE_WB_OPEN_H
#define LAPSE_WB_OPEN_H

#include <sys/queue.h>

#include <lapse/lapse.h>

#include "document.h"
#include "libwb/wbTimer.h"

/* Each chain joins the timers that agree in some things, newest first. */
enum chain {
    SAME_THREAD_AND_MESSAGE,
    SAME_MESSAGE,
    SAME_THREAD_AND_KIND,
    SAME_KIND,
    SAME_THREAD, /* those that can be parents */
    CHAINS
};

struct open_link {
    LIST_ENTRY(open_link) bucket;
    uint64_t key;
    struct open_timer *timer; /* NULL while it is in no chain */
};

struct open_timer {
    struct open_link links[CHAINS];
    const struct wb_record *record;
    wbTimerNode_t node;
    uint64_t serial;      /* counts the starts of the process, from 1 */
    uint64_t name_key;    /* of its kind and message */
    uint64_t recorded_in; /* the life of the process whose profile has its start, or 0 */
    lapse_async span;
};

uint64_t open_name_key(const struct lapse_wb_impl_call *call);

/* Makes it the calling thread's newest. Its record and name key must be set. */
void open_add(struct open_timer *timer);
void open_remove(struct open_timer *timer);

/* Leaves it open, but it is the parent of no later timer. */
void open_disown(struct open_timer *timer);

/* The parent for the calling thread's next timer, or NULL. */
struct open_timer *open_parent(void);

/* The timer that this stop closes, or NULL. */
struct open_timer *open_match(const struct lapse_wb_impl_call *stop, uint64_t name_key);

bool open_has_message(const struct open_timer *timer, const struct lapse_wb_impl_call *call);

#endif
