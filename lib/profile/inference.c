#include "profile/inference.h"

#include <stdlib.h>

#include "profile/operators.h"
#include "profile/order.h"

/* Fewer steps than this give no median worth a trend. */
#define LEAST_STEPS_IN_BAND 5
#define RESOLUTION 0.02

struct selector {
    const struct profile *profile;
    const uint64_t *run_id;
    struct inference *inference;
    struct map places; /* of models, by path */
    struct buffer order;
    struct adder adder;
};

static const struct profile_site *site_of_path(const struct profile *profile, uint32_t path)
{
    return profile_site_at(profile, profile_path_at(profile, path)->site);
}

enum llm_measure inference_measure_at(const struct profile *profile, uint32_t path)
{
    const struct profile_site *site = site_of_path(profile, path);
    bool is_measure = profile_path_at(profile, path)->depth == 2 && strcmp(site->category, LLM_MEASURE_CATEGORY) == 0;

    return is_measure && site->line < LLM_MEASURES ? (enum llm_measure)site->line : LLM_MEASURES;
}

enum llm_measure inference_kind_of(const struct profile_site *site)
{
    return strcmp(site->category, LLM_SPAN_CATEGORY) == 0 && site->line < LLM_KINDS ? (enum llm_measure)site->line
                                                                                    : LLM_KINDS;
}

static bool is_chosen(const struct selector *selector, uint32_t process)
{
    return !selector->run_id || profile_process_at(selector->profile, process)->run_id == *selector->run_id;
}

static void add_ledger(struct selector *selector, const struct profile_ledger *ledger)
{
    enum llm_measure kind = inference_measure_at(selector->profile, ledger->path);
    uint32_t path = profile_path_at(selector->profile, ledger->path)->parent;
    struct inference *inference = selector->inference;

    if (kind >= LLM_KINDS || ledger->local_site != NO_INDEX || !is_chosen(selector, ledger->process))
        return;

    uint32_t place = map_get(&selector->places, path);

    if (place == NO_INDEX) {
        struct llm_model *model = buffer_grow(&inference->models, sizeof *model);

        if (!model)
            return;
        model->name = profile_path_name(selector->profile, path);
        model->path = path;
        place = (uint32_t)inference_count(inference) - 1;
        map_set(&selector->places, path, place);
    }
    ledger_add(inference_model(inference, place)->steps[kind].fields, ledger->fields);
}

/* Where a node belongs. Its cell is 0 unless it is of decode steps. */
struct address {
    uint32_t model, cell;
    enum llm_measure measure;
};

static bool find_address(const struct selector *selector, const struct profile_node *node, struct address *address)
{
    const struct profile *profile = selector->profile;
    uint32_t path = node->path;

    address->cell = 0;
    if (profile_path_at(profile, path)->depth == 3 &&
        strcmp(site_of_path(profile, path)->category, LLM_CELL_CATEGORY) == 0) {
        address->cell = site_of_path(profile, path)->line;
        path = profile_path_at(profile, path)->parent;
    }
    address->measure = inference_measure_at(profile, path);
    if (address->measure == LLM_MEASURES || !is_chosen(selector, profile_thread_at(profile, node->thread)->process))
        return false;
    address->model = map_get(&selector->places, profile_path_at(profile, path)->parent);
    return address->model != NO_INDEX;
}

enum cut {
    CUT_BY_MEASURE,
    CUT_BY_BATCH,
    CUT_BY_CONTEXT,
};

static void order_nodes(struct selector *selector, enum cut cut)
{
    for (size_t index = 0; index < PROFILE_COUNT(selector->profile, periods, node); index++) {
        struct address at;

        if (!find_address(selector, &PROFILE_ITEMS(selector->profile, periods, node)[index], &at))
            continue;
        if (cut == CUT_BY_MEASURE)
            order_add(&selector->order, pair_key(at.model, at.measure), index);
        else if (at.cell > 0 && cut == CUT_BY_BATCH)
            order_add(&selector->order, pair_key(at.model, at.cell / LLM_BANDS), index);
        else if (at.cell > 0 && at.cell / LLM_BANDS == inference_model(selector->inference, at.model)->usual_batch)
            order_add(&selector->order, pair_key(at.model, at.cell % LLM_BANDS), index);
    }
}

static double per_second(uint128 amount, uint128 ns)
{
    return ns ? (double)amount * (double)NS_PER_S / (double)ns : 0;
}

static void add_group(struct llm_model *model, enum cut cut, uint32_t key, struct figures figures)
{
    const struct sums *sums = &figures.sums;
    uint64_t batch = cut == CUT_BY_BATCH ? key : model->usual_batch;
    struct llm_group group = {
        .from = cut == CUT_BY_BATCH ? key : llm_band_start(key),
        .to = cut == CUT_BY_BATCH ? key : llm_band_start(key + 1) - 1,
        .mean_context = sums->timed ? (double)sums->work / (double)sums->timed : 0,
        .tokens_per_second = per_second((uint128)batch * sums->timed, sums->total_ns),
        .figures = figures,
    };

    buffer_append(cut == CUT_BY_BATCH ? &model->by_batch : &model->by_context, &group, sizeof group);
}

static void sum_nodes(struct selector *selector, enum cut cut)
{
    order_nodes(selector, cut);
    for (struct order_group group = {0}; order_next(&selector->order, &group);) {
        struct llm_model *model = inference_model(selector->inference, group.items[0].key >> 32);
        uint32_t key = (uint32_t)group.items[0].key;

        for (size_t at = 0; at < group.count; at++) {
            const struct profile_node *node = &PROFILE_ITEMS(selector->profile, periods, node)[group.items[at].index];

            adder_add(&selector->adder, node, false);
            if (cut == CUT_BY_MEASURE)
                distribution_add(&model->durations[key].distribution, node);
        }
        if (cut == CUT_BY_MEASURE) {
            model->durations[key].figures = adder_result(&selector->adder);
            distribution_finish(&model->durations[key].distribution);
        } else {
            add_group(model, cut, key, adder_result(&selector->adder));
        }
    }
}

static void derive_totals(struct llm_model *model)
{
    uint64_t most_steps = 0;

    for (enum llm_measure kind = 0; kind < LLM_KINDS; kind++) {
        struct llm_steps *steps = &model->steps[kind];

        steps->tokens = steps->fields[STEP_PROMPT_TOKENS] + steps->fields[STEP_DECODE_TOKENS];
        steps->tokens_per_second = per_second(steps->tokens, model->durations[kind].figures.sums.total_ns);
        steps->cpu_percent = LESSER(percent_of(steps->fields[STEP_CPU_NS], steps->fields[STEP_CPU_KNOWN_NS]), 100);
        model->prompt_tokens += kind == LLM_WARM_UP ? 0 : steps->fields[STEP_PROMPT_TOKENS];
        model->decode_tokens += kind == LLM_WARM_UP ? 0 : steps->fields[STEP_DECODE_TOKENS];
    }
    for (size_t index = 0; index < BUFFER_COUNT(&model->by_batch, struct llm_group); index++) {
        const struct llm_group *group = &BUFFER_ITEMS(&model->by_batch, struct llm_group)[index];

        if (group->figures.sums.timed > most_steps) {
            most_steps = group->figures.sums.timed;
            model->usual_batch = group->from;
        }
    }
}

static void fit_growth(struct llm_model *model)
{
    double weight = 0, x = 0, y = 0, xx = 0, xy = 0;
    double first_context = 0, last_context = 0;
    size_t points = 0;

    for (size_t index = 0; index < BUFFER_COUNT(&model->by_context, struct llm_group); index++) {
        const struct llm_group *band = &BUFFER_ITEMS(&model->by_context, struct llm_group)[index];
        double count = (double)band->figures.sums.timed, median_ns = (double)band->figures.p50_ns;

        if (count < LEAST_STEPS_IN_BAND)
            continue;
        first_context = points++ == 0 ? band->mean_context : first_context;
        last_context = band->mean_context;
        weight += count;
        x += count * band->mean_context;
        y += count * median_ns;
        xx += count * band->mean_context * band->mean_context;
        xy += count * band->mean_context * median_ns;
    }
    model->has_growth = points >= 3 && weight * xx > x * x;
    model->growth_ns = model->has_growth ? (weight * xy - x * y) / (weight * xx - x * x) : 0;
    model->is_flat = __builtin_fabs(model->growth_ns) * (last_context - first_context) * weight <= RESOLUTION * y;
}

int inference_select(struct inference *inference, const struct profile *profile, const uint64_t *run_id)
{
    *inference = (struct inference){0};
    if (profile->ledgers.length == 0)
        return 0;

    struct selector *selector = calloc(1, sizeof *selector);

    if (!selector)
        return -ENOMEM;
    selector->profile = profile;
    selector->run_id = run_id;
    selector->inference = inference;
    for (size_t index = 0; index < PROFILE_COUNT(profile, ledgers, ledger); index++)
        add_ledger(selector, &PROFILE_ITEMS(profile, ledgers, ledger)[index]);
    sum_nodes(selector, CUT_BY_MEASURE);
    sum_nodes(selector, CUT_BY_BATCH);
    for (size_t index = 0; index < inference_count(inference); index++)
        derive_totals(inference_model(inference, index));
    sum_nodes(selector, CUT_BY_CONTEXT);

    bool failed = inference->models.failed || selector->places.failed || selector->order.failed;

    for (size_t index = 0; index < inference_count(inference); index++) {
        struct llm_model *model = inference_model(inference, index);

        fit_growth(model);
        failed |= model->by_batch.failed || model->by_context.failed;
    }
    map_free(&selector->places);
    buffer_free(&selector->order);
    free(selector);
    return failed ? -ENOMEM : 0;
}

void inference_free(struct inference *inference)
{
    for (size_t index = 0; index < inference_count(inference); index++) {
        buffer_free(&inference_model(inference, index)->by_batch);
        buffer_free(&inference_model(inference, index)->by_context);
    }
    buffer_free(&inference->models);
}

struct llm_pace inference_pace(const struct llm_model *earlier, const struct llm_model *later, uint64_t length_ns)
{
    static const struct llm_model nothing;
    const struct sums *now = &later->durations[LLM_DECODE].figures.sums;

    if (!earlier || earlier->prompt_tokens > later->prompt_tokens || earlier->decode_tokens > later->decode_tokens ||
        earlier->durations[LLM_DECODE].figures.sums.timed > now->timed ||
        earlier->durations[LLM_DECODE].figures.sums.total_ns > now->total_ns)
        earlier = &nothing;

    const struct sums *then = &earlier->durations[LLM_DECODE].figures.sums;
    uint64_t steps = now->timed - then->timed;

    return (struct llm_pace){
        .prompt_per_second = per_second(later->prompt_tokens - earlier->prompt_tokens, length_ns),
        .decode_per_second = per_second(later->decode_tokens - earlier->decode_tokens, length_ns),
        .decode_steps = steps,
        .decode_mean_ns = steps ? narrow_or_max((now->total_ns - then->total_ns) / steps) : 0,
    };
}
