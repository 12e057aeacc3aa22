/* usage: duktape_shell SCRIPT. Duktape seeds its hashes and its sorting from the time and from the address of its
 * first allocation. Both are fixed here, so that every run makes the same calls and those that are lost can be told. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <duktape.h>

#define FIRST_ADDRESS ((void *)0x10000000)

/* By the linker's --wrap, which leaves a tool its own gettimeofday(). */
int fixed_time(struct timeval *now, void *zone) __asm__("__wrap_gettimeofday");

int fixed_time(struct timeval *now, void *zone)
{
    (void)zone;
    *now = (struct timeval){0};
    return 0;
}

/* The first block is the heap's own record, which is never resized, and here never freed. */
static void *allocate(void *unused, duk_size_t bytes)
{
    static int blocks;

    (void)unused;
    if (blocks++ > 0)
        return malloc(bytes);
    return mmap(FIRST_ADDRESS, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *resize(void *unused, void *block, duk_size_t bytes)
{
    (void)unused;
    return realloc(block, bytes);
}

static void release(void *unused, void *block)
{
    (void)unused;
    free(block);
}

int main(int count, char **arguments)
{
    duk_context *engine = duk_create_heap(allocate, resize, release, NULL, NULL);
    int failed = duk_peval_string(engine, count == 2 ? arguments[1] : "");

    puts(duk_safe_to_string(engine, -1));
    return failed;
}
