/* A row for each run of an inference engine, added to a file that gathers many. */
#include <inttypes.h>

#include "cli.h"
#include "export/appended.h"
#include "export/export.h"
#include "export/tokens.h"
#include "profile/inference.h"

/* Returns false after saying why not. */
static bool add_model(struct buffer *rows, const struct llm_model *model)
{
    const struct llm_steps *decode = &model->steps[LLM_DECODE];

    if (decode->fields[STEP_CPU_KNOWN_NS] == 0) {
        cli_say(NO_CPU_TIME);
        return false;
    }
    if (BUFFER_COUNT(&model->by_batch, struct llm_group) > 1)
        cli_say("the batch size changed during a run; its row has the largest, and the throughput of all. "
                "`lapse report` has each size");
    /* This program never calls setlocale(), so the point is a point. */
    buffer_printf(rows, "%" PRIu64 ",Decode,%.6f,%.6f\n", decode->fields[STEP_MOST_SEQUENCES],
                  decode->tokens_per_second, decode->cpu_percent / 100);
    return true;
}

static bool add_run(struct buffer *rows, const struct profile *profile, uint64_t run_id)
{
    struct inference inference;
    size_t decoders = 0;
    bool added = true;

    rows->failed |= inference_select(&inference, profile, &run_id) != 0;
    for (size_t index = 0; added && index < inference_count(&inference); index++) {
        if (inference_model(&inference, index)->steps[LLM_DECODE].tokens_per_second > 0) {
            added = add_model(rows, inference_model(&inference, index));
            decoders++;
        }
    }
    if (decoders == 0)
        cli_say("a run has no decode step, so it has no throughput and gets no row; " HOW_TO_RECORD_STEPS);
    if (decoders > 1)
        cli_say("a run decoded with %zu models, and gets a row for each, in the order of `lapse report`", decoders);
    inference_free(&inference);
    return added;
}

static bool write_batches(const struct export_job *job)
{
    struct buffer rows = {0};
    struct map runs = {0};
    bool sound = true;

    for (uint32_t index = 0; sound && index < PROFILE_COUNT(job->profile, processes, process); index++) {
        uint64_t run_id = profile_process_at(job->profile, index)->run_id;

        if (map_get(&runs, run_id) == NO_INDEX)
            sound = add_run(&rows, job->profile, run_id);
        map_set(&runs, run_id, index);
    }
    if (runs.count == 0)
        cli_say("the profile has no decode step, so it has no throughput; " HOW_TO_RECORD_STEPS);

    const char *text = buffer_text(&rows);

    if (rows.failed || runs.failed)
        cli_say("cannot work out the rows: %s", strerror(ENOMEM));
    sound = sound && !runs.failed && *text &&
            appended_add(job->path, "batchsize,mode,throughput,CPU-latency-ratio\n", text);
    buffer_free(&rows);
    map_free(&runs);
    return sound;
}

const struct export_format batch_csv_format = {
    .name = "batch-csv",
    .extension = "batch.csv",
    .summary = "adds an inference run's batch size, throughput and share on the CPU to batch.csv",
    .write = write_batches,
};
