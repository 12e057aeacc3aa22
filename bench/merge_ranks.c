/* merge_ranks LAPSE FOLDER [BINS]: times `lapse merge` on synthetic parts, and the steps of a job's tree.
 *
 * A rank has 200 sites and lasts a minute. Each site has 32 buckets in its histogram and ran in BINS of the 234 bins,
 * by default in all of them, which is the most that a rank of 200 paths can hold. FOLDER must not exist. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "format/writer.h"
#include "os/file.h"
#include "profile/merge.h"
#include "segment/bins.h"

#define SITES 200U
#define BUCKETS 32U
#define ALL_BINS 234U
#define WALL_NS (60 * NS_PER_S)
#define START_UNIX_NS (UINT64_C(1700000000) * NS_PER_S)
#define RUNS_IN_BIN 32U
#define MOST_RANKS 10000U
#define STEP_REPEATS 21

#define PUT(writer, ...) \
    put_numbers(writer, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static uint32_t bins = ALL_BINS;

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static uint64_t run_ns(uint32_t rank, uint32_t site)
{
    return 20000 + hash_mix(rank + 1, site) % 10000;
}

static void write_names(struct writer *writer, uint32_t rank)
{
    char name[32];

    for (uint32_t site = 1; site <= SITES; site++) {
        snprintf(name, sizeof name, "solver_kernel_%u", site);
        writer_record(writer, CHUNK_SITES);
        PUT(writer, site, site % 10 ? LAPSE_COMPUTE : LAPSE_COMMUNICATION, 0, site, 0);
        for (int text = 0; text < 4; text++)
            put_text(writer, text == 0 ? name : "");
    }
    for (uint32_t site = 1; site <= SITES; site++) {
        writer_record(writer, CHUNK_PATHS);
        PUT(writer, site, 0, site);
    }
    writer_record(writer, CHUNK_THREADS);
    PUT(writer, 1, 1000 + rank);
    put_text(writer, "solver");
    PUT(writer, 1, 0, WALL_NS, 0);
}

static void write_figures(struct writer *writer, uint32_t rank)
{
    uint64_t count = (uint64_t)bins * RUNS_IN_BIN;

    for (uint32_t site = 1; site <= SITES; site++) {
        uint64_t ns = run_ns(rank, site);

        writer_record(writer, CHUNK_NODES);
        PUT(writer, 1, site, 0, count, count, 0, 0, count * ns, count * ns, count * ns * ns, ns / 2, ns * 2,
            WALL_NS / 2);
        PUT(writer, 0, 0, 0, 0, BUCKETS);
        for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
            PUT(writer, bucket ? 1 : bucket_of(ns) - BUCKETS / 2, count / BUCKETS);
    }
    for (uint32_t site = 1; site <= SITES; site++) {
        writer_record(writer, CHUNK_BINS);
        PUT(writer, 1, site, bin_width(WALL_NS) * EDGE_NS, (uint64_t)(ALL_BINS - bins) * site / SITES, bins);
        for (uint32_t bin = 0; bin < bins; bin++)
            PUT(writer, RUNS_IN_BIN * run_ns(rank, site), RUNS_IN_BIN);
    }
}

static void write_rank(struct buffer *chunks, uint32_t rank)
{
    struct writer writer = {.out = chunks, .id = hash_mix(rank + 1, 7)};
    uint64_t late_ns = hash_mix(rank + 1, 11) % (50 * NS_PER_MS);

    writer_record(&writer, CHUNK_PROCESS);
    put_life(&writer, &(struct life){START_UNIX_NS + late_ns, WALL_NS, ENDING_EXIT, 0, WALL_NS, 1 << 30, 1000 + rank,
                                     "node0001", "./solver input"});
    PUT(&writer, writer.id);
    put_text(&writer, "solver");
    PUT(&writer, CLOCK_SOURCE_TSC, 0, 333333, 20000, 10000, 0, 0, 0, 0);
    put_text(&writer, "");
    PUT(&writer, rank + 1, MOST_RANKS, 1, 1000, 0);
    write_names(&writer, rank);
    write_figures(&writer, rank);
    writer_record(&writer, CHUNK_DONE);
    PUT(&writer, 0);
    writer_close(&writer);
}

static struct buffer image_of_ranks(uint32_t first, uint32_t count)
{
    struct buffer image = {0};

    image_begin(&image, first + 1);
    for (uint32_t rank = first; rank < first + count; rank++)
        write_rank(&image, rank);
    image_end(&image);
    return image;
}

static const char *part_path(const char *folder, uint32_t rank)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%u.lapse", folder, rank);
    return path;
}

static void save_part(const char *folder, uint32_t rank)
{
    struct buffer image = image_of_ranks(rank, 1);
    int fd = open(part_path(folder, rank), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    require(fd >= 0 && file_write(fd, image.bytes, image.length) == 0 && close(fd) == 0, part_path(folder, rank));
    buffer_free(&image);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void time_merge(const char *lapse, const char *folder, uint32_t ranks)
{
    char output[PATH_MAX];
    struct rusage usage;
    int status;

    snprintf(output, sizeof output, "%s/merged", folder);

    uint64_t start_ns = clock_now_ns();
    pid_t child = fork();

    if (child == 0) {
        close(STDERR_FILENO);
        execl(lapse, lapse, "merge", "-o", output, folder, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    require(child > 0 && wait4(child, &status, 0, &usage) == child && status == 0, "lapse merge failed");
    printf("merge of %5u ranks: %6.2f s wall, %6.2f s CPU, %4ld MiB peak, %6.1f MB in, %5.1f MB out\n", ranks,
           (double)(clock_now_ns() - start_ns) / 1e9, seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
           usage.ru_maxrss / 1024, (double)(file_version_at(part_path(folder, 0)).bytes * ranks) / 1e6,
           (double)file_version_at(output).bytes / 1e6);
    fflush(stdout);
    unlink(output);
}

static int by_value(const void *left, const void *right)
{
    return ORDER_OF(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void time_step(const char *what, const struct buffer *image)
{
    struct buffer sum = {0}, rows = {0};
    uint64_t times_ns[STEP_REPEATS];

    for (size_t repeat = 0; repeat < STEP_REPEATS; repeat++) {
        struct buffer copy = {0};
        uint64_t start_ns = clock_thread_cpu_ns();

        sum.length = rows.length = 0;
        buffer_append(&copy, image->bytes, image->length);
        require(merge_reduce_image(&copy, &sum, &rows) == 0, what);
        times_ns[repeat] = clock_thread_cpu_ns() - start_ns;
    }
    qsort(times_ns, STEP_REPEATS, sizeof *times_ns, by_value);

    uint64_t median_ns = times_ns[STEP_REPEATS / 2];

    printf("%s: %.2f ms CPU; a sum of %zu bytes, and %zu of rows\n", what, (double)median_ns / 1e6, sum.length,
           rows.length);
    buffer_free(&sum);
    buffer_free(&rows);
}

static void time_tree(void)
{
    struct buffer leaf = image_of_ranks(0, 1), sums = {0}, rows = {0};

    time_step("a rank sums itself", &leaf);
    image_begin(&sums, 1);
    for (uint32_t half = 0; half < 2; half++) {
        struct buffer ranks = image_of_ranks(half * 16, 16);

        require(merge_reduce_image(&ranks, &sums, &rows) == 0, "summing");
    }
    image_end(&sums);
    time_step("a rank adds two sums", &sums);
    buffer_free(&leaf);
    buffer_free(&sums);
    buffer_free(&rows);
}

int main(int argc, char **argv)
{
    bins = argc > 3 ? (uint32_t)strtoul(argv[3], NULL, 10) : bins;
    if (argc < 3 || bins == 0 || bins > ALL_BINS) {
        fputs("usage: merge_ranks LAPSE FOLDER [BINS, from 1 to 234]\n", stderr);
        return 2;
    }
    require(mkdir(argv[2], 0777) == 0, argv[2]);
    time_tree();
    for (uint32_t rank = 0; rank < MOST_RANKS; rank++) {
        save_part(argv[2], rank);
        if (rank + 1 == MOST_RANKS / 10 || rank + 1 == MOST_RANKS)
            time_merge(argv[1], argv[2], rank + 1);
    }
    for (uint32_t rank = 0; rank < MOST_RANKS; rank++)
        unlink(part_path(argv[2], rank));
    return rmdir(argv[2]) != 0;
}
