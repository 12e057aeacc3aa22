/* `lapse export --format projections`: where the files go, in what order, and what they lack. */
#include "export/export.h"

#include <string.h>

#include "charm/neighbours.h"
#include "charm/write.h"
#include "cli.h"
#include "export/sink.h"
#include "report/units.h"

#define MOST_CLAMPS_NAMED 5

static bool is_folder(const char *path)
{
    struct stat status;

    return has_ending(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* The output is NAME, NAME.sum.sts, or a folder. */
static bool choose_name(struct set_name *name, const struct export_job *job)
{
    struct buffer path = {0};

    buffer_add(&path, job->path);
    if (is_folder(job->path)) {
        mkdir(job->path, 0777); /* a failure shows when the folder is read */
        buffer_printf(&path, "%s%s", has_ending(job->path, "/") ? "" : "/", job->usual_name);
    }
    const char *text = buffer_text(&path);
    bool chosen = set_name_from(name, text, strlen(text) - (has_ending(text, STS_ENDING) ? strlen(STS_ENDING) : 0));

    buffer_free(&path);
    if (chosen && (!*file_base_name(name->text) || strcmp(job->path, "-") == 0)) {
        cli_say("a set for Projections is several files, and needs a name; give one with -o NAME");
        return false;
    }
    return chosen;
}

static bool save_sts(const struct set_name *name, const struct plan *plan, const struct life *run)
{
    struct set_path path = set_file(name, STS_ENDING);
    struct sink sink;

    if (!sink_open(&sink, path.text))
        return false;
    write_sts(&sink.out, plan, run);
    return sink_close(&sink);
}

/* An export that stops halfway must leave a set that nobody takes for whole, and that the next export may replace. */
static bool save_unfinished_sts(const struct set_name *name)
{
    struct set_path path = set_file(name, STS_ENDING);
    struct sink sink;

    if (!sink_open(&sink, path.text))
        return false;
    buffer_add(&sink.out, OWN_MACHINE_LINE "\n");
    return sink_close(&sink);
}

static bool save_pe_file(struct set_path path, void (*write)(struct buffer *, struct plan *, uint32_t),
                         struct plan *plan, uint32_t number)
{
    struct sink sink;

    if (!sink_open(&sink, path.text))
        return false;
    write(&sink.out, plan, number);
    return sink_close(&sink);
}

static void tell_clamps(const struct plan *plan, uint32_t number, uint64_t *clamps)
{
    for (uint32_t entry = 0; entry < plan_entry_count(plan); entry++) {
        const struct entry_totals *totals = &plan->totals[entry];
        const struct {
            const char *what;
            uint64_t value;
        } figures[] = {{"total microseconds", nearest_us(totals->self_ns)},
                       {"calls", totals->count},
                       {"longest run in microseconds", nearest_us(totals->max_ns)}};

        for (size_t index = 0; index < COUNT_OF(figures); index++)
            if (figures[index].value > LARGEST_FIGURE && ++*clamps <= MOST_CLAMPS_NAMED)
                cli_say("clamped the %s of '%s' on PE %u from %s", figures[index].what,
                        plan_entry_site(plan, entry)->name, number, say_count(figures[index].value).text);
    }
}

static bool save_pes(const struct set_name *name, struct plan *plan)
{
    uint64_t clamps = 0;

    for (uint32_t number = 0; number < plan_pe_count(plan); number++) {
        plan_tally(plan, plan_pe(plan, number));
        tell_clamps(plan, number, &clamps);
        if (!save_pe_file(set_pe_file(name, number, SUM_ENDING), write_sum, plan, number) ||
            (plan->has_detail && !save_pe_file(set_pe_file(name, number, DETAIL_ENDING), write_detail, plan, number)))
            return false;
    }
    if (clamps > 0)
        cli_say("Projections reads no figure above %s, so %s %s clamped to that; `lapse report` has the true ones",
                say_count(LARGEST_FIGURE).text, say_count(clamps).text, clamps == 1 ? "was" : "were");
    if (clamps > 0 && plan->has_detail)
        cli_say("the .sumd has the true bins, which overflow if Projections adds them all; view shorter ranges there");
    return true;
}

static void tell_differences(const struct plan *plan)
{
    bool averaged = false, renumbered = false;

    for (uint32_t number = 0; number < plan_pe_count(plan); number++) {
        const struct pe *pe = plan_pe(plan, number);

        averaged |= pe->threads > 1;
        renumbered |= pe->rank ? pe->rank->rank != number : plan_pe(plan, 0)->rank != NULL;
    }
    if (plan->has_summed_ranks)
        cli_say("the ranks were summed, so there are no .sumd files, no marks, and no longest runs (written as 0); "
                "to get them, record the job with: lapse run --ranks whole");
    else if (!plan->has_detail)
        cli_say("there are no .sumd files, because the profile does not say when all of each site's time was spent");
    if (plan->has_async)
        cli_say("async spans take no thread's time, and are left out; --format perfetto shows them");
    if (averaged)
        cli_say("where a PE has several threads, its times are their sum and its percents their mean");
    if (renumbered)
        cli_say("PEs do not have the numbers of their ranks; see the LAPSE_PE lines of the .sts");
}

static bool has_something_to_show(const struct plan *plan)
{
    if (plan->profile->strips.length > 0 && plan_pe_count(plan) > 0 && plan->profile->processes.length > 0)
        return true;
    if (plan_entry_count(plan) > 0)
        cli_say("the profile does not say when its time was spent; record it again with this version of lapse");
    else
        cli_say("the profile has no spans that took a thread's time; `lapse report` shows what it has");
    return false;
}

static bool export_projections(const struct export_job *job)
{
    struct plan plan;
    struct set_name name;
    bool planned = plan_make(&plan, job->profile);

    if (!planned)
        cli_say("cannot export the profile: %s", strerror(ENOMEM));

    bool written = planned && has_something_to_show(&plan) && choose_name(&name, job) && neighbours_allow(&name) &&
                   save_unfinished_sts(&name) && neighbours_remove_stale(&name) && save_pes(&name, &plan) &&
                   save_sts(&name, &plan, &job->summary.life);

    if (written)
        tell_differences(&plan);
    plan_free(&plan);
    return written;
}

const struct export_format projections_format = {
    .name = "projections",
    .extension = STS_ENDING,
    .summary = "a Charm++ summary for Projections; several files, so -o takes NAME or FOLDER/",
    .write = export_projections,
};
