/* A .lapse file, through every subcommand that reads one. */
#include "export/tables.h"
#include "fuzz.h"
#include "html/html.h"
#include "profile/interval.h"
#include "profile/reduce.h"

#define INPUT "input.lapse"

static void seed_profiles(void)
{
    record_profiles(true);
}

static struct profile load(const char *path)
{
    struct profile profile = {0};

    REQUIRE(profile_add_file(&profile, path) == 0 && profile_load(&profile) == 0);
    return profile;
}

static enum file_verdict verdict_of(const struct profile *profile)
{
    return PROFILE_ITEMS(profile, images, image)->health.verdict;
}

static void require_text(int status)
{
    REQUIRE(status != STATUS_USAGE && is_printable(printed(), "\n"));
}

/* A command that fails may print nothing. */
static void require_json(int status)
{
    struct buffer *text = printed();

    REQUIRE(status != STATUS_USAGE && ((status != 0 && text->length == 0) || is_json(text)));
}

/* Any bytes: cuts, failed checksums, and the search for the next header. */
TARGET(chunks, seed_profiles, false)
{
    struct reader reader;
    size_t end = 0;

    reader_open(&reader, input, length);
    for (struct chunk chunk; reader_next(&reader, &chunk); end = reader.at) {
        REQUIRE(chunk.offset >= end && reader.at <= length && chunk.records.end == input + reader.at);
        REQUIRE(reader.health.verdict != FILE_SOUND || (chunk.offset - end) % HEADER_BYTES == 0);
    }
    REQUIRE(reader.health.verdict != FILE_SOUND || end == length);
    put_file(INPUT, input, length);

    struct profile profile = load(INPUT);

    REQUIRE(verdict_of(&profile) >= reader.health.verdict);
    profile_free(&profile);
}

TARGET(report, seed_profiles, true)
{
    put_file(INPUT, input, length);
    require_text(RUN(report, INPUT));
    require_text(RUN(report, "--flat", "--wide", "--by", "thread", INPUT));
    require_text(RUN(report, "--by", "rank", INPUT));
    require_text(RUN(report, "--by", "phase", INPUT));
    require_text(RUN(report, "--misses", INPUT));
    require_text(RUN(report, "--timeline", INPUT));
    require_json(RUN(report, "--json", "--by", "thread", "--bins", "3", INPUT));
}

/* The page's data lies inside a script element, which nothing in it may end. */
TARGET(page, seed_profiles, true)
{
    struct buffer data = {0};

    put_file(INPUT, input, length);

    struct profile profile = load(INPUT);

    REQUIRE(html_data(&data, &profile, &(struct report_options){0}, NULL) == 0);
    REQUIRE(is_json(&data) && !strstr(buffer_text(&data), "</"));
    buffer_free(&data);
    profile_free(&profile);
}

TARGET(export, seed_profiles, true)
{
    static const char *const others[] = {"perfetto",  "pprof",      "folded",       "wb-xml",       "token-csv",
                                         "batch-csv", "kokkos-csv", "kokkos-table", "kokkos-energy"};

    put_file(INPUT, input, length);
    require_json(RUN(export, "-f", "chrome", "-o", "-", INPUT));
    require_json(RUN(export, "-f", "speedscope", "-o", "-", INPUT));
    require_json(RUN(export, "-f", "wb-json", "-o", "-", INPUT));
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        REQUIRE(RUN(export, "-f", others[index], "-o", "out", INPUT) != STATUS_USAGE);
        remove_tree("out");
    }
}

TARGET(tables, seed_profiles, true)
{
    put_file(INPUT, input, length);
    for (size_t index = 0; index < EXPORT_TABLES; index++) {
        REQUIRE(RUN(export, "-f", "csv", "--table", export_tables[index].name, "-o", "-", INPUT) != STATUS_USAGE);

        const struct buffer *text = printed();

        REQUIRE(is_utf8(text->bytes, text->length));
    }
    if (RUN(export, "-f", "projections", "-o", "out/", INPUT) == 0)
        require_text(RUN(report, "out/input.sum.sts"));
    remove_tree("out");
}

static uint64_t count_spans(const struct profile *profile)
{
    uint64_t spans = 0;

    for (size_t index = 0; index < PROFILE_COUNT(profile, nodes, node); index++)
        spans += PROFILE_ITEMS(profile, nodes, node)[index].sums.count;
    return spans;
}

/* Whatever is merged without complaint opens as sound, and has every span that the report of the input has. */
TARGET(merge, seed_profiles, true)
{
    struct buffer sum = {0}, rows = {0};

    put_file(INPUT, input, length);

    struct profile profile = load(INPUT);

    REQUIRE(profile_reduce(&profile, &sum, &rows) == 0);
    if (RUN(merge, "-o", "merged.lapse", INPUT) == 0 && verdict_of(&profile) == FILE_SOUND) {
        struct profile merged = load("merged.lapse");

        REQUIRE(verdict_of(&merged) == FILE_SOUND && count_spans(&merged) == count_spans(&profile));
        profile_free(&merged);
    }
    RUN(merge, "-o", "merged.lapse", INPUT, "rank2.lapse");
    buffer_free(&sum);
    buffer_free(&rows);
    profile_free(&profile);
}

/* Three runs a side, so that the statistics are used. */
static void seed_runs(void)
{
    for (int run = 0; run < 6; run++) {
        char path[32];

        record_again((uint64_t)run + 100);
        snprintf(path, sizeof path, "%s%d.lapse", run < 3 ? "base" : "new", run % 3);
        REQUIRE(rename("tree.lapse", path) == 0);
    }
    seed_profiles();
}

/* What `lapse top` shows between two readings. */
static void take_interval(const struct profile *earlier, const struct profile *later)
{
    struct interval interval = {0};
    struct buffer rows = {0};

    REQUIRE(interval_between(&interval, earlier, later, NS_PER_MS) == 0);
    REQUIRE(interval_select(&rows, &interval, &(struct selection){0}) == 0);
    REQUIRE(interval_select(&rows, &interval, &(struct selection){.flat = true}) == 0);
    interval_free(&interval);
    buffer_free(&rows);
}

TARGET(diff, seed_runs, true)
{
    put_file(INPUT, input, length);
    require_json(RUN(diff, "--json", "--keep-failed", "--fail-above", "5%", "base0.lapse", "base1.lapse", "base2.lapse",
                     "vs", "new0.lapse", "new1.lapse", INPUT));
    require_text(RUN(diff, "--metric", "p99", "--html", "diff.html", INPUT, "llm.lapse"));
    require_text(RUN(diff, "--markdown", "--keep-failed", "job.lapse", INPUT));

    struct profile profile = load(INPUT), other = load("tree.lapse");

    take_interval(&profile, &other);
    take_interval(&other, &profile);
    profile_free(&profile);
    profile_free(&other);
}
