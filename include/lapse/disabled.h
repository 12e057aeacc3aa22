/* What the functions become under LAPSE_DISABLE. Include <lapse/lapse.h>, not this file.
 * Each acts as while not recording, except that lapse_start() starts nothing, sites are NULL and the time is 0. */
#ifndef LAPSE_DISABLED_H
#define LAPSE_DISABLED_H

#include <errno.h>

LAPSE_API lapse_site *lapse_site_get(const char *name, const lapse_site_options *options)
{
    (void)name, (void)options;
    return LAPSE_IMPL_NULL;
}

LAPSE_API int lapse_site_rename(lapse_site *site, const char *name)
{
    (void)site, (void)name;
    return 0;
}

LAPSE_API void lapse_begin(lapse_site *site)
{
    (void)site;
}

LAPSE_API void lapse_next(lapse_site *site)
{
    (void)site;
}

LAPSE_API void lapse_end(void)
{
}

LAPSE_API void lapse_push(const char *name)
{
    (void)name;
}

LAPSE_API void lapse_pop(void)
{
}

LAPSE_API lapse_scope lapse_scope_begin(lapse_site *site)
{
    (void)site;
    return 0;
}

LAPSE_API void lapse_scope_end(lapse_scope scope)
{
    (void)scope;
}

LAPSE_API void lapse_work(uint64_t amount)
{
    (void)amount;
}

LAPSE_API const lapse_path *lapse_context(void)
{
    return LAPSE_IMPL_NULL;
}

LAPSE_API lapse_scope lapse_context_enter(const lapse_path *context)
{
    (void)context;
    return 0;
}

LAPSE_API lapse_async lapse_async_begin(lapse_site *site)
{
    lapse_async none = {{0, 0, 0, 0}};
    (void)site;
    return none;
}

LAPSE_API const lapse_path *lapse_async_context(const lapse_async *span)
{
    (void)span;
    return LAPSE_IMPL_NULL;
}

LAPSE_API void lapse_async_end(lapse_async *span, uint64_t work)
{
    (void)span, (void)work;
}

LAPSE_API void lapse_span_add(const lapse_path *parent, lapse_site *site, uint64_t begin_ns, uint64_t end_ns,
                              uint64_t work)
{
    (void)parent, (void)site, (void)begin_ns, (void)end_ns, (void)work;
}

LAPSE_API uint64_t lapse_now_ns(void)
{
    return 0;
}

LAPSE_API void lapse_mark(const char *name)
{
    (void)name;
}

LAPSE_API void lapse_gauge(const char *name, double value, const char *unit)
{
    (void)name, (void)value, (void)unit;
}

LAPSE_API void lapse_label(const char *key, const char *value)
{
    (void)key, (void)value;
}

LAPSE_API void lapse_note(const char *text)
{
    (void)text;
}

LAPSE_API void lapse_keep_bytes(lapse_site *site, const void *bytes, size_t length)
{
    (void)site, (void)bytes, (void)length;
}

LAPSE_API void lapse_thread_name(const char *name)
{
    (void)name;
}

LAPSE_API void lapse_tag(uint64_t tag)
{
    (void)tag;
}

LAPSE_API void lapse_async_tag(lapse_async *span, uint64_t tag)
{
    (void)span, (void)tag;
}

LAPSE_API void lapse_trigger(const char *reason)
{
    (void)reason;
}

LAPSE_API void lapse_pause(void)
{
}

LAPSE_API void lapse_resume(void)
{
}

LAPSE_API void lapse_reset(void)
{
}

LAPSE_API int lapse_switch(const char *pattern, int on)
{
    (void)pattern, (void)on;
    return 0;
}

LAPSE_API lapse_team *lapse_team_new(uint32_t members)
{
    (void)members;
    return LAPSE_IMPL_NULL;
}

LAPSE_API void lapse_team_free(lapse_team *team)
{
    (void)team;
}

LAPSE_API lapse_team_span lapse_team_begin(lapse_team *team, uint32_t member, uint64_t run, lapse_site *site)
{
    lapse_team_span none = {{0, 0, 0, 0}};
    (void)team, (void)member, (void)run, (void)site;
    return none;
}

LAPSE_API int lapse_team_end(lapse_team_span *span, lapse_team_run *result)
{
    (void)span, (void)result;
    return 0;
}

LAPSE_API void lapse_team_add(const lapse_path *parent, lapse_site *site, const uint64_t *work_ns, uint32_t members)
{
    (void)parent, (void)site, (void)work_ns, (void)members;
}

LAPSE_API void lapse_phase(const char *name)
{
    (void)name;
}

LAPSE_API int lapse_snapshot_bins(const lapse_snapshot *snapshot, const char *name, uint64_t from_ns, uint64_t to_ns,
                                  lapse_bin *bins, size_t count)
{
    (void)snapshot, (void)name, (void)from_ns, (void)to_ns, (void)bins, (void)count;
    return -EINVAL;
}

LAPSE_API int lapse_start(const lapse_start_options *options)
{
    (void)options;
    return 0;
}

LAPSE_API int lapse_recording(void)
{
    return 0;
}

LAPSE_API int lapse_snapshot_take(lapse_snapshot **snapshot)
{
    *snapshot = LAPSE_IMPL_NULL;
    return -ENODATA;
}

LAPSE_API int lapse_snapshot_row(const lapse_snapshot *snapshot, size_t index, lapse_figures *figures)
{
    (void)snapshot, (void)index, (void)figures;
    return -ENOENT;
}

LAPSE_API int lapse_snapshot_find(const lapse_snapshot *snapshot, const char *name, lapse_figures *figures)
{
    (void)snapshot, (void)name, (void)figures;
    return -ENOENT;
}

LAPSE_API void lapse_snapshot_free(lapse_snapshot *snapshot)
{
    (void)snapshot;
}

LAPSE_API int lapse_print(FILE *stream)
{
    (void)stream;
    return -ENODATA;
}

LAPSE_API int lapse_save(const char *path)
{
    (void)path;
    return -ENODATA;
}

#endif
