#include <lapse/lapse.h>

#define PREPARE() LAPSE_BEGIN("first")
#define SPAN() LAPSE_NEXT("span")
