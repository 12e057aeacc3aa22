/* NAME.PE.sum and NAME.PE.sumd, both from the same bins. */
#include <inttypes.h>
#include <string.h>

#include "charm/write.h"
#include "profile/order.h"

/* In milliseconds even when it is long, because one of Projections' readers refuses the exponent +00. */
#define INTERVAL_FORMAT "%" PRIu64 ".000000e-03"

#define PERCENT_DIGITS 3

/* Writes equal neighbours as VALUE+LENGTH. */
struct run_coder {
    struct buffer *out;
    int digits;
    uint64_t value, length;
};

static void end_run(struct run_coder *coder)
{
    if (coder->length > 0)
        buffer_printf(coder->out, " %*" PRIu64, coder->digits, coder->value);
    if (coder->length > 1)
        buffer_printf(coder->out, "+%" PRIu64, coder->length);
    coder->length = 0;
}

static void code(struct run_coder *coder, uint64_t value, uint64_t length)
{
    value = LESSER(value, LARGEST_FIGURE);
    if (length == 0)
        return;
    if (value != coder->value || coder->length + length > LARGEST_FIGURE)
        end_run(coder);
    coder->value = value;
    coder->length += length;
}

static void end_line(struct run_coder *coder)
{
    end_run(coder);
    buffer_add(coder->out, "\n");
}

/* To the nearest, but never 0 for a bin in which something ran. */
static uint64_t percent_of_bin(const struct plan *plan, const struct pe *pe, uint64_t ns)
{
    uint128 whole = (uint128)plan->width_ns * pe->threads, percent = ((uint128)ns * 100 + whole / 2) / whole;

    return ns == 0 ? 0 : (uint64_t)LESSER(GREATER(percent, 1), 100);
}

static void put_percents(struct buffer *out, const struct plan *plan, const struct pe *pe, bool idle)
{
    struct run_coder coder = {.out = out, .digits = PERCENT_DIGITS};

    for (const lapse_bin *bin = plan->bins; bin < plan->bins + plan->grid.count; bin++) {
        uint64_t busy = percent_of_bin(plan, pe, bin->busy_ns + bin->communication_ns);

        code(&coder, idle ? LESSER(percent_of_bin(plan, pe, bin->idle_ns), 100 - busy) : busy, 1);
    }
    end_line(&coder);
}

static void put_figure(struct buffer *out, uint64_t figure)
{
    buffer_printf(out, "%" PRIu64 " ", LESSER(figure, LARGEST_FIGURE));
}

static void put_totals(struct buffer *out, const struct plan *plan)
{
    buffer_add(out, "EPExeTime: ");
    for (uint32_t entry = 0; entry < plan_entry_count(plan); entry++)
        put_figure(out, nearest_us(plan->totals[entry].self_ns));
    buffer_add(out, "\nEPCallTime: ");
    for (uint32_t entry = 0; entry < plan_entry_count(plan); entry++)
        put_figure(out, plan->totals[entry].count);
    buffer_add(out, "\nMaxEPTime: ");
    for (uint32_t entry = 0; entry < plan_entry_count(plan); entry++)
        put_figure(out, nearest_us(plan->totals[entry].max_ns));
    buffer_add(out, "\n");
}

/* A mark belongs to a process, so the first of its PEs has them all. */
static void put_marks(struct buffer *out, const struct plan *plan, uint32_t number)
{
    const struct profile_sample *samples = PROFILE_ITEMS(plan->profile, samples, sample);
    uint32_t process = plan_pe(plan, number)->process;
    bool is_first = number == 0 || plan_pe(plan, number - 1)->process != process;
    struct buffer pairs = {0};
    size_t count = 0;

    for (uint32_t mark = 0; is_first && mark < plan_mark_count(plan); mark++) {
        const struct profile_series *series = plan_mark(plan, mark);

        for (size_t at = series->first_sample; at < series->first_sample + series->sample_count; at++) {
            uint64_t us = nearest_us(subtract_or_zero(samples[at].unix_ns, plan->grid.from_unix_ns));

            if (samples[at].process != process)
                continue;
            buffer_printf(&pairs, "%u %" PRIu64 ".%06" PRIu64 " ", mark, us / 1000000, us % 1000000);
            count++;
        }
    }
    buffer_printf(out, "NumMarks: %zu %s\n", count, buffer_text(&pairs));
    out->failed |= pairs.failed;
    buffer_free(&pairs);
}

static void clear_bins(struct plan *plan)
{
    memset(plan->bins, 0, plan->grid.count * sizeof *plan->bins);
}

void write_sum(struct buffer *out, struct plan *plan, uint32_t number)
{
    const struct pe *pe = plan_pe(plan, number);

    clear_bins(plan);
    if (pe->rank)
        rank_add_bins(plan->profile, pe->rank, &plan->grid, plan->bins);
    else
        thread_add_bins(plan->profile, pe->first_row, &plan->grid, plan->bins);
    /* Projections misreads every file that has phases. */
    buffer_printf(out, "ver:7.1 %u/%u count:%zu ep:%u interval:" INTERVAL_FORMAT " phases:0\n", number,
                  plan_pe_count(plan), plan->grid.count, plan_entry_count(plan), plan->width_ns / NS_PER_MS);
    put_percents(out, plan, pe, false);
    put_totals(out, plan);
    put_marks(out, plan, number);
    buffer_add(out, "IdlePercent: ");
    put_percents(out, plan, pe, true);
    out->failed |= plan->stakes.failed;
}

static void list_strips_by_entry(struct buffer *order, const struct plan *plan, const struct pe *pe)
{
    for (uint32_t row = pe->first_row; row < pe->first_row + pe->row_count; row++) {
        const struct profile_thread *thread = profile_thread_at(plan->profile, row);

        for (size_t at = thread->first_strip; at < thread->first_strip + thread->strip_count; at++) {
            uint32_t entry = map_get(&plan->entry_of_site, PROFILE_ITEMS(plan->profile, strips, strip)[at].site);

            if (entry != NO_INDEX)
                order_add(order, entry, at);
        }
    }
}

struct detail_lines {
    struct run_coder times, calls;
    uint64_t next_entry;
};

static void skip_to_entry(struct detail_lines *lines, const struct plan *plan, uint64_t entry)
{
    for (; lines->next_entry < entry; lines->next_entry++) {
        code(&lines->times, 0, plan->grid.count);
        code(&lines->calls, 0, plan->grid.count);
    }
}

/* It is the running total that is rounded, so that the bins add up to the figure in the .sum. A span that is still open
 * counts where its process ends. */
static void code_entry(struct detail_lines *lines, const struct plan *plan, const struct pe *pe)
{
    uint64_t end_ns = subtract_or_zero(pe->life->start_unix_ns + pe->life->wall_ns, plan->grid.from_unix_ns);
    uint64_t last_bin = subtract_or_zero(end_ns, 1) / plan->width_ns, open = plan->totals[lines->next_entry].open;
    uint64_t before_ns = 0;

    for (size_t bin = 0; bin < plan->grid.count; bin++) {
        uint64_t after_ns = before_ns + bin_self_ns(&plan->bins[bin]);

        code(&lines->times, nearest_us(after_ns) - nearest_us(before_ns), 1);
        code(&lines->calls, plan->bins[bin].count + (bin == last_bin ? open : 0), 1);
        before_ns = after_ns;
    }
    lines->next_entry++;
}

void write_detail(struct buffer *out, struct plan *plan, uint32_t number)
{
    const struct pe *pe = plan_pe(plan, number);
    struct buffer order = {0}, calls = {0};
    struct detail_lines lines = {.times.out = out, .calls.out = &calls};

    buffer_printf(out, "ver:7.1 cpu:%u/%u numIntervals:%zu numEPs:%u intervalSize:" INTERVAL_FORMAT "\n", number,
                  plan_pe_count(plan), plan->grid.count, plan_entry_count(plan), plan->width_ns / NS_PER_MS);
    buffer_add(out, "ExeTimePerEPperInterval");
    buffer_add(&calls, "EPCallTimePerInterval");
    list_strips_by_entry(&order, plan, pe);
    for (struct order_group group = {0}; order_next(&order, &group);) {
        clear_bins(plan);
        for (size_t at = 0; at < group.count; at++)
            strip_add(&PROFILE_ITEMS(plan->profile, strips, strip)[group.items[at].index], &plan->grid, plan->bins);
        skip_to_entry(&lines, plan, group.items[0].key);
        code_entry(&lines, plan, pe);
    }
    skip_to_entry(&lines, plan, plan_entry_count(plan));
    end_line(&lines.times);
    end_line(&lines.calls);
    buffer_add(out, buffer_text(&calls));
    out->failed |= order.failed || calls.failed;
    buffer_free(&order);
    buffer_free(&calls);
}
