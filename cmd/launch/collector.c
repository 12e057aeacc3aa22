#include "launch/collector.h"

#include <time.h>
#include <unistd.h>

#include "os/channel.h"
#include "os/clock.h"
#include "os/shared.h"
#include "runtime/variables.h"

#define LOOK_INTERVAL_MS 50

/* Processes that are gone are saved in batches of this many, so that a run of any number fits in shared memory. */
#define BATCH_PROCESSES 64

/* A batch that could not be saved is tried again after this long. */
#define REST_AFTER_FAILURE_NS NS_PER_S

/* Descriptors that no segment may take: they are for greetings, the output and the report. */
#define SPARE_FDS 12

/* A signal to the group ends the main process and its children at about the same time. */
#define STRAGGLER_WAIT_STEP_NS (5 * NS_PER_MS)
#define STRAGGLER_WAIT_STEPS 40

/* NTP slews the calendar by less than a thousandth, and steps it only when it is off by more than this. */
#define LEAST_STEP_NS (100 * NS_PER_MS)
#define DRIFT_PARTS 1000

struct member {
    struct segment_file file; /* its descriptor is -1 for a process in private memory, or while `unheld` */
    uint32_t pid;
    uint64_t seen_ns;
    struct upkeep *upkeep;
    bool gone, saved_itself;
    bool unheld; /* it has a segment, for which no descriptor was to spare */
    bool sealed; /* whole, in the image that is about to be saved */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is declared here */
#define FOR_EACH_MEMBER(member, collector)                                           \
    for (struct member *member = BUFFER_ITEMS(&(collector)->members, struct member); \
         member && (char *)member < (collector)->members.bytes + (collector)->members.length; member++)
/* NOLINTEND(bugprone-macro-parentheses) */

void collector_open(struct collector *collector)
{
    collector->secret = random_id();
    collector->listener = channel_listen(collector->output.run_id);
}

static struct member *find_member(const struct collector *collector, uint64_t process_id)
{
    FOR_EACH_MEMBER(member, collector)
        if (member->file.name.process_id == process_id)
            return member;
    return NULL;
}

/* Returns NULL without memory. The segment then stays in the folder, where the end of the run looks again. */
static struct member *add_member(struct collector *collector, uint64_t process_id, uint32_t pid)
{
    struct member *member = buffer_grow(&collector->members, sizeof *member);

    collector->members.failed = false;
    collector->joined_since_look++;
    if (member)
        *member = (struct member){
            .file = {{collector->output.run_id, process_id}, -1}, .pid = pid, .seen_ns = clock_now_ns()};
    return member;
}

/* Takes a descriptor or -errno. The lowest free number is always given, so a high one means that few are left. */
static void hold(struct member *member, int fd)
{
    struct rlimit files;
    bool kept = member && fd >= 0 && (getrlimit(RLIMIT_NOFILE, &files) != 0 || (rlim_t)fd + SPARE_FDS < files.rlim_cur);

    if (fd >= 0 && !kept)
        close(fd);
    if (member) {
        member->file.fd = kept ? fd : -1;
        member->unheld = !kept && (fd >= 0 || error_is_shortage(fd));
    }
}

static void greet_all(struct collector *collector)
{
    struct greeting greeting;

    for (int fd; channel_receive(collector->listener, collector->secret, &greeting, &fd);) {
        struct member *member = greeting.saved ? find_member(collector, greeting.process_id) : NULL;

        if (!greeting.saved) {
            member = add_member(collector, greeting.process_id, greeting.pid);
            hold(member, fd);
            if (member)
                meter_watch(collector->meter, member->file);
        } else if (member) {
            member->saved_itself = true;
        }
        collector->has_rank |= greeting.saved >= FAREWELL_OF_RANK;
        collector->completed_job |= greeting.saved == FAREWELL_OF_LAST_RANK;
    }
}

static void record_ending(const struct member *member, struct segment_ending ending, bool overrule)
{
    struct segment_ending own = segment_file_ending(member->file.fd);

    if (own.how == ENDING_EXIT)
        ending.usage = own.usage; /* the launcher's figures include the process's children */
    if (overrule || own.how == ENDING_LOST)
        segment_file_set_ending(member->file.fd, &ending);
}

static void look_for_end(const struct collector *collector, struct member *member)
{
    member->gone = !shared_owner_lives(member->file.fd);
    if (member->gone)
        record_ending(member, (struct segment_ending){.how = ENDING_LOST, .end_ns = member->seen_ns}, false);
    else
        member->seen_ns = collector->looked_ns;
}

/* Returns how many processes still run. */
static size_t look_for_ends(struct collector *collector)
{
    size_t running = 0;

    collector->looked_ns = clock_now_ns();
    collector->joined_since_look = 0;
    collector->short_of_fds = false;
    FOR_EACH_MEMBER(member, collector) {
        if (member->unheld && !collector->short_of_fds) {
            hold(member, folder_open(collector->root, member->file.name));
            collector->short_of_fds = member->unheld;
        }
        if (member->gone || member->file.fd < 0)
            continue;
        look_for_end(collector, member);
        running += !member->gone;
    }
    return running;
}

static void forget_sealed(struct collector *collector, bool saved)
{
    struct member *kept = BUFFER_ITEMS(&collector->members, struct member);
    struct stat status;

    FOR_EACH_MEMBER(member, collector) {
        if (member->sealed) {
            upkeep_free(member->upkeep);
            member->upkeep = NULL;
        }
        if (!saved || !member->sealed) {
            *kept++ = *member;
            continue;
        }
        folder_remove(collector->root, fstat(member->file.fd, &status) == 0 ? status.st_uid : geteuid(),
                      member->file.name);
        close(member->file.fd);
    }
    collector->members.length = (size_t)((char *)kept - collector->members.bytes);
}

/* A process reads the calendar when it starts. If that has been stepped since the run began, the process would lie
 * far from the others in every view of time. The ranks of a job have agreed on a calendar of their own. */
static void undo_calendar_step(const struct collector *collector, struct segment_view *view)
{
    struct segment_identity *identity = &view->identity;

    /* One in another time namespace has another system clock. */
    if (view->ranks > 1 || identity->start_ns < collector->start_ns || identity->start_ns > clock_now_ns())
        return;

    uint64_t into_run_ns = identity->start_ns - collector->start_ns, due_ns = collector->start_unix_ns + into_run_ns;
    uint64_t apart_ns = GREATER(identity->start_unix_ns, due_ns) - LESSER(identity->start_unix_ns, due_ns);

    if (apart_ns > LEAST_STEP_NS + into_run_ns / DRIFT_PARTS)
        identity->start_unix_ns = due_ns;
}

/* As seal_file(). */
static int seal_member(const struct collector *collector, const struct member *member, struct buffer *image)
{
    struct segment_view view;
    int error = view_of_file(&view, member->file.fd, member->file.name);

    if (!error && !view.saved) {
        undo_calendar_step(collector, &view);
        drain_seal(image, &view);
        error = seal_view(image, &view);
    }
    view_close(&view);
    return error == -ENODATA ? 0 : error;
}

static bool is_in_batch(const struct collector *collector, const struct member *member)
{
    return member->gone && member->pid != collector->main_pid;
}

static void save_batch(struct collector *collector)
{
    struct buffer image = {0};
    size_t count = 0;

    FOR_EACH_MEMBER(member, collector)
        count += is_in_batch(collector, member);
    if (count < (collector->short_of_fds ? 1 : BATCH_PROCESSES) || clock_now_ns() < collector->rest_until_ns)
        return;
    image_begin(&image, collector->output.run_id);
    FOR_EACH_MEMBER(member, collector)
        member->sealed = is_in_batch(collector, member) && seal_member(collector, member, &image) == 0;
    image_end(&image);

    bool saved = output_save(&collector->output, &image) == 0;

    collector->rest_until_ns = saved ? 0 : clock_now_ns() + REST_AFTER_FAILURE_NS;
    collector->sealed_count += count;
    forget_sealed(collector, saved);
    buffer_free(&image);
}

static void write_checkpoint(struct collector *collector)
{
    struct buffer files = {0};

    FOR_EACH_MEMBER(member, collector)
        if (member->file.fd >= 0)
            buffer_append(&files, &member->file, sizeof member->file);
    checkpoint_write(&collector->checkpoints, &files, collector->meter, &collector->output);
    buffer_free(&files);
}

int collector_attend(struct collector *collector)
{
    int timeout_ms = -1;

    greet_all(collector);
    if (collector->joined_since_look >= BATCH_PROCESSES ||
        clock_now_ns() - collector->looked_ns >= LOOK_INTERVAL_MS * NS_PER_MS) {
        look_for_ends(collector);
        save_batch(collector);
    }
    FOR_EACH_MEMBER(member, collector) {
        if (member->file.fd < 0 || (member->gone && !member->upkeep))
            continue;
        upkeep_drain(&member->upkeep, member->file, &collector->output);
        if (member->upkeep && !member->gone)
            timeout_ms = DRAIN_INTERVAL_NS / NS_PER_MS;
        else if (timeout_ms < 0)
            timeout_ms = LOOK_INTERVAL_MS;
    }
    timeout_ms = meter_attend(collector->meter, collector->main_pid, timeout_ms);
    if (checkpoint_is_due(&collector->checkpoints))
        write_checkpoint(collector);
    return timeout_ms;
}

void collector_stop_meter(struct collector *collector)
{
    greet_all(collector);
    meter_stop(collector->meter);
}

/* A process in another network namespace cannot greet us. */
static void find_silent_members(struct collector *collector)
{
    struct buffer names = {0};
    int error = folder_list(collector->root, collector->output.run_id, &names);

    collector->shortage = error_is_shortage(error) ? error : 0;
    for (size_t index = 0; index < BUFFER_COUNT(&names, struct segment_name); index++) {
        struct segment_name name = BUFFER_ITEMS(&names, struct segment_name)[index];
        struct member *member = find_member(collector, name.process_id);
        int fd = member && member->file.fd >= 0 ? -ENOENT : folder_open(collector->root, name);

        if (fd < 0 && !error_is_shortage(fd))
            continue;
        if (!member && (member = add_member(collector, name.process_id, 0)))
            member->seen_ns = 0;
        collector->shortage = member ? collector->shortage : -ENOMEM;
        hold(member, fd);
    }
    buffer_free(&names);
}

static void look_for_ranks(struct collector *collector)
{
    FOR_EACH_MEMBER(member, collector) {
        struct segment_view view;

        if (member->file.fd < 0)
            continue;
        if (view_of_file(&view, member->file.fd, member->file.name) == 0 && view.ranks > 1) {
            collector->has_rank = true;
            collector->has_other_rank |= view.identity.rank_after - 1 != variable_rank();
        }
        view_close(&view);
    }
}

/* A member that has no descriptor borrows one. `ending` is NULL for all but the main process. */
static int seal_at_end(const struct collector *collector, struct member *member, const struct segment_ending *ending,
                       struct buffer *image)
{
    int fd = member->unheld ? folder_open(collector->root, member->file.name) : member->file.fd;

    if (fd < 0)
        return member->unheld ? fd : -ENOENT;
    member->file.fd = fd;
    if (member->unheld)
        look_for_end(collector, member);
    if (ending)
        record_ending(member, *ending, true);

    int error = seal_member(collector, member, image);

    if (member->unheld) {
        close(fd);
        member->file.fd = -1;
    }
    return error;
}

void collector_seal(struct collector *collector, const struct segment_ending *ending, struct buffer *image,
                    struct buffer *notes)
{
    struct member *main_member = NULL;
    size_t lost = 0, foreign = 0;

    greet_all(collector);
    for (int step = 0; step < STRAGGLER_WAIT_STEPS && look_for_ends(collector) > 0; step++) {
        nanosleep(&(struct timespec){.tv_nsec = STRAGGLER_WAIT_STEP_NS}, NULL);
        greet_all(collector);
    }
    /* From here on, a process that exits finds us gone and saves its own profile. */
    close(collector->listener);
    find_silent_members(collector);
    look_for_ends(collector);
    look_for_ranks(collector);
    FOR_EACH_MEMBER(member, collector)
        main_member = member->pid == collector->main_pid ? member : main_member; /* the last, if it called exec */
    FOR_EACH_MEMBER(member, collector) {
        int error = seal_at_end(collector, member, member == main_member ? ending : NULL, image);

        member->sealed = member->gone && !error;
        collector->shortage = error_is_shortage(error) ? error : collector->shortage;
        lost += error && error != -EPROTO && !error_is_shortage(error) && !member->saved_itself;
        foreign += error == -EPROTO;
        collector->sealed_count++;
    }
    if (lost > 0)
        buffer_printf(notes,
                      "%zu %s could not use shared memory and did not exit normally, so %s spans are missing. See "
                      "`lapse doctor`.%c",
                      lost, lost == 1 ? "process" : "processes", lost == 1 ? "its" : "their", 0);
    if (foreign > 0)
        buffer_printf(notes,
                      "The program uses another version of liblapse, whose memory this lapse cannot read. Save it with "
                      "that version's `lapse recover`.%c",
                      0);
}

bool collector_is_recoverable(const struct collector *collector)
{
    struct stat status;
    bool any = collector->shortage != 0;

    FOR_EACH_MEMBER(member, collector) {
        any |= member->unheld;
        if (member->file.fd < 0 || member->saved_itself)
            continue;
        if (fstat(member->file.fd, &status) != 0 || status.st_nlink == 0 || status.st_uid != geteuid())
            return false;
        any = true;
    }
    return any;
}

void collector_close(struct collector *collector, bool saved)
{
    forget_sealed(collector, saved);
    FOR_EACH_MEMBER(member, collector)
        upkeep_free(member->upkeep);
    if (saved && collector->checkpoints.interval_ns > 0)
        output_remove_checkpoint(collector->output.path, collector->output.run_id);
    buffer_free(&collector->members);
}
