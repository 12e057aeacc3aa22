/* Turns running recorders into subjects. Each process is loaded by itself, since a profile would join them. */
#include <inttypes.h>
#include <stdlib.h>

#include "live/recorders.h"
#include "profile/operators.h"
#include "profile/rows.h"
#include "report/page.h"
#include "serve/labels.h"
#include "serve/subjects.h"

struct gatherer {
    struct subjects *subjects;
    const struct recorder *recorder;
    bool shares_pid; /* with an older process, as those of two containers may */
    struct profile profile;
};

static void set(struct subject *subject, enum metric metric, double value)
{
    subject->metrics |= 1U << metric;
    subject->values[metric] = value;
}

/* The caller adds its own labels before end_subject(). */
static struct subject begin_subject(const struct gatherer *gatherer, enum precedence precedence, size_t seniority)
{
    const struct profile_process *process = profile_process_at(&gatherer->profile, 0);
    struct buffer *labels = &gatherer->subjects->labels;
    struct subject subject = {
        .process_id = gatherer->recorder->identity.process_id,
        .precedence = precedence,
        .seniority = seniority,
        .labels_at = labels->length,
    };

    label_add(labels, "program", process->program);
    buffer_printf(labels, ",pid=\"%" PRIu32 "\"", gatherer->recorder->identity.pid);
    if (gatherer->shares_pid)
        buffer_printf(labels, ",recorder=\"%016" PRIx64 "\"", subject.process_id);
    return subject;
}

static void end_subject(const struct gatherer *gatherer, struct subject *subject, const char *unit)
{
    struct buffer *labels = &gatherer->subjects->labels;

    subject->label_bytes = labels->length - subject->labels_at;
    label_add(labels, "unit", unit);
    subject->unit_bytes = labels->length - subject->labels_at - subject->label_bytes;
    buffer_append(&gatherer->subjects->items, subject, sizeof *subject);
}

static void add_process(const struct gatherer *gatherer)
{
    const struct profile_process *process = profile_process_at(&gatherer->profile, 0);
    struct subject subject = begin_subject(gatherer, PRECEDENCE_PROCESS, 0);

    set(&subject, METRIC_DROPPED, (double)process->dropped);
    set(&subject, METRIC_START, in_seconds(gatherer->recorder->identity.start_unix_ns));
    set(&subject, METRIC_DAMAGED, (process->flags & (SNAPSHOT_DAMAGED | SNAPSHOT_PARTIAL)) != 0);
    end_subject(gatherer, &subject, "");
}

static void label_site(struct buffer *labels, const struct profile_site *site)
{
    label_add(labels, "name", site->name);
    label_add(labels, "kind", kind_word(site->kind));
    label_add(labels, "category", site->category);
    /* Several symbols may demangle to one name. */
    if (site->name != site->recorded_name)
        label_add(labels, "symbol", site->recorded_name);
}

static void add_site(const struct gatherer *gatherer, const struct row *row, const struct distribution *durations)
{
    const struct profile_site *site = profile_site_at(&gatherer->profile, row->site);
    const struct sums *sums = &row->figures.sums;
    struct subject subject =
        begin_subject(gatherer, site->deadline_ns > 0 ? PRECEDENCE_DEADLINE : PRECEDENCE_OTHER, row->site);

    subject.durations = *durations;
    set(&subject, METRIC_DURATION, in_seconds(durations->sum_ns));
    set(&subject, METRIC_LONGEST, in_seconds(sums->max_ns));
    set(&subject, METRIC_SELF, in_seconds(sums->self_ns));
    set(&subject, METRIC_OPEN, (double)sums->open);
    set(&subject, METRIC_OPEN_TIME, in_seconds(sums->open_ns));
    if (site->deadline_ns > 0) {
        set(&subject, METRIC_DEADLINE, in_seconds(site->deadline_ns));
        set(&subject, METRIC_MISSED, (double)sums->missed);
    }
    if (site->unit[0] || sums->work > 0)
        set(&subject, METRIC_WORK, (double)sums->work);
    label_site(&gatherer->subjects->labels, site);
    end_subject(gatherer, &subject, site->unit);
}

static int add_sites(const struct gatherer *gatherer)
{
    struct distribution *distributions = distributions_by_site(&gatherer->profile);
    struct rows rows = {0};
    int error = distributions ? rows_select(&rows, &gatherer->profile, ALL_THREADS, &(struct selection){.flat = true})
                              : -ENOMEM;

    for (size_t index = 0; !error && index < rows_count(&rows); index++)
        add_site(gatherer, row_at(&rows, index), &distributions[row_at(&rows, index)->site]);
    rows_free(&rows);
    free(distributions);
    return error;
}

static void add_mark_or_gauge(const struct gatherer *gatherer, size_t index)
{
    const struct profile_series *series = &PROFILE_ITEMS(&gatherer->profile, series, series)[index];

    if (series->type == SERIES_TALLY)
        return;

    struct subject subject = begin_subject(gatherer, PRECEDENCE_OTHER, index);

    if (series->type == SERIES_GAUGE) {
        set(&subject, METRIC_VALUE, series->last);
        set(&subject, METRIC_LEAST, series->least);
        set(&subject, METRIC_MOST, series->most);
    } else {
        set(&subject, METRIC_MARKS, (double)series->count);
    }
    label_add(&gatherer->subjects->labels, "name", series->name);
    end_subject(gatherer, &subject, series->unit);
}

static struct subject begin_model_subject(const struct gatherer *gatherer, enum precedence precedence,
                                          const struct llm_model *model, enum llm_measure measure)
{
    struct subject subject = begin_subject(gatherer, precedence, (size_t)model->path * LLM_MEASURES + measure);

    label_add(&gatherer->subjects->labels, "model", model->name);
    label_add(&gatherer->subjects->labels, "step", measure < LLM_KINDS ? llm_kind_word(measure) : "");
    return subject;
}

static void add_measure(const struct gatherer *gatherer, const struct llm_model *model, enum llm_measure measure)
{
    struct subject subject = begin_model_subject(gatherer, PRECEDENCE_DEADLINE, model, measure);

    subject.durations = model->durations[measure].distribution;
    set(&subject,
        measure < LLM_KINDS          ? METRIC_STEP
        : measure == LLM_FIRST_TOKEN ? METRIC_FIRST_TOKEN
                                     : METRIC_BETWEEN_TOKENS,
        in_seconds(subject.durations.sum_ns));
    if (measure < LLM_KINDS) {
        const uint64_t *fields = model->steps[measure].fields;

        set(&subject, METRIC_PROMPT_TOKENS, (double)fields[STEP_PROMPT_TOKENS]);
        set(&subject, METRIC_DECODE_TOKENS, (double)fields[STEP_DECODE_TOKENS]);
        set(&subject, METRIC_FAILED_STEPS, (double)fields[STEP_FAILED]);
        if (fields[STEP_CPU_KNOWN_NS] > 0)
            set(&subject, METRIC_STEP_CPU, in_seconds(fields[STEP_CPU_NS]));
    }
    end_subject(gatherer, &subject, "");
}

static int add_operator_types(const struct gatherer *gatherer, const struct llm_model *model, enum llm_measure kind)
{
    struct buffer rows = {0};
    int error = operators_select(&rows, &gatherer->profile, model, kind, OPERATORS_BY_TYPE);

    for (size_t index = 0; index < BUFFER_COUNT(&rows, struct operator_row); index++) {
        const struct operator_row *row = &BUFFER_ITEMS(&rows, struct operator_row)[index];
        struct subject subject = begin_model_subject(gatherer, PRECEDENCE_OTHER, model, kind);

        set(&subject, METRIC_OPERATOR_TIME, in_seconds(row->fields[OPERATOR_ELAPSED_NS]));
        if (row->sees_waiting)
            set(&subject, METRIC_OPERATOR_WAIT, in_seconds(row->fields[OPERATOR_WAITED_NS]));
        label_add(&gatherer->subjects->labels, "type", row->type);
        label_add(&gatherer->subjects->labels, "backend", row->backend);
        end_subject(gatherer, &subject, "");
    }
    buffer_free(&rows);
    return error;
}

/* Warm-up is left out, so that a sum over the kinds of step is right. */
static int add_models(const struct gatherer *gatherer)
{
    struct inference inference;
    int error = inference_select(&inference, &gatherer->profile, NULL);

    for (size_t index = 0; index < inference_count(&inference); index++) {
        const struct llm_model *model = inference_model(&inference, index);

        for (enum llm_measure measure = 0; !error && measure < LLM_MEASURES; measure++) {
            const uint64_t *fields = measure < LLM_KINDS ? model->steps[measure].fields : NULL;

            if (measure == LLM_WARM_UP ||
                (measure > LLM_DECODE && fields && !fields[STEP_COUNT] && !fields[STEP_FAILED]))
                continue;
            add_measure(gatherer, model, measure);
            error = fields ? add_operator_types(gatherer, model, measure) : 0;
        }
    }
    inference_free(&inference);
    return error;
}

static int load_alone(const struct recorder *recorder, struct profile *profile)
{
    struct recorders alone = {0};

    buffer_append(&alone.items, recorder, sizeof *recorder);

    int error = alone.items.failed ? -ENOMEM : recorders_load(&alone, profile);

    buffer_free(&alone.items); /* its descriptor stays the caller's */
    return error;
}

/* One process that cannot be read does not cost the others their figures. */
static int add_recorder(struct gatherer *gatherer)
{
    struct profile *profile = &gatherer->profile;
    int error = 0;

    if (load_alone(gatherer->recorder, profile) != 0 || PROFILE_COUNT(profile, processes, process) == 0) {
        gatherer->subjects->unreadable_processes++;
    } else {
        gatherer->subjects->processes++;
        add_process(gatherer);
        error = add_sites(gatherer);
        error = error ? error : add_models(gatherer);
        for (size_t index = 0; index < PROFILE_COUNT(profile, series, series); index++)
            add_mark_or_gauge(gatherer, index);
    }
    profile_free(profile);
    return error;
}

static bool shares_pid_with_older(const struct recorders *recorders, size_t index)
{
    for (size_t older = 0; older < index; older++)
        if (recorder_at(recorders, older)->identity.pid == recorder_at(recorders, index)->identity.pid)
            return true;
    return false;
}

int subjects_gather(struct subjects *subjects, uint32_t pid)
{
    struct recorders recorders = {0};
    int error = recorders_find(&recorders, pid);

    subjects->unreadable_processes = recorders.foreign;
    for (size_t index = 0; !error && index < recorders_count(&recorders); index++)
        error = add_recorder(&(struct gatherer){.subjects = subjects,
                                                .recorder = recorder_at(&recorders, index),
                                                .shares_pid = shares_pid_with_older(&recorders, index)});
    recorders_close(&recorders);
    return subjects->items.failed || subjects->labels.failed ? -ENOMEM : error;
}
