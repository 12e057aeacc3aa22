/* The header's lines on each model that an inference engine runs. */
#include "top/views.h"

/* Each takes up to three lines, which a low screen needs for its view. */
#define LINES_FOR_EACH_MODEL 12
#define TOP_TYPES 4

static const struct llm_model *same_model_earlier(const struct watch *watch, const struct llm_model *model)
{
    for (size_t index = 0; index < inference_count(&watch->earlier_inference); index++)
        if (strcmp(inference_model(&watch->earlier_inference, index)->name, model->name) == 0)
            return inference_model(&watch->earlier_inference, index);
    return NULL;
}

static void put_pace(struct sheet *sheet, const struct llm_model *model, struct llm_pace pace)
{
    header_put_lead(sheet, "Tokens");
    sheet_print(sheet, INK_PLAIN, "%s/s decoded, %s/s of prompts", say_rate(pace.decode_per_second).text,
                say_rate(pace.prompt_per_second).text);
    if (pace.decode_steps > 0)
        sheet_print(sheet, INK_PLAIN, ", %s a step", say_duration(pace.decode_mean_ns).text);
    sheet_put(sheet, INK_PLAIN, ": ");
    sheet_put_fitted(sheet, INK_PLAIN, model->name, sheet_room(sheet));
    sheet_end_line(sheet);
}

static void put_totals(struct sheet *sheet, const struct llm_model *model)
{
    const struct figures *first = &model->durations[LLM_FIRST_TOKEN].figures;
    const struct figures *between = &model->durations[LLM_BETWEEN_TOKENS].figures;

    header_put_lead(sheet, " in all");
    sheet_print(sheet, INK_PLAIN, "%s decoded", say_count(model->decode_tokens).text);
    if (first->sums.timed > 0)
        sheet_print(sheet, INK_PLAIN, ", first p50 %s", say_duration(first->p50_ns).text);
    if (between->sums.timed > 0)
        sheet_print(sheet, INK_PLAIN, ", between p50 %s p99 %s", say_duration(between->p50_ns).text,
                    say_duration(between->p99_ns).text);
    if (model->steps[LLM_DECODE].fields[STEP_CPU_KNOWN_NS] > 0)
        sheet_print(sheet, INK_PLAIN, ", %s on CPU", say_percent(model->steps[LLM_DECODE].cpu_percent).text);
    sheet_end_line(sheet);
}

static void put_operator_types(struct sheet *sheet, const struct profile *profile, const struct llm_model *model)
{
    struct buffer rows = {0};

    sheet->text.failed |= operators_select(&rows, profile, model, LLM_DECODE, OPERATORS_BY_TYPE) != 0;
    if (rows.length > 0) {
        header_put_lead(sheet, " decode");
        for (size_t index = 0; index < LESSER(BUFFER_COUNT(&rows, struct operator_row), TOP_TYPES); index++) {
            const struct operator_row *row = &BUFFER_ITEMS(&rows, struct operator_row)[index];

            sheet_print(sheet, INK_PLAIN, "%s%s %s", index > 0 ? ", " : "", row->type, say_percent(row->percent).text);
        }
        sheet_end_line(sheet);
    }
    buffer_free(&rows);
}

void tokens_put(struct sheet *sheet, const struct watch *watch, const struct interval *interval)
{
    size_t count = inference_count(&watch->inference), shown = LESSER(count, sheet->height / LINES_FOR_EACH_MODEL);

    for (size_t index = count - shown; index < count; index++) {
        const struct llm_model *model = inference_model(&watch->inference, index);

        put_pace(sheet, model,
                 inference_pace(interval->whole ? NULL : same_model_earlier(watch, model), model, interval->length_ns));
        put_totals(sheet, model);
        put_operator_types(sheet, &watch->profile, model);
    }
    if (shown > 0 && shown < count) {
        sheet_print(sheet, INK_FAINT, " and %zu earlier models", count - shown);
        sheet_end_line(sheet);
    }
}
