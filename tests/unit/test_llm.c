/* Steps, latencies and operators of an inference engine. */
#include <lapse/llm.h>

#include "fixture.h"
#include "format/drain.h"
#include "format/seal.h"
#include "format/writer.h"
#include "profile/llm_log.h"
#include "profile/operators.h"
#include "profile/reduce.h"
#include "record/process.h"

#define MS NS_PER_MS
#define PROMPT_END (LAPSE_LLM_PROMPT | LAPSE_LLM_OUTPUT)

static struct profile profile;
static struct inference inference;

static const struct llm_model *model_in(struct buffer image)
{
    inference_free(&inference);
    profile_free(&profile);
    profile = load_bytes(image.bytes, image.length);
    buffer_free(&image);
    assert_int_equal(inference_select(&inference, &profile, NULL), 0);
    assert_int_equal(inference_count(&inference), 1);
    assert_reportable(&profile);
    return inference_model(&inference, 0);
}

/* With the kept steps. */
static struct buffer drained_image(void)
{
    struct buffer image = {0};
    struct segment_view view;

    assert_int_equal(view_of_own(&view, &this_process->segment), 0);
    image_begin(&image, 1);
    drain_seal(&image, &view);
    assert_int_equal(seal_view(&image, &view), 0);
    image_end(&image);
    view_close(&view);
    return image;
}

static const struct sums *sums_of(const struct llm_model *model, enum llm_measure measure)
{
    return &model->durations[measure].figures.sums;
}

static lapse_llm *start_llm(void)
{
    start_recording();
    return lapse_llm_new("toy");
}

static void run_step(lapse_llm *llm, lapse_llm_part part, uint64_t ns, lapse_llm_outcome outcome)
{
    lapse_llm_begin(llm, &part, 1);
    advance_ns(ns);
    lapse_llm_end(llm, outcome, ns / 2);
}

static void run_four(lapse_llm *llm, lapse_llm_part part, uint64_t ns, uint64_t cpu_ns)
{
    lapse_llm_part parts[] = {part, part, part, part};

    for (uint32_t index = 0; index < 4; index++)
        parts[index].sequence = index;
    lapse_llm_begin(llm, parts, 4);
    advance_ns(ns);
    lapse_llm_end(llm, LAPSE_LLM_READY, cpu_ns);
}

TEST(four_sequences_give_the_rates_and_shares_worked_out_by_hand)
{
    lapse_llm *llm = start_llm();
    struct buffer log = {0};

    run_step(llm, (lapse_llm_part){0, 0, 2, LAPSE_LLM_WARM_UP | PROMPT_END}, 500 * MS, LAPSE_LLM_READY);
    run_four(llm, (lapse_llm_part){0, 0, 10, PROMPT_END}, 120 * MS, 90 * MS);
    advance_ns(MS);
    run_four(llm, (lapse_llm_part){0, 10, 1, LAPSE_LLM_OUTPUT}, 19 * MS, 14 * MS);
    advance_ns(MS);
    run_four(llm, (lapse_llm_part){0, 11, 1, LAPSE_LLM_OUTPUT}, 21 * MS, 16 * MS);

    const struct llm_model *model = model_in(saved_image());

    assert_int_equal(model->prompt_tokens, 40);
    assert_int_equal(model->decode_tokens, 8);
    assert_float_equal(model->steps[LLM_DECODE].tokens_per_second, 200, 1e-9);
    assert_float_equal(model->steps[LLM_DECODE].cpu_percent, 75, 1e-9);
    assert_int_equal(model->steps[LLM_DECODE].fields[STEP_MOST_SEQUENCES], 4);
    assert_int_equal(sums_of(model, LLM_FIRST_TOKEN)->total_ns, 4 * (120 * MS));
    assert_int_equal(sums_of(model, LLM_BETWEEN_TOKENS)->total_ns, 4 * (20 * MS + 22 * MS));
    assert_int_equal(tree_row("decode").work, 8);
    assert_int_equal(tree_size(), 3);
    model_in(drained_image());
    assert_int_equal(llm_log_read(&log, &profile, 2), 0);
    assert_int_equal(BUFFER_COUNT(&log, struct llm_step), 2);
    assert_int_equal(BUFFER_ITEMS(&log, struct llm_step)[0].cpu_ns, 14 * MS);
    assert_int_equal(BUFFER_ITEMS(&log, struct llm_step)[1].duration_ns, 21 * MS);
    assert_int_equal(BUFFER_ITEMS(&log, struct llm_step)[1].tokens, 4);
    buffer_free(&log);
    lapse_llm_free(llm);
}

TEST(a_prompt_in_pieces_has_one_first_token_and_a_mixed_step_serves_both)
{
    lapse_llm *llm = start_llm();

    run_step(llm, (lapse_llm_part){0, 0, 8, PROMPT_END}, 10, LAPSE_LLM_COMPUTED);
    run_step(llm, (lapse_llm_part){0, 8, 8, PROMPT_END}, 20, LAPSE_LLM_COMPUTED);
    advance_ns(1000);
    lapse_llm_ready(llm);
    lapse_llm_begin(llm, (lapse_llm_part[]){{0, 16, 1, LAPSE_LLM_OUTPUT}, {1, 0, 5, LAPSE_LLM_PROMPT}}, 2);
    advance_ns(40);
    lapse_llm_end(llm, LAPSE_LLM_READY, LAPSE_LLM_UNKNOWN);
    run_step(llm, (lapse_llm_part){1, 5, 1, PROMPT_END}, 7, LAPSE_LLM_READY);

    const struct llm_model *model = model_in(saved_image());

    assert_int_equal(sums_of(model, LLM_FIRST_TOKEN)->min_ns, 30);
    assert_int_equal(sums_of(model, LLM_FIRST_TOKEN)->total_ns, 30 + 47);
    assert_int_equal(sums_of(model, LLM_BETWEEN_TOKENS)->total_ns, 1040);
    assert_int_equal(sums_of(model, LLM_MIXED)->total_ns, 40);
    assert_int_equal(model->steps[LLM_MIXED].fields[STEP_CPU_KNOWN_NS], 0);
    assert_int_equal(model->prompt_tokens, 22);
    assert_int_equal(model->decode_tokens, 1);
}

TEST(the_time_that_a_user_takes_to_type_is_no_part_of_the_first_token)
{
    lapse_llm *llm = start_llm();

    run_step(llm, (lapse_llm_part){0, 0, 8, PROMPT_END}, 10, LAPSE_LLM_COMPUTED);
    advance_ns(3000 * MS);
    run_step(llm, (lapse_llm_part){0, 8, 8, PROMPT_END}, 20, LAPSE_LLM_READY);
    assert_int_equal(sums_of(model_in(saved_image()), LLM_FIRST_TOKEN)->total_ns, 20);
}

TEST(a_step_on_a_device_is_charged_to_the_batch_that_began_it)
{
    lapse_llm *llm = start_llm();

    run_step(llm, (lapse_llm_part){0, 0, 8, PROMPT_END}, 10, LAPSE_LLM_RUNNING);
    lapse_llm_begin(llm, &(lapse_llm_part){0, 8, 1, LAPSE_LLM_OUTPUT}, 1);
    advance_ns(90);
    lapse_llm_ready(llm);
    advance_ns(3);
    lapse_llm_end(llm, LAPSE_LLM_RUNNING, 1);
    advance_ns(5);
    lapse_llm_wait(llm);
    advance_ns(12);
    lapse_llm_ready(llm);
    run_step(llm, (lapse_llm_part){0, 9, 1, LAPSE_LLM_OUTPUT}, 4, LAPSE_LLM_RUNNING);
    run_step(llm, (lapse_llm_part){0, 10, 1, LAPSE_LLM_OUTPUT}, 6, LAPSE_LLM_FAILED);
    advance_ns(1000);
    lapse_llm_free(llm);

    const struct llm_model *model = model_in(saved_image());

    assert_int_equal(sums_of(model, LLM_PREFILL)->total_ns, 100);
    assert_int_equal(sums_of(model, LLM_FIRST_TOKEN)->total_ns, 100);
    assert_int_equal(sums_of(model, LLM_DECODE)->total_ns, 20 + 4);
    assert_int_equal(model->steps[LLM_DECODE].fields[STEP_UNAWAITED], 1);
    assert_int_equal(model->steps[LLM_DECODE].fields[STEP_FAILED], 1);
    assert_int_equal(tree_row("decode on the device").total_ns, 12);
}

TEST(the_growth_with_the_context_is_that_of_the_usual_batch)
{
    lapse_llm *llm = start_llm();

    for (uint32_t position = 0; position < 1024; position++)
        run_step(llm, (lapse_llm_part){0, position, 1, LAPSE_LLM_OUTPUT}, 100000 + 300 * position, LAPSE_LLM_READY);
    for (int step = 0; step < 100; step++)
        run_four(llm, (lapse_llm_part){0, 2000, 1, LAPSE_LLM_OUTPUT}, 50 * MS, 0);

    const struct llm_model *model = model_in(saved_image());

    assert_true(model->has_growth && !model->is_flat);
    assert_float_equal(model->growth_ns, 300, 6);
    assert_int_equal(BUFFER_COUNT(&model->by_batch, struct llm_group), 2);
    assert_int_equal(BUFFER_COUNT(&model->by_context, struct llm_group), 10);
    assert_int_equal(BUFFER_ITEMS(&model->by_context, struct llm_group)[9].to, 1023);
}

TEST(every_context_lies_in_its_band)
{
    uint64_t seed = 1;

    for (int round = 0; round < 100000; round++) {
        uint32_t context = round == 0 ? UINT32_MAX : (uint32_t)next_random(&seed) >> round % 32;
        uint32_t band = llm_band_of(context);

        assert_true(band < LLM_BANDS && llm_band_start(band) <= context && context < llm_band_start(band + 1));
    }
}

static void check_operators(const struct llm_model *model)
{
    struct buffer rows = {0};

    assert_int_equal(operators_select(&rows, &profile, model, LLM_DECODE, OPERATORS_BY_ROLE), 0);
    assert_int_equal(BUFFER_COUNT(&rows, struct operator_row), 1);

    const struct operator_row *row = BUFFER_ITEMS(&rows, struct operator_row);
    const uint64_t expected[] = {4, 100 + 50 + 30 + 20, 90 + 50, 90 + 10 + 20 + 50, 3 + 1 + 3, 180 + 0, 2, 3};

    assert_memory_equal(row->fields, expected, sizeof expected);
    assert_int_equal(row->mean_slowest_ns, 70);
    assert_float_equal(row->mean_finished, 7.0 / 3, 1e-6);
    assert_float_equal(row->percent, 50, 1e-9);
    buffer_free(&rows);
}

TEST(operators_give_the_slowest_thread_and_the_waiting_and_survive_summing)
{
    lapse_llm *llm = start_llm();
    const lapse_llm_operator *cpu = lapse_llm_operator_get(&(lapse_llm_operator_options){.role = "up", .layer = 1});
    const lapse_llm_operator *blas =
        lapse_llm_operator_get(&(lapse_llm_operator_options){.role = "up", .backend = "B"});
    const lapse_llm_run runs[] = {{cpu, 100, (uint64_t[]){90, 10, 20}, 3},
                                  {cpu, 50, (uint64_t[]){60, UINT64_MAX}, 2},
                                  {cpu, 30, NULL, 3},
                                  {blas, 20, NULL, 0}};
    struct buffer sum = {0}, ranks = {0};

    lapse_llm_begin(llm, &(lapse_llm_part){0, 0, 1, 0}, 1);
    advance_ns(400);
    lapse_llm_add_runs(llm, runs, COUNT_OF(runs));
    lapse_llm_end(llm, LAPSE_LLM_READY, 400);
    check_operators(model_in(saved_image()));
    assert_int_equal(profile_reduce(&profile, &sum, &ranks), 0);

    struct buffer image = {0};

    image_begin(&image, 1);
    buffer_append(&image, sum.bytes, sum.length);
    image_end(&image);
    check_operators(model_in(image));
    buffer_free(&sum);
    buffer_free(&ranks);
}

TEST(a_pause_and_a_reset_hold_for_steps_too)
{
    lapse_llm *llm = start_llm();

    run_step(llm, (lapse_llm_part){0, 0, 8, PROMPT_END}, 1000, LAPSE_LLM_READY);
    lapse_reset();
    lapse_pause();
    run_step(llm, (lapse_llm_part){0, 8, 1, LAPSE_LLM_OUTPUT}, 100, LAPSE_LLM_READY);
    lapse_resume();
    run_step(llm, (lapse_llm_part){0, 9, 1, LAPSE_LLM_OUTPUT}, 10, LAPSE_LLM_READY);

    const struct llm_model *model = model_in(saved_image());

    assert_int_equal(model->prompt_tokens, 0);
    assert_int_equal(model->decode_tokens, 1);
    assert_int_equal(sums_of(model, LLM_DECODE)->total_ns, 10);
    assert_int_equal(sums_of(model, LLM_FIRST_TOKEN)->timed + sums_of(model, LLM_BETWEEN_TOKENS)->timed, 0);
}

TEST(calls_out_of_order_and_sequences_past_the_limit_do_no_harm)
{
    assert_null(lapse_llm_new("too early"));
    lapse_llm_begin(NULL, NULL, 0);

    lapse_llm *llm = start_llm();

    lapse_llm_end(llm, LAPSE_LLM_READY, 0);
    lapse_llm_wait(llm);
    lapse_llm_ready(llm);
    lapse_llm_begin(llm, NULL, 3);
    run_step(llm, (lapse_llm_part){UINT32_MAX, UINT32_MAX, 1, LAPSE_LLM_OUTPUT}, 10, LAPSE_LLM_READY);
    lapse_llm_free(llm);

    const struct llm_model *model = model_in(saved_image());

    assert_int_equal(model->steps[LLM_OTHER].fields[STEP_FAILED], 1);
    assert_int_equal(model->decode_tokens, 1);
    assert_contains(json_report_text(), "\"dropped\": 1,");
}
