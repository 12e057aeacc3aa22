#include "names.h"

#include "keys.h"
#include "lock.h"
#include "tracks.h"

#define KEPT_NAME_BYTES 96

struct naming {
    char name[KEPT_NAME_BYTES]; /* its start, for saying what was mixed */
    uint64_t life;              /* the last that was printed */
    bool by_copy, mixed;
};

static struct naming namings[TRACK_LIMIT];

static uint64_t key_of(const char *name)
{
    uint64_t key = 1;

    for (; *name; name++)
        key = key_mix(key, (unsigned char)*name);
    return key;
}

static void give_name(struct track *track, struct naming *naming, const char *name)
{
    snprintf(naming->name, sizeof naming->name, "%s", name);
    lapse_site_rename(track->site, name);
    poke(track->name_key, key_of(name));
}

/* Lives that were taken for one counter were not. Their runs cannot be parted, so the row must not claim one name. */
static void admit_mixture(struct track *track, struct naming *naming, const char *name)
{
    char text[4 * KEPT_NAME_BYTES];

    poke(track->name_key, key_of(name)); /* the next life then gets a new track */
    if (naming->mixed)
        return;
    naming->mixed = true;
    snprintf(text, sizeof text, "%s (mixed with other counters)", naming->name);
    lapse_site_rename(track->site, text);
    snprintf(text, sizeof text,
             "The time_meas counters '%s' and '%.95s' had the same address and started at the same place, so some of "
             "their runs share a row.",
             naming->name, name);
    lapse_note(text);
}

static void name_track(struct track *track, const char *name, bool by_copy)
{
    struct naming *naming = &namings[track_number(track)];
    uint64_t life = peek(track->later_lives), name_key = peek(track->name_key);

    if (!name_key || (life == 0 && naming->by_copy && !by_copy)) {
        give_name(track, naming, name);
        naming->by_copy = by_copy;
    } else if (life != naming->life && name_key != key_of(name)) {
        admit_mixture(track, naming, name);
    }
    naming->life = life;
}

void name_counter(const time_stats_t *ts, const char *name)
{
    struct track *track = track_described_by(ts);

    if (!name || !track || !track->owner)
        return;
    take_lock();
    name_track(track, name, track->owner != ts);
    drop_lock();
}
