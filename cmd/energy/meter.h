/* `lapse run --energy`: reads the sensors in the launcher, and shares what they count among the spans of its
 * processes. Every call accepts NULL, which is a run without it. */
#ifndef LAPSE_CMD_ENERGY_METER_H
#define LAPSE_CMD_ENERGY_METER_H

#include "format/seal.h"

struct meter;

/* Finds the sensors. With `speak`, says what is missing. Returns NULL, after saying so, without memory. */
struct meter *meter_open(uint64_t run_id, uint64_t period_ns, bool speak);
void meter_close(struct meter *meter);

/* Takes the first reading, just before the program starts. */
void meter_start(struct meter *meter);

/* Gives a new process its share from now on. */
void meter_watch(struct meter *meter, struct segment_file file);

/* Takes a reading if one is due. Returns `timeout_ms`, where -1 is none, or the time to the next if that is less. */
int meter_attend(struct meter *meter, uint32_t main_pid, int timeout_ms);

/* Takes the last reading. */
void meter_stop(struct meter *meter);

/* Appends the recording so far to an image. `of_rank`: this launcher is one of several, and serves one rank. */
void meter_write(struct meter *meter, struct buffer *image, bool of_rank);

#endif
