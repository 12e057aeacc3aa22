#include "profile/bins.h"

#include "format/span_code.h"

#define MOST_STRIP_BINS 1000000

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
    for (uint64_t number = 0; number < 2 * strip.count && !record->bad; number++)
        decode_number(record);
    return strip;
}

static void add_to(lapse_bin *bin, lapse_kind kind, uint64_t self_ns, uint64_t count)
{
    *(kind == LAPSE_WAIT            ? &bin->idle_ns
      : kind == LAPSE_COMMUNICATION ? &bin->communication_ns
                                    : &bin->busy_ns) += self_ns;
    bin->count += count;
}

static uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    return part == 0 || part == whole ? (part ? amount : 0) : (uint64_t)(((uint128)amount * part + whole / 2) / whole);
}

void strip_add(const struct profile_strip *strip, const struct grid *grid, lapse_bin *bins)
{
    struct cursor cursor = strip->bins;
    size_t index = 0;
    uint64_t edge = grid_edge(grid, 1);

    for (uint64_t stored = 0; stored < strip->count; stored++) {
        uint64_t self_ns = decode_number(&cursor), count = decode_number(&cursor);
        uint64_t begin = strip->origin_unix_ns + stored * strip->width_ns,
                 end = LESSER(begin + strip->width_ns, strip->end_unix_ns);

        /* What came at the very end of the process has a bin of no length. */
        begin = LESSER(begin, subtract_or_zero(end, 1));
        for (uint64_t at = GREATER(begin, grid->from_unix_ns);
             (self_ns || count) && at < LESSER(end, grid->to_unix_ns);) {
            while (edge <= at)
                edge = grid_edge(grid, ++index + 1);

            uint64_t until = LESSER(end, edge), length = end - begin;

            add_to(&bins[index], strip->kind,
                   share_of(self_ns, until - begin, length) - share_of(self_ns, at - begin, length),
                   share_of(count, until - begin, length) - share_of(count, at - begin, length));
            at = until;
        }
    }
}
