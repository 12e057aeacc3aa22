/* uftrace has no spans but functions. */
#define SPAN() span_function()

static __attribute__((noinline)) void span_function(void)
{
    __asm__ volatile("");
}
