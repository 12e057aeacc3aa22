/* The text of /metrics. Dashboards and alerts depend on these names and on the bounds: add, but never change. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "serve/subjects.h"

struct family {
    const char *name, *type, *help;
    bool with_unit;
};

/* Prometheus's conventions keep the word "gauge" out of names. */
static const struct family families[METRICS] = {
    [METRIC_DURATION] = {"lapse_span_duration_seconds", "histogram", .help = "Durations of finished spans."},
    [METRIC_LONGEST] = {"lapse_span_max_seconds", "gauge", .help = "The longest finished span."},
    [METRIC_SELF] = {"lapse_span_self_seconds_total", "counter",
                     .help = "Time in finished spans, less their children."},
    [METRIC_OPEN] = {"lapse_span_open", "gauge", .help = "Spans that are running now."},
    [METRIC_OPEN_TIME] = {"lapse_span_open_seconds", "gauge", .help = "Time so far in the spans that are running now."},
    [METRIC_DEADLINE] = {"lapse_span_deadline_seconds", "gauge", .help = "The longest that a span should take."},
    [METRIC_MISSED] = {"lapse_span_missed_deadlines_total", "counter", .help = "Spans that ended past the deadline."},
    [METRIC_WORK] = {"lapse_span_work_total", "counter", "Work done in spans.", .with_unit = true},
    [METRIC_MARKS] = {"lapse_marks_total", "counter", "Calls of lapse_mark.", .with_unit = true},
    [METRIC_VALUE] = {"lapse_value", "gauge", "The last value given to lapse_gauge.", .with_unit = true},
    [METRIC_LEAST] = {"lapse_value_min", "gauge", "The least value given to lapse_gauge.", .with_unit = true},
    [METRIC_MOST] = {"lapse_value_max", "gauge", "The greatest value given to lapse_gauge.", .with_unit = true},
    [METRIC_STEP] = {"lapse_llm_step_seconds", "histogram", .help = "Inference steps, until their results were ready."},
    [METRIC_PROMPT_TOKENS] = {"lapse_llm_prompt_tokens_total", "counter", .help = "Prompt tokens in those steps."},
    [METRIC_DECODE_TOKENS] = {"lapse_llm_decode_tokens_total", "counter", .help = "Decoded tokens in those steps."},
    [METRIC_STEP_CPU] = {"lapse_llm_step_cpu_seconds_total", "counter",
                         .help = "Their wall time in which the host computed."},
    [METRIC_FAILED_STEPS] = {"lapse_llm_failed_steps_total", "counter", .help = "Steps that failed."},
    [METRIC_FIRST_TOKEN] = {"lapse_llm_first_token_seconds", "histogram",
                            .help = "From a request's first step to its first token."},
    [METRIC_BETWEEN_TOKENS] = {"lapse_llm_between_tokens_seconds", "histogram",
                               .help = "From one token of a sequence to the next."},
    [METRIC_OPERATOR_TIME] = {"lapse_llm_operator_seconds_total", "counter", .help = "Wall time in operators."},
    [METRIC_OPERATOR_WAIT] = {"lapse_llm_operator_wait_seconds_total", "counter",
                              .help = "Time that threads waited in them, summed."},
    [METRIC_DROPPED] = {"lapse_dropped_total", "counter", .help = "Spans and events that could not be recorded."},
    [METRIC_START] = {"lapse_process_start_time_seconds", "gauge", .help = "When recording began, as Unix time."},
    [METRIC_DAMAGED] = {"lapse_process_damaged", "gauge",
                        .help = "1 if some of the figures are spoilt or out of reach."},
};

/* Without its first comma. */
struct label_text {
    const char *bytes;
    int length;
};

/* This program never calls setlocale(), so the point is a point. */
static void end_with_value(struct buffer *out, double value)
{
    char text[32];

    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.17g", value);
    buffer_printf(out, " %s\n", text);
}

static void add_heading(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void add_sample(struct buffer *out, const char *name, const char *suffix, struct label_text labels, double value)
{
    buffer_printf(out, "%s%s{%.*s}", name, suffix, labels.length, labels.bytes);
    end_with_value(out, value);
}

static void add_histogram(struct buffer *out, const char *name, struct label_text labels, const struct subject *subject,
                          double sum)
{
    const struct distribution *durations = &subject->durations;

    for (size_t bound = 0; bound < DISTRIBUTION_BOUNDS; bound++)
        buffer_printf(out, "%s_bucket{%.*s,le=\"%g\"} %" PRIu64 "\n", name, labels.length, labels.bytes,
                      in_seconds(distribution_bound_ns(bound)), durations->at_most[bound]);
    buffer_printf(out, "%s_bucket{%.*s,le=\"+Inf\"} %" PRIu64 "\n", name, labels.length, labels.bytes,
                  durations->count);
    add_sample(out, name, "_sum", labels, sum);
    buffer_printf(out, "%s_count{%.*s} %" PRIu64 "\n", name, labels.length, labels.bytes, durations->count);
}

static void add_family(struct buffer *out, const struct subjects *subjects, enum metric metric)
{
    const struct family *family = &families[metric];

    add_heading(out, family->name, family->type, family->help);
    for (size_t index = 0; index < subjects_count(subjects); index++) {
        const struct subject *subject = subject_at(subjects, index);
        size_t label_bytes = subject->label_bytes + (family->with_unit ? subject->unit_bytes : 0);
        struct label_text labels = {subjects->labels.bytes + subject->labels_at + 1, (int)label_bytes - 1};

        if (!subject_has(subject, metric))
            continue;
        if (HISTOGRAM_METRICS >> metric & 1)
            add_histogram(out, family->name, labels, subject, subject->values[metric]);
        else
            add_sample(out, family->name, "", labels, subject->values[metric]);
    }
}

static void add_own_gauge(struct buffer *out, const char *name, const char *help, size_t value)
{
    add_heading(out, name, "gauge", help);
    buffer_printf(out, "%s %zu\n", name, value);
}

void subjects_expose(const struct subjects *subjects, size_t most_series, struct buffer *out)
{
    for (enum metric metric = 0; metric < METRICS; metric++)
        add_family(out, subjects, metric);
    add_own_gauge(out, "lapse_serve_processes", "Processes that this scrape read.", subjects->processes);
    add_own_gauge(out, "lapse_serve_unreadable_processes", "Recording processes that it could not read.",
                  subjects->unreadable_processes);
    add_own_gauge(out, "lapse_serve_max_series", "The limit set by --max-series.", most_series);
    add_own_gauge(out, "lapse_serve_omitted_series", "Series left out of this scrape by that limit.",
                  subjects->omitted_series);
}
