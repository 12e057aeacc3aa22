/* A program reading its own figures: the functions behind lapse_snapshot_*, lapse_print() and lapse_save(). */
#ifndef LAPSE_RUNTIME_SNAPSHOT_H
#define LAPSE_RUNTIME_SNAPSHOT_H

#include <lapse/lapse.h>

int snapshot_take(lapse_snapshot **result);
int snapshot_row(const lapse_snapshot *snapshot, size_t index, lapse_figures *figures);
int snapshot_find(const lapse_snapshot *snapshot, const char *name, lapse_figures *figures);
int snapshot_bins(const lapse_snapshot *snapshot, const char *name, uint64_t from_ns, uint64_t to_ns, lapse_bin *bins,
                  size_t count);
void snapshot_free(lapse_snapshot *snapshot);
int snapshot_print(FILE *stream);
int snapshot_save(const char *path);

#endif
