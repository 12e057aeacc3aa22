#include "runtime/service.h"

#include "record/async.h"
#include "record/events.h"
#include "record/flight.h"
#include "record/llm.h"
#include "record/phase.h"
#include "record/publish.h"
#include "record/stack.h"
#include "record/steering.h"
#include "record/team.h"
#include "runtime/job.h"
#include "runtime/snapshot.h"
#include "runtime/start.h"

const struct service own_service = {
    .size = sizeof own_service,
    .wake = start_if_asked,
    .start = start_by_call,
    .site_get = site_get,
    .site_rename = site_rename,
    .context = stack_context,
    .context_enter = stack_enter_context,
    .async_begin = async_begin,
    .async_context = async_context,
    .async_end = async_end,
    .span_add = async_add,
    .mark = events_mark,
    .gauge = events_gauge,
    .label = events_label,
    .note = events_text_note,
    .thread_name = thread_set_name,
    .tag = stack_tag,
    .async_tag = async_tag,
    .trigger = flight_trigger,
    .pause = steering_pause,
    .reset = steering_reset,
    .switch_sites = steering_switch,
    .team_new = team_new,
    .team_free = team_free,
    .team_begin = team_begin,
    .team_end = team_end,
    .team_add = team_add,
    .phase = phase_enter,
    .snapshot_bins = snapshot_bins,
    .snapshot_take = snapshot_take,
    .snapshot_row = snapshot_row,
    .snapshot_find = snapshot_find,
    .snapshot_free = snapshot_free,
    .print = snapshot_print,
    .save = snapshot_save,
    .job_join = job_join,
    .job_gather = job_gather,
    .llm_new = llm_new,
    .llm_free = llm_free,
    .llm_begin = llm_begin,
    .llm_end = llm_end,
    .llm_wait = llm_wait,
    .llm_ready = llm_ready,
    .llm_add_runs = llm_add_runs,
};
