/* The printers. Scripts parse the rows, so their formats are upstream's to the byte. */
#include <stdarg.h>
#include <stdbool.h>

#include "counter.h"
#include "fields.h"
#include "names.h"

#define STREAM_NAME_WIDTH 30
#define LOG_NAME_WIDTH 25

enum form {
    FORM_NONE,
    FORM_SHORT,
    FORM_LONG
};

/* Where lines go: to `stream`, or if that is NULL to the `room` bytes at `at`. */
struct sheet {
    FILE *stream;
    char *at;
    size_t room;
    int name_width;
    enum form headed; /* the form of its last heading */
};

struct entry {
    const time_stats_t *ts;
    const char *name;
    const time_stats_t *total, *sf;
};

/* Half a row could be read as a wrong figure, so a line is stored whole or not at all. */
__attribute__((format(printf, 2, 0))) static void store_line(struct sheet *sheet, const char *format, va_list values)
{
    int length = vsnprintf(sheet->at, sheet->room, format, values);

    if (length >= 0 && (size_t)length < sheet->room) {
        sheet->at += length;
        sheet->room -= (size_t)length;
    }
    *sheet->at = '\0';
}

__attribute__((format(printf, 2, 3))) static void put_line(struct sheet *sheet, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    if (sheet->stream)
        vfprintf(sheet->stream, format, values);
    else
        store_line(sheet, format, values);
    va_end(values);
}

static double to_us(oai_cputime_t ticks)
{
    return (double)ticks / get_cpu_freq_GHz() / 1e3;
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void put_heading(struct sheet *sheet, enum form form)
{
    if (form == FORM_SHORT)
        put_line(sheet, "%*s   %18s  %15s  %18s  %s %6f\n", sheet->name_width, "Name", "Mean", "Trials", "Max",
                 "CPU_F_GHz", get_cpu_freq_GHz());
    else
        put_line(sheet, "%*s  %25s  %25s  %20s %15s %6f\n", sheet->name_width, "Name", "Total", "Average/Frame",
                 "Trials", "CPU_F_GHz", get_cpu_freq_GHz());
    sheet->headed = form;
}

static void put_entry(struct sheet *sheet, struct entry entry)
{
    enum form form = entry.total && entry.sf ? FORM_LONG : FORM_SHORT;
    const char *name = entry.name ? entry.name : "(null)";
    struct sums sums = counter_sums(entry.ts);
    double mean_us = sums_mean_us(sums);

    if (sheet->headed != form)
        put_heading(sheet, form);
    if (sums.trials <= 0)
        return;
    if (form == FORM_SHORT)
        put_line(sheet, "%*s:  %15.3f us; %15lld; %15.3f us;\n", sheet->name_width, name, mean_us, sums.trials,
                 to_us(sums.max));
    else
        put_line(sheet, "%*s:  %15.3f ms (%5.2f%%); %15.3f us (%5.2f%%); %15lld;\n", sheet->name_width, name,
                 to_us(sums.diff) / 1e3, percent((double)sums.diff, (double)peek(entry.total->diff)), mean_us,
                 percent(mean_us, get_time_meas_us(entry.sf)), sums.trials);
}

void print_meas(const time_stats_t *ts, const char *name, const time_stats_t *total, const time_stats_t *sf)
{
    static enum form headed; /* guarded by the stream's lock, which ThreadSanitizer cannot see */
    int cancel_state;

    if (!peek(opp_enabled))
        return;
    name_counter(ts, name);
    /* A thread that was cancelled in a write would leave the stream locked. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    flockfile(stderr);

    struct sheet sheet = {.stream = stderr, .name_width = STREAM_NAME_WIDTH, .headed = peek(headed)};

    put_entry(&sheet, (struct entry){ts, name, total, sf});
    poke(headed, sheet.headed);
    funlockfile(stderr);
    pthread_setcancelstate(cancel_state, NULL);
}

/* Chained calls move forward and share the buffer's end. The caller may put text of its own between them. */
static bool continues(const struct sheet *last, const struct sheet *next)
{
    return (uintptr_t)next->at >= (uintptr_t)last->at &&
           (uintptr_t)next->at + next->room == (uintptr_t)last->at + last->room;
}

size_t print_meas_log(const time_stats_t *ts, const char *name, const time_stats_t *total, const time_stats_t *sf,
                      char *out, size_t len)
{
    static _Thread_local struct sheet last;
    /* A caller that has run past its buffer's end passes a negative difference. */
    struct sheet sheet = {.at = out, .room = out && len <= PTRDIFF_MAX ? len : 0, .name_width = LOG_NAME_WIDTH};

    name_counter(ts, name);
    if (!sheet.room)
        return 0;
    *out = '\0';
    sheet.headed = continues(&last, &sheet) ? last.headed : FORM_NONE;
    put_entry(&sheet, (struct entry){ts, name, total, sf});
    last = sheet;
    return (size_t)(sheet.at - out);
}

void print_meas_now(const time_stats_t *ts, const char *name, FILE *file)
{
    if (!peek(opp_enabled))
        return;

    oai_cputime_t last = peek(ts->p_time);

    name_counter(ts, name);
    if (peek(ts->trials) > 0)
        fprintf(file, "%15.3f us, diff_now %15.3f \n", to_us(last), (double)last);
}
