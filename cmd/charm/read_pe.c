/* NAME.PE.sum and NAME.PE.sumd. Charm++ can write a low version with today's lines, so a label outranks the version. */
#include <string.h>

#include "charm/read.h"

/* Charm++ is known to count somewhat more than a bin holds. */
#define MOST_PERCENT 1000
#define LARGEST_ID UINT32_MAX
#define LARGEST_MARK 255
#define LATEST_MARK_S 1e9

static double take_version(struct scanner *scanner)
{
    scanner_expect(scanner, "ver:");
    return scanner_decimal(scanner, "the version", 1000);
}

static void check_pe(struct scanner *scanner, const struct sts *sts, uint32_t pe)
{
    uint32_t own = (uint32_t)scanner_number(scanner, "the PE", LARGEST_ID);

    scanner_expect(scanner, "/");

    uint32_t all = (uint32_t)scanner_number(scanner, "the number of PEs", LARGEST_ID);

    if (own != pe || all != sts->pes)
        scanner_fail(scanner, "this is PE %u of %u, not PE %u of %u, so it is of another run", own, all, pe, sts->pes);
}

static uint32_t take_entry_count(struct scanner *scanner, const struct sts *sts)
{
    uint32_t count = (uint32_t)scanner_number(scanner, "the number of entries", LARGEST_ID);

    if (count > sts->entry_count)
        scanner_fail(scanner, "it has %u entries but the .sts names %u, so it is of another run", count,
                     sts->entry_count);
    return scanner_ok(scanner) ? count : 0;
}

static void take_percents(struct scanner *scanner, const struct bin_shape *shape, struct bin_row *row)
{
    struct run_reader reader = {.scanner = scanner, .most = MOST_PERCENT};

    runs_take_row(&reader, shape, row);
    if (shape->count == 0)
        scanner_accept(scanner, "0"); /* Charm++ writes its first bin even if it has none */
    runs_end_line(&reader);
}

enum column {
    TOTALS,
    CALLS,
    MAXIMA,
};

static void take_column(struct scanner *scanner, enum column column, struct entry_figures *entries, uint32_t count)
{
    static const char *const names[] = {"the time of an entry", "the calls of an entry", "the longest run of an entry"};

    for (uint32_t entry = 0; entry < count && scanner_ok(scanner); entry++) {
        uint64_t *figures[] = {&entries[entry].total_us, &entries[entry].calls, &entries[entry].max_us};

        *figures[column] = scanner_number(scanner, names[column], LARGEST_NUMBER);
    }
    scanner_end_line(scanner);
}

static void take_totals(struct scanner *scanner, double version, struct entry_figures *entries, uint32_t count)
{
    scanner_accept(scanner, "EPExeTime:");
    take_column(scanner, TOTALS, entries, count);
    scanner_accept(scanner, "EPCallTime:");
    take_column(scanner, CALLS, entries, count);
    if (scanner_accept(scanner, "MaxEPTime:") || version > 3)
        take_column(scanner, MAXIMA, entries, count);
}

static int by_number_then_time(const void *left, const void *right)
{
    const struct mark_time *a = left, *b = right;

    return a->number != b->number ? ORDER_OF(a->number, b->number) : ORDER_OF(a->at_ns, b->at_ns);
}

static void take_marks(struct scanner *scanner, struct buffer *marks)
{
    scanner_accept(scanner, "NumMarks:");
    for (uint64_t left = scanner_number(scanner, "the number of marks", LARGEST_NUMBER);
         left > 0 && scanner_ok(scanner); left--) {
        struct mark_time mark = {.number = scanner_number(scanner, "the number of a mark", LARGEST_MARK)};

        mark.at_ns = (uint64_t)(scanner_decimal(scanner, "the time of a mark", LATEST_MARK_S) * NS_PER_S * 2 + 1) / 2;
        buffer_append(marks, &mark, sizeof mark);
    }
    scanner_end_line(scanner);
    buffer_sort(marks, sizeof(struct mark_time), by_number_then_time);
}

static uint32_t take_phase_number(struct scanner *scanner)
{
    scanner_expect(scanner, "[");

    uint32_t phase = (uint32_t)scanner_number(scanner, "the number of a phase", LARGEST_ID);

    scanner_expect(scanner, "]");
    return phase;
}

static bool accept_line_of_phase(struct scanner *scanner, uint32_t phase)
{
    struct scanner ahead = *scanner;

    if (!scanner_sees(&ahead, "[") || take_phase_number(&ahead) != phase)
        return false;
    *scanner = ahead;
    return true;
}

/* Old versions have no line of maxima. `figures` is only room to work in. */
static void take_phase(struct scanner *scanner, struct buffer *phases, struct entry_figures *figures, uint32_t count)
{
    uint32_t phase = take_phase_number(scanner);

    memset(figures, 0, count * sizeof *figures);
    take_column(scanner, CALLS, figures, count);
    if (!accept_line_of_phase(scanner, phase))
        scanner_fail(scanner, "phase %u has calls but no times", phase);
    take_column(scanner, TOTALS, figures, count);
    if (accept_line_of_phase(scanner, phase))
        take_column(scanner, MAXIMA, figures, count);
    for (uint32_t entry = 0; entry < count; entry++)
        if (figures[entry].calls > 0)
            buffer_append(phases, &(struct phase_figures){phase, entry, figures[entry]}, sizeof(struct phase_figures));
}

static void take_phases(struct scanner *scanner, struct buffer *phases, uint64_t phase_count, uint32_t entry_count)
{
    struct buffer room = {0};
    struct entry_figures *figures = buffer_grow(&room, (entry_count + 1) * sizeof *figures);

    for (; figures && phase_count > 0 && scanner_ok(scanner); phase_count--)
        take_phase(scanner, phases, figures, entry_count);
    if (!figures)
        scanner_fail(scanner, "%s", strerror(ENOMEM));
    buffer_free(&room);
}

static void check_end(struct scanner *scanner)
{
    if (!scanner_at_end(scanner))
        scanner_fail(scanner, "the file goes on where a summary ends");
}

struct sum_header {
    double version;
    uint32_t entry_count;
    uint64_t phase_count;
    struct bin_shape shape;
};

static struct sum_header take_sum_header(struct scanner *scanner, const struct sts *sts, uint32_t pe)
{
    struct sum_header header = {.version = take_version(scanner)};

    check_pe(scanner, sts, pe);
    scanner_expect(scanner, "count:");

    uint64_t bin_count = take_bin_count(scanner);

    scanner_expect(scanner, "ep:");
    header.entry_count = take_entry_count(scanner, sts);
    scanner_expect(scanner, "interval:");
    header.shape = take_bin_shape(scanner, bin_count);
    if (scanner_accept(scanner, "phases:"))
        header.phase_count = scanner_number(scanner, "the number of phases", LARGEST_ID);
    scanner_end_line(scanner);
    return header;
}

void read_sum(struct pe_summary *summary, struct scanner *scanner, const struct sts *sts, uint32_t pe)
{
    struct sum_header header = take_sum_header(scanner, sts, pe);

    summary->shape = header.shape;
    summary->entries.length = summary->phases.length = summary->marks.length = 0;
    take_percents(scanner, &header.shape, &summary->busy);

    struct entry_figures *entries = buffer_grow(&summary->entries, (sts->entry_count + 1) * sizeof *entries);

    if (entries)
        take_totals(scanner, header.version, entries, header.entry_count);
    if (header.version >= 3 || !scanner_at_end(scanner))
        take_marks(scanner, &summary->marks);
    /* Below version 3, Charm++ counts its phases but does not write them. */
    if (header.version >= 3 || scanner_sees(scanner, "["))
        take_phases(scanner, &summary->phases, header.phase_count, header.entry_count);
    summary->has_idle_line = header.version > 7 || scanner_sees(scanner, "IdlePercent:");
    if (summary->has_idle_line) {
        scanner_expect(scanner, "IdlePercent:");
        take_percents(scanner, &header.shape, &summary->idle);
    }
    if (!entries || summary->phases.failed || summary->marks.failed)
        scanner_fail(scanner, "%s", strerror(ENOMEM));
    check_end(scanner);
}

void detail_begin(struct pe_detail *detail, struct scanner *scanner, const struct sts *sts, uint32_t pe)
{
    take_version(scanner);
    scanner_expect(scanner, "cpu:");
    check_pe(scanner, sts, pe);
    scanner_expect(scanner, "numIntervals:");

    uint64_t bin_count = take_bin_count(scanner);

    scanner_expect(scanner, "numEPs:");
    detail->entries_left = take_entry_count(scanner, sts);
    scanner_expect(scanner, "intervalSize:");
    detail->shape = take_bin_shape(scanner, bin_count);
    scanner_end_line(scanner);
    scanner_expect(scanner, "ExeTimePerEPperInterval");
    detail->time_line = *scanner;
    scanner_skip_line(scanner);
    scanner_expect(scanner, "EPCallTimePerInterval");
    detail->call_line = *scanner;
    scanner_skip_line(scanner);
    check_end(scanner);
    detail->time_runs = (struct run_reader){.scanner = &detail->time_line, .most = LARGEST_NUMBER};
    detail->call_runs = (struct run_reader){.scanner = &detail->call_line, .most = LARGEST_NUMBER};
}

bool detail_next(struct pe_detail *detail)
{
    if (detail->entries_left == 0) {
        runs_end_line(&detail->time_runs);
        runs_end_line(&detail->call_runs);
        return false;
    }
    detail->entries_left--;
    runs_take_row(&detail->time_runs, &detail->shape, &detail->times_us);
    runs_take_row(&detail->call_runs, &detail->shape, &detail->calls);
    return scanner_ok(&detail->time_line);
}
