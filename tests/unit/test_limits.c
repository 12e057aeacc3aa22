#include "fixture.h"
#include "record/process.h"
#include "record/thread.h"

static uint32_t blocks_in_use(void)
{
    return peek(this_process->segment.block_count);
}

static void run_numbered(const char *stem, int first, int count)
{
    for (int index = first; index < first + count; index++) {
        char name[32];

        snprintf(name, sizeof name, "%s %d", stem, index);
        run_span(name, 3);
    }
}

TEST(endless_names_share_one_node_and_no_more_memory)
{
    start_recording();
    lapse_push("loop");
    run_numbered("request", 0, LAPSE_MAX_SITES + 1000);

    uint32_t blocks = blocks_in_use();

    run_numbered("request", LAPSE_MAX_SITES + 1000, 50000);
    lapse_pop();
    assert_in_range(blocks_in_use(), blocks, blocks + 1);
    assert_int_equal(tree_row("loop/(other)").total_ns, 3 * 51001);
    assert_contains(json_report_text(), "too many distinct names");
}

TEST(endless_paths_become_one_node_under_their_parent)
{
    const int parents = 600, children = 500;

    start_recording();
    for (int index = 0; index < parents; index++) {
        char name[32];

        snprintf(name, sizeof name, "parent %d", index);
        lapse_push(name);
        run_numbered("child", 0, children);
        lapse_pop();
    }
    /* 523 parents fit whole, and of the next only 120 children. */
    assert_int_equal(flat_row("(other)").total_ns, 3 * (parents * children - 523 * children - 120));
    assert_contains(json_report_text(), "The tree passed 262,144 paths");
}

static void recurse(int levels)
{
    LAPSE_SCOPE("recurse");
    advance_ns(1);
    if (levels > 1)
        recurse(levels - 1);
}

TEST(runaway_recursion_goes_to_one_node_and_unwinds_rightly)
{
    start_recording();
    recurse(5000);
    run_span("afterwards", 2);
    assert_int_equal(flat_row("recurse").count, LAPSE_MAX_DEPTH);
    assert_int_equal(flat_row("recurse").total_ns, 5000);
    assert_int_equal(flat_row("(too deep)").count, 5000 - LAPSE_MAX_DEPTH);
    assert_int_equal(flat_row("(too deep)").total_ns, 5000 - LAPSE_MAX_DEPTH);
    assert_int_equal(tree_row("afterwards").total_ns, 2);
    assert_contains(json_report_text(), "nested more than 512 deep");
}

TEST(long_names_that_differ_at_the_end_stay_distinct)
{
    static char name[100000];

    memset(name, 'x', sizeof name - 1);
    start_recording();
    run_span(name, 1);
    run_span(name, 1);
    name[sizeof name - 2] = 'y';
    run_span(name, 1);
    assert_int_equal(tree_size(), 2);
}

TEST(a_nodes_memory_does_not_grow_with_its_count)
{
    start_recording();
    for (uint64_t ns = 1; ns < NS_PER_MS; ns += ns / 4 + 1)
        run_span("steady", ns);

    uint32_t blocks = blocks_in_use(), lines = current_thread->cursor.used_lines;

    for (uint64_t ns = 1; ns < 500000; ns++)
        run_span("steady", ns);
    assert_int_equal(blocks_in_use(), blocks);
    assert_int_equal(current_thread->cursor.used_lines, lines);
}

static void *run_briefly(void *ns)
{
    run_span("task", *(uint64_t *)ns);
    return NULL;
}

TEST(threads_that_share_a_row_keep_exact_figures)
{
    uint64_t ns;

    start_recording();
    for (ns = 1; ns <= 1000; ns++)
        run_on_thread(run_briefly, &ns);

    lapse_figures task = tree_row("task");

    assert_int_equal(task.count, 1000);
    assert_int_equal(task.total_ns, 500500);
    assert_int_equal(task.min_ns, 1);
    assert_int_equal(task.max_ns, 1000);
    assert_in_range(task.p50_ns, 490, 510);
    assert_contains(json_report_text(), "\"tid\": null, \"threads\": 744, \"in_spans_ns\": 467604,");
}
