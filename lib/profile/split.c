#include "profile/split.h"

#include "format/writer.h"
#include "profile/order.h"

struct stretch {
    uint64_t run_id, start_ns, end_ns;
};

struct piece {
    const char *bytes;
    size_t length;
};

struct split {
    struct buffer stretches, pieces, order;
    struct map stretch_ids, run_numbers; /* both by the id of a run */
    uint32_t runs;
};

static void cover(struct split *split, uint64_t run_id, const struct life *life)
{
    struct stretch more = {run_id, life->start_unix_ns, life->start_unix_ns + life->wall_ns};
    uint32_t index = map_get(&split->stretch_ids, run_id), count = (uint32_t)(split->stretches.length / sizeof more);

    if (index < count) {
        struct stretch *stretch = &BUFFER_ITEMS(&split->stretches, struct stretch)[index];

        stretch->start_ns = LESSER(stretch->start_ns, more.start_ns);
        stretch->end_ns = GREATER(stretch->end_ns, more.end_ns);
    } else {
        map_set(&split->stretch_ids, run_id, count);
        buffer_append(&split->stretches, &more, sizeof more);
    }
}

static int by_start(const void *left, const void *right)
{
    return ORDER_OF(((const struct stretch *)left)->start_ns, ((const struct stretch *)right)->start_ns);
}

static void number_runs(struct split *split, const struct profile *whole)
{
    struct map launched = {0};
    uint64_t end_ns = 0;

    for (size_t index = 0; index < PROFILE_COUNT(whole, runs, run); index++) {
        const struct profile_run *run = &PROFILE_ITEMS(whole, runs, run)[index];

        cover(split, run->id, &run->life);
        map_set(&launched, run->id, 0);
    }
    /* A launcher's word is enough, and a child that outlives it must not join the next run to this one. */
    for (uint32_t index = 0; index < PROFILE_COUNT(whole, processes, process); index++)
        if (map_get(&launched, profile_process_at(whole, index)->run_id) == NO_INDEX)
            cover(split, profile_process_at(whole, index)->run_id, &profile_process_at(whole, index)->life);
    buffer_sort(&split->stretches, sizeof(struct stretch), by_start);
    for (size_t index = 0; index < BUFFER_COUNT(&split->stretches, struct stretch); index++) {
        const struct stretch *stretch = &BUFFER_ITEMS(&split->stretches, struct stretch)[index];

        split->runs += index == 0 || stretch->start_ns > end_ns;
        end_ns = GREATER(end_ns, stretch->end_ns);
        map_set(&split->run_numbers, stretch->run_id, split->runs - 1);
    }
    split->run_numbers.failed |= launched.failed;
    map_free(&launched);
}

static uint32_t run_of(const struct split *split, const struct profile *whole, const struct chunk *chunk)
{
    uint32_t process = map_get(&whole->process_ids, chunk->id);

    if (chunk->type == CHUNK_RUN)
        return map_get(&split->run_numbers, chunk->id);
    if (process == NO_INDEX || chunk->type == CHUNK_TRACE || chunk->type == CHUNK_RANKS)
        return NO_INDEX;
    return map_get(&split->run_numbers, profile_process_at(whole, process)->run_id);
}

static void find_pieces(struct split *split, const struct profile *whole, const struct profile_image *image)
{
    struct reader reader;
    struct chunk chunk;

    reader_open(&reader, image->bytes.bytes, image->bytes.length);
    reader.mapped = image->mapped;
    while (reader_next(&reader, &chunk)) {
        struct piece piece = {image->bytes.bytes + chunk.offset, reader.at - chunk.offset};
        uint32_t run = run_of(split, whole, &chunk);

        if (run != NO_INDEX) {
            order_add(&split->order, run, BUFFER_COUNT(&split->pieces, struct piece));
            buffer_append(&split->pieces, &piece, sizeof piece);
        }
    }
}

static int load_pieces(struct profile *run, const struct split *split, struct order_group group)
{
    struct buffer image = {0};

    image_begin(&image, 0);
    for (size_t index = 0; index < group.count; index++) {
        const struct piece *piece = &BUFFER_ITEMS(&split->pieces, struct piece)[group.items[index].index];

        buffer_append(&image, piece->bytes, piece->length);
    }
    image_end(&image);
    profile_add_image(run, &image, "a run");
    return profile_load(run);
}

int profile_each_run(const struct profile *whole, int (*visit)(const struct profile *run, void *context), void *context)
{
    struct split split = {0};

    number_runs(&split, whole);
    for (size_t index = 0; split.runs > 1 && index < PROFILE_COUNT(whole, images, image); index++)
        find_pieces(&split, whole, &PROFILE_ITEMS(whole, images, image)[index]);

    bool failed = split.stretches.failed || split.pieces.failed || split.order.failed || split.stretch_ids.failed ||
                  split.run_numbers.failed;
    int error = failed ? -ENOMEM : split.runs == 1 ? visit(whole, context) : 0;

    for (struct order_group group = {0}; !error && order_next(&split.order, &group);) {
        struct profile run = {0};

        error = load_pieces(&run, &split, group);
        error = error ? error : visit(&run, context);
        profile_free(&run);
    }
    buffer_free(&split.stretches);
    buffer_free(&split.pieces);
    buffer_free(&split.order);
    map_free(&split.stretch_ids);
    map_free(&split.run_numbers);
    return error;
}
