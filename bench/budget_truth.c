/* How near a sampled total comes to the truth on the real clock. Run it under `lapse run --budget`.
 * The truth is the time that the same work takes with no span, in blocks that take turns with the measured ones. */
#include <stdio.h>
#include <string.h>

#include <lapse/lapse.h>

#define TRIALS 40
#define BLOCKS 150
#define BLOCK_RUNS 2000
#define STEPS_BETWEEN 100

static uint64_t chain = 3, seed = 1;
static uint32_t steps[BLOCK_RUNS];

/* Each step waits for the last, so neither the CPU nor a neighbour on the core changes their pace much. */
static inline uint64_t work(uint64_t value, uint32_t count)
{
    for (uint32_t step = 0; step < count; step++) {
        value = value * value + 1;
        __asm__ volatile("" : "+r"(value));
    }
    return value;
}

static uint32_t random_below(uint32_t limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % limit;
}

static uint32_t even(uint32_t run)
{
    return (void)run, 150 + random_below(300);
}

static uint32_t longer(uint32_t run)
{
    return 3 * even(run);
}

static uint32_t periodic(uint32_t run)
{
    return run % 16 ? 200 : 1500;
}

static uint32_t skewed(uint32_t run)
{
    return (void)run, random_below(200) ? 200 : 20000;
}

static uint64_t bare_ns(void)
{
    uint64_t value = chain, start_ns = lapse_now_ns();

    for (int run = 0; run < BLOCK_RUNS; run++)
        value = work(value, steps[run]);
    chain = value;
    return lapse_now_ns() - start_ns;
}

static void run_measured(void)
{
    uint64_t value = chain;

    for (int run = 0; run < BLOCK_RUNS; run++) {
        LAPSE_BEGIN("leaf");
        value = work(value, steps[run]);
        LAPSE_END();
        value = work(value, STEPS_BETWEEN);
    }
    chain = value;
}

/* Prints the true total, and saves the profile as NUMBER.lapse. */
static int run_trial(int number, uint32_t (*steps_of)(uint32_t run))
{
    uint64_t true_ns = 0;
    char file[32];

    lapse_reset();
    for (int block = 0; block < BLOCKS; block++) {
        for (uint32_t run = 0; run < BLOCK_RUNS; run++)
            steps[run] = steps_of(run);
        true_ns += bare_ns();
        run_measured();
    }
    snprintf(file, sizeof file, "%d.lapse", number);
    printf("%s %d %llu\n", file, BLOCKS * BLOCK_RUNS, (unsigned long long)true_ns);
    return lapse_save(file);
}

int main(int count, char **words)
{
    const char *shape = count == 2 ? words[1] : "";
    uint32_t (*steps_of)(uint32_t) = strcmp(shape, "skewed") == 0     ? skewed
                                     : strcmp(shape, "periodic") == 0 ? periodic
                                     : strcmp(shape, "longer") == 0   ? longer
                                                                      : even;

    for (int trial = 0; trial < TRIALS; trial++) {
        if (run_trial(trial, steps_of) != 0)
            return 1;
    }
    return 0;
}
