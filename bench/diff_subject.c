/* A program for `lapse diff` to judge: six stages that lean on different parts of a CPU, and so feel a busy machine
 * differently. `diff_subject STAGE` gives that stage a tenth more work. `diff_subject --sites N` only runs
 * N empty sites. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lapse/lapse.h>

#define FRAMES 10
#define USUAL_UNITS 10
#define SORTED 400
#define SIDE 32
#define LINKS (1 << 15)
#define COPIED_BYTES (256 << 10)

static uint64_t state = 1;
static volatile double result;
static uint32_t links[LINKS];
static char source[COPIED_BYTES], target[COPIED_BYTES];

static uint32_t next_random(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33);
}

static int by_value(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

static void sort(void)
{
    uint32_t values[SORTED];

    for (size_t index = 0; index < SORTED; index++)
        values[index] = next_random();
    qsort(values, SORTED, sizeof *values, by_value);
    result = values[0];
}

static void multiply(void)
{
    static double a[SIDE][SIDE], product[SIDE][SIDE];

    a[next_random() % SIDE][next_random() % SIDE] = 1;
    for (int round = 0; round < 2; round++)
        for (size_t row = 0; row < SIDE; row++)
            for (size_t inner = 0; inner < SIDE; inner++)
                for (size_t column = 0; column < SIDE; column++)
                    product[row][column] += a[row][inner] * a[inner][column];
    result = product[next_random() % SIDE][0];
}

static void hash(void)
{
    uint64_t sum = state;

    for (size_t at = 0; at < 16000; at++)
        sum = (sum ^ (unsigned char)source[at]) * 0x100000001b3U;
    result = (double)sum;
}

static void format(void)
{
    char text[32];

    for (int index = 0; index < 60; index++) {
        snprintf(text, sizeof text, "%.9g", next_random() / 7.0);
        result = strtod(text, NULL);
    }
}

static void chase(void)
{
    uint32_t at = next_random() % LINKS;

    for (int step = 0; step < 6000; step++)
        at = links[at];
    result = at;
}

static void copy(void)
{
    for (int round = 0; round < 3; round++) {
        source[next_random() % COPIED_BYTES]++;
        memcpy(target, source, COPIED_BYTES);
        result = target[next_random() % COPIED_BYTES];
    }
}

/* One cycle through all of them. */
static void shuffle_links(void)
{
    for (uint32_t index = 1; index < LINKS; index++) {
        uint32_t other = next_random() % index;

        links[index] = links[other];
        links[other] = index;
    }
}

static void run_empty_sites(long count)
{
    char name[32];

    for (long site = 0; site < count; site++) {
        snprintf(name, sizeof name, "site %ld", site);
        lapse_push(name);
        lapse_pop();
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*unit)(void);
    } stages[] = {{"sort", sort},     {"multiply", multiply}, {"hash", hash},
                  {"format", format}, {"chase", chase},       {"copy", copy}};

    if (argc > 2 && strcmp(argv[1], "--sites") == 0) {
        run_empty_sites(strtol(argv[2], NULL, 10));
        return 0;
    }
    shuffle_links();
    memset(source, 1, sizeof source);
    memset(target, 1, sizeof target);
    for (int frame = 0; frame < FRAMES; frame++) {
        LAPSE_SCOPE("frame");

        for (size_t stage = 0; stage < sizeof stages / sizeof *stages; stage++) {
            int units = USUAL_UNITS + (argc > 1 && strcmp(argv[1], stages[stage].name) == 0);

            lapse_push(stages[stage].name);
            while (units-- > 0)
                stages[stage].unit();
            lapse_pop();
        }
    }
}
