#include "serve/history.h"

#include "text/hash.h"

/* No refinement of the rate takes a sum below this share of what it was. */
#define LEAST_WOBBLED_SHARE 0.99

static bool fell_far(const struct subject *site, const struct subject *before, enum metric metric)
{
    return site->values[metric] < before->values[metric] * LEAST_WOBBLED_SHARE;
}

static bool started_again(const struct subject *site, const struct subject *before)
{
    return site->durations.count < before->durations.count ||
           site->values[METRIC_MISSED] < before->values[METRIC_MISSED] || fell_far(site, before, METRIC_DURATION) ||
           fell_far(site, before, METRIC_SELF);
}

static void hold(struct subject *site, const struct subject *before)
{
    site->values[METRIC_DURATION] = GREATER(site->values[METRIC_DURATION], before->values[METRIC_DURATION]);
    site->values[METRIC_SELF] = GREATER(site->values[METRIC_SELF], before->values[METRIC_SELF]);
    for (size_t bound = 0; bound < DISTRIBUTION_BOUNDS; bound++)
        site->durations.at_most[bound] = GREATER(site->durations.at_most[bound], before->durations.at_most[bound]);
}

static void steady_site(const struct history *history, struct history *next, struct subject *site, uint64_t key)
{
    const struct subject *earlier = BUFFER_ITEMS(&history->sites, struct subject);
    uint32_t index = map_get(&history->by_key, key);

    if (index < BUFFER_COUNT(&history->sites, struct subject) && !started_again(site, &earlier[index]))
        hold(site, &earlier[index]);
    map_set(&next->by_key, key, (uint32_t)BUFFER_COUNT(&next->sites, struct subject));
    buffer_append(&next->sites, site, sizeof *site);
}

void history_steady(struct history *history, struct subjects *subjects)
{
    struct history next = {0};

    for (size_t index = 0; index < subjects_count(subjects); index++) {
        struct subject *subject = subject_at(subjects, index);
        uint64_t labels_hash = hash_bytes(subjects->labels.bytes + subject->labels_at, subject->label_bytes);

        if (subject_has(subject, METRIC_DURATION))
            steady_site(history, &next, subject, hash_mix(labels_hash, subject->process_id));
    }
    history_free(history);
    *history = next;
}

void history_free(struct history *history)
{
    buffer_free(&history->sites);
    map_free(&history->by_key);
}
