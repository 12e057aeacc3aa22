#include "record/realtime.h"

#include "record/events.h"

void realtime_prepare(void)
{
    const struct recorder_settings *settings = &recorder_settings;
    bool keeps = settings->keep_all || settings->keep[0];

    if (settings->realtime_bytes == 0)
        return;
    segment_set_aside(&this_process->segment, settings->realtime_bytes / 2 + (keeps ? settings->trace_bytes : 0));
    pools_set_aside(settings->realtime_bytes / 2);
    pages_touch(this_process, sizeof *this_process);
    sites_touch();
    paths_touch();
    pages_touch_code();
}

void realtime_check(struct thread *thread)
{
    const struct segment *segment = &this_process->segment;
    bool spent = pools_outgrew_reserve() || peek(segment->block_count) > segment->ready_blocks;

    /* Relaxed: it only picks one thread. */
    if (recorder_settings.realtime_bytes > 0 && spent && !peek(this_process->reserve_spent) &&
        !atomic_exchange_explicit(&this_process->reserve_spent, true, memory_order_relaxed))
        events_note(thread, NOTE_RESERVE_SPENT, NULL);
}
