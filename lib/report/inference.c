/* The text tables of each model's steps and latencies. */
#include "report/inference.h"

#include <stdio.h>

#include "report/table.h"
#include "report/units.h"

enum {
    COUNT,
    TOKENS,
    TOTAL,
    RATE,
    MEAN,
    P50,
    P90,
    P99,
    MAX,
    CPU,
    COLUMNS
};

struct model_table {
    const struct llm_model *model;
    enum llm_measure measures[LLM_MEASURES];
    const struct buffer *groups;
    struct phrase cells[COLUMNS], name;
};

static void describe_durations(struct model_table *table, const struct figures *figures, struct table_row *row)
{
    struct phrase *cells = table->cells;

    memset(cells, 0, sizeof table->cells);
    cells[COUNT] = say_count(figures->sums.timed);
    cells[MEAN] = say_duration(figures->mean_ns);
    cells[P50] = say_duration(figures->p50_ns);
    cells[P90] = say_duration(figures->p90_ns);
    cells[P99] = say_duration(figures->p99_ns);
    cells[MAX] = say_duration(figures->sums.max_ns);
    for (size_t column = 0; column < COLUMNS; column++)
        row->cells[column] = cells[column].text;
}

static void describe_measure(void *context, size_t index, struct table_row *row)
{
    struct model_table *table = context;
    enum llm_measure measure = table->measures[index];
    const struct figures *figures = &table->model->durations[measure].figures;

    describe_durations(table, figures, row);
    if (measure >= LLM_KINDS) {
        row->name = measure == LLM_FIRST_TOKEN ? "to the first token" : "between tokens";
        return;
    }
    const struct llm_steps *steps = &table->model->steps[measure];

    table->cells[TOTAL] = say_duration(figures->sums.total_ns);
    if (measure != LLM_OTHER) {
        table->cells[TOKENS] = say_count(steps->tokens);
        table->cells[RATE] = say_quantity(steps->tokens_per_second, "");
    }
    table->cells[CPU] = steps->fields[STEP_CPU_KNOWN_NS] ? say_percent(steps->cpu_percent) : (struct phrase){"?"};
    row->name = llm_kind_word(measure);
    row->remark = measure == LLM_WARM_UP ? " [set aside]" : "";
    row->style = measure == LLM_WARM_UP ? STYLE_FAINT : STYLE_PLAIN;
}

static void put_measures(struct page *page, const struct llm_model *model)
{
    struct model_table context = {.model = model};
    size_t count = 0;

    for (enum llm_measure measure = 0; measure < LLM_MEASURES; measure++)
        if (model->durations[measure].figures.sums.timed > 0)
            context.measures[count++] = measure;
    if (count > 0)
        put_table(page, &(struct table){.columns = {{"count", 0},
                                                    {"tokens", 0},
                                                    {"total", 3},
                                                    {"tokens/s", 0},
                                                    {"mean", 4},
                                                    {"p50", 0},
                                                    {"p90", 5},
                                                    {"p99", 1},
                                                    {"max", 6},
                                                    {"on CPU", 2}},
                                        .name_heading = "step",
                                        .row_count = count,
                                        .describe = describe_measure,
                                        .context = &context});
}

static void describe_group(void *context, size_t index, struct table_row *row)
{
    struct model_table *table = context;
    const struct llm_group *group = &BUFFER_ITEMS(table->groups, struct llm_group)[index];
    bool capped = table->groups == &table->model->by_batch && group->from == LLM_LARGEST_BATCH;

    describe_durations(table, &group->figures, row);
    table->cells[RATE] = say_quantity(group->tokens_per_second, "");
    if (group->from == group->to)
        snprintf(table->name.text, sizeof table->name.text, "%.30s%s", say_count(group->from).text,
                 capped ? " or more" : "");
    else
        snprintf(table->name.text, sizeof table->name.text, "%.30s to %.30s", say_count(group->from).text,
                 say_count(group->to).text);
    row->name = table->name.text;
}

/* Every band is shown, since the last ones matter most. */
static void put_groups(struct page *page, const struct llm_model *model, const struct buffer *groups,
                       const char *heading)
{
    size_t count = BUFFER_COUNT(groups, struct llm_group);
    size_t shown = groups == &model->by_context ? count : items_to_show(page, count);

    if (count < 2)
        return;
    buffer_add(&page->out, "\n");
    put_table(page, &(struct table){.columns = {[COUNT] = {"count", 0},
                                                [RATE] = {"tokens/s", 0},
                                                [MEAN] = {"mean", 1},
                                                [P50] = {"p50", 0},
                                                [P99] = {"p99", 2}},
                                    .name_heading = heading,
                                    .row_count = shown,
                                    .describe = describe_group,
                                    .context = &(struct model_table){.model = model, .groups = groups}});
    if (shown < count)
        buffer_printf(&page->out, " and %s more; `lapse report --wide` lists them all\n",
                      say_count(count - shown).text);
}

static void put_remarks(struct page *page, const struct llm_model *model, struct buffer *line)
{
    uint64_t failed = 0, unawaited = 0;

    if (model->has_growth) {
        buffer_printf(line, "At batch size %s, the median decode step ", say_count(model->usual_batch).text);
        if (model->is_flat)
            buffer_add(line, "changes by under 2% over this range of context.");
        else
            buffer_printf(line, "gets %s %s with each 100 tokens of context.",
                          say_duration((uint128)LESSER(__builtin_fabs(model->growth_ns) * 100, 0x1p100)).text,
                          model->growth_ns < 0 ? "faster" : "slower");
        put_line(page, " ", line);
    }
    for (enum llm_measure kind = 0; kind < LLM_KINDS; kind++) {
        failed += model->steps[kind].fields[STEP_FAILED];
        unawaited += kind == LLM_WARM_UP ? 0 : model->steps[kind].fields[STEP_UNAWAITED];
    }
    if (failed > 0) {
        buffer_printf(line, "Steps that failed, and are left out: %s.", say_count(failed).text);
        put_line(page, " ", line);
    }
    if (unawaited > 0) {
        buffer_printf(line,
                      "Steps that nobody waited for: %s. What the device had left to do is counted in the next step.",
                      say_count(unawaited).text);
        put_line(page, " ", line);
    }
}

void put_inference(struct page *page)
{
    struct inference inference;
    struct buffer line = {0};
    int error = inference_select(&inference, page->profile, NULL);

    page->error = page->error ? page->error : error;
    for (size_t index = 0; index < inference_count(&inference); index++) {
        const struct llm_model *model = inference_model(&inference, index);

        buffer_printf(&line, "%s: %s prompt tokens, %s decoded", model->name, say_count(model->prompt_tokens).text,
                      say_count(model->decode_tokens).text);
        put_line(page, "Inference  ", &line);
        put_measures(page, model);
        put_groups(page, model, &model->by_batch, "decode by batch size");
        put_groups(page, model, &model->by_context, "decode by context");
        put_remarks(page, model, &line);
        end_section(page, 0);
        for (enum llm_measure kind = 0; kind < LLM_KINDS; kind++)
            if (kind != LLM_WARM_UP)
                put_operators(page, model, kind);
    }
    buffer_free(&line);
    inference_free(&inference);
}
