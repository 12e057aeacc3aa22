/* Particular stray writes to a segment, each of which once harmed the sealer or its file. */
#include "fixture.h"
#include "format/drain.h"
#include "format/seal.h"
#include "profile/summary.h"
#include "record/process.h"

/* The last record with this tag, to write on. */
static void *own_record(enum record_tag wanted)
{
    struct segment_view view;
    const void *found = NULL, *record;
    enum record_tag tag;

    assert_int_equal(view_of_own(&view, &this_process->segment), 0);
    for (uint32_t ref = 0; (record = view_next(&view, &ref, &tag));)
        found = tag == wanted ? record : found;
    view_close(&view);
    assert_non_null(found);
    return (void *)found;
}

/* The file must be sound, and have the one span of 3 ms. */
static struct summary seal_and_check(void)
{
    struct segment_view view;
    struct buffer image = {0};
    struct summary summary;

    assert_int_equal(view_of_own(&view, &this_process->segment), 0);
    view.ending.how = ENDING_EXIT;
    image_begin(&image, 1);
    drain_seal(&image, &view);
    assert_int_equal(seal_view(&image, &view), 0);
    image_end(&image);
    view_close(&view);

    struct profile profile = load_bytes(image.bytes, image.length);

    assert_int_equal(PROFILE_ITEMS(&profile, images, image)->health.verdict, FILE_SOUND);
    assert_int_equal(profile_figures(&profile, "step").sums.total_ns, 3 * NS_PER_MS);
    assert_int_equal(summarise(&summary, &profile), 0);
    profile_free(&profile);
    buffer_free(&image);
    return summary;
}

TEST(a_node_whose_bins_span_all_of_time_is_sealed)
{
    start_recording();
    run_span("step", 3 * NS_PER_MS);

    struct node_record *node = own_record(RECORD_NODE);

    poke(node->bins, 0);
    poke(node->first_edge, 0);
    poke(node->last_edge, UINT64_MAX);
    seal_and_check();
}

TEST(a_page_of_kept_spans_with_an_impossible_header_counts_as_lost)
{
    setenv("LAPSE_TRACE", "1", true);
    start_recording();
    run_span("step", 3 * NS_PER_MS);

    struct trace_record *page = own_record(RECORD_TRACE);

    assert_int_equal(seal_and_check().kept_lost, 0);
    poke(page->first_index, UINT64_MAX);
    assert_int_equal(seal_and_check().kept_lost, 1);
    poke(page->first_index, 0);
    page->thread = UINT32_MAX;
    assert_int_equal(seal_and_check().kept_lost, 1);
}
