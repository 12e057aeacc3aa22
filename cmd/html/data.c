/* The page's JSON: that of `lapse report --json` without its long lists, and then what only the page needs. */
#include "html/data.h"

#include <string.h>

#include "html/html.h"
#include "profile/findings.h"

#define MOST_STACKS 64

/* In JSON a < can only be in a string, where its escape means the same, and cannot end the script element. */
static ssize_t append_escaped(void *out, const char *bytes, size_t length)
{
    const char *end = bytes + length;

    for (const char *angle; (angle = memchr(bytes, '<', (size_t)(end - bytes))); bytes = angle + 1) {
        buffer_append(out, bytes, (size_t)(angle - bytes));
        buffer_add(out, "\\u003c");
    }
    buffer_append(out, bytes, (size_t)(end - bytes));
    return (ssize_t)length;
}

/* The command may begin with a script or a launcher, so this asks the process that has the spans. */
static const char *program_of(const struct page *page)
{
    const struct profile *profile = page->profile;
    uint32_t lead = page->summary.lead_thread;

    if (profile->processes.length == 0)
        return "";
    return profile_process_at(profile, lead == NO_INDEX ? 0 : profile_thread_at(profile, lead)->process)->program;
}

static void put_summary(struct page *page)
{
    const struct summary *summary = &page->summary;
    const char *signal = summary->life.ending == ENDING_SIGNAL ? signal_name(summary->life.status) : NULL;
    const char *filter = page->options->selection.filter;

    json_string(page, "version", LAPSE_VERSION);
    json_string(page, "program", program_of(page));
    json_string(page, "signal", signal ? signal : "");
    json_string(page, "filter", filter ? filter : "");
    json_integer(page, "depth", page->options->selection.depth);
    json_integer(page, "runs", summary->runs);
    json_integer(page, "ranks", summary->ranks);
    json_integer(page, "processes", summary->processes);
    json_integer(page, "threads", summary->threads);
    json_integer(page, "spans", summary->spans);
    json_integer(page, "whole_ns", summary->whole_ns);
    json_truth(page, "lead_is_main", summary->lead_is_main);
}

static void put_findings(struct page *page, const struct rows *sites)
{
    static const char *const kinds[] = {"killed",    "missed", "met",     "tokens", "top_cost",  "top_gpu",
                                        "imbalance", "team",   "waiting", "tail",   "too_small", "unseen"};
    struct buffer findings = {0};

    page->out.failed |= findings_list(&findings, page->profile, &page->summary, sites) != 0;
    json_list(page, "findings");
    for (size_t index = 0; index < BUFFER_COUNT(&findings, struct finding); index++) {
        const struct finding *finding = &BUFFER_ITEMS(&findings, struct finding)[index];

        json_item(page);
        json_string(page, "kind", kinds[finding->kind]);
        data_site(page, "site", finding->site);
        json_integer(page, "member", finding->member);
        json_real(page, "figure", finding->figure);
        json_integer(page, "count", finding->count);
        json_integer(page, "time_ns", finding->time_ns);
        json_integer(page, "usual_ns", finding->usual_ns);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
    buffer_free(&findings);
}

static void put_stacks(struct page *page)
{
    const struct profile *profile = page->profile;
    size_t count = 0;

    json_list(page, "stacks");
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(profile, index);

        if (thread->frame_count == 0 || ++count > MOST_STACKS)
            continue;

        const struct profile_frame *innermost =
            &PROFILE_ITEMS(profile, frames, frame)[thread->first_frame + thread->frame_count - 1];

        json_item(page);
        json_string(page, "thread", thread->name);
        json_integer(page, "tid", thread->thread_id);
        json_path(page, innermost->path);
        json_integer(page, "open_ns", innermost->open_ns);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
    json_integer(page, "more_stacks", subtract_or_zero(count, MOST_STACKS));
}

static void put_live(struct page *page, const struct recorders *live)
{
    json_list(page, "live");
    for (size_t index = 0; index < recorders_count(live); index++) {
        json_item(page);
        json_integer(page, "pid", recorder_at(live, index)->identity.pid);
        json_string(page, "program", recorder_at(live, index)->identity.program);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
    json_integer(page, "unreadable", live->foreign);
}

static void put_all(struct page *page, const struct recorders *live)
{
    struct selection chosen = page->options->selection;
    struct rows sites;

    page_select(page, &sites, ALL_THREADS, &(struct selection){.flat = true});
    buffer_add(&page->out, "{");
    put_summary(page);
    put_findings(page, &sites);
    if (chosen.filter || chosen.depth > 0 || chosen.limit > 0) {
        chosen.flat = true;
        rows_free(&sites);
        page_select(page, &sites, ALL_THREADS, &chosen);
    }
    put_stacks(page);
    if (live)
        put_live(page, live);
    data_rows(page, &sites);
    data_time(page, &sites);
    data_incidents(page);
    json_word(page, "report", "");
    json_report(page);
    buffer_add(&page->out, "}");
    rows_free(&sites);
}

/* No program that calls this calls setlocale(), so the point is a point. */
int html_data(struct buffer *out, const struct profile *profile, const struct report_options *options,
              const struct recorders *live)
{
    struct report_options own = {.selection = options->selection, .grid = options->grid, .json = true, .brief = true};
    struct page page = {.profile = profile, .options = &own};

    page.stream = fopencookie(out, "w", (cookie_io_functions_t){.write = append_escaped});
    if (!page.stream)
        return -ENOMEM;
    page.error = summarise(&page.summary, profile);
    put_all(&page, live);
    fputs(buffer_text(&page.out), page.stream);
    fclose(page.stream);

    bool failed = out->failed || page.out.failed || page.scratch.failed;

    buffer_free(&page.out);
    buffer_free(&page.scratch);
    return failed ? -ENOMEM : page.error;
}
