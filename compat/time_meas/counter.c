#include "counter.h"

#include <limits.h>

#include "fields.h"
#include "ticks.h"
#include "tracks.h"

int opp_enabled;

/* For code that declares the later name itself. Weak, because only then does the linker move the two together when
 * it copies one into a program. */
#undef cpu_meas_enabled
extern LAPSE_TIME_MEAS_API int cpu_meas_enabled __attribute__((weak, alias("opp_enabled")));

static const struct place unknown_place;

int cpumeas(int action)
{
    if (action == CPUMEAS_DISABLE || action == CPUMEAS_ENABLE)
        poke(opp_enabled, action == CPUMEAS_ENABLE);
    return peek(opp_enabled);
}

struct sums counter_sums(const time_stats_t *ts)
{
    return (struct sums){peek(ts->diff), peek(ts->max), peek_real(&ts->diff_square), peek(ts->trials)};
}

double sums_mean_us(struct sums sums)
{
    return sums.trials > 0 ? (double)sums.diff / (double)sums.trials / get_cpu_freq_GHz() / 1e3 : 0;
}

double get_time_meas_us(const time_stats_t *ts)
{
    return sums_mean_us(counter_sums(ts));
}

/* Wraps, because fields that were filled by hand may hold anything. */
static oai_cputime_t add_ticks(oai_cputime_t left, oai_cputime_t right)
{
    uint64_t sum = (uint64_t)left + (uint64_t)right;

    return (oai_cputime_t)sum;
}

static inline void store_sums(time_stats_t *ts, struct sums sums)
{
    poke(ts->diff, sums.diff);
    poke(ts->lapse_impl_diff, sums.diff);
    poke_real(&ts->diff_square, sums.diff_square);
    poke(ts->max, sums.max);
    poke(ts->trials, (int)sums.trials);
}

static inline void add_sums(time_stats_t *ts, struct sums more)
{
    struct sums sums = counter_sums(ts);

    sums.diff = add_ticks(sums.diff, more.diff);
    sums.diff_square += more.diff_square;
    sums.max = more.max > sums.max ? more.max : sums.max;
    sums.trials += more.trials;
    /* Callers print trials with %d, so it cannot be wider. Halving keeps the mean and the deviation. */
    if (sums.trials > INT_MAX)
        sums = (struct sums){sums.diff / 2, sums.max, sums.diff_square / 2, sums.trials / 2};
    store_sums(ts, sums);
}

static void record_run(time_stats_t *ts, oai_cputime_t end, oai_cputime_t duration, lapse_site *site)
{
    /* Relaxed, as track_for_run() has acquired it; two threads may store the same site in a common track. */
    ticks_add_span(site ? site : peek(track_for_run(ts, &unknown_place)->site), end, duration);
}

void counter_stop(time_stats_t *ts, oai_cputime_t now, lapse_site *site)
{
    oai_cputime_t in = peek(ts->in); /* 0 if another thread has just reset it */

    if (!in || !peek(ts->meas_flag))
        return;
    poke(ts->meas_flag, 0);

    /* A thread may move to a CPU whose counter is a little behind. */
    oai_cputime_t duration = now > in ? (oai_cputime_t)((uint64_t)now - (uint64_t)in) : 0;

    /* Before the sums, which would hide that the counter had been zeroed. */
    if (lapse_recording())
        record_run(ts, now, duration, site);
    poke(ts->p_time, duration);
    add_sums(ts, (struct sums){duration, duration, (double)duration * (double)duration, 1});
}

void lapse_time_meas_impl_stop(time_stats_t *ts, oai_cputime_t now)
{
    counter_stop(ts, now, NULL);
}

void lapse_time_meas_impl_place(time_stats_t *ts, const char *expression, const char *file, int line)
{
    if (lapse_recording())
        track_for_run(ts, &(struct place){expression, file, line});
}

void reset_meas(time_stats_t *ts)
{
    poke(ts->in, 0);
    poke(ts->meas_flag, 0);
    poke(ts->p_time, 0);
    poke(ts->lapse_impl_ticket, 0);
    store_sums(ts, (struct sums){0});
}

void copy_meas(time_stats_t *dst, const time_stats_t *src)
{
    if (!peek(opp_enabled))
        return;
    poke(dst->lapse_impl_ticket, track_described_by(src) ? peek(src->lapse_impl_ticket) : 0);
    store_sums(dst, counter_sums(src));
}

void merge_meas(time_stats_t *dst, const time_stats_t *src)
{
    if (!peek(opp_enabled))
        return;

    struct sums more = counter_sums(src);

    if (more.trials == 1 && lapse_recording())
        record_run(dst, add_ticks(peek(src->in), more.diff), more.diff, NULL);
    else if (!track_held_by(dst))
        poke(dst->lapse_impl_ticket, 0); /* a copy that has been added to no longer speaks for its original */
    add_sums(dst, more);
}
