#include "format/seal.h"

#include "format/drain.h"
#include "format/sealer.h"
#include "os/memory.h"

#define FS_PER_NS 1000000

static void find_names_and_threads(struct sealer *sealer)
{
    enum record_tag tag;
    uint32_t ref = 0;

    for (const void *record; (record = view_next(sealer->view, &ref, &tag));) {
        if (tag == RECORD_SITE)
            names_add_site(sealer, ref, record);
        else if (tag == RECORD_PATH)
            names_add_path(sealer, record);
        else if (tag == RECORD_THREAD)
            threads_add(sealer, record);
    }
}

static void write_process(struct sealer *sealer)
{
    const struct segment_view *view = sealer->view;
    const struct segment_identity *identity = &view->identity;
    struct writer *writer = &sealer->writer;

    writer_record(writer, CHUNK_PROCESS);
    put_life(writer, &(struct life){
                         .start_unix_ns = identity->start_unix_ns,
                         .wall_ns = since_start(sealer, sealer->end_ns),
                         .ending = view->ending.how,
                         .status = view->ending.status % 256,
                         .cpu_ns = view->ending.usage.cpu_ns,
                         .peak_bytes = view->ending.usage.peak_bytes,
                         .pid = identity->pid,
                         .host = identity->host,
                         .command = identity->command,
                     });
    put_number(writer, identity->run_id);
    put_text(writer, identity->program);
    put_number(writer, identity->clock_source);
    put_number(writer, identity->clock_mode);
    put_number(writer, ticks_to_ns(FS_PER_NS, view->rate));
    put_number(writer, view->costs.ordered_ps);
    put_number(writer, view->costs.fast_ps);
    put_number(writer, view->dropped);
    put_number(writer, view->control.paused);
    put_number(writer, LESSER(view->control.paused_ns, since_start(sealer, sealer->end_ns)));
    put_number(writer, view->control.reset_ns ? GREATER(since_start(sealer, view->control.reset_ns), 1) : 0);
    put_text(writer, view->switched);
    put_number(writer, identity->rank_after);
    put_number(writer, view->ranks);
    put_number(writer, view->job_id);
    put_number(writer, view->clock_error_ns);
    put_number(writer, 0);
    put_numbers(writer, (const uint64_t[]){view->costs.budget_ppm, view->costs.counted_ps, view->costs.sample_ps}, 3);
}

static void write_figures(struct sealer *sealer)
{
    enum record_tag tag;
    uint32_t ref = 0;

    for (const void *record; (record = view_next(sealer->view, &ref, &tag));)
        if (tag == RECORD_NODE)
            seal_node(sealer, ref, record);
    seal_open_async(sealer);
    seal_open_phase(sealer);
    ref = 0;
    for (const void *record; (record = view_next(sealer->view, &ref, &tag));) {
        if (tag == RECORD_SERIES)
            seal_series(sealer, record);
        else if (tag == RECORD_LABEL)
            seal_label(sealer, record);
        else if (tag == RECORD_NOTE)
            seal_note(sealer, record);
        else if (tag == RECORD_FREEZE)
            seal_freeze(sealer, record);
        else if (tag == RECORD_TEAM)
            seal_team(sealer, record);
        else if (tag == RECORD_LEDGER)
            seal_ledger(sealer, record);
    }
}

static void write_done(struct sealer *sealer)
{
    const struct segment_view *view = sealer->view;
    bool left_out = view->changing && view->ending.how == ENDING_EXIT && sealer->live_threads > 0;

    writer_record(&sealer->writer, CHUNK_DONE);
    put_number(&sealer->writer, (view->damaged ? SNAPSHOT_DAMAGED : 0U) | (view->partial ? SNAPSHOT_PARTIAL : 0U) |
                                    (left_out ? SNAPSHOT_LEFT_OUT : 0U));
}

int seal_view(struct buffer *image, struct segment_view *view)
{
    struct sealer *sealer = pages_map(sizeof *sealer);

    if (!sealer)
        return -ENOMEM;
    sealer->view = view;
    sealer->writer = (struct writer){.out = image, .id = view->identity.process_id};
    sealer->bin_writer = (struct writer){.out = &sealer->bin_chunks, .id = sealer->writer.id};
    sealer->share_writer = (struct writer){.out = &sealer->share_chunks, .id = sealer->writer.id};
    sealer->end_ns = GREATER(view->ending.end_ns, view->identity.start_ns);
    find_names_and_threads(sealer);
    threads_find_end(sealer);
    write_process(sealer);
    names_write(sealer);
    threads_write(sealer);
    write_figures(sealer);
    writer_take_over(&sealer->writer, &sealer->bin_writer);
    writer_take_over(&sealer->writer, &sealer->share_writer);
    write_done(sealer);
    writer_close(&sealer->writer);

    struct buffer *used[] = {&sealer->sites, &sealer->paths, &sealer->threads, &sealer->frames, &sealer->buckets};

    for (size_t index = 0; index < COUNT_OF(used); index++) {
        image->failed |= used[index]->failed;
        buffer_free(used[index]);
    }
    pages_unmap(sealer, sizeof *sealer);
    return image->failed ? -ENOMEM : 0;
}

int seal_file(struct buffer *image, struct segment_file file)
{
    struct segment_view view;
    int error = view_of_file(&view, file.fd, file.name);

    if (!error && !view.saved) {
        drain_seal(image, &view);
        error = seal_view(image, &view);
    }
    view_close(&view);
    return error == -ENODATA ? 0 : error;
}

int seal_figures(struct buffer *image, struct segment_file file)
{
    struct segment_view view;
    int error = view_of_file(&view, file.fd, file.name);

    error = error ? error : seal_view(image, &view);
    view_close(&view);
    return error == -ENODATA ? 0 : error;
}
