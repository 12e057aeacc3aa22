#include "runtime/siblings.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "format/orphaned.h"
#include "format/writer.h"
#include "record/process.h"
#include "runtime/helper.h"
#include "segment/folder.h"
#include "text/hash.h"

/* Children are chosen by chance, since each process of a tree of forks would count only its own. */
#define FORKS_FOR_EACH_LOOK 64

/* A launcher does this work itself, unless it is stopped or starved. */
#define MANY_SEGMENTS 128
#define MANY_FOR_LAUNCHER (FOLDER_MAX_SEGMENTS / 2)

#define NEEDED_STACK_BYTES ((size_t)256 << 10)
#define DEEPEST_STACK_BYTES ((size_t)64 << 20) /* the kernel maps nothing else so near */

/* Only of the first thread's stack is the size known; not of another's, a coroutine's or a signal handler's. */
static bool has_stack(void)
{
    struct rlimit stack;
    uintptr_t depth = getauxval(AT_RANDOM) - (uintptr_t)__builtin_frame_address(0);

    return depth < DEEPEST_STACK_BYTES && getrlimit(RLIMIT_STACK, &stack) == 0 &&
           depth + NEEDED_STACK_BYTES < stack.rlim_cur;
}

static NEVER_INLINE bool are_many(void)
{
    struct buffer names = {0};

    folder_list(recorder_settings.shared_root, recorder_settings.run_id, &names);

    size_t count = BUFFER_COUNT(&names, struct segment_name);

    buffer_free(&names);
    return count >= MANY_FOR_LAUNCHER || (count >= MANY_SEGMENTS && !launcher_listens());
}

/* What fails here stays in shared memory, for the next look or for the exit, which says so. */
static NEVER_INLINE void save_the_dead(void)
{
    struct buffer image = {0}, sealed = {0};
    struct output output = own_output();

    image_begin(&image, output.run_id);
    orphaned_seal(&image, recorder_settings.shared_root, output.run_id, &sealed);
    image_end(&image);
    if (sealed.length > 0 && output_save(&output, &image) == 0)
        orphaned_remove(recorder_settings.shared_root, &sealed, output.path);
    buffer_free(&image);
    buffer_free(&sealed);
}

static void in_new_child(void)
{
    KEEP_ERRNO;
    pid_t pid = getpid();
    int cancel_state;

    if (hash_bytes(&pid, sizeof pid) % FORKS_FOR_EACH_LOOK != 0 || !has_stack())
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (are_many())
        save_the_dead();
    pthread_setcancelstate(cancel_state, NULL);
}

void siblings_watch(void)
{
    if (recorder_settings.output[0])
        pthread_atfork(NULL, NULL, in_new_child);
}
