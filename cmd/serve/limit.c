/* Chooses what to serve when not all fits. The choice goes by age and not by cost, so that it holds from one scrape to
 * the next, and the processes take turns, so that one with endless names cannot crowd out the others. */
#include "serve/subjects.h"

/* A name may take kilobytes, and each of its series repeats it. */
#define MEAN_LABEL_BYTES 512

static size_t series_of(const struct subject *subject)
{
    size_t buckets_and_count = DISTRIBUTION_BOUNDS + 2; /* +Inf is a bucket too */

    return (size_t)__builtin_popcount(subject->metrics) +
           (subject->metrics & HISTOGRAM_METRICS ? buckets_and_count : 0);
}

static int by_claim(const void *left, const void *right)
{
    const struct subject *a = left, *b = right;

    if (a->precedence != b->precedence)
        return ORDER_OF(a->precedence, b->precedence);
    return a->seniority != b->seniority ? ORDER_OF(a->seniority, b->seniority) : ORDER_OF(a->labels_at, b->labels_at);
}

void subjects_limit(struct subjects *subjects, size_t most_series)
{
    size_t series_left = most_series, bytes_left = most_series * MEAN_LABEL_BYTES, kept = 0;

    buffer_sort(&subjects->items, sizeof(struct subject), by_claim);
    for (size_t index = 0; index < subjects_count(subjects); index++) {
        const struct subject *subject = subject_at(subjects, index);
        size_t series = series_of(subject), bytes = series * (subject->label_bytes + subject->unit_bytes);

        if (series > series_left || bytes > bytes_left) {
            subjects->omitted_series += series;
            continue;
        }
        series_left -= series;
        bytes_left -= bytes;
        *subject_at(subjects, kept++) = *subject;
    }
    subjects->items.length = kept * sizeof(struct subject);
}
