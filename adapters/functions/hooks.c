#include "hooks.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "frames.h"
#include "sites.h"
#include "symbols/objects.h"

#define HOT __attribute__((hot, aligned(64)))
#define COLD __attribute__((noinline))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Two addresses this close have no unmapped page between them. */
#define NEAR_BYTES 4096
#define WORD sizeof(uintptr_t)

/* A word of the program's stack, which may be one that it never wrote. */
static inline __attribute__((no_sanitize("address", "thread"))) uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)to_pointer(address);
}

static inline uint64_t bit_of(uintptr_t hook_site)
{
    return UINT64_C(1) << hook_site % 64;
}

#ifdef __x86_64__

/* A call leaves its return address just under the caller's stack pointer. */
static inline bool is_called_from(const struct frame *frame, uintptr_t returns_to)
{
    return word_at(frame->stack - WORD) == returns_to;
}

/* Whether `call` has its return address under `frame`. If not, it was made from further out, and only seems to be
 * inside because it needs more stack. The search ends at that address, and so stays on the call's own stack. */
static bool lies_under(const struct frame *frame, const struct frame *call)
{
    for (uintptr_t at = call->stack; at < frame->stack; at += WORD)
        if (word_at(at) == call->returns_to)
            return true;
    return false;
}

/* The kernel has a handler return to the two instructions that call rt_sigreturn. */
static bool is_signal_handler(const struct frame *call)
{
    static const unsigned char sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};

    return call->returns_to % NEAR_BYTES + sizeof sigreturn <= NEAR_BYTES &&
           memcmp(to_pointer(call->returns_to), sigreturn, sizeof sigreturn) == 0;
}

#else

/* Here a return address has no fixed place, so only the stack pointers are compared. */
static inline bool is_called_from(const struct frame *frame, uintptr_t returns_to)
{
    return frame->returns_to != returns_to;
}

static bool lies_under(const struct frame *frame, const struct frame *call)
{
    return call->stack < frame->stack;
}

static bool is_signal_handler(const struct frame *call)
{
    (void)call;
    return false;
}

#endif

static bool is_on_other_signal_stack(const struct frame *frame)
{
    stack_t stack;

    return syscall(SYS_sigaltstack, NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK &&
           frame->stack - (uintptr_t)stack.ss_sp >= stack.ss_size;
}

/* One copy of a function cannot be open twice in one real frame, so if `call` is there already, that was abandoned. */
static struct frame *earlier_run(struct frame *top, const struct frame *call)
{
    for (struct frame *frame = top; frame->stack == top->stack; frame--)
        if (frame->hook_site == call->hook_site && frame->function == call->function)
            return frame;
    return NULL;
}

/* Returns the frame that `call` is inside of, and completes `call` if it is inlined there. Any above were abandoned. */
static struct frame *find_parent(struct frame *top, struct frame *call)
{
    for (struct frame *frame = top;; frame--) {
        if (frame->stack == ABOVE_ALL || frame->stack == UNUSED || lies_under(frame, call))
            return frame;
        if (call->stack <= frame->stack && call->returns_to == frame->returns_to && !earlier_run(frame, call)) {
            call->stack = frame->stack;
            call->hook_bits |= frame->hook_bits;
            return frame;
        }
        if (frame == top && (is_signal_handler(call) || is_on_other_signal_stack(top)))
            return top;
    }
}

/* In a signal handler that interrupted a slow path, and past the last frame, hooks are trusted to pair up. */
static void enter_without_frame(lapse_site *site)
{
    if (site != NO_SPAN)
        lapse_begin(site);
}

static void leave_without_frame(uintptr_t function)
{
    if (sites_find_or_learn(function) != NO_SPAN)
        lapse_end();
}

/* Returns the top, or NULL if this hook must do without frames. They stay closed while there is an excess. */
static struct frame *take_frames(uintptr_t stack)
{
    return this_thread.excess > 0 && stack > this_thread.last->stack ? frames_seize() : frames_take();
}

static COLD void enter_slowly(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site)
{
    struct frame call = {stack, function, returns_to, hook_site, bit_of(hook_site), 0};
    struct frame *top = this_thread.is_muted ? NULL : take_frames(stack);

    if (this_thread.is_muted)
        return;
    if (top)
        top = frames_end_above(top, find_parent(top, &call));

    lapse_site *site = sites_find_or_learn(function);

    if (top && top < this_thread.last) {
        frames_give_back(frames_push(top, call, site));
    } else {
        this_thread.excess += top || this_thread.excess > 0;
        enter_without_frame(site);
    }
}

/* Puts `call` on `top`, with the frames open. The fences are for signal handlers: the frame is ours before we fill it,
 * and is unused until it is whole. */
ALWAYS_INLINE void push(struct frame *top, struct frame call, lapse_site *site)
{
    this_thread.top = ++top;
    atomic_signal_fence(memory_order_seq_cst);
    top->function = call.function;
    top->returns_to = call.returns_to;
    top->hook_site = call.hook_site;
    top->hook_bits = call.hook_bits;
    top->scope = 0;
    atomic_signal_fence(memory_order_seq_cst);
    top->stack = call.stack;
    if (likely(site != NO_SPAN))
        top->scope = LAPSE_IMPL_CALLS->scope_begin(site);
}

/* A call that is not straight from the top frame's hook is still, as a rule, inside that frame: its caller is not
 * instrumented, or has moved its stack pointer. */
static COLD void enter_from_afar(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site,
                                 lapse_site *site)
{
    struct frame *top = this_thread.top, call = {stack, function, returns_to, hook_site, bit_of(hook_site), 0};

    if (top->stack == ABOVE_ALL || lies_under(top, &call))
        push(top, call, site);
    else
        enter_slowly(function, returns_to, stack, hook_site);
}

ALWAYS_INLINE void enter(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site,
                         lapse_site *site)
{
    struct frame *top = this_thread.top;
    uint64_t bits = bit_of(hook_site);

    if (unlikely(top == this_thread.last))
        goto slowly;
    if (top->stack == stack) {
        if (unlikely(top->returns_to != returns_to || top->hook_bits & bits))
            goto slowly;
        bits |= top->hook_bits;
    } else if (unlikely(top->stack - stack >= NEAR_BYTES || !is_called_from(top, returns_to))) {
        enter_from_afar(function, returns_to, stack, hook_site, site);
        return;
    }
    push(top, (struct frame){stack, function, returns_to, hook_site, bits, 0}, site);
    return;
slowly:
    enter_slowly(function, returns_to, stack, hook_site);
}

/* Apart, since its loop would cost every call some registers. */
static COLD void enter_after_search(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site)
{
    lapse_site *site = sites_find(function);

    if (likely(site))
        enter(function, returns_to, stack, hook_site, site);
    else
        enter_slowly(function, returns_to, stack, hook_site);
}

HOT void hooks_enter(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site)
{
    lapse_site *site = address_map_glance(&function_sites, function);

    if (likely(site))
        enter(function, returns_to, stack, hook_site, site);
    else
        enter_after_search(function, returns_to, stack, hook_site);
}

/* A function may end by jumping to the hook, with its own frame already gone from the real stack. */
static inline bool may_be_leaving(const struct frame *frame, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site)
{
    return frame->stack >= stack || (hook_site == returns_to && frame[-1].stack >= stack);
}

/* Returns NULL for a function that has been ended already, or that began before the adapter was loaded. */
static struct frame *find_leaving(struct frame *top, const struct frame *call)
{
    for (struct frame *frame = top; frame > this_thread.root; frame--)
        if (frame->function == call->function && frame->returns_to == call->returns_to &&
            may_be_leaving(frame, call->returns_to, call->stack, call->hook_site))
            return frame;
    return top->stack != ABOVE_ALL && top->function == call->function ? top : NULL;
}

static COLD void leave_slowly(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site)
{
    struct frame *top = this_thread.is_muted ? NULL : take_frames(stack);

    if (top) {
        struct frame *leaving = find_leaving(top, &(struct frame){stack, function, returns_to, hook_site, 0, 0});

        frames_give_back(leaving ? frames_end_above(top, leaving - 1) : top);
    } else if (!this_thread.is_muted) {
        leave_without_frame(function);
        if (this_thread.excess > 0 && --this_thread.excess == 0)
            frames_give_back(this_thread.last);
    }
}

HOT void hooks_leave(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site)
{
    struct frame *top = this_thread.top;
    lapse_scope scope = top->scope;

    if (unlikely(top->function != function || !may_be_leaving(top, returns_to, stack, hook_site))) {
        leave_slowly(function, returns_to, stack, hook_site);
        return;
    }
    top->stack = UNUSED;
    atomic_signal_fence(memory_order_seq_cst); /* as in push() */
    this_thread.top = top - 1;
    if (likely(scope))
        LAPSE_IMPL_CALLS->end(scope);
}
