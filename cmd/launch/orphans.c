#include "launch/orphans.h"

#include <string.h>
#include <unistd.h>

#include "format/orphaned.h"
#include "format/output.h"
#include "format/seal.h"
#include "os/channel.h"
#include "os/shared.h"
#include "runtime/variables.h"

#define EXTENSION ".lapse"

static void add_to_run(struct orphans *orphans, const struct segment_identity *identity, bool wanted)
{
    struct orphan *orphan = NULL;

    for (size_t index = 0; index < orphans_count(orphans); index++)
        if (orphan_at(orphans, index)->run_id == identity->run_id)
            orphan = orphan_at(orphans, index);
    if (!orphan)
        orphan = buffer_grow(&orphans->runs, sizeof *orphan);
    if (!orphan)
        return;
    orphan->wanted |= wanted;
    if (orphan->start_ns != 0 && (identity->start_ns == 0 || identity->start_ns >= orphan->start_ns))
        return;
    orphan->run_id = identity->run_id;
    orphan->start_ns = identity->start_ns;
    orphan->pid = identity->pid;
    orphan->output_before = identity->output_before;
    memcpy(orphan->program, identity->program, sizeof orphan->program);
    memcpy(orphan->output, identity->output, sizeof orphan->output);
}

static void examine(struct orphans *orphans, struct segment_file file, uint32_t pid)
{
    struct segment_view view;
    bool owned = shared_owner_lives(file.fd) || channel_is_open(file.name.run_id);

    if (owned && pid == 0) {
        orphans->live++;
        return;
    }
    int error = view_of_file(&view, file.fd, file.name);
    bool wanted = pid == 0 || view.identity.pid == pid;

    if (owned)
        orphans->live += wanted;
    else if (error == -EPROTO)
        orphans->foreign++;
    else if (error == -ENODATA || (!error && view.saved))
        folder_remove(orphans->root, geteuid(), file.name);
    else if (!error)
        add_to_run(orphans, &view.identity, wanted);
    orphans->runs.failed |= error == -ENOMEM;
    view_close(&view);
}

static int wanted_then_oldest(const void *left, const void *right)
{
    const struct orphan *a = left, *b = right;

    return a->wanted != b->wanted ? b->wanted - a->wanted : ORDER_OF(a->start_ns, b->start_ns);
}

int orphans_find(struct orphans *orphans, uint32_t pid)
{
    struct buffer names = {0};
    int error = folder_list(orphans->root, orphans->only_run, &names);

    orphans->runs.length = orphans->live = orphans->foreign = 0;
    for (size_t index = 0; index < BUFFER_COUNT(&names, struct segment_name); index++) {
        struct segment_file file = {.name = BUFFER_ITEMS(&names, struct segment_name)[index]};

        file.fd = folder_open(orphans->root, file.name);
        if (file.fd >= 0) {
            examine(orphans, file, pid);
            close(file.fd);
        }
        error = error_is_shortage(file.fd) ? file.fd : error;
    }
    buffer_free(&names);
    buffer_sort(&orphans->runs, sizeof(struct orphan), wanted_then_oldest);
    while (orphans_count(orphans) > 0 && !orphan_at(orphans, orphans_count(orphans) - 1)->wanted)
        orphans->runs.length -= sizeof(struct orphan);
    return orphans->runs.failed ? -ENOMEM : error;
}

/* With `as_planned`, a rank goes to its job's profile. Returns -EEXIST for any other run if the output is taken. */
static int save_image(struct job_saving *saving, const struct buffer *image, bool as_planned)
{
    if (as_planned && job_is_rank_image(image))
        return job_save(saving, image);
    return as_planned && saving->leave_parts ? -EEXIST : output_save(&saving->output, image);
}

static int save_runs(const char *root, const struct orphan *runs, size_t count, struct job_saving *saving,
                     bool as_planned)
{
    struct buffer image = {0}, sealed = {0};
    int error = 0;

    image_begin(&image, runs[0].run_id);
    for (size_t index = 0; !error && index < count; index++)
        error = orphaned_seal(&image, root, runs[index].run_id, &sealed);
    image_end(&image);
    /* With nothing sealed, another lapse has just saved them. */
    if (!error && (sealed.length > 0 || image.failed))
        error = save_image(saving, &image, as_planned);
    for (size_t index = 0; !error && index < count; index++) {
        orphaned_remove(root, &sealed, runs[index].output);
        output_remove_checkpoint(runs[index].output, runs[index].run_id);
    }
    buffer_free(&image);
    buffer_free(&sealed);
    return error;
}

static void name_beside(const struct orphan *orphan, char path[PATH_MAX])
{
    const char *stem = orphan->output[0] ? orphan->output : orphan->program;
    size_t length = strlen(stem);

    if (length > strlen(EXTENSION) && strcmp(stem + length - strlen(EXTENSION), EXTENSION) == 0)
        length -= strlen(EXTENSION);
    snprintf(path, PATH_MAX, "%.*s-%u-%04x" EXTENSION, (int)LESSER(length, PATH_MAX - 32), stem, orphan->pid,
             (unsigned)(orphan->run_id & 0xffff));
}

int orphan_save(const struct orphans *orphans, const struct orphan *orphan, const char *taken,
                struct orphan_place *place)
{
    struct job_saving saving = {.output = {place->path, orphan->run_id, orphan->output_before, OUTPUT_SPARE_NEWER},
                                .keep_whole = variable_ranks_mode() == RANKS_WHOLE,
                                .leave_parts = strcmp(orphan->output, taken) == 0};

    memcpy(place->path, orphan->output, PATH_MAX);

    int error = place->path[0] ? save_runs(orphans->root, orphan, 1, &saving, true) : -EEXIST;

    place->is_part = saving.parts[0] && !saving.completed;
    place->should_advise = saving.should_advise;
    place->completes_job = saving.completed;
    if (place->is_part)
        memcpy(place->path, saving.parts, PATH_MAX);
    if (error != -EEXIST)
        return error;
    name_beside(orphan, place->path);
    saving.output.before = (struct file_version){0};
    return save_runs(orphans->root, orphan, 1, &saving, false);
}

int orphans_save_together(const struct orphans *orphans, const char *path)
{
    struct job_saving saving = {
        .output = {path, orphan_at(orphans, 0)->run_id, file_version_at(path), OUTPUT_JOIN_CONCURRENT}};

    return save_runs(orphans->root, orphan_at(orphans, 0), orphans_count(orphans), &saving, false);
}
