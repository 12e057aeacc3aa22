/* Writing sites and paths into the segment, once for each process. */
#ifndef LAPSE_RECORD_PUBLISH_H
#define LAPSE_RECORD_PUBLISH_H

#include "record/thread.h"

/* These make sure that the segment has the record, on an entered thread. False without memory. */
bool site_publish(struct thread *thread, struct lapse_site *site);
bool path_publish(struct thread *thread, const struct lapse_path *wanted);

/* lapse_site_rename(). */
int site_rename(struct lapse_site *site, const char *name);

#endif
