/* Reading files that are cut, damaged, joined or from later releases. */
#include "fixture.h"
#include "format/writer.h"

static struct buffer small_image(void)
{
    start_recording();
    lapse_push("outer");
    run_span("inner", 30);
    run_span("inner", 5000);
    lapse_gauge("level", 2, "m");
    lapse_label("key", "value");
    lapse_note("note");
    lapse_phase("solve");
    {
        LAPSE_SCOPE("late", .deadline_ns = 1);
        advance_ns(2);
    }
    lapse_team_add(NULL, lapse_site_get("team", NULL), (const uint64_t[]){1, 2}, 2);
    return saved_image();
}

static enum file_verdict verdict_of(const char *bytes, size_t length)
{
    struct profile profile = load_bytes(bytes, length);
    enum file_verdict verdict = PROFILE_ITEMS(&profile, images, image)->health.verdict;
    uint64_t total_ns = (uint64_t)profile_figures(&profile, "inner").sums.total_ns;

    assert_true(total_ns == 0 || total_ns == 5030);
    assert_reportable(&profile);
    profile_free(&profile);
    return verdict;
}

TEST(a_cut_at_any_byte_is_called_a_cut)
{
    struct buffer image = small_image();

    assert_int_equal(verdict_of(image.bytes, 0), FILE_EMPTY);
    for (size_t length = 1; length < image.length; length++)
        assert_int_equal(verdict_of(image.bytes, length), FILE_CUT);
    assert_int_equal(verdict_of(image.bytes, image.length), FILE_SOUND);
}

TEST(a_flipped_bit_in_any_byte_is_noticed)
{
    struct buffer image = small_image();

    for (size_t at = 0; at < image.length; at++) {
        char sound = image.bytes[at];

        image.bytes[at] = (char)(sound ^ 1 << at % 8);
        assert_int_equal(verdict_of(image.bytes, image.length), at < FILE_MAGIC_BYTES ? FILE_FOREIGN : FILE_DAMAGED);
        image.bytes[at] = sound;
    }
}

static void mend_checksums(struct buffer *image)
{
    struct chunk_header header;

    for (size_t at = HEADER_BYTES; at < image->length; at += HEADER_BYTES + header.length) {
        memcpy(&header, image->bytes + at, sizeof header);
        header.payload_crc = crc32_of(image->bytes + at + HEADER_BYTES, header.length);
        header.crc = crc32_of(&header, HEADER_CHECKED_BYTES);
        memcpy(image->bytes + at, &header, sizeof header);
    }
}

TEST(nonsense_behind_sound_checksums_is_read_safely)
{
    struct buffer image = small_image();
    struct reader reader;
    struct chunk chunk;
    uint64_t refused = 0;

    for (reader_open(&reader, image.bytes, image.length); reader_next(&reader, &chunk);) {
        for (char *byte = (char *)chunk.records.next; byte < chunk.records.end; byte++) {
            const char values[] = {0, 1, 0x7f, (char)0xff, *byte};

            for (size_t index = 0; index < COUNT_OF(values); index++) {
                *byte = values[index];
                mend_checksums(&image);

                struct profile profile = load_bytes(image.bytes, image.length);

                assert_reportable(&profile);
                refused += PROFILE_ITEMS(&profile, images, image)->health.verdict == FILE_DAMAGED;
                profile_free(&profile);
            }
        }
    }
    assert_true(refused > 100);
}

TEST(of_two_snapshots_of_a_process_the_later_wins_in_either_order)
{
    struct buffer early = small_image(), both = {0};

    run_span("inner", 70);

    struct buffer late = saved_image();
    const struct buffer *orders[][2] = {{&early, &late}, {&late, &early}};

    for (size_t index = 0; index < COUNT_OF(orders); index++) {
        both.length = 0;
        buffer_append(&both, orders[index][0]->bytes, orders[index][0]->length);
        buffer_append(&both, orders[index][1]->bytes, orders[index][1]->length);

        struct profile profile = load_bytes(both.bytes, both.length);

        assert_int_equal(profile_figures(&profile, "inner").sums.total_ns, 5100);
        profile_free(&profile);
    }
}

TEST(a_chunk_of_an_unknown_type_is_skipped)
{
    struct buffer image = small_image();
    struct writer writer = {.out = &image, .id = 7};

    image.length -= HEADER_BYTES;
    writer_record(&writer, FOUR_LETTERS('N', 'E', 'W', '!'));
    put_text(&writer, "from a later release");
    writer_close(&writer);
    image_end(&image);
    assert_int_equal(verdict_of(image.bytes, image.length), FILE_SOUND);
}
