/* A row for each step of an inference engine: its time on the CPU and its whole time, in milliseconds. */
#include <inttypes.h>

#include "cli.h"
#include "export/export.h"
#include "export/sink.h"
#include "export/tokens.h"
#include "profile/llm_log.h"

static void add_ms(struct buffer *out, uint64_t ns, char after)
{
    buffer_printf(out, "%" PRIu64 ".%06" PRIu64 "%c", ns / NS_PER_MS, ns % NS_PER_MS, after);
}

static uint64_t steps_counted(const struct inference *inference)
{
    uint64_t count = 0;

    for (size_t index = 0; index < inference_count(inference); index++)
        for (enum llm_measure kind = 0; kind < LLM_KINDS; kind++)
            count += kind == LLM_WARM_UP ? 0 : inference_model(inference, index)->steps[kind].fields[STEP_COUNT];
    return count;
}

static bool write_rows(const char *path, const struct buffer *log, uint64_t counted)
{
    const struct llm_step *steps = BUFFER_ITEMS(log, struct llm_step);
    uint64_t rows = 0;
    struct sink sink;

    for (size_t index = 0; index < BUFFER_COUNT(log, struct llm_step); index++) {
        if (steps[index].kind != LLM_WARM_UP && steps[index].cpu_ns == UINT64_MAX) {
            cli_say(NO_CPU_TIME);
            return false;
        }
    }
    if (!sink_open(&sink, path))
        return false;
    buffer_add(&sink.out, "CPU Time Records,Token Time Records\n");
    for (size_t index = 0; index < BUFFER_COUNT(log, struct llm_step); index++) {
        if (steps[index].kind == LLM_WARM_UP)
            continue;
        add_ms(&sink.out, steps[index].cpu_ns, ',');
        add_ms(&sink.out, steps[index].duration_ns, '\n');
        sink_spill(&sink);
        rows++;
    }
    if (rows < counted)
        cli_say("%" PRIu64 " of the %" PRIu64 " steps have no row: the profile has their totals but did not keep them. "
                "`lapse report` says why",
                counted - rows, counted);
    return sink_close(&sink);
}

static bool write_tokens(const struct export_job *job)
{
    struct inference inference;
    struct buffer log = {0};
    int error = inference_select(&inference, job->profile, NULL);
    uint64_t counted = steps_counted(&inference);

    error = error ? error : llm_log_read(&log, job->profile, SIZE_MAX);
    if (error)
        cli_say("cannot read all the steps: %s", strerror(-error));
    else if (counted == 0)
        cli_say("the profile has no inference step, warm-up aside, so nothing was written; " HOW_TO_RECORD_STEPS);

    bool written = error != -ENOMEM && counted > 0 && write_rows(job->path, &log, counted);

    buffer_free(&log);
    inference_free(&inference);
    return written && !error;
}

const struct export_format token_csv_format = {
    .name = "token-csv",
    .extension = ".tokens.csv",
    .summary = "each inference step's time, and its time on the CPU",
    .write = write_tokens,
};
