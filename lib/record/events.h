/* Marks, gauges, labels and notes. Each thread has its own record of each name, so every field has one writer. */
#ifndef LAPSE_RECORD_EVENTS_H
#define LAPSE_RECORD_EVENTS_H

#include "record/thread.h"

/* Of all four sorts together, on one thread. Events with further names are counted as dropped. */
#define EVENT_NAMES_LIMIT 4096U

void events_mark(const char *name);
void events_gauge(const char *name, double value, const char *unit);
void events_label(const char *key, const char *value);
void events_text_note(const char *text);
void events_keep_bytes(struct lapse_site *site, const void *bytes, size_t length);

/* Records one stretch of a phase, on an entered thread. */
void events_phase(struct thread *thread, struct lapse_site *site, uint64_t end_ns, uint64_t length_ns);

/* Adds to a sum, on an entered thread, even during a pause. */
void events_tally(struct thread *thread, struct lapse_site *site, uint64_t at_ns, uint64_t amount);

/* Count a problem on an entered thread. `site` may be NULL, and an id 0; a site named by its id is in the segment. */
void events_note(struct thread *thread, enum note_code code, struct lapse_site *site);
void events_note_by_id(struct thread *thread, enum note_code code, uint32_t site_id);

#endif
