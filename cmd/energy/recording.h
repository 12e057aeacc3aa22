/* A launcher's measurements as chunks, and their way into a job's file. docs/format.md has the records. */
#ifndef LAPSE_CMD_ENERGY_RECORDING_H
#define LAPSE_CMD_ENERGY_RECORDING_H

#include "energy/accounts.h"
#include "format/output.h"

struct recording {
    uint64_t run_id, start_unix_ns;
    bool of_rank;
    const struct sampler *sampler;
    const struct accounts *accounts;
};

void recording_write(struct buffer *image, const struct recording *recording);

/* Saves an image with nothing but a recording, for a rank that is in its job's sum already. Says what goes wrong. */
void recording_add_to_job(const struct output *output, const struct buffer *image);

/* Waits a little for the other ranks' launchers to add theirs, so that the job's one report has them. */
void recording_await_job(const char *path);

#endif
