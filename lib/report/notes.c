/* What a reader must know about the figures, in words. */
#include "report/energy.h"
#include "report/page.h"
#include "report/units.h"

#define COSTLY_PERCENT 5

static void end_note(struct buffer *notes)
{
    buffer_grow(notes, 1);
}

static void add_note(struct buffer *notes, const char *text)
{
    buffer_add(notes, text);
    end_note(notes);
}

void report_describe_health(struct buffer *out, const struct profile_image *image)
{
    const struct file_health *health = &image->health;

    buffer_printf(out, "'%s' ", image->name);
    switch (health->verdict) {
    case FILE_SOUND:
        buffer_add(out, "is sound");
        break;
    case FILE_CUT:
        buffer_printf(
            out,
            "is cut short at byte %zu, as by a full disk or a broken copy; only what comes before the cut can be read",
            health->offset);
        break;
    case FILE_DAMAGED:
        buffer_printf(out,
                      "is damaged at byte %zu; what failed its check is left out, so figures may be too low. Use "
                      "another copy, or record again",
                      health->offset);
        break;
    case FILE_EMPTY:
        buffer_add(
            out,
            "is empty; if its program is still running or was killed, `lapse recover` can fill it once that has ended");
        break;
    case FILE_FOREIGN:
        buffer_add(out, "is not a lapse profile; `lapse run -- PROGRAM` makes one");
        break;
    case FILE_NEWER:
        buffer_printf(out, "has format version %u, from a newer lapse; this one reads up to version %u, so upgrade it",
                      health->version, FILE_VERSION);
        break;
    }
}

static void add_place(struct buffer *notes, const struct profile_note *note)
{
    if (!note->name) {
        buffer_add(notes, "a span");
        return;
    }
    buffer_printf(notes, "'%s'", note->name);
    if (note->file[0])
        buffer_printf(notes, " (%s:%u)", note->file, note->line);
}

static void add_recorded_note(struct buffer *notes, const struct profile_note *note)
{
    struct phrase count = say_count(note->count);
    const char *times = note->count == 1 ? "time" : "times";

    switch (note->code) {
    case NOTE_TEXT:
        buffer_add(notes, note->name ? note->name : "");
        break;
    case NOTE_NEVER_ENDED:
        add_place(notes, note);
        buffer_printf(notes,
                      " was begun and never ended, %s %s. It was ended with the scope or thread around it, so its time "
                      "is too long. Look for an early return, or use LAPSE_SCOPE.",
                      count.text, times);
        break;
    case NOTE_STRAY_END:
        buffer_printf(notes, "An end with no begin was ignored %s %s, ", count.text, times);
        buffer_add(notes, note->name ? "inside " : "outside any span");
        if (note->name)
            add_place(notes, note);
        buffer_add(notes, ".");
        break;
    case NOTE_CROSSED_SCOPE:
        buffer_add(notes, "The scope ");
        add_place(notes, note);
        /* No count: both the thread that it left and the one that it reached may have noticed. */
        buffer_add(notes, " did not end in order on its own thread, as happens across co_await, swapcontext or "
                          "longjmp. Use async spans (lapse_async_begin) for work that is suspended.");
        break;
    case NOTE_CLOCK_JUMP:
        buffer_printf(notes,
                      "The counter jumped or stepped back %s %s, as on a suspend or a migration; the spans that saw it "
                      "were clamped. LAPSE_CLOCK=system avoids the counter.",
                      count.text, times);
        break;
    case NOTE_BACKWARD_SPAN:
        add_place(notes, note);
        buffer_printf(notes, " was added with its end before its begin, %s %s, and counted as zero.", count.text,
                      times);
        break;
    case NOTE_TOO_MANY_NAMES:
        buffer_printf(notes,
                      "There were too many distinct names (the limit is %s sites), so later ones share '(other)'. Keep "
                      "counters and ids out of names.",
                      say_count(LAPSE_MAX_SITES).text);
        break;
    case NOTE_TOO_MANY_PATHS:
        buffer_printf(notes, "The tree passed %s paths, so later ones are '(other)' under their parent.",
                      say_count(LAPSE_MAX_PATHS).text);
        break;
    case NOTE_TOO_DEEP:
        buffer_printf(notes, "Spans nested more than %d deep; the deeper ones are counted in '(too deep)'.",
                      LAPSE_MAX_DEPTH);
        break;
    case NOTE_RESERVE_SPENT:
        buffer_add(notes, "Real-time mode used up the memory that it had touched, so later spans may have taken page "
                          "faults. Give it more, as with --realtime-memory 128M.");
        break;
    case NOTE_TOO_MANY_BINS:
        buffer_add(notes, "A thread ran more than 2,048 paths over time. In views of time, each later one is spread "
                          "evenly from its first span to its last.");
        break;
    default:
        buffer_printf(notes, "A newer lapse left a note here (code %u); upgrade to read it.", (unsigned)note->code);
    }
    end_note(notes);
}

static void add_process_notes(struct buffer *notes, const struct summary *summary)
{
    if (summary->snapshot_flags & SNAPSHOT_DAMAGED)
        add_note(notes, "The recorder's memory was damaged, most likely by a stray write in the program. Figures may "
                        "be wrong or missing.");
    if (summary->snapshot_flags & SNAPSHOT_PARTIAL)
        add_note(notes, "Shared memory ran out and the program did not exit normally, so what went to private memory "
                        "is missing. Point LAPSE_SHM_DIR at a larger tmpfs.");
    if (summary->snapshot_flags & SNAPSHOT_LEFT_OUT)
        add_note(notes, "Other threads were still running at exit; their later spans are left out.");
    if (summary->dropped > 0) {
        buffer_printf(notes,
                      "%s %s dropped: begun in a signal handler that interrupted lapse, never ended, "
                      "not a number, or past a limit.",
                      say_count(summary->dropped).text,
                      summary->dropped == 1 ? "span or event was" : "spans or events were");
        end_note(notes);
    }
    if (summary->lost_processes > 0) {
        buffer_printf(notes,
                      "%s %s ended unseen (by a signal, _exit or exec). Every finished span is here; open ones are "
                      "timed to the last sign of life.",
                      say_count(summary->lost_processes).text, summary->lost_processes == 1 ? "process" : "processes");
        end_note(notes);
    }
    if (summary->running_processes > 0 && summary->life.ending != ENDING_RUNNING) {
        buffer_printf(notes, "%s %s still running, and will add to the file on exit.",
                      say_count(summary->running_processes).text,
                      summary->running_processes == 1 ? "process was" : "processes were");
        end_note(notes);
    }
}

static void add_steering_notes(struct buffer *notes, const struct page *page)
{
    const struct summary *summary = &page->summary;
    const char *switched = "";

    for (uint32_t index = 0; index < PROFILE_COUNT(page->profile, processes, process) && !*switched; index++)
        switched = profile_process_at(page->profile, index)->switched;
    if (summary->paused || summary->paused_ns > 0) {
        buffer_printf(
            notes, "Recording was paused for %s; spans that began then are left out, and that time counts as unseen.",
            say_duration(summary->paused_ns).text);
        end_note(notes);
    }
    if (summary->reset_unix_ns > 0) {
        buffer_printf(notes, "The figures were reset %s into the run, and are of spans that ended after that.",
                      say_duration(page_time_ns(page, summary->reset_unix_ns)).text);
        end_note(notes);
    }
    if (*switched) {
        buffer_printf(notes,
                      "Sites were switched off or on by name (%s). While one was off, its time fell to its parent.",
                      switched);
        end_note(notes);
    }
    if (summary->kept_lost > 0)
        add_note(notes, "Some kept spans were lost, because the disk was full or the drain fell behind. The figures "
                        "here still count every span. Keep fewer sites, or raise --trace-buffer.");
}

static void add_cost_notes(struct buffer *notes, const struct summary *summary)
{
    const struct cost *cost = &summary->cost;

    if (summary->estimated_spans > 0)
        add_note(notes,
                 "Spans marked as estimates were all counted, and a random sample was timed. Their totals have a "
                 "95% interval, which holds for their parents' self time too; min, max and percentiles are of "
                 "the timed runs.");
    if (cost->budget_percent == 0) {
        if (percent_of(cost->ns, summary->life.wall_ns * (uint128)GREATER(summary->threads, 1)) >= COSTLY_PERCENT)
            add_note(notes, "Measuring took a noticeable share of this run, and is included in the times. Move the "
                            "most frequent spans out of inner loops, or let --budget 2% sample them.");
    } else if (cost->counting_percent > cost->budget_percent) {
        buffer_printf(notes,
                      "Counting alone is over the budget: it would take about %s of a thread's time if nothing were "
                      "timed. Move the most frequent spans out of inner loops.",
                      say_percent(cost->counting_percent).text);
        end_note(notes);
    } else if (cost->spent_percent > cost->budget_percent) {
        add_note(notes, "Measuring went over the budget. Spans that have children or a deadline, or are kept, are "
                        "never sampled, and nor are any in a thread's first 10 ms.");
    }
}

void notes_gather(struct buffer *notes, const struct page *page)
{
    const struct profile *profile = page->profile;
    const struct summary *summary = &page->summary;

    for (size_t index = 0; index < PROFILE_COUNT(profile, images, image); index++) {
        if (PROFILE_ITEMS(profile, images, image)[index].health.verdict != FILE_SOUND) {
            report_describe_health(notes, &PROFILE_ITEMS(profile, images, image)[index]);
            add_note(notes, ".");
        }
    }
    if (summary->spans == 0 && summary->complete && !summary->paused && summary->reset_unix_ns == 0)
        add_note(
            notes,
            summary->life.ending == ENDING_RUNNING
                ? "No spans have been recorded yet."
                : "No spans were recorded. lapse sees MPI, OpenMP, Kokkos, CUDA, NVTX, llama.cpp, functions built with "
                  "-finstrument-functions, and spans such as LAPSE_SCOPE in code built with -llapse. This program may "
                  "use "
                  "none of these, link MPI, libgomp or llama.cpp statically, be built with LAPSE_DISABLE or with "
                  "Kokkos's "
                  "libdl support off, have cleared its environment, or have ended before its first span.");
    add_process_notes(notes, summary);
    add_steering_notes(notes, page);
    add_energy_notes(notes, page);
    add_cost_notes(notes, summary);
    if (summary->fast_spans > 0)
        add_note(notes, "Spans marked fast were timed without fences, so time spent waiting for memory may show in a "
                        "neighbour. LAPSE_CLOCK=ordered rules that out.");
    for (size_t index = 0; index < PROFILE_COUNT(profile, notes, note); index++)
        add_recorded_note(notes, &PROFILE_ITEMS(profile, notes, note)[index]);
}
