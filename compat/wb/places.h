/* The places of starts and stops. They are copies, since a module's strings go when it is unloaded, and are never
 * freed. The caller holds the lock. */
#ifndef LAPSE_WB_PLACES_H
#define LAPSE_WB_PLACES_H

#include <lapse/lapse.h>

#include "document.h"
#include "libwb/wbTimer.h"

struct place {
    struct place *next;
    struct wb_place source;
    bool is_stop, complained;
    lapse_site *site; /* NULL until it is needed */
    char texts[];
};

/* NULL without memory. */
struct place *place_of(const struct lapse_wb_impl_call *call, bool is_stop);

#endif
