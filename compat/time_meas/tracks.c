#include "tracks.h"

#include "keys.h"

/* So that counters which are allocated for each job leave tracks for the rest. */
#define TRACKS_PER_PLACE 1024
#define HOME_LIMIT ((size_t)2 * TRACK_LIMIT)
#define ALL_TRACKS (TRACK_LIMIT + PLACE_LIMIT + 1)
#define TICKET_NUMBER_MASK 0xffffU

/* Lives share a track after 16 that were printed under one name, or 4 that were not printed. */
#define LIKENESS_TO_SHARE 16
#define LIKENESS_IF_PRINTED 1
#define LIKENESS_IF_UNPRINTED 4

/* Those with an owner, then a common one for each place. */
static struct track tracks[ALL_TRACKS];
static unsigned tracks_taken, tracks_taken_at[PLACE_LIMIT + 1];

/* A home is an address together with a place. */
static uint64_t home_keys[HOME_LIMIT];
static struct track *latest_at_home[HOME_LIMIT];

size_t track_number(const struct track *track)
{
    return (size_t)(track - tracks);
}

/* The number, under 48 bits that garbage will not match. */
static uint64_t ticket_for(const struct track *track)
{
    return (uint64_t)(uintptr_t)track * 0x9e3779b97f4a7c15U << 16 | track_number(track);
}

static bool is_open(const struct track *track)
{
    /* Pairs with the release in open_track(). */
    return __atomic_load_n(&track->site, __ATOMIC_ACQUIRE) != NULL;
}

static struct track *open_track(struct track *track, lapse_site *site)
{
    /* Pairs with the acquire in is_open(). */
    __atomic_store_n(&track->site, site, __ATOMIC_RELEASE);
    return track;
}

static struct track *track_on_ticket(const time_stats_t *ts)
{
    uint64_t ticket = peek(ts->lapse_impl_ticket);
    size_t number = ticket & TICKET_NUMBER_MASK;

    return number < ALL_TRACKS && ticket == ticket_for(&tracks[number]) && is_open(&tracks[number]) ? &tracks[number]
                                                                                                    : NULL;
}

static bool has_room(size_t place)
{
    return peek(tracks_taken) < TRACK_LIMIT && peek(tracks_taken_at[place]) < TRACKS_PER_PLACE;
}

static struct track *new_track(const time_stats_t *owner, const struct place *place, struct history before)
{
    /* Relaxed: one hands out distinct numbers, and the other's limit may be passed by a race. */
    unsigned number = __atomic_fetch_add(&tracks_taken, 1, __ATOMIC_RELAXED);

    __atomic_fetch_add(&tracks_taken_at[place_number(place)], 1, __ATOMIC_RELAXED);
    if (number >= TRACK_LIMIT)
        return NULL;
    tracks[number].owner = owner;
    tracks[number].before = before;
    return open_track(&tracks[number], place_own_site(place, number + 1));
}

static struct track *common_track(const struct place *place)
{
    size_t number = place_number(place);
    struct track *track = &tracks[TRACK_LIMIT + number];

    if (is_open(track))
        return track;
    lapse_note("There were too many time_meas counters for each to have a row. Later ones share the row of the place "
               "where they start, even if they are printed.");
    return open_track(track, place_common_site(number == PLACE_UNKNOWN ? &(struct place){0} : place));
}

static struct history history_through(const struct track *track)
{
    if (!track)
        return (struct history){0};

    uint64_t name_key = peek(track->name_key);

    if (!name_key)
        return (struct history){track->before.name_key, track->before.likeness + LIKENESS_IF_UNPRINTED};
    return (struct history){name_key,
                            (name_key == track->before.name_key ? track->before.likeness : 0) + LIKENESS_IF_PRINTED};
}

static struct track *track_for_new_life(const time_stats_t *ts, const struct place *place)
{
    size_t number = place_number(place);
    bool room = has_room(number);
    size_t home = key_position(home_keys, HOME_LIMIT, key_mix(key_mix(0, (uintptr_t)ts), number), room);

    if (home == KEY_ABSENT)
        return common_track(place);

    /* Pairs with the release below. */
    struct track *latest = __atomic_load_n(&latest_at_home[home], __ATOMIC_ACQUIRE);
    struct history history = history_through(latest);

    if (latest && (history.likeness >= LIKENESS_TO_SHARE || !room)) {
        poke(latest->later_lives, peek(latest->later_lives) + 1);
        return latest;
    }

    struct track *track = room ? new_track(ts, place, history) : NULL;

    if (!track)
        return common_track(place);
    __atomic_store_n(&latest_at_home[home], track, __ATOMIC_RELEASE);
    return track;
}

static bool was_zeroed_by_hand(const time_stats_t *ts)
{
    return peek(ts->diff) == 0 && peek(ts->lapse_impl_diff) != 0;
}

struct track *track_held_by(const time_stats_t *ts)
{
    struct track *track = track_on_ticket(ts);

    return track && (track->owner == ts || !track->owner) && !was_zeroed_by_hand(ts) ? track : NULL;
}

struct track *track_for_run(time_stats_t *ts, const struct place *place)
{
    struct track *track = track_held_by(ts);

    if (track)
        return track;
    track = track_for_new_life(ts, place);
    poke(ts->lapse_impl_ticket, ticket_for(track));
    poke(ts->lapse_impl_diff, peek(ts->diff));
    return track;
}

struct track *track_described_by(const time_stats_t *ts)
{
    /* The two also differ for an instant during each stop. */
    for (int attempt = 0; attempt < 16; attempt++)
        if (peek(ts->diff) == peek(ts->lapse_impl_diff))
            return track_on_ticket(ts);
    return NULL;
}
