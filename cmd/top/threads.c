/* The view of threads: how busy each is, and the spans that it is in. */
#include <stdio.h>
#include <string.h>

#include "text/words.h"
#include "top/views.h"

enum {
    PID,
    TID,
    BUSY,
    WAIT,
    RATE,
    MISSED,
    OPEN_FOR,
};

struct line {
    const struct interval_thread *figures;
    const struct profile_thread *thread;
};

struct listing {
    const struct profile *profile;
    struct buffer lines, title;
};

static const struct line *line_at(const struct listing *listing, size_t index)
{
    return &BUFFER_ITEMS(&listing->lines, struct line)[index];
}

static const struct profile_frame *frame_of(const struct profile *profile, const struct profile_thread *thread,
                                            size_t depth)
{
    return &PROFILE_ITEMS(profile, frames, frame)[thread->first_frame + depth];
}

static const char *span_name(const struct profile *profile, const struct profile_thread *thread, size_t depth)
{
    return profile_site_at(profile, profile_path_at(profile, frame_of(profile, thread, depth)->path)->site)->name;
}

static bool matches(const struct profile *profile, const struct profile_thread *thread, const char *filter)
{
    for (size_t depth = 0; depth < thread->frame_count; depth++)
        if (word_matches(filter, span_name(profile, thread, depth)))
            return true;
    return word_matches(filter, thread->name);
}

static int busiest_first(const void *left, const void *right)
{
    const struct interval_thread *a = ((const struct line *)left)->figures, *b = ((const struct line *)right)->figures;

    return a->busy_percent != b->busy_percent ? ORDER_OF(b->busy_percent, a->busy_percent) : ORDER_OF(a, b);
}

static int by_name(const void *left, const void *right)
{
    const struct profile_thread *a = ((const struct line *)left)->thread, *b = ((const struct line *)right)->thread;
    int names = strcmp(a->name, b->name);

    return names ? names : ORDER_OF(a, b);
}

static const char *title_of(struct listing *listing, const struct profile_thread *thread)
{
    listing->title.length = 0;
    buffer_add(&listing->title, thread->name);
    for (size_t depth = 0; depth < thread->frame_count; depth++)
        buffer_printf(&listing->title, "%s%s", depth ? " > " : ": ", span_name(listing->profile, thread, depth));
    return buffer_text(&listing->title);
}

static void describe(void *context, size_t index, struct grid_row *out)
{
    struct listing *listing = context;
    const struct interval_thread *figures = line_at(listing, index)->figures;
    const struct profile_thread *thread = line_at(listing, index)->thread;
    struct phrase *cells = out->cells;

    snprintf(cells[PID].text, sizeof cells[PID].text, "%u",
             profile_process_at(listing->profile, thread->process)->life.pid);
    if (thread->thread_id != 0) {
        snprintf(cells[TID].text, sizeof cells[TID].text, "%u", thread->thread_id);
        out->remark = figures->ended ? (struct phrase){" [ended]"} : out->remark;
    }
    cells[BUSY] = say_percent(figures->busy_percent);
    cells[WAIT] = say_percent(figures->wait_percent);
    cells[RATE] = say_rate(figures->spans_per_second);
    if (thread->frame_count > 0)
        cells[OPEN_FOR] = say_duration(frame_of(listing->profile, thread, thread->frame_count - 1)->open_ns);
    cells[MISSED] = say_count(figures->missed);
    out->ink = figures->missed > 0 ? INK_ALERT : INK_PLAIN;
    out->name = title_of(listing, thread);
}

static uint64_t key_of(void *context, size_t index)
{
    return line_at(context, index)->figures->key;
}

static void choose_lines(struct listing *listing, const struct interval *interval, const struct selection *selection)
{
    for (size_t index = 0; index < BUFFER_COUNT(&interval->threads, struct interval_thread); index++) {
        const struct interval_thread *figures = &BUFFER_ITEMS(&interval->threads, struct interval_thread)[index];
        struct line line = {figures, profile_thread_at(listing->profile, figures->thread)};

        if (!selection->filter || matches(listing->profile, line.thread, selection->filter))
            buffer_append(&listing->lines, &line, sizeof line);
    }
    buffer_sort(&listing->lines, sizeof(struct line), selection->sort == SORT_NAME ? by_name : busiest_first);
}

int threads_put(struct sheet *sheet, const struct interval *interval, const struct choices *choices,
                struct scroll *scroll)
{
    struct listing listing = {.profile = interval->profile};
    bool several_processes = PROFILE_COUNT(interval->profile, processes, process) > 1;

    choose_lines(&listing, interval, &choices->selection);
    grid_put(sheet,
             &(struct grid_table){
                 .columns = {[PID] = {several_processes ? "pid" : NULL, ID_WIDTH, .spare = 5},
                             [TID] = {"tid", ID_WIDTH, .spare = 3},
                             [BUSY] = {"busy", PERCENT_WIDTH, .sorted = choices->selection.sort != SORT_NAME},
                             [WAIT] = {"wait", PERCENT_WIDTH, .spare = 6},
                             [RATE] = {"per s", RATE_WIDTH, .spare = 4},
                             [MISSED] = {interval->has_deadlines ? "missed" : NULL, .spare = 1},

                             [OPEN_FOR] = {"open", DURATION_WIDTH, .spare = 2}},
                 .name_heading = "thread: its open spans",
                 .when_empty = choices->selection.filter ? "No thread matches the filter." : "No thread is running.",
                 .row_count = BUFFER_COUNT(&listing.lines, struct line),
                 .longest_name = NO_LIMIT,
                 .describe = describe,
                 .key_of = key_of,
                 .context = &listing,
             },
             scroll);

    bool failed = listing.lines.failed || listing.title.failed;

    buffer_free(&listing.lines);
    buffer_free(&listing.title);
    return failed ? -ENOMEM : 0;
}
