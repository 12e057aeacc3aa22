/* What the copy of liblapse that serves the process offers to every copy, itself included.
 * Copies of different releases meet here, so members are only ever appended. */
#ifndef LAPSE_RUNTIME_SERVICE_H
#define LAPSE_RUNTIME_SERVICE_H

#include <stdbool.h>

#include <lapse/job.h>
#include <lapse/lapse.h>
#include <lapse/llm.h>

struct service {
    size_t size;

    /* Reads the environment, the first time. Returns the span calls, or NULL while not recording. */
    const struct lapse_impl_calls *(*wake)(void);
    int (*start)(const lapse_start_options *options);

    lapse_site *(*site_get)(const char *name, const lapse_site_options *options);
    int (*site_rename)(lapse_site *site, const char *name);
    const lapse_path *(*context)(void);
    lapse_scope (*context_enter)(const lapse_path *context);
    lapse_async (*async_begin)(lapse_site *site);
    const lapse_path *(*async_context)(const lapse_async *span);
    void (*async_end)(lapse_async *span, uint64_t work);
    void (*span_add)(const lapse_path *parent, lapse_site *site, uint64_t begin_ns, uint64_t end_ns, uint64_t work);
    void (*mark)(const char *name);
    void (*gauge)(const char *name, double value, const char *unit);
    void (*label)(const char *key, const char *value);
    void (*note)(const char *text);
    void (*thread_name)(const char *name);

    void (*tag)(uint64_t tag);
    void (*async_tag)(lapse_async *span, uint64_t tag);
    void (*trigger)(const char *reason);
    void (*pause)(bool paused);
    void (*reset)(void);
    int (*switch_sites)(const char *pattern, bool on);

    lapse_team *(*team_new)(uint32_t members);
    void (*team_free)(lapse_team *team);
    lapse_team_span (*team_begin)(lapse_team *team, uint32_t member, uint64_t run, lapse_site *site);
    int (*team_end)(lapse_team_span *span, lapse_team_run *result);
    void (*team_add)(const lapse_path *parent, lapse_site *site, const uint64_t *work_ns, uint32_t members);
    void (*phase)(const char *name);

    int (*snapshot_bins)(const lapse_snapshot *snapshot, const char *name, uint64_t from_ns, uint64_t to_ns,
                         lapse_bin *bins, size_t count);
    int (*snapshot_take)(lapse_snapshot **snapshot);
    int (*snapshot_row)(const lapse_snapshot *snapshot, size_t index, lapse_figures *figures);
    int (*snapshot_find)(const lapse_snapshot *snapshot, const char *name, lapse_figures *figures);
    void (*snapshot_free)(lapse_snapshot *snapshot);
    int (*print)(FILE *stream);
    int (*save)(const char *path);

    int (*job_join)(const lapse_job *job);
    int (*job_gather)(void);

    lapse_llm *(*llm_new)(const char *model);
    void (*llm_free)(lapse_llm *llm);
    void (*llm_begin)(lapse_llm *llm, const lapse_llm_part *parts, size_t count);
    void (*llm_end)(lapse_llm *llm, lapse_llm_outcome outcome, uint64_t cpu_ns);
    void (*llm_wait)(lapse_llm *llm);
    void (*llm_ready)(lapse_llm *llm);
    void (*llm_add_runs)(lapse_llm *llm, const lapse_llm_run *runs, size_t count);
};

extern const struct service own_service;

#endif
