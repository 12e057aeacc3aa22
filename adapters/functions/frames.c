#include "frames.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sites.h"

/* Far more than the recorder's depth, since functions with no span need frames too. Only those in use take memory. */
#define MOST_FRAMES 16384
#define FRAMES_BYTES (MOST_FRAMES * sizeof(struct frame))

/* As the recorder does, wait one round for the functions in other keys' destructors. */
#define EXIT_ROUNDS 2

#define KERNEL_MASK_BYTES 8

/* No hook matches it, so all take their slow paths. */
static struct frame closed_frame = {.function = UINTPTR_MAX};

_Thread_local struct thread this_thread = {.top = &closed_frame};

static pthread_key_t exit_key;

/* The fences order this thread against its own signal handlers. */
static void set_top(struct frame *top)
{
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.top = top;
    atomic_signal_fence(memory_order_seq_cst);
}

void own_work_begin(struct own_work *work)
{
    sigset_t all;

    work->saved_errno = errno;
    sigfillset(&all);
    /* Not pthread_sigmask(), which the program may have replaced with a function that is not yet known. */
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &work->mask, KERNEL_MASK_BYTES);
    work->top = this_thread.top;
    work->was_muted = this_thread.is_muted;
    this_thread.is_muted = true;
    set_top(&closed_frame);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &work->cancel_state);
}

void own_work_end(const struct own_work *work)
{
    pthread_setcancelstate(work->cancel_state, NULL);
    set_top(work->top);
    this_thread.is_muted = work->was_muted;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &work->mask, NULL, KERNEL_MASK_BYTES);
    errno = work->saved_errno;
}

static void make_frames(void)
{
    struct own_work work;

    own_work_begin(&work);
    if (!this_thread.root) { /* unless a signal handler came first */
        struct frame *root = mmap(NULL, FRAMES_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        if (root == MAP_FAILED) {
            lapse_note("The functions of a thread are not recorded: there was no memory for them.");
            work.was_muted = true;
        } else {
            *root = NO_FUNCTION;
            this_thread.root = work.top = root;
            this_thread.last = root + MOST_FRAMES - 1;
            pthread_setspecific(exit_key, root);
        }
    }
    own_work_end(&work);
}

struct frame *frames_take(void)
{
    if (!this_thread.root && !this_thread.is_muted)
        make_frames();

    struct frame *top = this_thread.top;

    if (top == &closed_frame)
        return NULL;
    this_thread.parked = top;
    set_top(&closed_frame);
    this_thread.parked = top; /* again, since a signal handler may have used it */
    return top;
}

void frames_give_back(struct frame *top)
{
    set_top(top);
}

struct frame *frames_seize(void)
{
    struct frame *top = frames_take();

    return top || this_thread.is_muted ? top : this_thread.parked;
}

struct frame *frames_push(struct frame *top, struct frame model, lapse_site *site)
{
    *++top = model;
    top->scope = 0;
    this_thread.parked = top;
    top->scope = site == NO_SPAN ? 0 : lapse_scope_begin(site);
    return top;
}

struct frame *frames_end_above(struct frame *top, struct frame *kept)
{
    for (; top > kept; top--) {
        lapse_scope scope = top->stack == UNUSED ? 0 : top->scope;

        this_thread.excess = 0;
        this_thread.coroutine = top == this_thread.coroutine ? NULL : this_thread.coroutine;
        this_thread.parked = top - 1;
        top->stack = UNUSED;
        lapse_scope_end(scope);
    }
    return kept;
}

/* After pthread_exit() or a cancellation, the thread's functions end here. */
static void on_thread_exit(void *root)
{
    struct frame *top = frames_seize();

    if (top)
        frames_give_back(frames_end_above(top, root));
    if (++this_thread.exit_rounds < EXIT_ROUNDS) {
        pthread_setspecific(exit_key, root);
        return;
    }
    /* libc goes on to call free(), which would bring the thread back to life in the recorder. */
    this_thread.is_muted = true;
    set_top(&closed_frame);
    munmap(root, FRAMES_BYTES);
}

bool frames_start(void)
{
    return pthread_key_create(&exit_key, on_thread_exit) == 0;
}
