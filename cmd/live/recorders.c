#include "live/recorders.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "os/shared.h"
#include "runtime/variables.h"

#define MOST_ANCESTORS 256
#define START_WAIT_STEP_NS (20 * NS_PER_MS)
#define START_WAIT_STEPS 50

static uint32_t parent_of(uint32_t pid)
{
    char path[64], status[512];

    snprintf(path, sizeof path, "/proc/%u/stat", pid);
    file_read_text(path, status, sizeof status);

    const char *name_end = strrchr(status, ')');

    return name_end && strlen(name_end) > 4 ? (uint32_t)strtoul(name_end + strlen(") S "), NULL, 10) : 0;
}

static bool descends_from(uint32_t pid, uint32_t ancestor)
{
    for (int step = 0; step < MOST_ANCESTORS && pid != 0 && pid != ancestor; step++)
        pid = parent_of(pid);
    return pid == ancestor;
}

static bool is_listed(const struct recorders *recorders, struct segment_name name)
{
    for (size_t index = 0; index < recorders_count(recorders); index++)
        if (recorder_at(recorders, index)->file.name.process_id == name.process_id)
            return true;
    return false;
}

static bool add_if_wanted(struct recorders *recorders, struct segment_file file, uint32_t pid)
{
    struct segment_view view;
    int error = view_of_file(&view, file.fd, file.name);
    bool wanted = !error && (pid == 0 || descends_from(view.identity.pid, pid));

    recorders->foreign += error == -EPROTO;
    if (wanted)
        buffer_append(&recorders->items, &(struct recorder){file, view.identity}, sizeof(struct recorder));
    view_close(&view);
    return wanted && !recorders->items.failed;
}

static int oldest_first(const void *left, const void *right)
{
    const struct recorder *a = left, *b = right;

    return ORDER_OF(a->identity.start_ns, b->identity.start_ns);
}

int recorders_find(struct recorders *recorders, uint32_t pid)
{
    char root[PATH_MAX];
    struct buffer names = {0};

    variable_shared_root(root);

    int error = folder_list(root, 0, &names);

    recorders->foreign = 0;
    for (size_t index = 0; index < BUFFER_COUNT(&names, struct segment_name); index++) {
        struct segment_file file = {.name = BUFFER_ITEMS(&names, struct segment_name)[index]};

        file.fd = is_listed(recorders, file.name) ? -1 : folder_open(root, file.name);
        if (file.fd >= 0 && !(shared_owner_lives(file.fd) && add_if_wanted(recorders, file, pid)))
            close(file.fd);
    }
    buffer_free(&names);
    buffer_sort(&recorders->items, sizeof(struct recorder), oldest_first);
    return recorders->items.failed ? -ENOMEM : error;
}

static bool is_one_run(const struct recorders *recorders)
{
    for (size_t index = 1; index < recorders_count(recorders); index++)
        if (recorder_at(recorders, index)->identity.run_id != recorder_at(recorders, 0)->identity.run_id)
            return false;
    return true;
}

static void say_why_none(const struct recorders *recorders, uint32_t pid)
{
    if (pid == 0)
        cli_say("no program of yours is recording; start one with: lapse run -- PROGRAM");
    else if (kill((pid_t)pid, 0) != 0 && errno == ESRCH)
        cli_say("there is no process %u; if it was killed, try: lapse recover", pid);
    else
        cli_say("process %u is not recording, has had no span yet, or has another user or LAPSE_SHM_DIR; `lapse top` "
                "lists those that can be read",
                pid);
    if (recorders->foreign > 0)
        cli_say("%zu more use another version of lapse; only that version can read them", recorders->foreign);
}

bool recorders_require(struct recorders *recorders, uint32_t pid)
{
    int error = recorders_find(recorders, pid);

    for (int step = 0; step < START_WAIT_STEPS && !error && recorders_count(recorders) == 0; step++) {
        if (kill((pid_t)pid, 0) != 0)
            break;
        nanosleep(&(struct timespec){.tv_nsec = START_WAIT_STEP_NS}, NULL);
        error = recorders_find(recorders, pid);
    }
    bool ambiguous = pid == 0 && !is_one_run(recorders);

    if (error)
        cli_say("cannot read lapse's folder in shared memory: %s; see `lapse doctor`", strerror(-error));
    else if (recorders_count(recorders) == 0)
        say_why_none(recorders, pid);
    else if (ambiguous)
        cli_say("several programs are recording; name one by its process id:");
    for (size_t index = 0; !error && ambiguous && index < recorders_count(recorders); index++)
        cli_say("%8u  %s", recorder_at(recorders, index)->identity.pid,
                recorder_at(recorders, index)->identity.command);
    return !error && !ambiguous && recorders_count(recorders) > 0;
}

bool recorder_is_running(const struct recorder *recorder)
{
    return shared_owner_lives(recorder->file.fd);
}

int recorders_seal(const struct recorders *recorders, struct buffer *image)
{
    int error = 0;

    image_begin(image, recorders_count(recorders) ? recorder_at(recorders, 0)->identity.run_id : 0);
    for (size_t index = 0; index < recorders_count(recorders) && !error; index++)
        error = seal_figures(image, recorder_at(recorders, index)->file);
    image_end(image);
    return image->failed ? -ENOMEM : error;
}

int recorders_load(const struct recorders *recorders, struct profile *profile)
{
    struct buffer image = {0};
    int error = recorders_seal(recorders, &image);

    profile_add_image(profile, &image, "the running program");
    return error ? error : profile_load(profile);
}

void recorders_close(struct recorders *recorders)
{
    for (size_t index = 0; index < recorders_count(recorders); index++)
        close(recorder_at(recorders, index)->file.fd);
    buffer_free(&recorders->items);
}
