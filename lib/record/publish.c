#include "record/publish.h"

#include <string.h>

#include "record/steering.h"
#include "segment/control.h"

/* The loads of `published` pair with its stores: whoever sees the generation there may refer to the record. */

static void apply_settings(struct lapse_site *site, const char *name)
{
    const struct recorder_settings *settings = &recorder_settings;

    if (site == &site_calibration)
        return;
    poke(site->deadline_ns, list_deadline_ns(settings->deadlines, name, site->options.deadline_ns));
    poke(site->kept, site->options.flags & LAPSE_KEEP || settings->keep_all || list_holds(settings->keep, name));
}

static bool write_site(struct thread *thread, struct lapse_site *site)
{
    uint32_t renames = atomic_load(&site->renames); /* before the name, which is then at least as new */
    const char *texts[] = {site_shown_name(site), site->options.file, site->options.unit, site->options.category};
    size_t bytes = sizeof(struct site_record);

    for (size_t index = 0; index < COUNT_OF(texts); index++)
        bytes += strlen(texts[index]) + 1;

    struct site_record *record = thread_take_record(thread, bytes, NULL);

    if (!record)
        return false;
    apply_settings(site, texts[0]);
    record->id = site->id;
    record->renames = renames;
    record->kind = site->options.kind;
    record->line = site->options.line;
    record->flags = (uint32_t)site->options.flags | (peek(site->kept) ? LAPSE_KEEP : 0);
    record->deadline_ns = peek(site->deadline_ns);

    char *store = record->texts;

    for (size_t index = 0; index < COUNT_OF(texts); index++)
        store = stpcpy(store, texts[index]) + 1;
    record_publish(&record->record, RECORD_SITE);
    atomic_store_explicit(&site->published, thread->generation, memory_order_release);
    return true;
}

bool site_publish(struct thread *thread, struct lapse_site *site)
{
    return atomic_load_explicit(&site->published, memory_order_acquire) == thread->generation ||
           write_site(thread, site);
}

int site_rename(struct lapse_site *site, const char *name)
{
    KEEP_ERRNO;
    const struct lapse_site *named = site_named(name);

    if (site == &site_other || named == &site_other)
        return -ENOSPC;
    if (strcmp(site_shown_name(site), named->name) == 0)
        return 0;
    if (peek(site->renames) >= LAPSE_MAX_RENAMES)
        return -ENOSPC;
    /* Both pair with the loads in write_site(). */
    atomic_store(&site->renamed, named);
    atomic_fetch_add(&site->renames, 1);

    struct thread *thread = this_process && process_is_open() ? thread_enter() : NULL;

    if (thread) {
        write_site(thread, site);
        if (recorder_settings.deadlines[0] || recorder_settings.keep[0] || peek(process_control()->rule_count) > 0)
            control_touch_rules(process_control());
        steering_check(thread);
        thread_leave(thread);
    }
    return 0;
}

static bool path_is_published(const struct thread *thread, const struct lapse_path *path)
{
    return !path || atomic_load_explicit(&path->published, memory_order_acquire) == thread->generation;
}

bool path_publish(struct thread *thread, const struct lapse_path *wanted)
{
    while (!path_is_published(thread, wanted)) {
        struct lapse_path *path = (struct lapse_path *)wanted;

        while (!path_is_published(thread, path->parent))
            path = (struct lapse_path *)path->parent;

        struct path_record *record =
            site_publish(thread, path->site) ? thread_take_record(thread, sizeof *record, NULL) : NULL;

        if (!record)
            return false;
        record->id = path->id;
        record->parent = path_id(path->parent);
        record->site = path->site->id;
        record_publish(&record->record, RECORD_PATH);
        atomic_store_explicit(&path->published, thread->generation, memory_order_release);
    }
    return true;
}
