#include "report/units.h"

#include <stdio.h>
#include <string.h>

/* Where three significant digits round up to a fourth. */
#define NEXT_UNIT_AT 999.5

static int decimals_for(double value)
{
    return value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
}

/* As "%.*f" and then `after`, for up to two decimals, in a tenth of the time. The product is exact, and a tie goes to
 * the even side. */
static struct phrase say_fixed(double value, int decimals, const char *after)
{
    long double scaled = (long double)value * (decimals == 2 ? 100 : decimals == 1 ? 10 : 1);
    struct phrase phrase;
    char digits[24], *start = digits + sizeof digits;

    if (!(value >= 0 && value < 1e15)) {
        snprintf(phrase.text, sizeof phrase.text, "%.*f%s", decimals, value, after);
        return phrase;
    }
    int64_t whole = (int64_t)scaled;

    whole += scaled - whole > 0.5L || (scaled - whole == 0.5L && whole % 2 != 0);
    *--start = '\0';
    for (int place = 0; place <= decimals || whole > 0; place++, whole /= 10) {
        if (place == decimals && decimals > 0)
            *--start = '.';
        *--start = (char)('0' + whole % 10);
    }
    stpcpy(stpcpy(phrase.text, start), after);
    return phrase;
}

struct phrase say_duration(uint128 ns)
{
    static const struct {
        const char *name;
        double ns, below;
    } units[] = {{" ns", 1, NEXT_UNIT_AT},  {" us", 1e3, NEXT_UNIT_AT}, {" ms", 1e6, NEXT_UNIT_AT},
                 {" s", 1e9, NEXT_UNIT_AT}, {" min", 60e9, 119.5},      {" h", 3600e9, 99.95},
                 {" d", 86400e9, 0}};
    size_t unit = 0;

    while (unit + 1 < COUNT_OF(units) && (double)ns / units[unit].ns >= units[unit].below)
        unit++;

    double value = (double)ns / units[unit].ns;

    return say_fixed(value, unit ? decimals_for(value) : 0, units[unit].name);
}

struct phrase say_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct phrase phrase;
    double size = bytes < 0 ? -bytes : bytes;
    size_t unit = 0;

    for (; unit + 1 < COUNT_OF(units) && size >= NEXT_UNIT_AT; unit++)
        size /= 1024;
    snprintf(phrase.text, sizeof phrase.text, "%s%.*f %s", bytes < 0 ? "-" : "", unit ? decimals_for(size) : 0,
             LESSER(size, 1e30), units[unit]);
    return phrase;
}

struct phrase say_percent(double percent)
{
    struct phrase phrase = {"<0.1%"};

    if (percent == 0 || percent >= 0.05)
        snprintf(phrase.text, sizeof phrase.text, "%.*f%%", percent < 99.95 ? 1 : 0, percent);
    return phrase;
}

struct phrase say_count(uint128 count)
{
    struct phrase phrase;
    char *end = phrase.text + sizeof phrase.text, *start = end;

    *--start = '\0';
    for (int digits = 0; digits == 0 || count > 0; digits++, count /= 10) {
        if (digits > 0 && digits % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + (int)(count % 10));
    }
    memmove(phrase.text, start, (size_t)(end - start));
    return phrase;
}

struct phrase say_quantity(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    struct phrase phrase;
    size_t prefix = 0;

    if (strcmp(unit, "bytes") == 0)
        return say_bytes(value);
    for (; prefix + 1 < COUNT_OF(prefixes) && (value >= NEXT_UNIT_AT || value <= -NEXT_UNIT_AT); prefix++)
        value /= 1000;
    snprintf(phrase.text, sizeof phrase.text, "%.3g%s%s%.63s", value, prefixes[prefix], *unit ? " " : "", unit);
    return phrase;
}
