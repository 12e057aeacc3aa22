#include "segment/segment.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "os/memory.h"
#include "os/message.h"
#include "os/shared.h"
#include "segment/folder.h"
#include "text/hash.h"

static uint32_t extent_first_block(unsigned extent)
{
    return extent == 0 ? 0 : FIRST_EXTENT_BLOCKS << (extent - 1);
}

static size_t extent_bytes(unsigned extent)
{
    return (extent_first_block(extent + 1) - extent_first_block(extent)) * BLOCK_BYTES;
}

/* A larger file than `ulimit -f` allows would raise SIGXFSZ. */
static uint32_t allowed_file_blocks(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return SEGMENT_MAX_BLOCKS;
    return (uint32_t)LESSER(limit.rlim_cur / BLOCK_BYTES, SEGMENT_MAX_BLOCKS);
}

static void say_private(const char *root, int error)
{
    const char *cause = strerror(-error);

    if (error == -EFBIG)
        cause = "the file size limit, ulimit -f, is too low";
    else if (error == -EDQUOT)
        cause = "too many earlier recordings are there; run `lapse recover`";
    else if (error == -EPERM)
        cause = "lapse's folder there is open to other users; remove it or set LAPSE_SHM_DIR";
    message("cannot use shared memory in '%s' (%s): recording in private memory, which only a normal exit saves", root,
            cause);
}

static int create_shared(struct segment *segment, const char *root)
{
    void *mapping = NULL;
    uint32_t file_blocks = allowed_file_blocks();

    if (file_blocks < FIRST_EXTENT_BLOCKS)
        return -EFBIG;

    int error = folder_new_path(root, &segment->identity, segment->path);

    if (!error)
        error = shared_create(segment->path, file_blocks * BLOCK_BYTES, extent_bytes(0), &mapping);
    if (error)
        return error;
    error = shared_reserve(mapping, sizeof *segment->header);
    if (error) {
        unlink(segment->path);
        pages_unmap(mapping, extent_bytes(0));
        return error;
    }
    segment->file_blocks = file_blocks;
    segment->header = mapping;
    poke(segment->extents[0], mapping);
    return 0;
}

bool segment_create(struct segment *segment, const char *root)
{
    segment->blocks = pages_map(SEGMENT_MAX_BLOCKS * sizeof *segment->blocks);
    if (!segment->blocks)
        return false;

    int error = create_shared(segment, root);

    if (error) {
        say_private(root, error);
        segment->path[0] = '\0';
        poke(segment->spilled, true);
        segment->header = pages_map(BLOCK_BYTES);
        if (!segment->header)
            return false;
    }
    struct segment_header *header = segment->header;

    header->identity = segment->identity;
    header->identity_hash = hash_bytes(&segment->identity, sizeof segment->identity);
    header->version = SEGMENT_VERSION;
    header->version_check = ~SEGMENT_VERSION;
    poke(header->rate, segment->identity.first_rate);
    store_fence(); /* a reader that sees the magic sees the rest */
    header->magic = SEGMENT_MAGIC;
    poke(segment->block_count, 1);
    return true;
}

/* Each extent is mapped from the end of the one before it. The exchange publishes it to the load. */
static char *map_extent(struct segment *segment, unsigned wanted)
{
    char *mapping = peek(segment->extents[0]);

    for (unsigned extent = 1; extent <= wanted; extent++) {
        char *known = atomic_load(&segment->extents[extent]);

        if (!known) {
            char *fresh = shared_map_more(mapping + extent_bytes(extent - 1), extent_bytes(extent));

            if (!fresh)
                return NULL;
            if (atomic_compare_exchange_strong(&segment->extents[extent], &known, fresh))
                known = fresh;
            else
                shared_unmap_more(fresh, extent_bytes(extent));
        }
        mapping = known;
    }
    return mapping;
}

static int map_shared_block(struct segment *segment, uint32_t number, char **block)
{
    unsigned extent = 0;

    if (number >= segment->file_blocks)
        return -EFBIG;
    while (extent_first_block(extent + 1) <= number)
        extent++;

    char *mapping = map_extent(segment, extent);

    if (!mapping)
        return -errno;
    *block = mapping + (number - extent_first_block(extent)) * BLOCK_BYTES;
    return number < segment->ready_blocks ? 0 : shared_reserve(*block, BLOCK_BYTES);
}

void segment_set_aside(struct segment *segment, size_t bytes)
{
    uint32_t wanted = (uint32_t)LESSER(bytes / BLOCK_BYTES, SEGMENT_MAX_BLOCKS);
    char *block;

    pages_touch(segment->blocks, wanted * sizeof *segment->blocks);
    if (segment->path[0]) {
        while (segment->ready_blocks < wanted && map_shared_block(segment, segment->ready_blocks, &block) == 0)
            segment->ready_blocks++;
    } else if ((segment->private_reserve = pages_map(wanted * BLOCK_BYTES))) {
        pages_touch(segment->header, BLOCK_BYTES);
        pages_touch(segment->private_reserve, wanted * BLOCK_BYTES);
        segment->ready_blocks = wanted;
    }
}

static char *private_block(const struct segment *segment, uint32_t number)
{
    bool ready = segment->private_reserve && number < segment->ready_blocks;

    return ready ? segment->private_reserve + number * BLOCK_BYTES : pages_map(BLOCK_BYTES);
}

static bool take_block(struct segment *segment, struct record_cursor *cursor)
{
    /* Relaxed: it only hands out distinct numbers. */
    uint32_t number = peek(segment->block_count);
    char *block = NULL;

    do {
        if (number == SEGMENT_MAX_BLOCKS)
            return false;
    } while (!atomic_compare_exchange_weak(&segment->block_count, &number, number + 1));

    int error = map_shared_block(segment, number, &block);

    if (error) {
        poke(segment->header->spilled, 1);
        if (!atomic_exchange(&segment->spilled, true))
            say_private(segment->path, error);
        block = private_block(segment, number);
        if (!block)
            return false;
    }
    /* Pairs with the acquire in view_of_own(). */
    atomic_store_explicit(&segment->blocks[number], block, memory_order_release);
    *cursor = (struct record_cursor){.block = block, .block_number = number};
    return true;
}

void *record_take(struct segment *segment, struct record_cursor *cursor, size_t bytes, uint32_t *ref)
{
    uint32_t lines = (uint32_t)(ROUND_UP(bytes, CACHE_LINE_BYTES) / CACHE_LINE_BYTES);

    if ((!cursor->block || cursor->used_lines + lines > BLOCK_LINES) && !take_block(segment, cursor))
        return NULL;

    struct record *record = (void *)(cursor->block + cursor->used_lines * CACHE_LINE_BYTES);

    record->lines = lines;
    if (ref)
        *ref = cursor->block_number * BLOCK_LINES + cursor->used_lines;
    cursor->used_lines += lines;
    return record;
}

bool segment_is_recoverable(const struct segment *segment)
{
    return !peek(segment->spilled) && (access(segment->path, F_OK) == 0 || errno == EACCES);
}
