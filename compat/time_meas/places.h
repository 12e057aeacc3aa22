/* The places in the source where counters start. A place names the counters that have not been printed. */
#ifndef LAPSE_TIME_MEAS_PLACES_H
#define LAPSE_TIME_MEAS_PLACES_H

#include <lapse/lapse.h>

#define PLACE_LIMIT 4096
#define PLACE_UNKNOWN PLACE_LIMIT

/* The strings are never kept, since a module may be unloaded. Both are NULL if the place is unknown. */
struct place {
    const char *expression, *file;
    int line;
};

/* Returns a number below PLACE_LIMIT that stands for `place`, or else PLACE_UNKNOWN. */
size_t place_number(const struct place *place);

/* Returns a site that no other `serial` has, shown by the place's name until it is renamed. */
lapse_site *place_own_site(const struct place *place, size_t serial);

/* Returns the site for all of the place's counters that can have none of their own. */
lapse_site *place_common_site(const struct place *place);

#endif
