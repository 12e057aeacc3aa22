#include <lapse/lapse.h>

#define SPAN() LAPSE_SCOPE("span")
