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

/* A signal to the group ends the main process and its children at about the same time. */
#define STRAGGLER_WAIT_STEP_NS (5 * NS_PER_MS)
#define STRAGGLER_WAIT_STEPS 40

struct member {
    struct segment_file file; /* its descriptor is -1 for a process in private memory */
    uint32_t pid;
    uint64_t seen_ns;
    struct upkeep *upkeep;
    bool gone, saved_itself;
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

static void add_member(struct collector *collector, uint64_t process_id, int fd, uint32_t pid)
{
    struct member member = {
        .file = {{collector->output.run_id, process_id}, fd}, .pid = pid, .seen_ns = clock_now_ns()};

    buffer_append(&collector->members, &member, sizeof member);
    collector->joined_since_look++;
}

static void greet_all(struct collector *collector)
{
    struct greeting greeting;

    for (int fd; channel_receive(collector->listener, collector->secret, &greeting, &fd);) {
        struct member *member = greeting.saved ? find_member(collector, greeting.process_id) : NULL;

        if (!greeting.saved) {
            add_member(collector, greeting.process_id, fd, greeting.pid);
            meter_watch(collector->meter, (struct segment_file){{collector->output.run_id, greeting.process_id}, fd});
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

/* Returns how many processes still run. */
static size_t look_for_ends(struct collector *collector)
{
    size_t running = 0;

    collector->looked_ns = clock_now_ns();
    collector->joined_since_look = 0;
    FOR_EACH_MEMBER(member, collector) {
        if (member->gone || member->file.fd < 0)
            continue;
        member->gone = !shared_owner_lives(member->file.fd);
        running += !member->gone;
        if (member->gone)
            record_ending(member, (struct segment_ending){.how = ENDING_LOST, .end_ns = member->seen_ns}, false);
        else
            member->seen_ns = collector->looked_ns;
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
        if (fstat(member->file.fd, &status) == 0)
            folder_remove(collector->root, status.st_uid, member->file.name);
        close(member->file.fd);
    }
    collector->members.length = (size_t)((char *)kept - collector->members.bytes);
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
    if (count < BATCH_PROCESSES || collector->saving_failed)
        return;
    image_begin(&image, collector->output.run_id);
    FOR_EACH_MEMBER(member, collector)
        member->sealed = is_in_batch(collector, member) && seal_file(&image, member->file) == 0;
    image_end(&image);
    collector->saving_failed = output_save(&collector->output, &image) != 0;
    collector->sealed_count += count;
    forget_sealed(collector, !collector->saving_failed);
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

    folder_list(collector->root, collector->output.run_id, &names);
    for (size_t index = 0; index < BUFFER_COUNT(&names, struct segment_name); index++) {
        struct segment_name name = BUFFER_ITEMS(&names, struct segment_name)[index];
        struct member *member = find_member(collector, name.process_id);
        int fd = member && member->file.fd >= 0 ? -1 : folder_open(collector->root, name);

        if (fd >= 0 && member) {
            member->file.fd = fd;
        } else if (fd >= 0) {
            add_member(collector, name.process_id, fd, 0);
            member = find_member(collector, name.process_id);
            if (member)
                member->seen_ns = 0;
        }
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
    if (main_member && main_member->file.fd >= 0)
        record_ending(main_member, *ending, true);
    FOR_EACH_MEMBER(member, collector) {
        int error = member->file.fd < 0 ? -ENOENT : seal_file(image, member->file);

        member->sealed = member->gone && !error;
        lost += error && error != -EPROTO && !member->saved_itself;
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
    bool any = false;

    FOR_EACH_MEMBER(member, collector) {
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
