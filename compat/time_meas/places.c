#include "places.h"

#include <string.h>

#include "keys.h"

#define NAME_BYTES 256

static uint64_t keys[PLACE_LIMIT];

size_t place_number(const struct place *place)
{
    if (!place->file)
        return PLACE_UNKNOWN;

    uint64_t key =
        key_mix(key_mix(key_mix(0, (uintptr_t)place->file), (uintptr_t)place->expression), (uint64_t)place->line);
    size_t position = key_position(keys, PLACE_LIMIT, key, true);

    return position == KEY_ABSENT ? PLACE_UNKNOWN : position;
}

/* Such as "gNB->phy_proc_tx (nr-gnb.c:159)". */
static const char *describe(const struct place *place, char name[NAME_BYTES])
{
    const char *slash = strrchr(place->file, '/');

    snprintf(name, NAME_BYTES, "%.160s (%.64s:%d)", place->expression + (place->expression[0] == '&'),
             slash ? slash + 1 : place->file, place->line);
    return name;
}

static lapse_site *site_at(const struct place *place, const char *name)
{
    return lapse_site_get(name, &(lapse_site_options){.file = place->file, .line = (uint32_t)place->line});
}

lapse_site *place_own_site(const struct place *place, size_t serial)
{
    char name[NAME_BYTES];

    snprintf(name, sizeof name, "time_meas counter %zu", serial);

    lapse_site *site = site_at(place, name);

    /* Reports join sites of one name, so the counters that are made for each job and never printed share a row. */
    if (place->file)
        lapse_site_rename(site, describe(place, name));
    return site;
}

lapse_site *place_common_site(const struct place *place)
{
    char name[NAME_BYTES];

    return site_at(place, place->file ? describe(place, name) : "other time_meas counters");
}
