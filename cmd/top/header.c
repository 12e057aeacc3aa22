/* The lines above every view: the program and its state, the interval, and the deadlines. */
#include <time.h>

#include "report/page.h"
#include "top/views.h"

#define LEAD_WIDTH 9
#define LEAST_LINES_FOR_ALL 10

void header_put_lead(struct sheet *sheet, const char *lead)
{
    sheet_put(sheet, INK_STRONG, lead);
    sheet_pad(sheet, INK_PLAIN, LEAD_WIDTH);
}

static void put_state(struct sheet *sheet, const struct summary *summary)
{
    const struct life *life = &summary->life;

    if (life->ending == ENDING_RUNNING && summary->paused)
        sheet_put(sheet, INK_WARNING, "recording paused, running");
    else if (life->ending == ENDING_RUNNING)
        sheet_put(sheet, INK_PLAIN, "running");
    else if (life->ending == ENDING_EXIT)
        sheet_print(sheet, life->status ? INK_ALERT : INK_WARNING, "exited with status %u", life->status);
    else if (life->ending == ENDING_SIGNAL && signal_name(life->status))
        sheet_print(sheet, INK_ALERT, "killed by %s", signal_name(life->status));
    else if (life->ending == ENDING_SIGNAL)
        sheet_print(sheet, INK_ALERT, "killed by signal %u", life->status);
    else
        sheet_put(sheet, INK_ALERT, "ended or killed");
    sheet_print(sheet, INK_PLAIN, " %s %s", life->ending == ENDING_RUNNING ? "for" : "after",
                say_duration(life->wall_ns).text);
}

static void put_program(struct sheet *sheet, const struct summary *summary)
{
    header_put_lead(sheet, "Program");
    sheet_print(sheet, INK_PLAIN, "%u, ", summary->life.pid);
    put_state(sheet, summary);
    sheet_put(sheet, INK_PLAIN, ": ");
    sheet_put_fitted(sheet, INK_PLAIN, summary->life.command, sheet_room(sheet));
    sheet_end_line(sheet);
}

static void put_time_of_day(struct sheet *sheet, uint64_t read_at_ns)
{
    time_t read_at = (time_t)((clock_unix_ns() - (clock_now_ns() - read_at_ns)) / NS_PER_S);
    struct tm calendar;
    char text[32];

    if (localtime_r(&read_at, &calendar) && strftime(text, sizeof text, " to %H:%M:%S", &calendar))
        sheet_put(sheet, INK_PLAIN, text);
}

static void put_number_of(struct sheet *sheet, uint64_t count, const char *one, const char *several)
{
    sheet_print(sheet, INK_PLAIN, ", %s %s", say_count(count).text, count == 1 ? one : several);
}

static void put_activity(struct sheet *sheet, const struct watch *watch, const struct interval *interval)
{
    const struct summary *summary = &watch->summary;

    header_put_lead(sheet, "Showing");
    if (interval->whole)
        sheet_put(sheet, INK_PLAIN, "the whole run");
    else
        sheet_print(sheet, INK_PLAIN, "the last %s", say_duration(interval->length_ns).text);
    put_time_of_day(sheet, watch->read_at_ns);
    sheet_print(sheet, INK_PLAIN, ": %s spans/s", say_rate(interval->spans_per_second).text);
    if (summary->running_processes > 0)
        put_number_of(sheet, interval->live_threads, "thread", "threads");
    if (summary->running_processes > 1)
        put_number_of(sheet, summary->running_processes, "process", "processes");
    if (summary->dropped > 0)
        sheet_print(sheet, INK_WARNING, ", %s dropped in all", say_count(summary->dropped).text);
    if (summary->snapshot_flags & (SNAPSHOT_DAMAGED | SNAPSHOT_PARTIAL))
        sheet_put(sheet, INK_WARNING, ", incomplete");
    sheet_end_line(sheet);
}

static void put_deadlines(struct sheet *sheet, const struct interval *interval)
{
    header_put_lead(sheet, "Missed");
    if (!interval->whole) {
        sheet_print(sheet, interval->missed ? INK_ALERT : INK_PLAIN, "%s in this interval",
                    say_count(interval->missed).text);
        sheet_put(sheet, INK_PLAIN, ", ");
    }
    sheet_print(sheet, interval->missed_in_all ? INK_WARNING : INK_PLAIN, "%s in all",
                say_count(interval->missed_in_all).text);
    sheet_end_line(sheet);
}

void header_put(struct sheet *sheet, const struct watch *watch, const struct choices *choices)
{
    const struct interval *interval = watch_interval(watch, choices->whole);

    put_program(sheet, &watch->summary);
    if (sheet->height < LEAST_LINES_FOR_ALL / 2)
        return;
    put_activity(sheet, watch, interval);
    if (interval->has_deadlines)
        put_deadlines(sheet, interval);
    tokens_put(sheet, watch, interval);
    if (sheet->height >= LEAST_LINES_FOR_ALL && sheet->height != NO_LIMIT)
        sheet_end_line(sheet);
}
