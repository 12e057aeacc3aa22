/* The member "inference" of the JSON report. */
#include "profile/llm_log.h"
#include "report/inference.h"
#include "report/json_writer.h"

#define LATEST_STEPS 4096

static const char *const measure_keys[LLM_MEASURES] = {"prefill", "decode",      "mixed",         "warm_up",
                                                       "other",   "first_token", "between_tokens"};

static void put_real_if_known(struct page *page, const char *key, double value, bool known)
{
    if (known)
        json_real(page, key, value);
    else
        json_word(page, key, "null");
}

static void put_durations(struct page *page, const struct figures *figures)
{
    bool any = figures->sums.timed > 0;

    json_integer(page, "count", figures->sums.timed);
    json_integer(page, "total_ns", figures->sums.total_ns);
    json_if_known(page, "min_ns", figures->sums.min_ns, any);
    json_if_known(page, "mean_ns", figures->mean_ns, any);
    json_if_known(page, "p50_ns", figures->p50_ns, any);
    json_if_known(page, "p90_ns", figures->p90_ns, any);
    json_if_known(page, "p99_ns", figures->p99_ns, any);
    json_if_known(page, "p999_ns", figures->p999_ns, any);
    json_if_known(page, "max_ns", figures->sums.max_ns, any);
}

static void put_operator(struct page *page, const struct operator_row *row, enum operator_grouping grouping)
{
    bool each = grouping == OPERATORS_EACH;

    json_item(page);
    if (each || grouping == OPERATORS_BY_TYPE) {
        json_string(page, "type", row->type);
        json_string(page, "backend", row->backend);
    }
    if (each || grouping == OPERATORS_BY_ROLE)
        json_string(page, "role", row->role);
    if (each || grouping == OPERATORS_BY_LAYER)
        json_if_known(page, "layer", row->layer, row->layer != NO_INDEX);
    if (each)
        json_string(page, "shape", row->shape);
    json_integer(page, "runs", row->fields[OPERATOR_RUNS]);
    json_integer(page, "total_ns", row->fields[OPERATOR_ELAPSED_NS]);
    json_if_known(page, "threads", row->fields[OPERATOR_MOST_THREADS], row->fields[OPERATOR_MOST_THREADS] > 0);
    json_if_known(page, "finished", row->fields[OPERATOR_FINISHED], row->fields[OPERATOR_MOST_THREADS] > 0);
    json_integer(page, "blind_runs", row->fields[OPERATOR_BLIND_RUNS]);
    json_if_known(page, "slowest_ns", row->fields[OPERATOR_SLOWEST_NS], row->sees_waiting);
    json_if_known(page, "work_ns", row->fields[OPERATOR_WORK_NS], row->sees_waiting);
    json_if_known(page, "waited_ns", row->fields[OPERATOR_WAITED_NS], row->sees_waiting);
    json_truth(page, "launch", row->launch);
    buffer_add(&page->out, "}");
}

static void put_operator_lists(struct page *page, const struct llm_model *model, enum llm_measure kind)
{
    static const char *const keys[OPERATOR_GROUPINGS] = {"by_type", "by_role", "by_layer", "operators"};
    struct buffer rows = {0};

    for (enum operator_grouping grouping = 0; grouping < OPERATOR_GROUPINGS; grouping++) {
        rows.length = 0;
        page->error = page->error ? page->error : operators_select(&rows, page->profile, model, kind, grouping);
        json_word(page, keys[grouping], "[");
        for (size_t index = 0; index < BUFFER_COUNT(&rows, struct operator_row); index++)
            put_operator(page, &BUFFER_ITEMS(&rows, struct operator_row)[index], grouping);
        buffer_add(&page->out, "]");
    }
    buffer_free(&rows);
}

static void put_steps(struct page *page, const struct llm_model *model, enum llm_measure kind)
{
    const struct llm_steps *steps = &model->steps[kind];
    bool knows_cpu = steps->fields[STEP_CPU_KNOWN_NS] > 0;

    json_integer(page, "tokens", steps->tokens);
    put_real_if_known(page, "tokens_per_second", steps->tokens_per_second, steps->tokens_per_second > 0);
    json_integer(page, "most_sequences", steps->fields[STEP_MOST_SEQUENCES]);
    json_if_known(page, "cpu_ns", steps->fields[STEP_CPU_NS], knows_cpu);
    put_real_if_known(page, "cpu_percent", steps->cpu_percent, knows_cpu);
    json_integer(page, "failed", steps->fields[STEP_FAILED]);
    json_integer(page, "unawaited", steps->fields[STEP_UNAWAITED]);
    put_operator_lists(page, model, kind);
}

static void put_groups(struct page *page, const struct llm_model *model, const struct buffer *groups)
{
    json_list(page, groups == &model->by_batch ? "by_batch" : "by_context");
    for (size_t index = 0; index < BUFFER_COUNT(groups, struct llm_group); index++) {
        const struct llm_group *group = &BUFFER_ITEMS(groups, struct llm_group)[index];

        json_item(page);
        if (groups == &model->by_batch) {
            json_integer(page, "batch", group->from);
        } else {
            json_integer(page, "from", group->from);
            json_integer(page, "to", group->to);
        }
        json_real(page, "mean_context", group->mean_context);
        json_real(page, "tokens_per_second", group->tokens_per_second);
        put_durations(page, &group->figures);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

static void put_latest_steps(struct page *page, const struct llm_model *model, const struct buffer *log)
{
    json_list(page, "latest_steps");
    for (size_t index = 0; index < BUFFER_COUNT(log, struct llm_step); index++) {
        const struct llm_step *step = &BUFFER_ITEMS(log, struct llm_step)[index];

        if (step->model_path != model->path)
            continue;
        json_item(page);
        json_string(page, "kind", measure_keys[step->kind]);
        json_integer(page, "end_at_ns", page_time_ns(page, step->end_unix_ns));
        json_integer(page, "duration_ns", step->duration_ns);
        json_integer(page, "tokens", step->tokens);
        json_if_known(page, "cpu_ns", step->cpu_ns, step->cpu_ns != UINT64_MAX);
        put_real_if_known(page, "cpu_percent", percent_of(step->cpu_ns, step->duration_ns), step->cpu_ns != UINT64_MAX);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

static void put_model(struct page *page, const struct llm_model *model, const struct buffer *log)
{
    json_item(page);
    json_string(page, "model", model->name);
    json_integer(page, "prompt_tokens", model->prompt_tokens);
    json_integer(page, "decode_tokens", model->decode_tokens);
    for (enum llm_measure measure = 0; measure < LLM_MEASURES; measure++) {
        json_break_line(page);
        json_word(page, measure_keys[measure], "{");
        put_durations(page, &model->durations[measure].figures);
        if (measure < LLM_KINDS)
            put_steps(page, model, measure);
        buffer_add(&page->out, "}");
    }
    json_if_known(page, "usual_batch", model->usual_batch, model->usual_batch > 0);
    put_real_if_known(page, "growth_ns", model->growth_ns, model->has_growth);
    put_groups(page, model, &model->by_batch);
    put_groups(page, model, &model->by_context);
    put_latest_steps(page, model, log);
    buffer_add(&page->out, "}");
}

void json_inference(struct page *page)
{
    struct inference inference;
    struct buffer log = {0};
    int error = inference_select(&inference, page->profile, NULL);

    if (!error && inference_count(&inference) > 0 && llm_log_read(&log, page->profile, LATEST_STEPS) == -ENOMEM)
        error = -ENOMEM;
    page->error = page->error ? page->error : error;
    json_list(page, "inference");
    for (size_t index = 0; index < inference_count(&inference); index++)
        put_model(page, inference_model(&inference, index), &log);
    buffer_add(&page->out, "]");
    buffer_free(&log);
    inference_free(&inference);
}
