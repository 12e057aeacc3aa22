#include "serve/page.h"

int page_now(struct buffer *out, uint32_t pid, uint32_t chosen_pid, html_writer *write)
{
    struct recorders all = {0}, chosen = {0};
    struct profile profile = {0};
    int error = recorders_find(&all, pid);

    for (size_t index = 0; index < recorders_count(&all); index++)
        if (chosen_pid == 0 || recorder_at(&all, index)->identity.pid == chosen_pid)
            buffer_append(&chosen.items, recorder_at(&all, index), sizeof(struct recorder));
    if (!error)
        error = chosen.items.failed ? -ENOMEM : recorders_load(&chosen, &profile);
    if (!error)
        error = write(out, &profile, &(struct report_options){0}, &all);
    profile_free(&profile);
    buffer_free(&chosen.items); /* the descriptors are those of `all` */
    recorders_close(&all);
    return error;
}
