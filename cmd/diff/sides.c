/* Finds the runs that a user names for one side, and keeps out those that did not end well. */
#include <dirent.h>
#include <string.h>

#include "cli.h"
#include "diff/diff.h"
#include "inputs.h"
#include "profile/merge_job.h"
#include "profile/split.h"
#include "report/units.h"

struct reading {
    struct diff *diff;
    enum side side;
    const char *path;
    size_t runs; /* in this file so far */
};

struct census {
    uint64_t ranks, job_ranks;
};

static struct census count_ranks(const struct profile *run)
{
    struct census census = {0};

    for (uint32_t index = 0; index < PROFILE_COUNT(run, processes, process); index++) {
        const struct profile_process *process = profile_process_at(run, index);

        census.ranks += process->ranks > 0 ? GREATER(process->stands_for, 1) : 0;
        census.job_ranks = GREATER(census.job_ranks, process->ranks);
    }
    return census;
}

/* `lapse merge` sums ranks whatever job they are of, and nothing can part them again. */
static bool sums_several_jobs(const struct profile *run)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(run, processes, process); index++)
        if (profile_process_at(run, index)->stands_for > GREATER(profile_process_at(run, index)->ranks, 1))
            return true;
    return false;
}

/* What went wrong with a run, or "". */
static struct phrase failure_of(const struct summary *summary, struct census census)
{
    const struct life *life = &summary->life;
    struct phrase phrase = {""};

    if (life->ending == ENDING_SIGNAL && signal_name(life->status))
        snprintf(phrase.text, sizeof phrase.text, "was killed by %s", signal_name(life->status));
    else if (life->ending == ENDING_SIGNAL)
        snprintf(phrase.text, sizeof phrase.text, "was killed by signal %u", life->status);
    else if (life->ending == ENDING_EXIT && life->status != 0)
        snprintf(phrase.text, sizeof phrase.text, "exited with status %u", life->status);
    else if (life->ending == ENDING_RUNNING)
        return (struct phrase){"had not ended"};
    else if (life->ending == ENDING_LOST || summary->lost_processes > 0)
        return (struct phrase){"has a process that crashed or ended unseen"};
    else if (summary->snapshot_flags & (SNAPSHOT_DAMAGED | SNAPSHOT_PARTIAL))
        return (struct phrase){"lost part of its figures"};
    else if (census.ranks < census.job_ranks)
        return (struct phrase){"lacks some ranks of its job"};
    return phrase;
}

/* Of its launcher or its first process. An imported summary has no id of its own, so its figures count too. */
static uint64_t key_of(const struct profile *run, const struct summary *summary)
{
    uint64_t id = run->runs.length > 0 ? PROFILE_ITEMS(run, runs, run)->id : profile_process_at(run, 0)->id;

    return hash_mix(hash_mix(id, summary->life.wall_ns), summary->lead.in_spans_ns);
}

static void note_circumstances(struct diff *diff, struct origin *origin, const struct summary *summary, uint64_t ranks)
{
    struct origin *base = &diff->origins[SIDE_BASE];

    if (origin->run_keys.count == 0) {
        buffer_append(&origin->command, summary->life.command, strlen(summary->life.command) + 1);
        buffer_append(&origin->host, summary->life.host, strlen(summary->life.host) + 1);
        origin->ranks = ranks;
    }
    diff->hosts_differ |= !base->host.failed && strcmp(base->host.bytes, summary->life.host) != 0;
    diff->ranks_differ |= base->ranks != ranks;
    diff->has_drops |= summary->dropped > 0;
}

static int add_run(const struct profile *run, void *context)
{
    struct reading *reading = context;
    struct diff *diff = reading->diff;
    struct origin *origin = &diff->origins[reading->side];
    struct summary summary;

    if (summarise(&summary, run) != 0)
        return -ENOMEM;

    reading->runs++;
    if (!summary.complete || (run->runs.length == 0 && run->processes.length == 0)) {
        cli_say("run %zu of '%s' is damaged, and is left out", reading->runs, reading->path);
        diff->faults++;
        return 0;
    }

    struct census census = count_ranks(run);
    struct phrase failure = failure_of(&summary, census);
    uint64_t key = key_of(run, &summary);

    if (sums_several_jobs(run)) {
        cli_say("'%s' is the sum of several jobs, and is left out; give their own files instead", reading->path);
        diff->faults++;
        return 0;
    }
    if (failure.text[0] && !diff->keep_failed) {
        cli_say("run %zu of '%s' %s, and is left out; if that is how it should end, add --keep-failed", reading->runs,
                reading->path, failure.text);
        diff->faults++;
        return 0;
    }
    if (map_get(&origin->run_keys, key) != NO_INDEX) {
        diff->repeats++;
        return 0;
    }
    note_circumstances(diff, origin, &summary, census.ranks);
    map_set(&origin->run_keys, key, 0);
    diff->shared_runs += reading->side == SIDE_NEW && map_get(&diff->origins[SIDE_BASE].run_keys, key) != NO_INDEX;
    if (origin->run_keys.failed || origin->command.failed || origin->host.failed)
        return -ENOMEM;
    return comparison_add(&diff->comparison, reading->side, run, &summary);
}

static bool add_file(struct diff *diff, enum side side, const char *path)
{
    struct reading reading = {diff, side, path, 0};
    struct inputs inputs = {0};
    bool added = inputs_add(&inputs, path);
    int error = added && !inputs.damaged ? profile_each_run(&inputs.profile, add_run, &reading) : 0;
    bool sound = inputs_judge(&inputs) == FILE_SOUND && !inputs.damaged;

    if (error)
        cli_say("cannot load '%s': %s", path, strerror(-error));
    else if (added && reading.runs == 0)
        cli_say("'%s' %s left out", path, sound ? "holds no run, and is" : "is therefore");
    diff->faults += reading.runs == 0;
    inputs_free(&inputs);
    return added && !error;
}

/* A killed run may leave these in place of its file, and would then just be missing. */
static void look_for_remains(struct diff *diff, const char *folder)
{
    DIR *listing = opendir(folder);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strstr(entry->d_name, ".lapse" PARTS_INFIX) || strstr(entry->d_name, ".lapse" CHECKPOINT_INFIX)) {
            cli_say("'%s/%s' is of a run that did not finish, and is left out; remove it to go on without that run",
                    folder, entry->d_name);
            diff->faults++;
        }
    }
    if (listing)
        closedir(listing);
}

static bool add_word(struct diff *diff, enum side side, const char *word)
{
    struct buffer paths = {0};
    long count = job_list_parts(word, &paths);
    bool added = count > 0 && !paths.failed;

    if (count == -ENOTDIR || count == -ENOENT)
        added = add_file(diff, side, word);
    else if (count < 0 || paths.failed)
        cli_say("cannot read '%s': %s", word, strerror(count < 0 ? (int)-count : ENOMEM));
    else if (count == 0)
        cli_say("the folder '%s' holds no .lapse file", word);
    if (count > 0 && strstr(word, ".lapse" PARTS_INFIX)) {
        cli_say("'%s' holds the parts of one job; join them first with: lapse merge %s", word, cli_shell_word(word));
        added = false;
    }
    for (size_t at = 0; added && at < paths.length; at += strlen(paths.bytes + at) + 1)
        added = add_file(diff, side, paths.bytes + at);
    if (count > 0)
        look_for_remains(diff, word);
    buffer_free(&paths);
    return added;
}

bool diff_load_side(struct diff *diff, enum side side)
{
    for (char *const *word = diff->origins[side].words; *word; word++)
        if (!add_word(diff, side, *word))
            return false;
    if (diff->comparison.run_counts[side] == 0)
        cli_say("%s has no run to compare", side == SIDE_BASE ? "BASE" : "NEW");
    return diff->comparison.run_counts[side] > 0;
}
