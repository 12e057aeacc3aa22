/* Buffers that grow past the size at which they are no longer copied. */
#include "fixture.h"
#include "os/buffer.h"

#define ITEMS ((uint64_t)1 << 18)

static void fill(struct buffer *buffer, uint64_t step)
{
    for (uint64_t index = BUFFER_COUNT(buffer, uint64_t), end = index + ITEMS; index < end; index++)
        buffer_append(buffer, &(uint64_t){index * step}, sizeof index);
}

static void assert_filled(const struct buffer *buffer, uint64_t count, uint64_t step)
{
    assert_int_equal(BUFFER_COUNT(buffer, uint64_t), count);
    for (uint64_t index = 0; index < count; index++)
        assert_int_equal(BUFFER_ITEMS(buffer, uint64_t)[index], index * step);
}

TEST(buffers_that_grow_in_turns_keep_their_contents)
{
    struct buffer threes = {0}, sevens = {0};

    /* A capacity that ends inside a page. */
    assert_true(buffer_reserve(&sevens, 300001));
    for (int turn = 0; turn < 3; turn++) {
        fill(&threes, 3);
        fill(&sevens, 7);
    }
    assert_filled(&threes, 3 * ITEMS, 3);
    assert_filled(&sevens, 3 * ITEMS, 7);
    buffer_free(&threes);
    buffer_free(&sevens);
}

TEST(a_large_buffer_that_cannot_grow_is_as_it_was)
{
    struct buffer buffer = {0};

    fill(&buffer, 3);
    assert_false(buffer_reserve(&buffer, SIZE_MAX / 8));
    assert_true(buffer.failed);
    assert_filled(&buffer, ITEMS, 3);
    buffer_free(&buffer);
}
