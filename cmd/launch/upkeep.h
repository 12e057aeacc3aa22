/* What the launcher does for a process while it runs: draining its kept spans, and checkpoints. */
#ifndef LAPSE_CMD_UPKEEP_H
#define LAPSE_CMD_UPKEEP_H

#include "energy/meter.h"
#include "format/drain.h"
#include "format/seal.h"

struct upkeep;

/* `*upkeep` starts NULL, and stays so while the process keeps no spans. */
void upkeep_drain(struct upkeep **upkeep, struct segment_file file, const struct output *output);

void upkeep_free(struct upkeep *upkeep);

/* Set `interval_ns`, which is 0 for none, and zero the rest. */
struct checkpoints {
    uint64_t interval_ns, due_ns;
    bool failing;
};

bool checkpoint_is_due(struct checkpoints *checkpoints);

/* Replaces the run's checkpoint with the figures in `files`, an array of struct segment_file, and the energy. */
void checkpoint_write(struct checkpoints *checkpoints, const struct buffer *files, struct meter *meter,
                      const struct output *output);

#endif
