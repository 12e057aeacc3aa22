/* A program that writes over its own segment, and everything that reads one. An input is a row of scribbles. */
#include <sys/mman.h>
#include <unistd.h>

#include "energy/watch.h"
#include "format/drain.h"
#include "fuzz.h"
#include "record/process.h"
#include "serve/scrape.h"

#define MOST_BLOCKS FIRST_EXTENT_BLOCKS
#define MOST_HALVES (MOST_BLOCKS * BLOCK_BYTES / sizeof(uint32_t))
#define LEADING_WORDS 40U
#define SEEDS 24

struct scribble {
    uint8_t aim, place, word, manner;
    uint32_t value;
};

static struct segment_file own_file;
static uint32_t sound[MOST_HALVES], places[MOST_HALVES];
static size_t halves, place_count;

/* The header counts as two records, since its fields lie around a long text. */
static struct start {
    uint32_t at, tag;
} starts[MOST_HALVES / 16] = {{0, 1}, {offsetof(struct segment_header, ending) / sizeof *sound, 2}};
static size_t start_count = 2;

static uint32_t *own_memory(void)
{
    return (void *)this_process->segment.header;
}

static void list_records(void)
{
    struct segment_view view;
    enum record_tag tag;

    REQUIRE(view_of_own(&view, &this_process->segment) == 0);
    for (uint32_t ref = 0; view_next(&view, &ref, &tag);)
        starts[start_count++] = (struct start){(uint32_t)(ref * CACHE_LINE_BYTES / sizeof *sound), tag};
    view_close(&view);
}

static void prepare_segment(void)
{
    own_file = record_here();
    halves = peek(this_process->segment.block_count) * BLOCK_BYTES / sizeof *sound;
    REQUIRE(halves <= MOST_HALVES);
    memcpy(sound, own_memory(), halves * sizeof *sound);
    for (uint32_t at = 0; at < halves; at += 2)
        if (sound[at] || sound[at + 1])
            places[place_count++] = at;
    list_records();
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t words[SEEDS];

        for (size_t at = 0; at < SEEDS; at++)
            words[at] = hash_mix(hash_mix(seed, 77), at);
        seed_add(words, seed * sizeof *words);
    }
}

static void write_over(size_t place, struct scribble scribble)
{
    size_t at = LESSER(place, halves - 2);
    uint32_t *half = &own_memory()[at], value = scribble.value;
    const uint32_t *other = &sound[places[value % place_count]];
    uint64_t wide;

    memcpy(&wide, half, sizeof wide);

    const uint64_t wides[] = {0,
                              UINT64_MAX - value % 2,
                              value % 16,
                              wide + value % 5 - 2,
                              wide ^ UINT64_C(1) << value % 64,
                              (UINT64_C(1) << value % 64) - value / 64 % 2,
                              hash_mix(value, 1),
                              (uint64_t)other[1] << 32 | other[0]};
    size_t manner = scribble.manner % (2 * COUNT_OF(wides) + 1);

    if (manner < COUNT_OF(wides))
        memcpy(half, &wides[manner], sizeof wide);
    else if (manner < 2 * COUNT_OF(wides))
        half[scribble.manner / 128] = (uint32_t)wides[manner - COUNT_OF(wides)];
    else
        memset(half, (int)(value >> 24), LESSER(value % 256, halves - at) * sizeof *half);
}

/* A segment is mostly zeros and long arrays, so a scribble aims at a word in use, or at a leading word of one record,
 * of the last one again, or of all that have one tag. */
static void apply(struct scribble scribble, const struct start **last)
{
    uint32_t tag = scribble.place % 16U < 2 ? scribble.place % 16U + 1 : RECORD_SITE + scribble.place % 16U - 2;
    size_t into = scribble.word % LEADING_WORDS * (size_t)2, aim = scribble.aim % 4U;

    if (aim == 0)
        write_over(places[(scribble.place * 256U + scribble.word) % place_count], scribble);
    if (aim == 1)
        *last = &starts[(scribble.aim / 4U * 256 + scribble.place) % start_count];
    if (aim == 1 || aim == 2)
        write_over((*last)->at + into, scribble);
    for (const struct start *start = starts; aim == 3 && start < starts + start_count; start++)
        if (start->tag == tag &&
            into * sizeof *sound < (tag < RECORD_SITE ? BLOCK_BYTES : sound[start->at + 1] * CACHE_LINE_BYTES))
            write_over((*last = start)->at + into, scribble);
}

static void scribble_on_segment(const char *input, size_t length)
{
    const struct start *last = starts;

    memcpy(own_memory(), sound, halves * sizeof *sound);
    for (struct scribble scribble; length >= sizeof scribble; input += sizeof scribble, length -= sizeof scribble) {
        memcpy(&scribble, input, sizeof scribble);
        apply(scribble, &last);
    }
}

/* However bad the segment, the sealer writes a file that is itself sound. */
static void seal_and_report(struct segment_file file)
{
    struct profile profile = {0};
    struct buffer image = {0};

    image_begin(&image, file.name.run_id);

    int error = seal_file(&image, file);

    REQUIRE(error == 0 || error == -EPROTO);
    image_end(&image);
    put_file("sealed.lapse", image.bytes, image.length);
    profile_add_image(&profile, &image, "sealed");
    REQUIRE(profile_load(&profile) == 0 && PROFILE_ITEMS(&profile, images, image)->health.verdict == FILE_SOUND);
    REQUIRE(RUN(report, "sealed.lapse") == 0 && is_printable(printed(), "\n"));
    profile_free(&profile);
}

/* A copy has no owner, and so reads as the segment of a dead process. */
TARGET(seal, prepare_segment, false)
{
    struct segment_file copy = {own_file.name, memfd_create("segment", 0)};

    scribble_on_segment(input, length);
    REQUIRE(file_write(copy.fd, own_memory(), halves * sizeof *sound) == 0);
    seal_and_report(copy);
    close(copy.fd);
}

static void drain_once(void)
{
    struct segment_view view;
    struct drain drain = {0};

    if (view_of_file(&view, own_file.fd, own_file.name) == 0)
        drain_round(&drain, &view, &(struct output){.path = "drained.lapse", .policy = OUTPUT_REPLACE});
    view_close(&view);
    drain_free(&drain);
}

static void watch_twice(const char *input, size_t length)
{
    struct sampler sampler = {0};
    struct watch watch;

    scribble_on_segment(input, 0);
    REQUIRE(setenv("LAPSE_POWERCAP_DIR", ".", true) == 0 && sampler_open(&sampler) && watch_open(&watch, own_file));
    sampler_begin(&sampler);
    for (uint64_t look = 1; look <= 2; look++) {
        struct draw draw = sampler_advance(&sampler, look * 10 * NS_PER_MS, false);
        struct demand demand = {0};

        watch_look(&watch, &sampler, &draw, this_process->segment.identity.start_ns, &demand);
        watch_charge(&watch, &draw, demand);
        scribble_on_segment(input, length);
    }
    watch_close(&watch);
    sampler_close(&sampler);
}

/* While the owner runs: its own snapshot, the launcher's drain and energy, and the metrics of `lapse serve`. */
TARGET(live, prepare_segment, false)
{
    struct scraper scraper = {.most_series = 1000};
    struct buffer metrics = {0};
    lapse_snapshot *snapshot = NULL;

    watch_twice(input, length);
    REQUIRE(lapse_snapshot_take(&snapshot) == 0);
    lapse_snapshot_free(snapshot);
    REQUIRE(scrape(&scraper, &metrics) == 0 && is_printable(&metrics, "\n"));
    drain_once();
    history_free(&scraper.history);
    buffer_free(&metrics);
}
