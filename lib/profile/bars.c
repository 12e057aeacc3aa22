#include "profile/bars.h"

bool bar_maker_open(struct bar_maker *maker, const struct profile *profile)
{
    size_t sites = PROFILE_COUNT(profile, sites, site), nodes = PROFILE_COUNT(profile, nodes, node);

    *maker = (struct bar_maker){.profile = profile};
    maker->adder = buffer_grow(&maker->memory, sizeof *maker->adder + (sites + nodes) * sizeof(uint32_t));
    if (!maker->adder)
        return false;
    maker->first_nodes = (void *)(maker->adder + 1);
    maker->next_nodes = maker->first_nodes + sites;
    for (uint32_t node = 0; node < nodes; node++) {
        uint32_t site = profile_path_at(profile, PROFILE_ITEMS(profile, nodes, node)[node].path)->site;

        maker->next_nodes[node] = maker->first_nodes[site];
        maker->first_nodes[site] = node + 1;
    }
    return true;
}

void bar_maker_close(struct bar_maker *maker)
{
    buffer_free(&maker->memory);
    buffer_free(&maker->bars);
}

static uint64_t bucket_start_ns(unsigned bucket)
{
    unsigned shift = bucket < OCTAVE_BUCKETS ? 0 : (bucket >> OCTAVE_BITS) - 1;

    return bucket < HISTOGRAM_BUCKETS ? (uint64_t)(bucket - (shift << OCTAVE_BITS)) << shift : UINT64_MAX;
}

static void add_bars(struct bar_maker *maker, unsigned most)
{
    const struct adder *adder = maker->adder;
    unsigned first = (unsigned)__builtin_ctzll(adder->octaves) * OCTAVE_BUCKETS;
    unsigned last = (64 - (unsigned)__builtin_clzll(adder->octaves)) * OCTAVE_BUCKETS - 1, width = 1;

    while (first < last && adder->counts[first] == 0)
        first++;
    while (last > first && adder->counts[last] == 0)
        last--;
    while (last / width - first / width >= most)
        width *= 2;
    for (unsigned from = first / width * width; from <= last; from += width) {
        uint64_t count = 0;

        for (unsigned bucket = from; bucket < from + width && bucket <= last; bucket++)
            count += adder->counts[bucket];
        if (count > 0)
            buffer_append(&maker->bars,
                          &(struct bar){bucket_start_ns(GREATER(from, first)),
                                        bucket_start_ns(LESSER(from + width, last + 1)), count},
                          sizeof(struct bar));
    }
}

void bars_make(struct bar_maker *maker, uint32_t site, unsigned most)
{
    maker->bars.length = 0;
    for (uint32_t entry = maker->first_nodes[site]; entry > 0; entry = maker->next_nodes[entry - 1])
        adder_add(maker->adder, &PROFILE_ITEMS(maker->profile, nodes, node)[entry - 1], false);
    if (maker->adder->octaves)
        add_bars(maker, most);
    adder_result(maker->adder); /* which empties it */
}
