/* Built with -finstrument-functions. The first argument picks a scenario; test_functions.py has the tree of each. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))
#define UNSEEN __attribute__((no_instrument_function))
#define STACK_BYTES 200000

static _Thread_local volatile int sink;
static char **words;

static APART void leaf(void)
{
    sink++;
}

static INLINED void inlined(void)
{
    leaf();
}

static APART int many_arguments(int a, int b, int c, int d, int e, int f, int g, int h)
{
    inlined();
    return a + b + c + d + e + f + g + h;
}

static APART void growing(void)
{
    volatile char *bytes = __builtin_alloca((size_t)sink + 5000);

    bytes[0] = 0;
    inlined();
    leaf();
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* Through code that is not instrumented. */
static UNSEEN APART void call_back(void)
{
    int (*volatile const callback)(const void *, const void *) = compare;
    int key = 0;

    sink = callback(&key, &key);
}

static void plain(void)
{
    errno = EDOM;
    for (int round = 0; round < 3; round++)
        inlined();
    sink = many_arguments(sink, sink, sink, sink, sink, sink, sink, sink);
    growing();
    printf("%d", errno == EDOM);
    printf(" %d\n", waitpid(-1, NULL, __WALL));
    call_back();
}

static sigjmp_buf landing;
static void *unseen_landing[5];

static APART void jumper(void)
{
    siglongjmp(landing, 1);
}

static APART void recurse(long levels, void (*at_bottom)(void))
{
    if (levels > 1)
        recurse(levels - 1, at_bottom);
    else
        at_bottom();
    sink++;
}

static APART void roomy(void)
{
    volatile char bytes[1000];

    bytes[0] = 0;
    sink += bytes[0];
}

static INLINED void inlined_jumper(void)
{
    recurse(2, jumper);
}

static void jumping(void)
{
    for (volatile int round = 0; round < 3; round++) {
        if (sigsetjmp(landing, 0) == 0)
            inlined_jumper();
        usleep(20000);
        roomy();
    }
}

static APART void unseen_jumper(void)
{
    __builtin_longjmp(unseen_landing, 1);
}

static APART void jump_and_return(void)
{
    if (__builtin_setjmp(unseen_landing) == 0)
        recurse(2, unseen_jumper);
}

/* The first exit comes early, since the loader leaves a misleading copy of a return address as it binds the hook. */
static APART void jumping_unseen(void)
{
    leaf();
    for (volatile int round = 0; round < 3; round++) {
        if (__builtin_setjmp(unseen_landing) == 0)
            recurse(2, unseen_jumper);
        roomy();
    }
    jump_and_return();
    leaf();
}

static void deep(void)
{
    recurse(20000, leaf);
    if (sigsetjmp(landing, 0) == 0)
        recurse(20000, jumper);
    leaf();
}

static void quit(void)
{
    pthread_exit(NULL);
}

static void *worker(void *quits)
{
    recurse(1, quits ? quit : leaf);
    return NULL;
}

static void threads(void)
{
    pthread_t members[8];

    for (size_t index = 0; index < 8; index++)
        pthread_create(&members[index], NULL, worker, index % 2 ? members : NULL);
    for (size_t index = 0; index < 8; index++)
        pthread_join(members[index], NULL);
}

static volatile sig_atomic_t handled;

static void handler(int number)
{
    leaf();
    handled++;
    if (number == SIGUSR2)
        jumper();
}

static APART void interrupted(int number)
{
    raise(number);
    leaf();
}

static UNSEEN void handle(int number, int flags)
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

/* The signal stack lies above the frames that it interrupts. */
static void signals(void)
{
    char stack[STACK_BYTES];

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (volatile int on_stack = 0; on_stack < 2; on_stack++) {
        handle(SIGUSR1, on_stack ? SA_ONSTACK : 0);
        handle(SIGUSR2, on_stack ? SA_ONSTACK : 0);
        interrupted(SIGUSR1);
        if (sigsetjmp(landing, 1) == 0)
            interrupted(SIGUSR2);
        roomy();
    }
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static void storm(void)
{
    long rounds = 0;

    handle(SIGALRM, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; handled < 1000; rounds++) {
        inlined();
        call_back();
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    printf("%ld %d\n", rounds, handled);
}

static APART pid_t split(void)
{
    return fork();
}

static void forking(void)
{
    if (split() == 0)
        roomy();
    else
        wait(NULL);
    leaf();
}

static ucontext_t scheduler, coroutines[2];
static int running;

static void yield(void)
{
    swapcontext(&coroutines[running], &scheduler);
    leaf();
}

static void coroutine(void)
{
    recurse(running ? 20 : 1, yield);
}

static APART void *resume(void *unused)
{
    swapcontext(&scheduler, &coroutines[running]);
    return unused;
}

/* One stack lies above the scheduler's frames and one below. The second goes on in another thread. */
static void switching(void)
{
    static char below[STACK_BYTES];
    char above[STACK_BYTES];
    pthread_t other;

    for (running = 0; running < 2; running++) {
        getcontext(&coroutines[running]);
        coroutines[running].uc_stack = (stack_t){.ss_sp = running ? below : above, .ss_size = STACK_BYTES};
        coroutines[running].uc_link = &scheduler;
        makecontext(&coroutines[running], coroutine, 0);
        resume(NULL);
        roomy();
    }
    running = 0;
    resume(NULL);
    running = 1;
    pthread_create(&other, NULL, resume, NULL);
    pthread_join(other, NULL);
}

static void go_back(void)
{
    setcontext(&scheduler);
}

static void resetting(void)
{
    volatile int rounds = 0;

    getcontext(&scheduler);
    if (rounds++ < 2)
        recurse(1, go_back);
    roomy();
}

/* Prints the address of each library's entry. The libraries are named from a folder that is left before they run. */
static void plugins(void)
{
    char folder[4096];

    for (char **path = words; *path && getcwd(folder, sizeof folder); path++) {
        void *library = dlopen(*path, RTLD_NOW), *symbol = library ? dlsym(library, "entry") : NULL;
        void (*entry)(void);

        memcpy(&entry, &symbol, sizeof entry);
        if (!library || !entry || chdir("/") != 0)
            abort();
        entry();
        printf("%p\n", symbol);
        if (dlclose(library) != 0 || chdir(folder) != 0)
            abort();
    }
}

static void await(void)
{
    printf("ready %d\n", (int)getpid());
    fflush(stdout);
    sink = getchar();
}

static void waiting(void)
{
    leaf();
    recurse(1, await);
}

UNSEEN int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"plain", plain},     {"jumping", jumping}, {"jumping_unseen", jumping_unseen},
                     {"deep", deep},       {"threads", threads}, {"signals", signals},
                     {"storm", storm},     {"forking", forking}, {"switching", switching},
                     {"plugins", plugins}, {"waiting", waiting}, {"resetting", resetting}};

    words = arguments + 2;
    for (size_t index = 0; count > 1 && index < sizeof scenarios / sizeof *scenarios; index++)
        if (strcmp(arguments[1], scenarios[index].name) == 0)
            scenarios[index].run();
    return 0;
}
