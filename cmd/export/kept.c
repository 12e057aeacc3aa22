#include "export/kept.h"

#include "cli.h"
#include "report/units.h"

static void skip_span(void *context, const struct trace_source *source, const struct profile_span *span)
{
    (void)context, (void)source, (void)span;
}

static void skip_event(void *context, const struct trace_source *source, const struct trace_event *event)
{
    (void)context, (void)source, (void)event;
}

static void skip_gap(void *context, const struct trace_source *source, uint64_t unix_ns, uint64_t lost)
{
    (void)context, (void)source, (void)unix_ns, (void)lost;
}

static bool go_on(void *context, uint64_t done)
{
    (void)context, (void)done;
    return true;
}

int kept_walk(const struct profile *profile, struct trace_visitor visitor)
{
    visitor.span = visitor.span ? visitor.span : skip_span;
    visitor.event = visitor.event ? visitor.event : skip_event;
    visitor.gap = visitor.gap ? visitor.gap : skip_gap;
    visitor.progress = visitor.progress ? visitor.progress : go_on;
    return trace_walk(profile, &visitor);
}

void kept_tell_losses(const struct summary *summary, int error)
{
    if (summary->kept_lost > 0)
        cli_say("%s kept spans were lost while recording; the totals still count them",
                say_count(summary->kept_lost).text);
    if (error == -EBADMSG)
        cli_say("some kept spans are damaged, and were left out");
}
