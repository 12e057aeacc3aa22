/* Making a thread's nodes, and adding to them where the hot path cannot. The thread must be entered. */
#ifndef LAPSE_RECORD_NODE_H
#define LAPSE_RECORD_NODE_H

#include "record/thread.h"

/* Each of these finds a node or makes it. They return NULL only without memory. */

/* The node for a span at `site` whose frame will stand at `depth`. */
struct node *node_for_site(struct thread *thread, uint32_t depth, struct lapse_site *site);

/* The node for working under `path`, above the top frame. */
struct node *node_for_context(struct thread *thread, const struct lapse_path *path);

struct node *node_for_async(struct thread *thread, const struct lapse_path *path);

/* Always a new one, for the intervals between the starts of `node`. */
struct node *node_for_period(struct thread *thread, const struct node *node);

/* For durations that are no spans, in nanoseconds. */
struct node *node_for_measure(struct thread *thread, const struct lapse_path *path);

/* Brings each node into line with its site's deadline, and with whether that is kept or off. */
void nodes_apply_rules(struct thread *thread);

/* Sets how long a span may be and still end on the hot path. */
void node_set_alarm(struct node *node);

/* Of the folded spans that were timed. */
static inline uint64_t node_timed_self_ticks(const struct node *node)
{
    return (own(node->record->odd_self) - own(node->record->timed)) / 2;
}

/* With the estimate for those that were not. */
static inline uint64_t node_self_ticks(const struct node *node)
{
    return node_timed_self_ticks(node) + own(node->record->estimate.ticks);
}

/* Sets the least and the most so far aside, so that the next phase finds its own. */
void node_restart_extremes(struct node *node);

void nodes_clear(struct thread *thread);

/* Folds the thread's latest finished span, if that is still to do. */
void node_fold_latest(struct thread *thread);

/* Keeps the histograms' counts from overflowing. A review is often enough. */
void nodes_carry_if_due(struct thread *thread);

/* Sets what earlier threads recorded apart from what the next one will. False without memory. */
bool nodes_set_baselines(struct thread *thread);

#endif
