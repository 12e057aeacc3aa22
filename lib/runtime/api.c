/* The public functions. Each checks what it was given and passes the call to the copy that serves the process. */
#include <string.h>

#include "os/clock.h"
#include "runtime/copies.h"
#include "runtime/options.h"

#undef lapse_push
#undef lapse_pop

lapse_site *lapse_site_get(const char *name, const lapse_site_options *options)
{
    lapse_site_options whole;

    if (!read_options(&whole, sizeof whole, options, BYTES_THROUGH(lapse_site_options, flags)))
        lapse_note("The program set a site option that this liblapse is too old to know, and it was ignored.");
    return serving_copy()->site_get(name, options ? &whole : NULL);
}

static lapse_site *site_or_null_name(lapse_site *site)
{
    return site ? site : lapse_site_get(NULL, NULL);
}

int lapse_site_rename(lapse_site *site, const char *name)
{
    return serving_copy()->site_rename(site_or_null_name(site), name);
}

void lapse_begin(lapse_site *site)
{
    const struct lapse_impl_calls *calls = active_calls();

    if (calls)
        calls->begin(site_or_null_name(site));
}

void lapse_next(lapse_site *site)
{
    const struct lapse_impl_calls *calls = active_calls();

    if (calls)
        calls->next(site_or_null_name(site));
}

void lapse_end(void)
{
    const struct lapse_impl_calls *calls = active_calls();

    if (calls)
        calls->end(0);
}

void lapse_push(const char *name)
{
    const struct lapse_impl_calls *calls = active_calls();

    if (calls)
        calls->push(name);
}

void lapse_pop(void)
{
    lapse_end();
}

lapse_scope lapse_scope_begin(lapse_site *site)
{
    const struct lapse_impl_calls *calls = active_calls();

    return calls ? calls->scope_begin(site_or_null_name(site)) : 0;
}

void lapse_scope_end(lapse_scope scope)
{
    const struct lapse_impl_calls *calls = active_calls();

    if (calls && scope)
        calls->end(scope);
}

void lapse_work(uint64_t amount)
{
    const struct lapse_impl_calls *calls = active_calls();

    if (calls)
        calls->work(amount);
}

const lapse_path *lapse_context(void)
{
    return active_calls() ? serving_copy()->context() : NULL;
}

lapse_scope lapse_context_enter(const lapse_path *context)
{
    return active_calls() ? serving_copy()->context_enter(context) : 0;
}

lapse_async lapse_async_begin(lapse_site *site)
{
    return active_calls() ? serving_copy()->async_begin(site_or_null_name(site)) : (lapse_async){{0}};
}

const lapse_path *lapse_async_context(const lapse_async *span)
{
    return active_calls() ? serving_copy()->async_context(span) : NULL;
}

void lapse_async_end(lapse_async *span, uint64_t work)
{
    if (active_calls())
        serving_copy()->async_end(span, work);
}

void lapse_span_add(const lapse_path *parent, lapse_site *site, uint64_t begin_ns, uint64_t end_ns, uint64_t work)
{
    if (active_calls())
        serving_copy()->span_add(parent, site_or_null_name(site), begin_ns, end_ns, work);
}

uint64_t lapse_now_ns(void)
{
    return clock_now_ns();
}

void lapse_mark(const char *name)
{
    if (active_calls())
        serving_copy()->mark(name);
}

void lapse_gauge(const char *name, double value, const char *unit)
{
    if (active_calls())
        serving_copy()->gauge(name, value, unit);
}

void lapse_label(const char *key, const char *value)
{
    if (active_calls())
        serving_copy()->label(key, value);
}

void lapse_note(const char *text)
{
    if (active_calls())
        serving_copy()->note(text);
}

void lapse_thread_name(const char *name)
{
    if (active_calls())
        serving_copy()->thread_name(name);
}

void lapse_tag(uint64_t tag)
{
    if (active_calls())
        serving_copy()->tag(tag);
}

void lapse_async_tag(lapse_async *span, uint64_t tag)
{
    if (active_calls())
        serving_copy()->async_tag(span, tag);
}

void lapse_trigger(const char *reason)
{
    if (active_calls())
        serving_copy()->trigger(reason);
}

void lapse_pause(void)
{
    if (active_calls())
        serving_copy()->pause(true);
}

void lapse_resume(void)
{
    if (active_calls())
        serving_copy()->pause(false);
}

void lapse_reset(void)
{
    if (active_calls())
        serving_copy()->reset();
}

int lapse_switch(const char *pattern, int on)
{
    return active_calls() ? serving_copy()->switch_sites(pattern ? pattern : "", on) : 0;
}

lapse_team *lapse_team_new(uint32_t members)
{
    return active_calls() ? serving_copy()->team_new(members) : NULL;
}

void lapse_team_free(lapse_team *team)
{
    if (team)
        serving_copy()->team_free(team);
}

lapse_team_span lapse_team_begin(lapse_team *team, uint32_t member, uint64_t run, lapse_site *site)
{
    return active_calls() ? serving_copy()->team_begin(team, member, run, site_or_null_name(site))
                          : (lapse_team_span){{0}};
}

int lapse_team_end(lapse_team_span *span, lapse_team_run *result)
{
    return active_calls() && span ? serving_copy()->team_end(span, result) : 0;
}

void lapse_team_add(const lapse_path *parent, lapse_site *site, const uint64_t *work_ns, uint32_t members)
{
    if (active_calls() && work_ns)
        serving_copy()->team_add(parent, site_or_null_name(site), work_ns, members);
}

void lapse_phase(const char *name)
{
    if (active_calls())
        serving_copy()->phase(name);
}

int lapse_snapshot_bins(const lapse_snapshot *snapshot, const char *name, uint64_t from_ns, uint64_t to_ns,
                        lapse_bin *bins, size_t count)
{
    return snapshot && bins ? serving_copy()->snapshot_bins(snapshot, name, from_ns, to_ns, bins, count) : -EINVAL;
}

int lapse_start(const lapse_start_options *options)
{
    lapse_start_options whole;

    if (!read_options(&whole, sizeof whole, options, BYTES_THROUGH(lapse_start_options, flags)) ||
        whole.flags & ~(uint64_t)(LAPSE_PAUSED | LAPSE_TRACE | LAPSE_REALTIME))
        return -E2BIG;
    return active_calls() ? 0 : serving_copy()->start(&whole);
}

int lapse_recording(void)
{
    return active_calls() != NULL;
}

int lapse_snapshot_take(lapse_snapshot **snapshot)
{
    *snapshot = NULL;
    return active_calls() ? serving_copy()->snapshot_take(snapshot) : -ENODATA;
}

int lapse_snapshot_row(const lapse_snapshot *snapshot, size_t index, lapse_figures *figures)
{
    return snapshot ? serving_copy()->snapshot_row(snapshot, index, figures) : -ENOENT;
}

int lapse_snapshot_find(const lapse_snapshot *snapshot, const char *name, lapse_figures *figures)
{
    return snapshot && name ? serving_copy()->snapshot_find(snapshot, name, figures) : -ENOENT;
}

void lapse_snapshot_free(lapse_snapshot *snapshot)
{
    if (snapshot)
        serving_copy()->snapshot_free(snapshot);
}

int lapse_print(FILE *stream)
{
    return active_calls() ? serving_copy()->print(stream ? stream : stderr) : -ENODATA;
}

int lapse_save(const char *path)
{
    return active_calls() ? serving_copy()->save(path ? path : "") : -ENODATA;
}
