#include "fixture.h"

#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/process.h"
#include "report/report.h"

#define MOST_TESTS 64

static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;

void test_register(const char *name, void (*run)(void **state))
{
    if (test_count == MOST_TESTS)
        abort();
    tests[test_count++] = (struct CMUnitTest){.name = name, .test_func = run};
}

void start_recording(void)
{
    assert_int_equal(lapse_start(NULL), 0);
    set_reading_cost_ns(1000);
    assert_true(process_open());
    set_reading_cost_ns(0);
    lapse_thread_name("main");
}

uint64_t age_at(uint64_t ns)
{
    return ns - this_process->segment.identity.start_ns;
}

void run_span(const char *name, uint64_t ns)
{
    lapse_push(name);
    advance_ns(ns);
    lapse_pop();
}

void run_on_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, run, argument), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

static lapse_snapshot *snapshot(void)
{
    lapse_snapshot *taken = NULL;

    assert_int_equal(lapse_snapshot_take(&taken), 0);
    return taken;
}

lapse_figures tree_row(const char *path)
{
    lapse_snapshot *taken = snapshot();
    lapse_figures row = {.size = sizeof row};
    const char *rest = path;
    uint32_t matched = 0;

    for (size_t index = 0; *rest && lapse_snapshot_row(taken, index, &row) == 0 && row.depth > matched; index++) {
        size_t length = strcspn(rest, "/");

        if (row.depth == matched + 1 && strlen(row.name) == length && strncmp(row.name, rest, length) == 0) {
            rest += length + (rest[length] == '/');
            matched++;
        }
    }
    lapse_snapshot_free(taken);
    if (*rest)
        fail_msg("no path '%s' in:\n%s", path, text_report_text());
    row.name = NULL;
    return row;
}

lapse_figures flat_row(const char *name)
{
    lapse_snapshot *taken = snapshot();
    lapse_figures row = {.size = sizeof row};
    int error = lapse_snapshot_find(taken, name, &row);

    lapse_snapshot_free(taken);
    if (error)
        fail_msg("no site '%s'", name);
    row.name = NULL;
    return row;
}

size_t tree_size(void)
{
    lapse_snapshot *taken = snapshot();
    lapse_figures row = {.size = sizeof row};
    size_t count = 0;

    while (lapse_snapshot_row(taken, count, &row) == 0)
        count++;
    lapse_snapshot_free(taken);
    return count;
}

struct buffer saved_image(void)
{
    struct buffer image = {0};

    assert_int_equal(lapse_save("saved.lapse"), 0);

    int fd = open("saved.lapse", O_RDONLY);

    assert_int_equal(file_read(fd, &image, SIZE_MAX), 0);
    close(fd);
    return image;
}

struct profile load_bytes(const char *bytes, size_t length)
{
    struct profile profile = {0};
    struct buffer copy = {0};

    buffer_append(&copy, bytes, length);
    profile_add_image(&profile, &copy, "test");
    assert_int_equal(profile_load(&profile), 0);
    return profile;
}

struct figures profile_figures(const struct profile *profile, const char *name)
{
    struct figures figures = {0};
    struct rows rows;

    assert_int_equal(rows_select(&rows, profile, ALL_THREADS, &(struct selection){.flat = true}), 0);
    for (size_t index = 0; index < rows_count(&rows); index++)
        if (strcmp(profile_site_at(profile, row_at(&rows, index)->site)->name, name) == 0)
            figures = row_at(&rows, index)->figures;
    rows_free(&rows);
    return figures;
}

static const char *report_of(const struct profile *profile, struct report_options options)
{
    static char *text;
    size_t length;

    free(text);

    FILE *stream = open_memstream(&text, &length);

    assert_int_equal(report_write(stream, profile, &options), 0);
    fclose(stream);
    return text;
}

void assert_reportable(const struct profile *profile)
{
    report_of(profile, (struct report_options){.json = true, .by_thread = true});
    report_of(profile, (struct report_options){.json = true, .timeline = true, .grid.bins = 3});
    report_of(profile, (struct report_options){.timeline = true});
    report_of(profile, (struct report_options){.misses = true});
    report_of(profile, (struct report_options){.by_phase = true});
    report_of(profile, (struct report_options){.width = 60, .colour = true});
    report_of(profile, (struct report_options){.wide = true, .by_thread = true, .selection.flat = true});
}

static const char *own_report(struct report_options options)
{
    struct buffer image = saved_image();
    struct profile profile = load_bytes(image.bytes, image.length);
    const char *text = report_of(&profile, options);

    profile_free(&profile);
    buffer_free(&image);
    return text;
}

const char *json_report_text(void)
{
    return own_report((struct report_options){.json = true, .selection.limit = 100});
}

const char *text_report_text(void)
{
    return own_report((struct report_options){.selection.limit = 100});
}

uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *seed ^ *seed >> 32;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static bool passes_in_own_process(const struct CMUnitTest *test)
{
    char folder[] = "/dev/shm/lapse-test-XXXXXX";
    int status = 1;
    pid_t child = mkdtemp(folder) ? fork() : -1;

    if (child == 0) {
        const struct CMUnitTest alone[] = {*test};

        setenv("LAPSE_SHM_DIR", folder, true);
        exit(chdir(folder) != 0 || cmocka_run_group_tests(alone, NULL, NULL));
    }
    waitpid(child, &status, 0);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    if (status != 0)
        fprintf(stderr, "FAILED: %s (wait status %d)\n", test->name, status);
    return status == 0;
}

/* With an argument, runs only the tests whose names contain it. */
int main(int argc, char **argv)
{
    size_t ran = 0, failed = 0;

    for (size_t index = 0; index < test_count; index++) {
        if (argc < 2 || strstr(tests[index].name, argv[1])) {
            ran++;
            failed += !passes_in_own_process(&tests[index]);
        }
    }
    return ran == 0 || failed > 0;
}
