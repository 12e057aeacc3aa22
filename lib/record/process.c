#include "record/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/channel.h"
#include "os/memory.h"
#include "os/message.h"
#include "os/rate.h"
#include "record/realtime.h"
#include "segment/control.h"
#include "text/utf8.h"

#define OPEN_WAIT_STEP_NS 50000
#define OPEN_WAIT_STEPS 20000
#define SUMMONS_BITS 44

enum {
    NOT_OPENED,
    OPENING,
    CANNOT_OPEN
};

struct recorder_settings recorder_settings;
struct process *this_process;

/* What a forked child inherits. */
static struct {
    pid_t pid;
    uint64_t start_ns, start_unix_ns;
    uint64_t generations, rate;
    enum clock_source source;
    _Atomic bool paused;
    struct control rules; /* a copy, since a child cannot see its parent's segment */
} lineage;

/* For kernels and emulators that do not wipe the pages. */
static void forget_parent(void)
{
    if (peek(this_process->opening) != NOT_OPENED)
        memset(this_process, 0, sizeof *this_process);
}

int recorder_start(const struct recorder_settings *settings)
{
    this_process = pages_map_wiped_on_fork(sizeof *this_process);
    if (!this_process)
        return -ENOMEM;
    recorder_settings = *settings;
    lineage.pid = getpid();
    poke(lineage.paused, settings->paused);
    lineage.start_ns = clock_now_ns();
    lineage.start_unix_ns = clock_unix_ns();
    return -pthread_atfork(NULL, NULL, forget_parent);
}

bool process_is_first(void)
{
    return getpid() == lineage.pid;
}

static void choose_clock(void)
{
    enum clock_source source =
        recorder_settings.clock_mode == CLOCK_MODE_SYSTEM ? CLOCK_SOURCE_SYSTEM : clock_best_source();
    uint64_t rate = rate_estimate(source);

    lineage.source = rate ? source : CLOCK_SOURCE_SYSTEM;
    lineage.rate = rate ? rate : RATE_ONE;
}

static void describe_self(struct segment_identity *identity)
{
    identity->process_id = random_id();
    identity->run_id = recorder_settings.run_id;
    identity->start_ns = process_is_first() ? lineage.start_ns : clock_now_ns();
    identity->start_unix_ns = lineage.start_unix_ns + (identity->start_ns - lineage.start_ns);
    identity->first_rate = lineage.rate;
    identity->output_before = recorder_settings.output_before;
    identity->pid = (uint32_t)getpid();
    identity->rank_after = recorder_settings.rank_after;
    identity->clock_source = lineage.source;
    identity->clock_mode = recorder_settings.clock_mode;
    gethostname(identity->host, sizeof identity->host - 1);
    utf8_copy(identity->program, sizeof identity->program, program_invocation_short_name);
    process_command_line(identity->command, sizeof identity->command);
    utf8_copy(identity->output, sizeof identity->output, recorder_settings.output);
}

static void greet_launcher(const struct segment *segment)
{
    /* Opened afresh: the descriptor that took the lock would keep it for as long as the launcher held that. */
    int fd = segment->path[0] ? file_open(segment->path, O_RDWR, 0) : -1;
    struct greeting greeting = {recorder_settings.launcher_secret, segment->identity.process_id, segment->identity.pid,
                                0};

    channel_greet(recorder_settings.run_id, greeting, fd);
    if (fd >= 0)
        close(fd);
}

static bool open_segment(void)
{
    if (lineage.rate == 0)
        choose_clock();
    describe_self(&this_process->segment.identity);
    if (!segment_create(&this_process->segment, recorder_settings.shared_root))
        return false;
    control_copy_rules(process_control(), &lineage.rules);
    control_pause(process_control(), peek(lineage.paused));
    realtime_prepare();
    if (recorder_settings.launcher_secret)
        greet_launcher(&this_process->segment);
    poke(this_process->rate, lineage.rate);
    poke(this_process->rate_baseline_ns, RATE_FIRST_BASELINE_NS);
    poke(this_process->pass, ++lineage.generations << SUMMONS_BITS);
    /* Pairs with the acquire in process_is_open(). */
    atomic_store_explicit(&this_process->generation, lineage.generations, memory_order_release);
    return true;
}

bool process_is_open(void)
{
    return atomic_load_explicit(&this_process->generation, memory_order_acquire) != 0;
}

bool process_open(void)
{
    int state = NOT_OPENED;

    /* The exchange only picks who opens; the generation publishes the result. */
    if (!process_is_open() && atomic_compare_exchange_strong(&this_process->opening, &state, OPENING) &&
        !open_segment()) {
        poke(this_process->opening, CANNOT_OPEN);
        message("not recording process %d: %s", (int)getpid(), strerror(ENOMEM));
    }
    /* Sleeps rather than spins, since the thread that is opening may have a lower priority. */
    for (int step = 0; step < OPEN_WAIT_STEPS && !process_is_open() && peek(this_process->opening) == OPENING; step++)
        nanosleep(&(struct timespec){.tv_nsec = OPEN_WAIT_STEP_NS}, NULL);
    return process_is_open();
}

void process_count_dropped(int64_t spans)
{
    /* Relaxed: a count that orders nothing. */
    if (process_is_open())
        atomic_fetch_add_explicit(&this_process->segment.header->dropped, (uint64_t)spans, memory_order_relaxed);
}

void process_summon(void)
{
    /* Pairs with the load in steering_catch_up(). */
    atomic_fetch_add(&this_process->pass, 1);
}

void process_notice_epoch(uint64_t epoch)
{
    /* Relaxed: at worst two threads both do what follows. */
    if (peek(this_process->noticed_epoch) == epoch)
        return;
    poke(lineage.paused, control_read(process_control(), 0).paused);
    control_copy_rules(&lineage.rules, process_control());
    process_summon();
    poke(this_process->noticed_epoch, epoch);
}
