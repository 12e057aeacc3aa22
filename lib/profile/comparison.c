/* Takes from each run what a comparison needs. */
#include "profile/comparison.h"

#include <stdlib.h>

#include "profile/inference.h"
#include "profile/numeric.h"

static const char *keep_text(struct comparison *comparison, const char *text)
{
    char *copy = pool_take(&comparison->names, strlen(text) + 1);

    comparison->changes.failed |= !copy;
    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

/* NULL for want of memory. */
static struct change *change_for(struct comparison *comparison, const struct profile_site *site)
{
    uint64_t hash = site_hash(site);
    uint32_t index = map_get(&comparison->change_ids, hash);

    if (index == NO_INDEX) {
        struct change change = {.name = keep_text(comparison, site->name),
                                .category = keep_text(comparison, site->category),
                                .kind = site->kind,
                                .last_observation = NO_INDEX};

        index = (uint32_t)comparison_count(comparison);
        buffer_append(&comparison->changes, &change, sizeof change);
        map_set(&comparison->change_ids, hash, index);
    }
    return comparison->changes.failed ? NULL : change_at(comparison, index);
}

static double log_of_time(double ns)
{
    return real_log(GREATER(ns, 1));
}

static void observe(struct comparison *comparison, struct change *change, enum side side, const struct figures *figures)
{
    const struct sums *sums = &figures->sums;
    enum metric metric = comparison->metric;
    double spans = (double)sums->count + (double)sums->open;
    double total_ns = (double)figures->shown_total_ns, self_ns = (double)figures->shown_self_ns;
    const double values_ns[] = {
        [METRIC_TOTAL] = total_ns,
        [METRIC_SELF] = self_ns,
        [METRIC_MEAN] = (double)figures->mean_ns,
        [METRIC_P50] = (double)figures->p50_ns,
        [METRIC_P90] = (double)figures->p90_ns,
        [METRIC_P99] = (double)figures->p99_ns,
        [METRIC_P999] = (double)figures->p999_ns,
        [METRIC_P9999] = (double)figures->p9999_ns,
    };

    if (!change)
        return;
    change->appearances[side]++;
    change->spans[side] += spans;
    change->total_ns[side] += total_ns;
    change->self_ns[side] += self_ns;
    change->async |= figures->async;
    if ((metric == METRIC_MEAN && sums->count == 0) || (metric > METRIC_MEAN && sums->timed == 0))
        return;

    /* A percentile follows the machine in a way of its own, so it is best told by its like. */
    double pace_ns = metric > METRIC_MEAN ? values_ns[metric] * self_ns / GREATER(total_ns, 1) : self_ns / spans;
    struct observation observation = {.run = (uint32_t)BUFFER_COUNT(&comparison->runs, struct compared_run),
                                      .next = change->last_observation,
                                      .log_value = log_of_time(values_ns[metric]),
                                      .log_pace = log_of_time(pace_ns)};

    change->runs[side]++;
    change->last_observation = (uint32_t)BUFFER_COUNT(&comparison->observations, struct observation);
    buffer_append(&comparison->observations, &observation, sizeof observation);
}

/* The figures of a flat report, without its sorting. */
static int observe_sites(struct comparison *comparison, enum side side, const struct profile *run)
{
    const struct profile_node *nodes = PROFILE_ITEMS(run, nodes, node);
    uint32_t site_count = (uint32_t)PROFILE_COUNT(run, sites, site),
             node_count = (uint32_t)PROFILE_COUNT(run, nodes, node);
    /* The first node of each site, and then the next of each node, counted from 1. */
    uint32_t *links = calloc((size_t)site_count + node_count + 1, sizeof *links);
    struct adder *adder = links ? calloc(1, sizeof *adder) : NULL;
    int error = adder ? 0 : -ENOMEM;

    for (uint32_t node = 0; adder && node < node_count; node++) {
        uint32_t site = profile_path_at(run, nodes[node].path)->site;

        links[site_count + node] = links[site];
        links[site] = node + 1;
    }
    for (uint32_t site = 0; adder && site < site_count; site++) {
        for (uint32_t link = links[site]; link > 0; link = links[site_count + link - 1])
            adder_add(adder, &nodes[link - 1], true);

        struct figures figures = adder_result(adder);

        if (figures.sums.count > 0 || figures.sums.open > 0)
            observe(comparison, change_for(comparison, profile_site_at(run, site)), side, &figures);
    }
    free(links);
    free(adder);
    return error;
}

/* For a figure that is no site's. No site has this kind, so none is taken for it. */
static void observe_other(struct comparison *comparison, enum side side, enum subject subject, const char *name,
                          const char *category, const struct figures *figures)
{
    const struct profile_site site = {
        .name = name, .recorded_name = name, .category = category, .kind = (lapse_kind)(LAPSE_WAIT + 1)};
    struct change *change = change_for(comparison, &site);

    if (change) {
        change->subject = subject;
        change->kind = LAPSE_GENERIC;
    }
    observe(comparison, change, side, figures);
}

/* A run's only model goes unnamed, so that two quantisations of it can be compared. */
static int observe_latencies(struct comparison *comparison, enum side side, const struct profile *run)
{
    static const char *const names[] = {[LLM_FIRST_TOKEN] = "first token", [LLM_BETWEEN_TOKENS] = "between tokens"};
    struct inference inference;
    int error = inference_select(&inference, run, NULL);

    for (size_t index = 0; !error && index < inference_count(&inference); index++) {
        const struct llm_model *model = inference_model(&inference, index);

        for (enum llm_measure measure = LLM_FIRST_TOKEN; measure <= LLM_BETWEEN_TOKENS; measure++)
            if (model->durations[measure].figures.sums.count > 0)
                observe_other(comparison, side, SUBJECT_LATENCY, names[measure],
                              inference_count(&inference) > 1 ? model->name : "", &model->durations[measure].figures);
    }
    inference_free(&inference);
    return error;
}

int comparison_add(struct comparison *comparison, enum side side, const struct profile *run,
                   const struct summary *summary)
{
    int error = observe_sites(comparison, side, run);

    if (comparison->metric == METRIC_TOTAL)
        observe_other(comparison, side, SUBJECT_WHOLE_RUN, "(whole run)", "",
                      &(struct figures){.sums.count = 1, .shown_total_ns = summary->life.wall_ns});
    if (!error && comparison->metric != METRIC_SELF)
        error = observe_latencies(comparison, side, run);
    buffer_append(&comparison->runs, &(struct compared_run){.side = side, .start_unix_ns = summary->life.start_unix_ns},
                  sizeof(struct compared_run));
    comparison->run_counts[side]++;
    if (comparison->runs.failed || comparison->observations.failed || comparison->changes.failed ||
        comparison->change_ids.failed)
        return -ENOMEM;
    return error;
}

void comparison_free(struct comparison *comparison)
{
    buffer_free(&comparison->runs);
    buffer_free(&comparison->observations);
    buffer_free(&comparison->changes);
    map_free(&comparison->change_ids);
    pool_release(&comparison->names);
}
