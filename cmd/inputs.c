#include "inputs.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "charm/import.h"
#include "cli.h"
#include "format/output.h"
#include "live/recorders.h"
#include "report/report.h"

struct candidate {
    uint64_t run_id, modified_ns; /* both 0 unless it is a profile */
};

static struct candidate examine(const char *path)
{
    char start[HEADER_BYTES + 1];
    struct file_header header;
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !file_header_read(start, file_read_text(path, start, sizeof start), &header))
        return (struct candidate){0};
    return (struct candidate){header.run_id, file_version_of(&status).modified_ns};
}

static void find_checkpoints(const char *path, glob_t *found)
{
    struct buffer pattern = {0};

    for (; *path; path++)
        buffer_printf(&pattern, "%s%c", strchr("*?[\\", *path) ? "\\" : "", *path);
    buffer_add(&pattern, CHECKPOINT_INFIX "*");
    glob(buffer_text(&pattern), 0, NULL, found);
    buffer_free(&pattern);
}

static bool add_file(struct inputs *inputs, const char *path)
{
    int error = profile_add_file(&inputs->profile, path);

    if (error)
        cli_say("cannot read '%s': %s", path, strerror(-error));
    if (error == -ENOENT)
        cli_say("if its program was killed while it ran without `lapse run`, try: lapse recover");
    return !error;
}

/* A run that has not saved its profile yet may have left checkpoints. Of several runs, the latest counts. */
static bool add_file_or_checkpoints(struct inputs *inputs, const char *path)
{
    struct candidate file = examine(path), latest = file;
    glob_t found = {0};
    bool added = true;

    find_checkpoints(path, &found);
    for (size_t index = 0; index < found.gl_pathc; index++)
        if (examine(found.gl_pathv[index]).modified_ns > latest.modified_ns)
            latest = examine(found.gl_pathv[index]);
    if (latest.run_id == file.run_id)
        added = add_file(inputs, path);
    for (size_t index = 0; index < found.gl_pathc && added && latest.run_id != 0; index++) {
        char *name = pool_take(&inputs->names, strlen(found.gl_pathv[index]) + 1);

        if (name && examine(found.gl_pathv[index]).run_id == latest.run_id) {
            stpcpy(name, found.gl_pathv[index]);
            cli_say("the run has not saved its whole profile; reading its checkpoint '%s'", name);
            added = add_file(inputs, name);
        }
    }
    globfree(&found);
    return added;
}

static bool add_running(struct inputs *inputs, uint32_t pid)
{
    struct recorders recorders = {0};
    struct buffer image = {0};
    bool found = recorders_require(&recorders, pid);
    int error = found ? recorders_seal(&recorders, &image) : 0;

    if (error)
        cli_say("cannot read process %u: %s", pid, strerror(-error));
    profile_add_image(&inputs->profile, &image, "the running program");
    recorders_close(&recorders);
    return found && !error;
}

static bool is_process_id(const char *word)
{
    return word[0] > '0' && strlen(word) < 10 && !word[strspn(word, "0123456789")] && access(word, F_OK) != 0;
}

bool inputs_add(struct inputs *inputs, const char *word)
{
    if (is_process_id(word))
        return add_running(inputs, (uint32_t)strtoul(word, NULL, 10));
    if (charm_recognises(word) && examine(word).modified_ns == 0)
        return charm_import(&inputs->profile, word, &inputs->summaries, &inputs->damaged);
    return add_file_or_checkpoints(inputs, word);
}

enum file_verdict inputs_judge(const struct inputs *inputs)
{
    const struct profile *profile = &inputs->profile;
    enum file_verdict worst = FILE_SOUND;

    for (size_t index = 0; index < PROFILE_COUNT(profile, images, image); index++) {
        const struct profile_image *image = &PROFILE_ITEMS(profile, images, image)[index];
        struct buffer sentence = {0};

        if (image->health.verdict == FILE_SOUND)
            continue;
        worst = GREATER(worst, image->health.verdict);
        report_describe_health(&sentence, image);
        cli_say("%s", buffer_text(&sentence));
        buffer_free(&sentence);
    }
    return worst;
}

bool inputs_load(struct inputs *inputs, char *const *words)
{
    struct profile *profile = &inputs->profile;

    for (; *words; words++)
        if (!inputs_add(inputs, *words))
            return false;

    int error = profile_load(profile);

    if (error) {
        cli_say("cannot load the profile: %s", strerror(-error));
        return false;
    }
    enum file_verdict worst = inputs_judge(inputs);
    bool has_figures = profile->processes.length > 0 || profile->runs.length > 0;

    inputs->damaged |= worst == FILE_DAMAGED;
    if (!has_figures && profile->queues.length > 0) {
        cli_say("the profile has kept spans but not their names, which come when the program ends");
        cli_say("if it is running, add its process id to the files; if it was killed, type: lapse recover");
        return false;
    }
    return worst <= FILE_DAMAGED && (worst == FILE_SOUND || has_figures);
}

void inputs_free(struct inputs *inputs)
{
    profile_free(&inputs->profile);
    pool_release(&inputs->names);
    map_free(&inputs->summaries);
}
