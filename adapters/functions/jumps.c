#include "jumps.h"

#include <errno.h>
#include <sys/mman.h>

#include "frames.h"
#include "sites.h"

/* A suspended coroutine keeps this many frames on its own stack, which may be small. More get pages of their own. */
#define FRAMES_ON_STACK 16

/* glibc scrambles the stack pointer in a jmp_buf with a secret of the process. */
#ifdef __x86_64__

#define STACK_OF_CONTEXT(context) ((uintptr_t)(context)->uc_mcontext.gregs[REG_RSP])

static uintptr_t scrambled_stack(const struct __jmp_buf_tag *buffer)
{
    uintptr_t word = (uintptr_t)buffer->__jmpbuf[6];

    return word >> 17 | word << 47;
}

#else

#define STACK_OF_CONTEXT(context) ((uintptr_t)(context)->uc_mcontext.sp)

static uintptr_t scrambled_stack(const struct __jmp_buf_tag *buffer)
{
    return buffer->__jmpbuf[13];
}

#endif

static uintptr_t secret;

/* getcontext() saves the same stack pointer in the clear. */
void jumps_start(void)
{
    static ucontext_t context;
    static jmp_buf buffer;

    getcontext(&context);
    if (_setjmp(buffer) == 0)
        secret = scrambled_stack(buffer) ^ STACK_OF_CONTEXT(&context);
}

/* Returns the innermost frame that survives a jump to `stack`, from `top` down to `base`; or NULL if none of those is
 * above it. Frames of a handler on a signal stack may lie anywhere, so the search goes from the outside in. */
static struct frame *survivor_between(struct frame *base, struct frame *top, uintptr_t stack)
{
    struct frame *frame = base;

    while (frame < top && frame[1].stack >= stack && frame[1].stack <= frame->stack)
        frame++;
    /* A function that calls setjmp() is never inlined, so any that is inlined into it began later. */
    return frame == base ? NULL : frame->stack == stack ? frames_host_of(frame) : frame;
}

static void before_jump(uintptr_t stack)
{
    struct frame *top = frames_seize(), *coroutine = this_thread.coroutine, *kept = NULL;

    if (!top)
        return;
    if (coroutine && stack >= CALLERS_STACK)
        kept = survivor_between(coroutine, top, stack);
    if (!kept && (!coroutine || stack >= this_thread.left_own_stack_at))
        kept = survivor_between(this_thread.root, coroutine ? coroutine - 1 : top, stack);
    top = frames_end_above(top, kept ? kept : coroutine ? coroutine : this_thread.root);
    if (this_thread.excess == 0)
        frames_give_back(top);
}

void jumps_before_longjmp(const struct __jmp_buf_tag *target)
{
    before_jump(scrambled_stack(target) ^ secret);
}

void jumps_before_setcontext(const ucontext_t *target)
{
    before_jump(STACK_OF_CONTEXT(target));
}

/* Returns the frame for a coroutine's to stand on, with none above it; or NULL if there is no room. */
static struct frame *clear_for_coroutine(struct frame *top, uintptr_t left_at)
{
    if (this_thread.coroutine)
        return frames_end_above(top, this_thread.coroutine);
    if (top == this_thread.last)
        return NULL;
    this_thread.coroutine = frames_push(top, NO_FUNCTION, NO_SPAN);
    this_thread.left_own_stack_at = left_at;
    return this_thread.coroutine;
}

struct suspended {
    struct frame *frames;
    size_t count;
    bool is_coroutine;
    struct frame few[FRAMES_ON_STACK];
};

/* These two are not inlined, so that each finds the thread that it runs on. */
static __attribute__((noinline)) void suspend(struct suspended *suspended)
{
    struct frame *top = frames_take(), *coroutine = this_thread.coroutine;

    suspended->frames = suspended->few;
    suspended->is_coroutine = coroutine != NULL;
    suspended->count = top && coroutine ? (size_t)(top - coroutine) : 0;
    if (!top)
        return;
    if (suspended->count > FRAMES_ON_STACK) {
        int saved_errno = errno;
        void *pages =
            mmap(NULL, suspended->count * sizeof *top, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        suspended->frames = pages == MAP_FAILED ? suspended->few : pages;
        suspended->count = pages == MAP_FAILED ? FRAMES_ON_STACK : suspended->count;
        errno = saved_errno;
    }
    for (size_t index = 0; index < suspended->count; index++)
        suspended->frames[index] = coroutine[1 + index];

    struct frame *base = clear_for_coroutine(top, CALLERS_STACK);

    frames_give_back(base ? base : top);
}

static __attribute__((noinline)) void resume(struct suspended *suspended)
{
    struct frame *top = frames_take();

    if (top && suspended->is_coroutine) {
        struct frame *base = clear_for_coroutine(top, ABOVE_ALL);

        top = base ? base : top;
        for (size_t index = 0; index < suspended->count && top < this_thread.last; index++)
            top = frames_push(top, suspended->frames[index], sites_find_or_learn(suspended->frames[index].function));
    } else if (top && this_thread.coroutine) {
        top = frames_end_above(top, this_thread.coroutine - 1);
    }
    if (top)
        frames_give_back(top);
    if (suspended->frames != suspended->few) {
        munmap(suspended->frames, suspended->count * sizeof *top);
        *suspended = (struct suspended){.frames = suspended->few, .is_coroutine = true}; /* it may be resumed again */
    }
}

int jumps_swapcontext(ucontext_t *from, const ucontext_t *to, context_swap *next)
{
    struct suspended suspended;

    suspend(&suspended);

    int result = next(from, to);

    resume(&suspended);
    return result;
}
