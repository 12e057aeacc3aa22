/* Decides which site a counter's runs go to.
 *
 * Neither its address nor its contents identify a counter: stacks are reused, and structs are copied. What can be
 * followed is a *life*, from a reset or zeroing to the next. Each life gets a *track*, which is a site to be named
 * when the life is printed, and the struct carries a *ticket* for it. So that a counter which is reset every second
 * does not use tracks up, lives at one address and place share a track once enough of them have gone alike. */
#ifndef LAPSE_TIME_MEAS_TRACKS_H
#define LAPSE_TIME_MEAS_TRACKS_H

#include <stdbool.h>

#include "places.h"
#include "time_meas.h"

#define TRACK_LIMIT 8192

/* Never freed. `site` is set last, and publishes the two fields after it. */
struct track {
    lapse_site *site;
    const time_stats_t *owner; /* only compared; NULL for a place's common track */
    struct history {
        uint64_t name_key; /* the last name of the lives before this track, or 0 */
        unsigned likeness; /* grows with each of them that brought no new name */
    } before;
    uint64_t name_key; /* the last name of a life on this track, or 0 */
    uint64_t later_lives;
};

/* Returns the track that `ts` got in its present life and at its present address, or NULL. */
struct track *track_held_by(const time_stats_t *ts);

/* Returns the track for the next run of `ts`, giving it one if it holds none. Takes no lock. */
struct track *track_for_run(time_stats_t *ts, const struct place *place);

/* Returns the track whose runs the figures in `ts` describe, or NULL. `ts` may be a copy of the track's owner. */
struct track *track_described_by(const time_stats_t *ts);

/* Returns a number below TRACK_LIMIT for a track that has an owner. */
size_t track_number(const struct track *track);

#endif
