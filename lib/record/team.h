/* Team spans: one operation that several threads run at once. The contracts are those of lapse_team_*. */
#ifndef LAPSE_RECORD_TEAM_H
#define LAPSE_RECORD_TEAM_H

#include "record/thread.h"

lapse_team *team_new(uint32_t members);
void team_free(lapse_team *team);
lapse_team_span team_begin(lapse_team *team, uint32_t member, uint64_t run, struct lapse_site *site);
int team_end(lapse_team_span *span, lapse_team_run *result);
void team_add(const struct lapse_path *parent, struct lapse_site *site, const uint64_t *work_ns, uint32_t members);

/* At exit: closes the runs that some member never finished. */
void teams_close_all(void);

#endif
