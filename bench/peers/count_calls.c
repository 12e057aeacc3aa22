/* Preloaded into an instrumented program with one thread, it prints the number of calls at exit. */
#include <stdio.h>

static long calls;

void count_call(void) __asm__("__cyg_profile_func_enter");

void count_call(void)
{
    calls++;
}

__attribute__((destructor)) static void print_calls(void)
{
    printf("%ld\n", calls);
}
