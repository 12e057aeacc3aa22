/* The profiles of a job's members on their way up the tree. Sums are added up at each member. Rows and whole
 * snapshots are only passed on, a message at a time, so that no member holds those of its subtree. */
#ifndef LAPSE_RUNTIME_JOB_FLOW_H
#define LAPSE_RUNTIME_JOB_FLOW_H

#include "os/buffer.h"
#include "runtime/job_tree.h"

/* Takes over this member's `sum` and `chunks`, or `error` in their place, and those of its subtree. The root adds all
 * of it to its output. Returns the first error in the subtree. Whatever fails, every message is still taken. */
int job_flow(struct tree *tree, struct buffer *sum, struct buffer *chunks, int error);

/* Adds chunks to this process's output, as an image of their own. */
int job_flow_save(const char *chunks, size_t length);

#endif
