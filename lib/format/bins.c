/* Sealing a node's bins. The edges that its thread has yet to close are worked out here, as the thread would. */
#include "segment/bins.h"

#include "format/sealer.h"

struct totals {
    uint64_t self_ns, count;
};

struct bin_source {
    const struct bin_record *row; /* NULL if the node has none */
    uint64_t first_edge, last_edge, thread_edge;
    struct totals last, finished;
    uint64_t open_ns, until_ns; /* an open span's self time, and when it last added to it */
    uint64_t edge_share;        /* without a row, each edge's part of the totals, with 64 bits after the point */
    uint64_t rate;
};

static struct totals totals_from(const struct edge_totals *totals, uint64_t rate)
{
    return (struct totals){ticks_to_ns(peek(totals->self_ticks), rate), peek(totals->count)};
}

static struct totals totals_at(const struct bin_source *source, uint64_t edge)
{
    if (edge >= source->thread_edge && edge > source->last_edge) {
        uint64_t open_ns = subtract_or_zero(source->open_ns, subtract_or_zero(source->until_ns, edge * EDGE_NS));

        return (struct totals){source->finished.self_ns + open_ns, source->finished.count};
    }
    if (source->last_edge == 0 || edge < source->first_edge)
        return (struct totals){0};
    if (source->row && edge <= source->last_edge && source->first_edge < source->last_edge)
        return totals_from(&source->row->totals[edge % BIN_SLOTS], source->rate);
    if (edge >= source->last_edge)
        return source->last;

    uint128 share = (uint128)(edge - source->first_edge + 1) * source->edge_share;

    return (struct totals){(uint64_t)(source->last.self_ns * share >> 64),
                           (uint64_t)(source->last.count * share >> 64)};
}

static struct totals within(struct totals totals, struct totals least, struct totals most)
{
    return (struct totals){LESSER(GREATER(totals.self_ns, least.self_ns), most.self_ns),
                           LESSER(GREATER(totals.count, least.count), most.count)};
}

/* Writes the part of the running totals that lies between `from` and `to`. */
static void write_bins(struct sealer *sealer, const struct bin_source *source, uint32_t thread, uint32_t path,
                       struct totals from, struct totals to)
{
    uint64_t age_ns = since_start(sealer, sealer->end_ns), width = bin_width(age_ns);
    size_t count = (size_t)(age_ns / EDGE_NS / width) + 1, first = count, end = 0;
    struct totals bins[MOST_BINS], before = from;

    for (size_t bin = 0; bin < count; bin++) {
        struct totals totals = bin + 1 < count ? within(totals_at(source, (bin + 1) * width), before, to) : to;

        bins[bin] = (struct totals){totals.self_ns - before.self_ns, totals.count - before.count};
        before = totals;
        first = bins[bin].self_ns || bins[bin].count ? LESSER(first, bin) : first;
        end = bins[bin].self_ns || bins[bin].count ? bin + 1 : end;
    }
    if (end == 0)
        return;
    writer_record(&sealer->bin_writer, CHUNK_BINS);
    put_number(&sealer->bin_writer, thread);
    put_number(&sealer->bin_writer, path);
    put_number(&sealer->bin_writer, (uint128)width * EDGE_NS);
    put_number(&sealer->bin_writer, first);
    put_number(&sealer->bin_writer, end - first);
    for (size_t bin = first; bin < end; bin++) {
        put_number(&sealer->bin_writer, bins[bin].self_ns);
        put_number(&sealer->bin_writer, bins[bin].count);
    }
}

void seal_bins(struct sealer *sealer, const struct node_record *node, const struct sealed_node *sealed)
{
    const struct thread_copy *thread = sealed->clock;
    struct totals shared = {sealed->shared.self_ns, sealed->shared.count};
    struct bin_source source = {
        .last_edge = thread->stale ? 0 : peek(node->last_edge),
        .thread_edge = thread->bin_edge,
        .finished = {shared.self_ns + sealed->own.self_ns, shared.count + sealed->own.count},
        .open_ns = sealed->open_self_ns,
        .until_ns = sealed->open_until_ns,
        .rate = sealer->view->rate,
    };

    load_fence(); /* with the store_fence()s in close_node() */
    source.first_edge = peek(node->first_edge);
    /* Wide, since scribbled edges may lie 2^64 apart. */
    source.edge_share = (uint64_t)(UINT64_MAX / ((uint128)(source.last_edge - source.first_edge) + 1)) + 1;
    source.last = totals_from(&node->last_totals, source.rate);
    /* Pairs with the release in row_of(). */
    source.row = view_record(sealer->view, atomic_load_explicit(&node->bins, memory_order_acquire), RECORD_BINS);
    if (shared.count > 0)
        write_bins(sealer, &source, SHARED_THREAD_NUMBER, sealed->path, (struct totals){0}, shared);
    write_bins(sealer, &source, sealed->thread, sealed->path, shared,
               (struct totals){source.finished.self_ns + source.open_ns, source.finished.count});
}
