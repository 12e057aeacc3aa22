/* Files whose checksums are sound but whose figures no program could give. Each was once a fault. */
#include "fixture.h"
#include "format/writer.h"
#include "profile/misses.h"
#include "profile/reduce.h"
#include "profile/split.h"

/* Copies the image, with one of the leading numbers of every record of this type replaced. */
static struct buffer with_field(const struct buffer *image, enum chunk_type type, unsigned field, uint128 value)
{
    struct buffer changed = {0};
    struct reader reader;

    image_begin(&changed, 1);
    reader_open(&reader, image->bytes, image->length);
    for (struct chunk chunk; reader_next(&reader, &chunk);) {
        struct writer writer = {.out = &changed, .id = chunk.id};

        for (struct cursor record; take_record(&chunk.records, &record);) {
            writer_record(&writer, (enum chunk_type)chunk.type);
            for (unsigned at = 0; chunk.type == type && at <= field; at++) {
                uint128 number = take_wide(&record);

                put_number(&writer, at == field ? value : number);
            }
            buffer_append(&writer.record, record.next, (size_t)(record.end - record.next));
        }
        writer_close(&writer);
    }
    image_end(&changed);
    return changed;
}

static enum file_verdict verdict_of(const struct profile *profile)
{
    return PROFILE_ITEMS(profile, images, image)->health.verdict;
}

/* The last bin of a sum runs past the end of the process, and once ran past the end of the calendar. */
TEST(a_process_at_the_end_of_time_is_refused_or_summed)
{
    start_recording();
    run_span("step", 5 * NS_PER_MS / 2);

    struct buffer image = saved_image();
    const uint64_t wall_ns = age_at(lapse_now_ns()), ends[] = {INT64_MAX, (uint64_t)INT64_MAX + 1, UINT64_MAX};

    for (size_t index = 0; index < COUNT_OF(ends); index++) {
        struct buffer late = with_field(&image, CHUNK_PROCESS, 0, ends[index] - wall_ns), sum = {0}, rows = {0};
        struct profile profile = load_bytes(late.bytes, late.length);

        assert_int_equal(verdict_of(&profile), index == 0 ? FILE_SOUND : FILE_DAMAGED);
        assert_int_equal(PROFILE_COUNT(&profile, processes, process), index == 0);
        assert_int_equal(profile_reduce(&profile, &sum, &rows), 0);
        profile_free(&profile);
        buffer_free(&late);
        buffer_free(&sum);
    }
    buffer_free(&image);
}

static int count_if_damaged(const struct profile *run, void *count)
{
    *(int *)count += verdict_of(run) == FILE_DAMAGED;
    return 0;
}

TEST(a_chunk_with_no_record_is_damage_when_a_file_is_split_into_runs)
{
    struct chunk_header empty = {.type = CHUNK_PROCESS, .id = 5, .payload_crc = crc32_of("", 0)};
    struct profile files = {0};
    struct buffer image = {0};
    int damaged_runs = 0;

    empty.crc = crc32_of(&empty, HEADER_CHECKED_BYTES);
    image_begin(&image, 1);
    buffer_append(&image, &empty, sizeof empty);
    image_end(&image);
    profile_add_image(&files, &image, "test");
    assert_int_equal(profile_each_run(&files, count_if_damaged, &damaged_runs), 0);
    assert_int_equal(damaged_runs, 1);
    profile_free(&files);
}

#define CHILDREN 1100

/* The extra time of each child is taken from that of the late span, which once overflowed. */
TEST(a_miss_with_a_thousand_endless_children_is_explained)
{
    static struct profile_span spans[CHILDREN + 1];
    static struct profile_path paths[CHILDREN + 1] = {{.parent = NO_INDEX}};
    struct profile_ring ring = {.serial = 1, .span_count = COUNT_OF(spans)};
    struct profile_process process = {.ring_count = 1};
    struct profile_thread thread = {0};
    struct profile profile = {.spans.bytes = (char *)spans,
                              .paths.bytes = (char *)paths,
                              .rings.bytes = (char *)&ring,
                              .processes.bytes = (char *)&process,
                              .threads.bytes = (char *)&thread};
    struct explanation explanation;

    for (uint32_t index = 0; index < CHILDREN; index++)
        spans[index] = (struct profile_span){.path = index + 1, .end_unix_ns = INT64_MAX, .duration_ns = INT64_MAX};
    spans[CHILDREN] = (struct profile_span){.end_unix_ns = 9, .duration_ns = 5, .self_ns = 5};
    assert_int_equal(
        explain_miss(&(struct explainer){.profile = &profile}, &(struct profile_incident){.serial = 1}, &explanation),
        0);
    assert_true(BUFFER_ITEMS(&explanation.inside, struct suspect)->own_excess_ns < 0);
    explanation_free(&explanation);
}
