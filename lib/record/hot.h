/* The span calls that the macros reach. */
#ifndef LAPSE_RECORD_HOT_H
#define LAPSE_RECORD_HOT_H

#include <lapse/lapse.h>

extern const struct lapse_impl_calls hot_calls;

#endif
