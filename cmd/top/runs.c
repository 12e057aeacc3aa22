#include "top/runs.h"

#include <stdio.h>

enum {
    PID,
    AGE,
};

struct entry {
    const struct segment_identity *identity; /* of a run, its oldest process's */
    size_t processes;                        /* 0 for a process within a run */
};

static const struct entry *entry_at(const struct runs *runs, size_t index)
{
    return &BUFFER_ITEMS(&runs->entries, struct entry)[index];
}

static size_t count_of_run(const struct recorders *recorders, uint64_t run_id, size_t end)
{
    size_t count = 0;

    for (size_t index = 0; index < end; index++)
        count += recorder_at(recorders, index)->identity.run_id == run_id;
    return count;
}

static void add_run(struct runs *runs, const struct segment_identity *oldest)
{
    size_t all = recorders_count(&runs->recorders), processes = count_of_run(&runs->recorders, oldest->run_id, all);

    runs->count++;
    buffer_append(&runs->entries, &(struct entry){oldest, processes}, sizeof(struct entry));
    for (size_t index = 0; processes > 1 && index < all; index++) {
        const struct segment_identity *identity = &recorder_at(&runs->recorders, index)->identity;

        if (identity->run_id == oldest->run_id)
            buffer_append(&runs->entries, &(struct entry){identity, 0}, sizeof(struct entry));
    }
}

int runs_refresh(struct runs *runs)
{
    runs_close(runs);

    int error = recorders_find(&runs->recorders, 0);

    for (size_t index = 0; index < recorders_count(&runs->recorders); index++) {
        const struct segment_identity *identity = &recorder_at(&runs->recorders, index)->identity;

        if (count_of_run(&runs->recorders, identity->run_id, index) == 0)
            add_run(runs, identity);
    }
    return runs->entries.failed ? -ENOMEM : error;
}

/* The open recorders go to the watch, since what has ended meanwhile could not be found again. */
void runs_pick(struct runs *runs, size_t row, struct watch *watch)
{
    const struct entry *entry = entry_at(runs, row);
    struct target target = {.pid = entry->processes ? 0 : entry->identity->pid, .run_id = entry->identity->run_id};
    struct recorders others = {0};

    watch_close(watch);
    watch->target = target;
    for (size_t index = 0; index < recorders_count(&runs->recorders); index++) {
        const struct recorder *recorder = recorder_at(&runs->recorders, index);
        bool picked = target.pid ? recorder->identity.pid == target.pid : recorder->identity.run_id == target.run_id;

        buffer_append(picked ? &watch->running.items : &others.items, recorder, sizeof *recorder);
    }
    runs->recorders.items.length = 0;
    recorders_close(&others);
    runs_close(runs);
}

static uint64_t key_of(void *context, size_t index)
{
    const struct entry *entry = entry_at(context, index);

    return entry->processes ? ~entry->identity->run_id : entry->identity->process_id;
}

static void describe(void *context, size_t index, struct grid_row *row)
{
    const struct entry *entry = entry_at(context, index);

    if (entry->processes > 1)
        snprintf(row->remark.text, sizeof row->remark.text, " [%zu processes]", entry->processes);
    else
        snprintf(row->cells[PID].text, sizeof row->cells[PID].text, "%u", entry->identity->pid);
    row->cells[AGE] = say_duration(subtract_or_zero(clock_now_ns(), entry->identity->start_ns));
    row->name = entry->identity->command;
    row->indent = entry->processes == 0;
}

void runs_put(struct sheet *sheet, struct runs *runs, struct scroll *scroll)
{
    grid_put(sheet,
             &(struct grid_table){
                 .columns = {[PID] = {"pid", .width = ID_WIDTH}, [AGE] = {"age", DURATION_WIDTH, .spare = 1}},
                 .name_heading = "command",
                 .when_empty = "No program of yours is recording. Start one with: lapse run -- PROGRAM",
                 .row_count = BUFFER_COUNT(&runs->entries, struct entry),
                 .describe = describe,
                 .key_of = key_of,
                 .context = runs,
             },
             scroll);
    if (runs->recorders.foreign > 0) {
        sheet_print(sheet, INK_WARNING, "%zu more use another version of lapse; only that version can read them.",
                    runs->recorders.foreign);
        sheet_end_line(sheet);
    }
}

void runs_close(struct runs *runs)
{
    recorders_close(&runs->recorders);
    buffer_free(&runs->entries);
    runs->count = 0;
}
