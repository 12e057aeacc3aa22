#include "profile/evidence.h"

#include <stdlib.h>

#include "profile/numeric.h"

/* Runs made in a row share the machine's state, so more of them do not make two batches more alike. These three are
 * standard deviations that are added for that, and that shrink only as the sides take turns. They were fitted to a
 * program compared with itself on a shared virtual machine; `bench/run diff_verdicts` checks them. */
#define DRIFT_OF_DEVIATION 0.55 /* times the deviation from run to run */
#define DRIFT_OF_EXPLAINED 0.15 /* times what the witnesses explain, since they are noisy too */
#define LEAST_DRIFT 0.005

/* Percentiles lie on a grid, so runs can agree exactly and still be a step from the truth. */
#define HALF_A_BUCKET 0.008
#define HALF_A_CLOCK_STEP_NS 5.0
#define LEAST_RESOLUTION 0.001

#define RUNS_FOR_A_COVARIATE 4

/* In margins. Doubt is enough: a changed witness would make the others seem to have changed the other way. */
#define SUSPECT 0.7

static const struct observation *observation_at(const struct comparison *comparison, uint32_t index)
{
    return index == NO_INDEX ? NULL : &BUFFER_ITEMS(&comparison->observations, struct observation)[index];
}

static size_t run_count(const struct comparison *comparison)
{
    return BUFFER_COUNT(&comparison->runs, struct compared_run);
}

static double bound_for(struct court *court, const struct change *change, double freedom)
{
    size_t whole = (size_t)LESSER(GREATER(freedom + 1e-9, 1), MOST_FREEDOM);
    double *bound = &court->bounds[change->major][whole];

    if (*bound == 0)
        *bound = student_bound(court->chances[change->major], (double)whole);
    return *bound;
}

/* With too few runs for a covariate each, the witnesses share them. */
static struct contrast_data gather(struct court *court, const struct change *change, bool with_witnesses)
{
    const struct comparison *comparison = court->comparison;
    const struct witness *heard[MOST_WITNESSES];
    size_t heard_count = 0, runs = (size_t)change->runs[SIDE_BASE] + change->runs[SIDE_NEW];
    struct contrast_data data = {.points = {court->points, court->points + change->runs[SIDE_BASE]},
                                 .paired = comparison->paired && runs == run_count(comparison),
                                 .scratch = court->scratch};

    for (size_t index = 0; with_witnesses && index < comparison->witnesses; index++)
        if (!court->witnesses[index].dismissed && court->witnesses[index].change != change)
            heard[heard_count++] = &court->witnesses[index];
    data.covariates = LESSER(heard_count, (data.paired ? runs / 2 : runs) / RUNS_FOR_A_COVARIATE - 1);
    for (const struct observation *seen = observation_at(comparison, change->last_observation); seen;
         seen = observation_at(comparison, seen->next)) {
        const struct compared_run *run = &BUFFER_ITEMS(&comparison->runs, struct compared_run)[seen->run];
        struct contrast_point *point = &data.points[run->side][data.paired ? run->pair : data.counts[run->side]];

        data.counts[run->side]++;
        *point = (struct contrast_point){.value = seen->log_value};
        for (size_t index = 0; data.covariates > 0 && index < heard_count; index++)
            point->covariates[index % data.covariates] += heard[index]->log_paces[seen->run];
    }
    data.resolution = LEAST_RESOLUTION;
    if (comparison->metric > METRIC_MEAN)
        data.resolution = HALF_A_BUCKET + HALF_A_CLOCK_STEP_NS / real_exp(court->points[0].value);
    return data;
}

static double square(double value)
{
    return value * value;
}

static struct estimate estimate_from(struct court *court, const struct change *change, struct contrast_data data)
{
    struct contrast contrast = contrast_fit(&data);
    double drift = square(DRIFT_OF_DEVIATION) * (contrast.spreads[SIDE_BASE] + contrast.spreads[SIDE_NEW]) / 2 +
                   square(DRIFT_OF_EXPLAINED * contrast.explained) + square(LEAST_DRIFT);
    double variance = contrast.variance + drift / court->comparison->rounds;

    /* The grid is no matter of chance, so few runs do not widen it. */
    return (struct estimate){
        .centres = {contrast.centres[SIDE_BASE], contrast.centres[SIDE_NEW]},
        .shift = contrast.shift,
        .margin =
            real_root(square(bound_for(court, change, contrast.freedom)) * variance + square(3 * data.resolution)),
        .deviation = real_root(GREATER(contrast.spreads[SIDE_BASE], contrast.spreads[SIDE_NEW])),
    };
}

struct estimate estimate_alone(struct court *court, const struct change *change)
{
    return estimate_from(court, change, gather(court, change, false));
}

struct estimate estimate_with_witnesses(struct court *court, const struct change *change)
{
    return estimate_from(court, change, gather(court, change, true));
}

static double own_time(const struct change *change)
{
    return change->self_ns[SIDE_BASE] + change->self_ns[SIDE_NEW];
}

/* A wait follows the work that it waits for, and would explain that work's change away. */
static bool can_witness(const struct comparison *comparison, const struct change *change)
{
    bool waits = change->kind == LAPSE_WAIT || change->kind == LAPSE_COMMUNICATION || change->async;
    bool does_work = own_time(change) >= (change->total_ns[SIDE_BASE] + change->total_ns[SIDE_NEW]) / 10;

    return change->subject == SUBJECT_SITE && !waits && does_work &&
           change->runs[SIDE_BASE] + change->runs[SIDE_NEW] == run_count(comparison);
}

static void choose_witnesses(struct court *court)
{
    struct comparison *comparison = court->comparison;
    struct witness *witnesses = court->witnesses;
    size_t count = 0;
    double all_ns = 0;

    for (size_t index = 0; index < comparison_count(comparison); index++) {
        struct witness held = {.change = change_at(comparison, index)};

        if (!can_witness(comparison, held.change))
            continue;
        all_ns += own_time(held.change);
        for (size_t place = 0; place < count; place++) {
            if (own_time(held.change) > own_time(witnesses[place].change)) {
                struct witness lesser = witnesses[place];

                witnesses[place] = held;
                held = lesser;
            }
        }
        if (count < MOST_WITNESSES)
            witnesses[count++] = held;
    }
    while (count > 0 && own_time(witnesses[count - 1].change) < all_ns * MAJOR_SHARE / MOST_WITNESSES)
        count--;
    comparison->witnesses = count;
}

/* Of two sites that follow each other, each seems to have moved against the other. The one that moved in itself is
 * the likelier to have changed. */
static struct witness *most_suspect(struct court *court, const double *own_strengths)
{
    size_t count = court->comparison->witnesses, worst = count;
    double strengths[MOST_WITNESSES] = {0}, greatest = 0, most = 0;

    for (size_t index = 0; index < count; index++) {
        if (!court->witnesses[index].dismissed)
            strengths[index] =
                real_size(estimate_strength(estimate_with_witnesses(court, court->witnesses[index].change)));
        greatest = GREATER(greatest, strengths[index]);
    }
    for (size_t index = 0; index < count; index++) {
        double own = real_size(own_strengths[index]),
               suspicion = strengths[index] + (own > SUSPECT ? own * greatest : 0);

        if (strengths[index] >= SUSPECT * GREATER(greatest, 1) && suspicion > most) {
            most = suspicion;
            worst = index;
        }
    }
    return worst < count ? &court->witnesses[worst] : NULL;
}

static void examine_witnesses(struct court *court)
{
    struct comparison *comparison = court->comparison;
    double own_strengths[MOST_WITNESSES] = {0};
    size_t rose = 0, fell = 0;

    for (size_t index = 0; index < comparison->witnesses; index++) {
        double strength = estimate_strength(estimate_alone(court, court->witnesses[index].change));

        own_strengths[index] = strength;
        rose += strength > SUSPECT;
        fell += strength < -SUSPECT;
        court->witnesses[index].dismissed = comparison->in_turns && real_size(strength) > SUSPECT;
    }
    comparison->widespread =
        !comparison->in_turns && GREATER(rose, fell) >= 2 && 2 * GREATER(rose, fell) >= comparison->witnesses;
    for (size_t left = comparison->witnesses; left > 1; left--) {
        struct witness *suspect = most_suspect(court, own_strengths);

        if (!suspect)
            break;
        suspect->dismissed = true;
    }
}

int court_open(struct court *court)
{
    const struct comparison *comparison = court->comparison;
    size_t runs = run_count(comparison);

    if (comparison_has_too_few_runs(comparison))
        return 0;
    court->points = calloc(runs, sizeof *court->points);
    court->scratch = calloc(runs * (1 + MOST_WITNESSES), sizeof *court->scratch);
    if (!court->points || !court->scratch)
        return -ENOMEM;
    choose_witnesses(court);
    for (size_t index = 0; index < comparison->witnesses; index++) {
        struct witness *witness = &court->witnesses[index];

        witness->log_paces = court->scratch + runs * (1 + index);
        for (const struct observation *seen = observation_at(comparison, witness->change->last_observation); seen;
             seen = observation_at(comparison, seen->next))
            witness->log_paces[seen->run] = seen->log_pace;
    }
    examine_witnesses(court);
    return 0;
}

void court_close(struct court *court)
{
    free(court->points);
    free(court->scratch);
}
