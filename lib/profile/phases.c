#include "profile/phases.h"

#include "profile/order.h"
#include "text/words.h"

uint64_t phase_begin_unix_ns(const struct profile *profile, const struct profile_series *phase)
{
    uint64_t begin_unix_ns = phase->last_unix_ns;

    for (size_t index = 0; index < phase->sample_count; index++) {
        const struct profile_sample *sample = &PROFILE_ITEMS(profile, samples, sample)[phase->first_sample + index];

        begin_unix_ns = LESSER(begin_unix_ns, subtract_or_zero(sample->unix_ns, phase_length_ns(sample->value)));
    }
    return begin_unix_ns;
}

void phases_list(struct buffer *phases, const struct profile *profile)
{
    const struct profile_series *series = PROFILE_ITEMS(profile, series, series);
    struct buffer order = {0};

    for (size_t index = 0; index < PROFILE_COUNT(profile, series, series); index++)
        if (series[index].type == SERIES_PHASE)
            order_add(&order, phase_begin_unix_ns(profile, &series[index]), index);
    for (struct order_group group = {0}; order_next(&order, &group);)
        for (size_t at = 0; at < group.count; at++)
            buffer_append(phases, &(const struct profile_series *){&series[group.items[at].index]},
                          sizeof(struct profile_series *));
    phases->failed |= order.failed;
    buffer_free(&order);
}

static int most_self_first(const void *left, const void *right)
{
    const struct phase_row *a = left, *b = right;

    return a->sums.self_ns != b->sums.self_ns ? ORDER_OF(b->sums.self_ns, a->sums.self_ns) : ORDER_OF(a->site, b->site);
}

void phase_select(struct buffer *rows, const struct profile *profile, const char *phase, const char *filter)
{
    const struct profile_share *shares = PROFILE_ITEMS(profile, shares, share);
    struct buffer order = {0};

    rows->length = 0;
    for (size_t index = 0; index < PROFILE_COUNT(profile, shares, share); index++)
        if (strcmp(shares[index].phase, phase) == 0)
            order_add(&order, profile_path_at(profile, shares[index].path)->site, index);
    for (struct order_group group = {0}; order_next(&order, &group);) {
        struct phase_row row = {.site = (uint32_t)group.items[0].key};
        uint64_t held_already_ns = 0;

        for (size_t at = 0; at < group.count; at++) {
            const struct profile_share *share = &shares[group.items[at].index];

            share_add(&row.sums, share);
            held_already_ns += share->flags & NODE_RECURSIVE ? share->total_ns : 0;
        }
        row.mean_ns = row.sums.total_ns / GREATER(row.sums.count, 1);
        row.sums.total_ns = GREATER(row.sums.total_ns - held_already_ns, row.sums.self_ns);
        if (!filter || word_matches(filter, profile_site_at(profile, row.site)->name))
            buffer_append(rows, &row, sizeof row);
    }
    buffer_sort(rows, sizeof(struct phase_row), most_self_first);
    rows->failed |= order.failed;
    buffer_free(&order);
}
