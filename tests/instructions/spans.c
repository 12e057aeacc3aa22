/* usage: spans FUNCTION. Calls that function of this file, and prints a line of counts for each of some calls.
 * Only for the subjects called `instrumented...` is it built with -finstrument-functions. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include <lapse/lapse.h>

#include "stepper.h"

#define ROUNDS 9
#define FREE_CALLS 20000
#define STEPPED_CALLS 7

#define SUBJECT(name) \
    void name(void);  \
    void name(void)

SUBJECT(scope)
{
    LAPSE_SCOPE("span");
}

SUBJECT(begin_end)
{
    LAPSE_BEGIN("span");
    LAPSE_END();
}

/* It ends the span that main() began, and from then on its own. */
SUBJECT(next)
{
    LAPSE_NEXT("span");
}

SUBJECT(named)
{
    lapse_push("a name of forty bytes, made at run time.");
    lapse_pop();
}

SUBJECT(instrumented)
{
}

/* As a callback is, or a function whose caller the compiler was told to leave out. */
__attribute__((no_instrument_function)) SUBJECT(instrumented_from_outside)
{
    void (*volatile callback)(void) = instrumented;

    callback();
    __asm__ volatile(""); /* or the call would be a jump */
}

#ifdef __x86_64__
/* For testing the stepper. The instruction after a system call may run with no trap before it, hence the nop. */
SUBJECT(one_of_each)
{
    static int word;

    __asm__ volatile("lfence; rdtsc; rdtsc; rdtscp; lock incl %0; xchg %%eax, %0; mfence; mov $39, %%eax; syscall; nop"
                     : "+m"(word)
                     :
                     : "rax", "rcx", "rdx", "r11");
}
#endif

static void measure(void (*subject)(void))
{
    for (int call = 0; call < FREE_CALLS; call++)
        subject();
    stepper_slow_time();
    for (int call = 0; call < STEPPED_CALLS; call++) {
        stepper_await(subject);
        subject();

        struct tally tally = stepper_tally();

        printf("%d %d %d %d %d\n", tally.instructions, tally.reads, tally.fences, tally.locks, tally.system_calls);
    }
}

int main(int count, char **arguments)
{
    void *address = count == 2 ? dlsym(RTLD_DEFAULT, arguments[1]) : NULL;
    void (*subject)(void);

    if (!address)
        return 2;
    memcpy(&subject, &address, sizeof subject);
    stepper_start();
    LAPSE_BEGIN("outer");
    for (int round = 0; round < ROUNDS; round++)
        measure(subject);
    LAPSE_END();
    return 0;
}
