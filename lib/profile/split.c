#include "profile/split.h"

#include "format/writer.h"
#include "profile/order.h"

/* The time that one id of a run covers. */
struct stretch {
    uint64_t start_ns, end_ns;
    bool launched;
    uint32_t run;
};

struct piece {
    const char *bytes;
    size_t length;
    uint32_t stretch; /* NO_INDEX for the rows of ranks, which name no run and are placed by `unix_ns` */
    uint64_t unix_ns;
};

struct split {
    struct buffer stretches, pieces, order;
    struct buffer starts;             /* uint64_t, of each run, rising */
    struct map by_run_id, by_process; /* stretches */
};

static struct stretch *stretch_at(const struct split *split, size_t index)
{
    return &BUFFER_ITEMS(&split->stretches, struct stretch)[index];
}

/* A launcher's word is enough, since a child that outlives it must not join the next run to this one. */
static uint32_t cover(struct split *split, uint64_t run_id, struct life life, bool launched)
{
    struct stretch more = {life.start_unix_ns, life.start_unix_ns + life.wall_ns, launched, 0};
    uint32_t index = map_get(&split->by_run_id, run_id);

    if (index == NO_INDEX) {
        index = (uint32_t)BUFFER_COUNT(&split->stretches, struct stretch);
        buffer_append(&split->stretches, &more, sizeof more);
        if (split->stretches.failed)
            return NO_INDEX;
        map_set(&split->by_run_id, run_id, index);
    }
    struct stretch *stretch = stretch_at(split, index);

    if (launched) {
        *stretch = more;
    } else if (!stretch->launched) {
        stretch->start_ns = LESSER(stretch->start_ns, more.start_ns);
        stretch->end_ns = GREATER(stretch->end_ns, more.end_ns);
    }
    return index;
}

/* Returns false for a chunk that belongs to no run. */
static bool place(struct split *split, struct chunk chunk, struct piece *piece)
{
    struct cursor record;

    take_record(&chunk.records, &record);
    if (chunk.type == CHUNK_RANKS) {
        take_number(&record); /* its process */
        take_number(&record); /* its rank */

        struct life life = take_life(&record);

        piece->unix_ns = life.start_unix_ns + life.wall_ns / 2;
        return true;
    }
    if (chunk.type == CHUNK_PROCESS) {
        struct life life = take_life(&record);

        map_set(&split->by_process, chunk.id, cover(split, take_number(&record), life, false));
    }
    piece->stretch = chunk.type == CHUNK_RUN ? cover(split, chunk.id, take_life(&record), true)
                                             : map_get(&split->by_process, chunk.id);
    return piece->stretch != NO_INDEX;
}

static bool survey(struct split *split, struct profile_image *image)
{
    struct reader reader;
    struct chunk chunk;

    reader_open(&reader, image->bytes.bytes, image->bytes.length);
    reader.mapped = image->mapped;
    while (reader_next(&reader, &chunk)) {
        struct piece piece = {image->bytes.bytes + chunk.offset, reader.at - chunk.offset, NO_INDEX, 0};

        if (chunk.type != CHUNK_TRACE && chunk.type != CHUNK_END && place(split, chunk, &piece))
            buffer_append(&split->pieces, &piece, sizeof piece);
    }
    image->health = reader.health;
    return reader.health.verdict == FILE_SOUND;
}

static void number_runs(struct split *split)
{
    uint64_t end_ns = 0;

    for (size_t index = 0; index < BUFFER_COUNT(&split->stretches, struct stretch); index++)
        order_add(&split->order, stretch_at(split, index)->start_ns, index);
    for (struct order_group group = {0}; order_next(&split->order, &group);) {
        if (split->starts.length == 0 || group.items[0].key > end_ns)
            buffer_append(&split->starts, &group.items[0].key, sizeof(uint64_t));
        for (size_t at = 0; at < group.count; at++) {
            struct stretch *stretch = stretch_at(split, group.items[at].index);

            stretch->run = (uint32_t)BUFFER_COUNT(&split->starts, uint64_t) - 1;
            end_ns = GREATER(end_ns, stretch->end_ns);
        }
    }
}

static size_t run_of(const struct split *split, const struct piece *piece)
{
    size_t run = 0, after = BUFFER_COUNT(&split->starts, uint64_t);

    if (piece->stretch != NO_INDEX)
        return stretch_at(split, piece->stretch)->run;
    while (run + 1 < after) {
        size_t middle = (run + after) / 2;

        *(BUFFER_ITEMS(&split->starts, uint64_t)[middle] <= piece->unix_ns ? &run : &after) = middle;
    }
    return run;
}

static int load_pieces(struct profile *run, const struct split *split, struct order_group group)
{
    struct buffer image = {0};
    size_t length = (size_t)2 * HEADER_BYTES;

    for (size_t index = 0; index < group.count; index++)
        length += BUFFER_ITEMS(&split->pieces, struct piece)[group.items[index].index].length;
    buffer_reserve(&image, length);
    image_begin(&image, 0);
    for (size_t index = 0; index < group.count; index++) {
        const struct piece *piece = &BUFFER_ITEMS(&split->pieces, struct piece)[group.items[index].index];

        buffer_append(&image, piece->bytes, piece->length);
    }
    image_end(&image);
    profile_add_image(run, &image, "a run");
    return profile_load(run);
}

static struct buffer emptied(struct buffer *buffer)
{
    struct buffer empty = {.bytes = buffer->bytes, .capacity = buffer->capacity};

    *buffer = (struct buffer){0};
    return empty;
}

/* The next run is likely to be of the same size, so it gets the large arrays with their pages. */
static void clear_for_next(struct profile *run)
{
    struct profile next = {.paths = emptied(&run->paths),
                           .nodes = emptied(&run->nodes),
                           .strips = emptied(&run->strips),
                           .local_sites = emptied(&run->local_sites)};

    buffer_reserve(&next.sites, run->sites.length);
    profile_free(run);
    *run = next;
}

int profile_each_run(struct profile *files, int (*visit)(const struct profile *run, void *context), void *context)
{
    struct split split = {0};
    struct profile run = {0};
    bool sound = true;

    for (size_t index = 0; index < PROFILE_COUNT(files, images, image); index++)
        sound &= survey(&split, &PROFILE_ITEMS(files, images, image)[index]);
    number_runs(&split);
    for (size_t index = 0; split.starts.length > 0 && index < BUFFER_COUNT(&split.pieces, struct piece); index++)
        order_add(&split.order, run_of(&split, &BUFFER_ITEMS(&split.pieces, struct piece)[index]), index);

    struct buffer *buffers[] = {&split.stretches, &split.pieces, &split.order, &split.starts};
    int error = files->images.failed || split.by_run_id.failed || split.by_process.failed ? -ENOMEM : 0;

    for (size_t index = 0; index < COUNT_OF(buffers); index++)
        error = buffers[index]->failed ? -ENOMEM : error;
    for (struct order_group group = {0}; sound && !error && order_next(&split.order, &group);) {
        error = load_pieces(&run, &split, group);
        error = error ? error : visit(&run, context);
        clear_for_next(&run);
    }
    profile_free(&run);
    for (size_t index = 0; index < COUNT_OF(buffers); index++)
        buffer_free(buffers[index]);
    map_free(&split.by_run_id);
    map_free(&split.by_process);
    return error;
}
