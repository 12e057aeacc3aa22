#include "profile/operators.h"

#include "profile/order.h"

static uint64_t key_of(const struct profile_site *site, enum operator_grouping grouping)
{
    uint64_t type = hash_mix(hash_text(site->category), hash_text(site->unit) + 1);

    if (grouping == OPERATORS_BY_TYPE)
        return type;
    if (grouping == OPERATORS_BY_ROLE)
        return hash_text(site->name);
    if (grouping == OPERATORS_BY_LAYER)
        return site->line;
    return hash_mix(hash_mix(type, hash_text(site->name)), hash_text(site->file) + site->line);
}

uint64_t ledger_key(const struct profile *profile, const struct profile_ledger *ledger)
{
    const struct profile_site *site = ledger_site(profile, ledger);

    return site ? hash_mix(key_of(site, OPERATORS_EACH), ledger->path + UINT64_C(1)) : ledger->path;
}

void ledger_add(uint64_t sum[LEDGER_FIELDS], const uint64_t fields[LEDGER_FIELDS])
{
    for (size_t field = 0; field < LEDGER_MOST; field++)
        sum[field] = narrow_or_max((uint128)sum[field] + fields[field]);
    sum[LEDGER_MOST] = GREATER(sum[LEDGER_MOST], fields[LEDGER_MOST]);
}

static void derive(struct operator_row *row, const struct sums *steps, uint64_t threaded_runs)
{
    const uint64_t *fields = row->fields;
    uint64_t seen_runs = subtract_or_zero(fields[OPERATOR_RUNS], fields[OPERATOR_BLIND_RUNS]);

    row->each_step_ns = steps->timed ? fields[OPERATOR_ELAPSED_NS] / steps->timed : 0;
    row->percent = percent_of(fields[OPERATOR_ELAPSED_NS], steps->total_ns);
    row->mean_finished = threaded_runs ? (double)fields[OPERATOR_FINISHED] / (double)threaded_runs : 0;
    row->sees_waiting = seen_runs > 0;
    row->mean_slowest_ns = seen_runs ? fields[OPERATOR_SLOWEST_NS] / seen_runs : 0;
    row->waited_percent =
        percent_of(fields[OPERATOR_WAITED_NS], (uint128)fields[OPERATOR_WAITED_NS] + fields[OPERATOR_WORK_NS]);
}

static int costliest_first(const void *left, const void *right)
{
    const struct operator_row *a = left, *b = right;
    int order = ORDER_OF(b->fields[OPERATOR_ELAPSED_NS], a->fields[OPERATOR_ELAPSED_NS]);

    order = order ? order : strcmp(a->role, b->role);
    order = order ? order : strcmp(a->type, b->type);
    return order ? order : ORDER_OF(a->layer, b->layer);
}

static int by_layer(const void *left, const void *right)
{
    return ORDER_OF(((const struct operator_row *)left)->layer, ((const struct operator_row *)right)->layer);
}

int operators_select(struct buffer *rows, const struct profile *profile, const struct llm_model *model,
                     enum llm_measure kind, enum operator_grouping grouping)
{
    const struct profile_ledger *ledgers = PROFILE_ITEMS(profile, ledgers, ledger);
    struct buffer order = {0};

    for (size_t index = 0; index < PROFILE_COUNT(profile, ledgers, ledger); index++) {
        const struct profile_site *site = ledger_site(profile, &ledgers[index]);

        if (site && profile_path_at(profile, ledgers[index].path)->parent == model->path &&
            inference_measure_at(profile, ledgers[index].path) == kind)
            order_add(&order, key_of(site, grouping), index);
    }
    for (struct order_group group = {0}; order_next(&order, &group);) {
        const struct profile_site *first = ledger_site(profile, &ledgers[group.items[0].index]);
        struct operator_row row = {.type = first->category,
                                   .role = first->name,
                                   .shape = first->file,
                                   .backend = first->unit,
                                   .layer = first->line - 1};
        uint64_t threaded_runs = 0;

        for (size_t at = 0; at < group.count; at++) {
            const struct profile_ledger *ledger = &ledgers[group.items[at].index];

            ledger_add(row.fields, ledger->fields);
            row.launch |= (ledger_site(profile, ledger)->flags & LAPSE_LAUNCH) != 0;
            threaded_runs += ledger->fields[OPERATOR_MOST_THREADS] > 0 ? ledger->fields[OPERATOR_RUNS] : 0;
        }
        derive(&row, &model->durations[kind].figures.sums, threaded_runs);
        buffer_append(rows, &row, sizeof row);
    }
    buffer_sort(rows, sizeof(struct operator_row), grouping == OPERATORS_BY_LAYER ? by_layer : costliest_first);

    bool failed = rows->failed || order.failed;

    buffer_free(&order);
    return failed ? -ENOMEM : 0;
}
