/* The span calls that the macros reach. */
#ifndef LAPSE_RECORD_HOT_H
#define LAPSE_RECORD_HOT_H

#include <lapse/lapse.h>

/* The table for the recorder's settings. Only under a budget does a begin look for a sampled node. */
const struct lapse_impl_calls *hot_calls(void);

#endif
