#include "profile/llm_log.h"

#include "profile/trace.h"

struct log_reader {
    const struct profile *profile;
    struct buffer *steps;
    size_t most;
    struct trace_event *gauges; /* each queue's latest time on the CPU */
};

static int by_end(const void *left, const void *right)
{
    const struct llm_step *a = left, *b = right;

    return a->end_unix_ns != b->end_unix_ns ? ORDER_OF(a->end_unix_ns, b->end_unix_ns)
                                            : ORDER_OF(b->duration_ns, a->duration_ns);
}

static void keep_latest(struct log_reader *reader)
{
    struct buffer *steps = reader->steps;
    size_t surplus_bytes =
        subtract_or_zero(BUFFER_COUNT(steps, struct llm_step), reader->most) * sizeof(struct llm_step);

    buffer_sort(steps, sizeof(struct llm_step), by_end);
    if (surplus_bytes > 0) {
        steps->length -= surplus_bytes;
        memmove(steps->bytes, steps->bytes + surplus_bytes, steps->length);
    }
}

static void take_span(void *context, const struct trace_source *source, const struct profile_span *span)
{
    struct log_reader *reader = context;
    struct trace_event *gauge = &reader->gauges[source->queue];
    enum llm_measure kind = span->async ? inference_measure_at(reader->profile, span->path) : LLM_MEASURES;

    if (kind >= LLM_KINDS)
        return;

    bool knows_cpu = gauge->site && gauge->unix_ns == span->end_unix_ns && gauge->value >= 0 && gauge->value < 0x1p63;
    struct llm_step step = {.model_path = profile_path_at(reader->profile, span->path)->parent,
                            .kind = kind,
                            .end_unix_ns = span->end_unix_ns,
                            .duration_ns = span->duration_ns,
                            .tokens = span->tag == NO_TAG ? 0 : span->tag,
                            .cpu_ns = knows_cpu ? (uint64_t)gauge->value : UINT64_MAX};

    gauge->site = NULL;
    buffer_append(reader->steps, &step, sizeof step);
    if (BUFFER_COUNT(reader->steps, struct llm_step) / 2 > reader->most)
        keep_latest(reader);
}

static void take_event(void *context, const struct trace_source *source, const struct trace_event *event)
{
    if (event->type == SERIES_GAUGE && strcmp(event->site->name, LLM_CPU_GAUGE) == 0)
        ((struct log_reader *)context)->gauges[source->queue] = *event;
}

static void skip_gap(void *context, const struct trace_source *source, uint64_t unix_ns, uint64_t lost)
{
    (void)context, (void)source, (void)unix_ns, (void)lost;
}

static bool go_on(void *context, uint64_t entries_done)
{
    (void)entries_done;
    return !((struct log_reader *)context)->steps->failed;
}

int llm_log_read(struct buffer *steps, const struct profile *profile, size_t most)
{
    struct buffer gauges = {0};
    struct log_reader reader = {profile, steps, most, NULL};

    if (profile->queues.length == 0)
        return 0;
    reader.gauges = buffer_grow(&gauges, PROFILE_COUNT(profile, queues, queue) * sizeof *reader.gauges);

    int error = reader.gauges
                    ? trace_walk(profile, &(struct trace_visitor){&reader, take_span, take_event, skip_gap, go_on})
                    : -ENOMEM;

    keep_latest(&reader);
    buffer_free(&gauges);
    return steps->failed ? -ENOMEM : error;
}
