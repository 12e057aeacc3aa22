#include "launch/upkeep.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"

struct upkeep {
    struct segment_view view;
    struct drain drain;
};

void upkeep_drain(struct upkeep **upkeep, struct segment_file file, const struct output *output)
{
    int error;

    if (*upkeep) {
        error = view_refresh(&(*upkeep)->view);
    } else if (segment_file_keeps_spans(file.fd) && (*upkeep = calloc(1, sizeof **upkeep))) {
        (*upkeep)->drain.all_drained_ns = clock_now_ns();
        error = view_of_file(&(*upkeep)->view, file.fd, file.name);
    } else {
        return;
    }
    if (error)
        view_close(&(*upkeep)->view); /* the next round maps it afresh */
    else
        drain_round(&(*upkeep)->drain, &(*upkeep)->view, output);
}

void upkeep_free(struct upkeep *upkeep)
{
    if (upkeep) {
        view_close(&upkeep->view);
        drain_free(&upkeep->drain);
    }
    free(upkeep);
}

bool checkpoint_is_due(struct checkpoints *checkpoints)
{
    if (checkpoints->due_ns == 0)
        checkpoints->due_ns = clock_now_ns() + checkpoints->interval_ns;
    return checkpoints->interval_ns > 0 && clock_now_ns() >= checkpoints->due_ns;
}

void checkpoint_write(struct checkpoints *checkpoints, const struct buffer *files, struct meter *meter,
                      const struct output *output)
{
    char path[PATH_MAX];
    struct buffer image = {0};

    output_checkpoint_path(output->path, output->run_id, path);
    image_begin(&image, output->run_id);
    for (size_t index = 0; index < BUFFER_COUNT(files, struct segment_file); index++)
        seal_figures(&image, BUFFER_ITEMS(files, struct segment_file)[index]);
    meter_write(meter, &image, false);
    image_end(&image);

    int error = files->length > 0 ? output_save(&(struct output){.path = path, .policy = OUTPUT_REPLACE}, &image) : 0;

    if (error && !checkpoints->failing)
        cli_say("cannot write the checkpoint '%s': %s; the run goes on", path, strerror(-error));
    checkpoints->failing = error != 0;
    checkpoints->due_ns = clock_now_ns() + checkpoints->interval_ns;
    buffer_free(&image);
}
