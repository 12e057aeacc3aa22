/* Numbers for people: three significant digits, in the unit that suits each. */
#ifndef LAPSE_REPORT_UNITS_H
#define LAPSE_REPORT_UNITS_H

#include "os/compiler.h"

/* Returned by value, so that several can be arguments of one call. */
struct phrase {
    char text[96];
};

struct phrase say_duration(uint128 ns);
struct phrase say_bytes(double bytes);
struct phrase say_percent(double percent);

/* In full, with commas. */
struct phrase say_count(uint128 count);

/* With k, M or G before `unit`, which may be empty; "bytes" become KiB and so on. */
struct phrase say_quantity(double value, const char *unit);

#endif
