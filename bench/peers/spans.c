/* usage: spans BLOCKS. Runs one empty span, then blocks of them in turn with blocks of two bare reads of the counter.
 * Prints the number of spans, and a line for each block: the thread's CPU time for one span and for two reads, in ns.
 *
 * A tool's header, given with -include, defines SPAN() and may define PREPARE(). */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SPANS_IN_BLOCK 100000

#ifndef SPAN
#define SPAN() hand_written_timer()

static inline void hand_written_timer(void)
{
    static volatile int64_t total_ns;
    struct timespec begin, end;

    clock_gettime(CLOCK_MONOTONIC, &begin);
    clock_gettime(CLOCK_MONOTONIC, &end);
    total_ns = total_ns + (end.tv_sec - begin.tv_sec) * 1000000000 + (end.tv_nsec - begin.tv_nsec);
}
#endif

#ifndef PREPARE
#define PREPARE()
#endif

#define UNSEEN __attribute__((no_instrument_function))
#define LOOP static UNSEEN __attribute__((noinline, aligned(64))) void

#ifdef __x86_64__
#define READ_COUNTER() __asm__ volatile("rdtsc" : : : "rax", "rdx")
#else
#define READ_COUNTER() __asm__ volatile("mrs x0, cntvct_el0" : : : "x0")
#endif

LOOP spans(int count)
{
    for (int span = 0; span < count; span++) {
        SPAN();
    }
}

LOOP reads(int count)
{
    for (int span = 0; span < count; span++) {
        READ_COUNTER();
        READ_COUNTER();
    }
}

static UNSEEN double each_ns(void (*loop)(int))
{
    struct timespec begin, end;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &begin);
    loop(SPANS_IN_BLOCK);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return ((double)(end.tv_sec - begin.tv_sec) * 1e9 + (double)(end.tv_nsec - begin.tv_nsec)) / SPANS_IN_BLOCK;
}

UNSEEN int main(int count, char **arguments)
{
    long blocks = count == 2 ? strtol(arguments[1], NULL, 10) : 0;

    PREPARE();
    spans(1);
    printf("%ld\n", blocks * SPANS_IN_BLOCK + 1);
    for (long block = 0; block < blocks; block++) {
        double span_ns = each_ns(spans);

        printf("%f %f\n", span_ns, each_ns(reads));
    }
    return 0;
}
