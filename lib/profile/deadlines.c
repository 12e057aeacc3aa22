#include "profile/deadlines.h"

#include <stdlib.h>

#include "profile/order.h"

#define LEAST_INTERVALS 10

static bool is_periodic(const struct figures *period)
{
    const struct sums *sums = &period->sums;

    return sums->timed >= LEAST_INTERVALS && sums->count - sums->timed <= sums->count / 10 &&
           period->p90_ns - period->p50_ns <= period->p50_ns / 4 && period->mean_ns >= period->p50_ns / 4 * 3;
}

/* `places` gives each site's row. */
static bool add_periods(struct buffer *rows, const struct profile *profile, const struct map *places)
{
    const struct profile_node *nodes = PROFILE_ITEMS(profile, periods, node);
    struct adder *adder = calloc(1, sizeof *adder);
    struct buffer order = {0};

    for (uint32_t index = 0; index < PROFILE_COUNT(profile, periods, node); index++) {
        uint32_t place = map_get(places, profile_path_at(profile, nodes[index].path)->site);

        if (place != NO_INDEX)
            order_add(&order, place, index);
    }
    for (struct order_group group = {0}; adder && order_next(&order, &group);) {
        struct deadline_row *row = &BUFFER_ITEMS(rows, struct deadline_row)[group.items[0].key];

        for (size_t at = 0; at < group.count; at++)
            adder_add(adder, &nodes[group.items[at].index], false);
        row->period = adder_result(adder);
        row->periodic = is_periodic(&row->period);
    }
    bool added = adder && !order.failed;

    free(adder);
    buffer_free(&order);
    return added;
}

static int most_missed_first(const void *left, const void *right)
{
    const struct deadline_row *a = left, *b = right;
    uint64_t a_missed = a->figures.sums.missed, b_missed = b->figures.sums.missed;

    return a_missed != b_missed ? ORDER_OF(b_missed, a_missed) : ORDER_OF(a->site, b->site);
}

static bool has_deadlines(const struct profile *profile)
{
    for (uint32_t site = 0; site < PROFILE_COUNT(profile, sites, site); site++)
        if (profile_site_at(profile, site)->deadline_ns > 0)
            return true;
    return false;
}

int deadlines_select(struct buffer *rows, const struct profile *profile, const char *filter)
{
    struct rows flat;
    struct map places = {0};

    if (!has_deadlines(profile))
        return 0;

    int error = rows_select(&flat, profile, ALL_THREADS, &(struct selection){.flat = true, .filter = filter});

    for (size_t index = 0; index < rows_count(&flat); index++) {
        const struct row *row = row_at(&flat, index);

        if (profile_site_at(profile, row->site)->deadline_ns > 0 && row->figures.sums.timed > 0) {
            map_set(&places, row->site, (uint32_t)BUFFER_COUNT(rows, struct deadline_row));
            buffer_append(rows, &(struct deadline_row){.site = row->site, .figures = row->figures},
                          sizeof(struct deadline_row));
        }
    }
    if (rows->failed || places.failed || !add_periods(rows, profile, &places))
        error = -ENOMEM;
    buffer_sort(rows, sizeof(struct deadline_row), most_missed_first);
    map_free(&places);
    rows_free(&flat);
    return error;
}
