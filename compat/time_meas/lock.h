/* The one lock, for naming tracks and for the table of registered counters. Neither job calls the other or the
 * program's code while it holds it, and start_meas() and stop_meas() never take it. A forked child finds it free. */
#ifndef LAPSE_TIME_MEAS_LOCK_H
#define LAPSE_TIME_MEAS_LOCK_H

void take_lock(void);
void drop_lock(void);

#endif
