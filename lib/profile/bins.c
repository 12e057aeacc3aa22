#include "profile/bins.h"

#include <string.h>

#define MOST_STRIP_BINS 1000000

/* Bins are most of a profile, so they are passed eight bytes at a time. A number ends at a byte below 0x80. */
static void skip_numbers(struct cursor *record, uint64_t count)
{
    const uint64_t lowest_bits = UINT64_C(0x0101010101010101);
    const char *next = record->next;

    for (uint64_t word; count > sizeof word && (size_t)(record->end - next) >= sizeof word; next += sizeof word) {
        memcpy(&word, next, sizeof word);
        count -= (~word >> 7 & lowest_bits) * lowest_bits >> 56;
    }
    for (; count > 0 && next < record->end; next++)
        count -= (unsigned char)*next < 0x80;
    record->next = next;
    record->bad |= count > 0;
}

/* skip_numbers() has found its end. take_number() would check again, which makes a merge 4% slower. */
static inline uint64_t next_number(const char **next)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = (unsigned char)*(*next)++;

        number |= (uint64_t)(byte & 0x7f) << shift % 64;
        if (byte < 0x80)
            return number;
    }
}

struct profile_strip strip_take(struct cursor *record, const struct life *life)
{
    struct profile_strip strip = {.thread = NO_INDEX, .site = NO_INDEX, .width_ns = take_number(record)};
    uint64_t first = take_small(record, MOST_STRIP_BINS);

    strip.count = take_small(record, MOST_STRIP_BINS);
    record->bad |=
        strip.width_ns == 0 || (uint128)strip.width_ns * (first + strip.count) + life->start_unix_ns > UINT64_MAX;
    strip.origin_unix_ns = life->start_unix_ns + first * strip.width_ns;
    strip.end_unix_ns = life->start_unix_ns + life->wall_ns;
    strip.bins = *record;
    skip_numbers(record, 2 * strip.count);
    return strip;
}

static void add_to(lapse_bin *bin, lapse_kind kind, uint64_t self_ns, uint64_t count)
{
    *(kind == LAPSE_WAIT            ? &bin->idle_ns
      : kind == LAPSE_COMMUNICATION ? &bin->communication_ns
                                    : &bin->busy_ns) += self_ns;
    bin->count += count;
}

static inline uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    if (part == 0 || part == whole)
        return part ? amount : 0;

    uint128 scaled = (uint128)amount * part + whole / 2;

    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the whole is above the part, and so above zero */
    return scaled >> 64 ? (uint64_t)(scaled / whole) : (uint64_t)scaled / whole;
}

void strip_add(const struct profile_strip *strip, const struct grid *grid, lapse_bin *bins)
{
    const char *next = strip->bins.next;
    size_t index = 0;
    uint64_t edge = grid_edge(grid, 1);
    uint64_t even_width_ns = (grid->to_unix_ns - grid->from_unix_ns) % grid->count ? 0 : edge - grid->from_unix_ns;

    for (uint64_t stored = 0; stored < strip->count; stored++) {
        uint64_t self_ns = next_number(&next), count = next_number(&next);
        uint64_t begin = strip->origin_unix_ns + stored * strip->width_ns,
                 end = LESSER(begin + strip->width_ns, strip->end_unix_ns);

        if (!self_ns && !count)
            continue;
        /* What came at the very end of the process has a bin of no length. */
        begin = LESSER(begin, subtract_or_zero(end, 1));

        uint64_t at = GREATER(begin, grid->from_unix_ns), stop = LESSER(end, grid->to_unix_ns), length = end - begin;

        if (at >= stop)
            continue;

        uint64_t given_ns = share_of(self_ns, at - begin, length), given = share_of(count, at - begin, length);

        while (at < stop) {
            for (; edge <= at; index++)
                edge = even_width_ns ? edge + even_width_ns : grid_edge(grid, index + 2);
            at = LESSER(end, edge);

            uint64_t due_ns = share_of(self_ns, at - begin, length), due = share_of(count, at - begin, length);

            add_to(&bins[index], strip->kind, due_ns - given_ns, due - given);
            given_ns = due_ns;
            given = due;
        }
    }
}
