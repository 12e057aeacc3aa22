/* The hooks of another tool. */
#include <stdio.h>

#define UNSEEN __attribute__((no_instrument_function))

UNSEEN void __cyg_profile_func_enter(void *function, void *caller);
UNSEEN void __cyg_profile_func_exit(void *function, void *caller);

static int entries, exits;

void __cyg_profile_func_enter(void *function, void *caller)
{
    entries += function && caller;
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    exits += function && caller;
}

static UNSEEN __attribute__((destructor)) void tell(void)
{
    printf("%d in, %d out\n", entries, exits);
}
