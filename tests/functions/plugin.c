/* Built twice, with two names of one length for HELPER, so that the second is loaded where the first was. */
#ifndef HELPER
#define HELPER first
#endif

void entry(void);

static __attribute__((noinline)) void HELPER(void)
{
    __asm__ volatile("");
}

void entry(void)
{
    HELPER();
}
