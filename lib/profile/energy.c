#include "profile/energy.h"

#include <math.h>

#include "profile/inference.h"
#include "profile/order.h"

struct tally {
    double self_joules[PARTS];
    double nested_joules[PARTS]; /* with those of the paths below */
    double async_joules[PARTS];
    double total_ns, short_ns, work;
    bool watched, gap, async, recursive;
};

struct reckoner {
    const struct profile *profile;
    const struct energy_store *store;
    struct tally *paths, *sites, *series;
    struct map path_keys, phase_keys;
    bool measured[PARTS];
};

struct sensor_figures energy_of_sensor(const struct energy_store *store, const struct energy_sensor *sensor)
{
    struct energy_point end = curve_end(sensor_curve(store, sensor));

    if (end.measured_ns == 0)
        return (struct sensor_figures){NAN, NAN, sensor->watched_ns};
    return (struct sensor_figures){(double)end.microjoules / MICROJOULES_PER_JOULE,
                                   watts_between((struct energy_point){0}, end),
                                   subtract_or_zero(sensor->watched_ns, end.measured_ns)};
}

double energy_watts_over(struct energy_curve curve, uint64_t from_ns, uint64_t to_ns)
{
    struct energy_point from = curve_at(curve, from_ns), to = curve_at(curve, to_ns);

    return to.measured_ns > from.measured_ns ? watts_between(from, to) : NAN;
}

static bool index_keys(struct reckoner *reckoner)
{
    const struct profile *profile = reckoner->profile;
    struct buffer keys = {0};

    energy_path_keys(profile, &keys);
    for (uint32_t path = 0; path < BUFFER_COUNT(&keys, uint64_t); path++)
        map_set(&reckoner->path_keys, BUFFER_ITEMS(&keys, uint64_t)[path], path);
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, series, series); index++)
        if (PROFILE_ITEMS(profile, series, series)[index].type == SERIES_PHASE)
            map_set(&reckoner->phase_keys, hash_text(PROFILE_ITEMS(profile, series, series)[index].name), index);

    bool indexed = !keys.failed && !reckoner->path_keys.failed && !reckoner->phase_keys.failed;

    buffer_free(&keys);
    return indexed;
}

static void add_account(struct reckoner *reckoner, const struct energy_recording *recording,
                        const struct energy_account *account)
{
    bool is_phase = account->sort == ENERGY_PHASE;
    uint32_t index = map_get(is_phase ? &reckoner->phase_keys : &reckoner->path_keys, account->key);

    if (index == NO_INDEX)
        return; /* it ran only after its rank's profile had ended */

    struct tally *tally = is_phase ? &reckoner->series[index] : &reckoner->paths[index];

    for (size_t part = 0; part < PARTS; part++) {
        double share = recording->recorded_uj[part] > 0 ? recording->own_uj[part] / recording->recorded_uj[part] : 0;
        double joules = (double)account->microjoules[part] * share / MICROJOULES_PER_JOULE;

        tally->self_joules[part] += joules;
        (account->sort == ENERGY_ASYNC ? tally->async_joules : tally->nested_joules)[part] += joules;
    }
    tally->total_ns += (double)account->total_ns;
    tally->short_ns += account->flags & ACCOUNT_TOO_SHORT ? (double)account->total_ns : 0;
    tally->work += (double)account->work;
    tally->watched = true;
    tally->gap |= (account->flags & ACCOUNT_GAP) != 0;
    tally->async |= account->sort == ENERGY_ASYNC;
}

static void add_recordings(struct reckoner *reckoner, struct energy *energy)
{
    const struct energy_store *store = reckoner->store;
    const struct energy_recording *recordings = ENERGY_ITEMS(store, recordings, recording);
    struct buffer order = {0};
    uint64_t covered_until = 0;

    for (size_t index = 0; index < ENERGY_COUNT(store, recordings, recording); index++)
        if (!recordings[index].replaced)
            order_add(&order, recordings[index].start_unix_ns, index);
    for (struct order_group group = {0}; order_next(&order, &group);) {
        for (size_t at = 0; at < group.count; at++) {
            const struct energy_recording *recording = &recordings[group.items[at].index];

            energy->watched_ns +=
                subtract_or_zero(recording->end_unix_ns, GREATER(recording->start_unix_ns, covered_until));
            covered_until = GREATER(covered_until, recording->end_unix_ns);
            energy->resolution_ns = GREATER(energy->resolution_ns, recording->resolution_ns);
            for (size_t number = 0; number < recording->account_count; number++)
                add_account(reckoner, recording,
                            &ENERGY_ITEMS(store, accounts, account)[recording->first_account + number]);
        }
    }
    energy->paths.failed |= order.failed;
    buffer_free(&order);
}

static void add_to_site(struct tally *site, const struct tally *path)
{
    for (size_t part = 0; part < PARTS; part++) {
        site->self_joules[part] += path->recursive && path->async ? 0 : path->self_joules[part];
        site->nested_joules[part] += path->recursive ? 0 : path->nested_joules[part];
        site->async_joules[part] += path->recursive ? 0 : path->async_joules[part];
    }
    site->total_ns += path->recursive ? 0 : path->total_ns;
    site->short_ns += path->recursive ? 0 : path->short_ns;
    site->work += path->work;
    site->watched |= path->watched;
    site->gap |= path->gap;
    site->async |= path->async;
}

/* Returns the joules of all nested spans. Parents come before their children. */
static double add_up_tree(struct reckoner *reckoner)
{
    const struct profile *profile = reckoner->profile;
    double in_spans = 0;

    for (size_t index = 0; index < PROFILE_COUNT(profile, nodes, node); index++) {
        const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[index];

        reckoner->paths[node->path].recursive |= (node->flags & NODE_RECURSIVE) != 0;
    }
    for (uint32_t index = (uint32_t)PROFILE_COUNT(profile, paths, path); index-- > 0;) {
        const struct profile_path *path = profile_path_at(profile, index);
        const struct tally *own = &reckoner->paths[index];

        for (size_t part = 0; part < PARTS; part++)
            *(path->parent == NO_INDEX ? &in_spans : &reckoner->paths[path->parent].nested_joules[part]) +=
                own->nested_joules[part];
        if (path->parent != NO_INDEX)
            reckoner->paths[path->parent].gap |= own->gap && !own->async;
        add_to_site(&reckoner->sites[path->site], own);
    }
    return in_spans;
}

static struct energy_figures figures_of(const struct reckoner *reckoner, const struct tally *tally)
{
    struct energy_figures figures = {
        .too_short = 2 * tally->short_ns > tally->total_ns, .gap = tally->gap, .async = tally->async};

    for (size_t part = 0; part < PARTS; part++) {
        /* What was drawn during an async span includes the work that was done under it. */
        figures.part_joules[part] = GREATER(tally->async_joules[part], tally->nested_joules[part]);
        figures.joules += figures.part_joules[part];
        figures.self_joules += tally->self_joules[part];
    }
    bool known = (reckoner->measured[PART_CPU] || reckoner->measured[PART_GPU]) &&
                 (figures.joules > 0 || (tally->watched && !tally->gap));

    for (size_t part = 0; part < PARTS; part++)
        figures.part_joules[part] = known && reckoner->measured[part] ? figures.part_joules[part] : NAN;
    figures.joules = known ? figures.joules : NAN;
    figures.self_joules = known ? figures.self_joules : NAN;
    figures.mean_watts = tally->total_ns > 0 ? figures.joules * NS_PER_S / tally->total_ns : NAN;
    return figures;
}

static struct tally add_up_sensors(struct reckoner *reckoner)
{
    struct tally run = {0};

    for (size_t index = 0; index < ENERGY_COUNT(reckoner->store, sensors, sensor); index++) {
        const struct energy_sensor *sensor = &ENERGY_ITEMS(reckoner->store, sensors, sensor)[index];
        struct sensor_figures own = energy_of_sensor(reckoner->store, sensor);

        if (!(sensor->flags & SENSOR_COUNTED))
            continue;
        run.gap |= own.gap_ns > 0;
        run.nested_joules[part_of(sensor->domain)] += isnan(own.joules) ? 0 : own.joules;
        reckoner->measured[part_of(sensor->domain)] |= !isnan(own.joules);
    }
    return run;
}

static void put_figures(const struct reckoner *reckoner, const struct tally *tallies, size_t count, struct buffer *out)
{
    struct energy_figures *figures = buffer_grow(out, count * sizeof *figures);

    for (size_t index = 0; figures && index < count; index++)
        figures[index] = figures_of(reckoner, &tallies[index]);
}

static void add_up_tokens(const struct reckoner *reckoner, struct energy *energy)
{
    for (uint32_t site = 0; site < PROFILE_COUNT(reckoner->profile, sites, site); site++) {
        enum llm_measure kind = inference_kind_of(profile_site_at(reckoner->profile, site));

        if (kind < LLM_KINDS && reckoner->sites[site].watched) {
            energy->steps[kind].tokens += reckoner->sites[site].work;
            energy->steps[kind].joules += figures_of(reckoner, &reckoner->sites[site]).joules;
        }
    }
    for (struct token_energy *steps = energy->steps; steps < energy->steps + LLM_KINDS; steps++)
        steps->joules_per_token = steps->tokens > 0 ? steps->joules / steps->tokens : NAN;
}

int energy_figure(struct energy *energy, const struct profile *profile)
{
    size_t paths = PROFILE_COUNT(profile, paths, path), sites = PROFILE_COUNT(profile, sites, site),
           series = PROFILE_COUNT(profile, series, series);
    struct buffer tallies = {0};
    struct reckoner reckoner = {.profile = profile,
                                .store = profile->energy,
                                .paths = buffer_grow(&tallies, (paths + sites + series + 1) * sizeof(struct tally))};
    bool ready = reckoner.paths && index_keys(&reckoner);

    *energy = (struct energy){0};
    if (ready) {
        struct tally run = add_up_sensors(&reckoner);

        reckoner.sites = reckoner.paths + paths;
        reckoner.series = reckoner.sites + sites;
        add_recordings(&reckoner, energy);
        run.total_ns = (double)energy->watched_ns;
        energy->run = figures_of(&reckoner, &run);

        double outside = energy->run.joules - add_up_tree(&reckoner);

        energy->run.self_joules = outside < 0 ? 0 : outside;
        add_up_tokens(&reckoner, energy);
        put_figures(&reckoner, reckoner.paths, paths, &energy->paths);
        put_figures(&reckoner, reckoner.sites, sites, &energy->sites);
        put_figures(&reckoner, reckoner.series, series, &energy->series);
    }
    map_free(&reckoner.path_keys);
    map_free(&reckoner.phase_keys);
    buffer_free(&tallies);
    return ready && !energy->paths.failed && !energy->sites.failed && !energy->series.failed ? 0 : -ENOMEM;
}

void energy_free(struct energy *energy)
{
    buffer_free(&energy->paths);
    buffer_free(&energy->sites);
    buffer_free(&energy->series);
}
