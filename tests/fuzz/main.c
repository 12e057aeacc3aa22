/* libFuzzer's entry points. --target=NAME chooses the target, and without it the names are printed. */
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "fuzz.h"

#define TARGET_OPTION "--target="
#define MOST_TARGETS 32

/* In CPU time, which a busy machine does not stretch. An input is a few kilobytes, and takes milliseconds. */
#define MOST_SECONDS 5

int LLVMFuzzerInitialize(const int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t most, unsigned seed);

static struct target targets[MOST_TARGETS];
static const struct target *chosen;
static size_t target_count;
static int errors_fd = STDERR_FILENO;

void target_register(struct target target)
{
    REQUIRE(target_count < MOST_TARGETS);
    targets[target_count++] = target;
}

void fail_at(const char *file, int line, const char *condition)
{
    dprintf(errors_fd, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

void seed_add(const void *bytes, size_t length)
{
    static unsigned count;
    FILE *list = fopen("seeds.list", "a");
    char path[32];

    snprintf(path, sizeof path, "seeds/%02u", count);
    put_file(path, bytes, length);
    REQUIRE(list && fprintf(list, "%s%s", count > 0 ? "," : "", path) > 0 && fclose(list) == 0);
    count++;
}

void seed_add_texts(const char *const *texts, size_t count)
{
    for (size_t index = 0; index < count; index++)
        seed_add(texts[index], strlen(texts[index]));
}

void seed_add_file(const char *path)
{
    struct buffer bytes = get_file(path);

    REQUIRE(bytes.length > 0);
    seed_add(bytes.bytes, bytes.length);
    buffer_free(&bytes);
}

int LLVMFuzzerInitialize(const int *count, char ***words)
{
    const char *option = *count > 1 ? (*words)[1] : "";
    const char *name = strncmp(option, TARGET_OPTION, strlen(TARGET_OPTION)) ? NULL : option + strlen(TARGET_OPTION);

    for (size_t index = 0; index < target_count; index++) {
        if (!name)
            puts(targets[index].name);
        else if (strcmp(name, targets[index].name) == 0)
            chosen = &targets[index];
    }
    if (!name)
        exit(0);
    /* libFuzzer closes standard error, so that the product's complaints do not flood the log. */
    errors_fd = dup(STDERR_FILENO);
    REQUIRE(chosen && mkdir("seeds", 0777) == 0);
    clearenv();
    setenv("LAPSE_SHM_DIR", ".", true);
    setenv("TMPDIR", ".", true);
    chosen->prepare();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *input = calloc(length + 1, 1);
    clock_t start = clock();

    REQUIRE(input);
    chosen->run(length ? memcpy(input, bytes, length) : input, length);
    free(input);
    REQUIRE(clock() - start < MOST_SECONDS * CLOCKS_PER_SEC);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t most, unsigned seed)
{
    return chosen->takes_profile ? mutate_profile((char *)bytes, length, most, seed)
                                 : LLVMFuzzerMutate(bytes, length, most);
}
