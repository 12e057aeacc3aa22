/* A library with code that runs before main: while the loader relocates it, and in a constructor. It also has a
 * function of the same name as one in calls.c. */
static __attribute__((noinline)) void leaf(void)
{
    __asm__ volatile("");
}

static __attribute__((used)) void (*pick(void))(void)
{
    return leaf;
}

static void picked(void) __attribute__((ifunc("pick")));

static __attribute__((constructor)) void construct(void)
{
    picked();
}
