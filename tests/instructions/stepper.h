/* Counts what a function executes on x86-64, one instruction at a time. */
#ifndef LAPSE_TESTS_STEPPER_H
#define LAPSE_TESTS_STEPPER_H

struct tally {
    int instructions, reads, fences, locks, system_calls;
};

void stepper_start(void);

/* Until this is called again, a stepped read of the counter gives little more than the one before, however long
 * stepping takes. Otherwise most spans would meet the edge of a bin, or a review. */
void stepper_slow_time(void);

/* Steps until `function` has been called and has returned. */
void stepper_await(void (*function)(void));

/* Of that call, with its return. */
struct tally stepper_tally(void);

#endif
