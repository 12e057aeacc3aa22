#include "text/amounts.h"

#include <string.h>

#include "text/words.h"

#define LONGEST_AMOUNT_BYTES 47
#define MOST_DIGITS 19
#define LARGEST_EXPONENT 20

struct unit {
    const char *spellings[8];
    uint64_t size;
};

struct decimal {
    uint64_t digits;
    int count, exponent;
};

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static const char *take_digits(const char *text, struct decimal *number, bool after_point)
{
    for (; is_digit(*text); text++, number->count++) {
        number->digits = number->digits * 10 + (uint64_t)(*text - '0');
        number->exponent -= after_point;
    }
    return text;
}

/* Returns what follows the number, or NULL. */
static const char *take_decimal(const char *text, struct decimal *number)
{
    text = take_digits(text, number, false);
    /* "1,500" could be either of two numbers, unless it starts with a zero. */
    if (*text == ',' && number->digits > 0 && strspn(text + 1, "0123456789") == 3)
        return NULL;
    if (*text == '.' || *text == ',')
        text = take_digits(text + 1, number, true);
    if (ascii_lower(*text) == 'e') {
        struct decimal power = {0};
        bool negative = text[1] == '-';

        text = take_digits(text + 1 + (negative || text[1] == '+'), &power, false);
        if (power.count == 0 || power.count > 2 || power.digits > LARGEST_EXPONENT)
            return NULL;
        number->exponent += negative ? -(int)power.digits : (int)power.digits;
    }
    return number->count > 0 && number->count <= MOST_DIGITS ? text : NULL;
}

static bool read_amount(const char *typed, size_t length, const struct unit *units, uint64_t bare, uint64_t *amount)
{
    char copy[LONGEST_AMOUNT_BYTES + 1] = "";
    const char *text = copy;
    struct decimal number = {0};
    uint64_t size = 0;

    if (length > LONGEST_AMOUNT_BYTES)
        return false;
    memcpy(copy, typed, length);
    word_trim(&text);
    text = take_decimal(text, &number);
    if (!text)
        return false;
    if (word_trim(&text) == 0)
        size = number.digits == 0 ? 1 : bare;
    for (; units->size; units++)
        size = word_index(text, units->spellings) >= 0 ? units->size : size;

    uint128 value = (uint128)number.digits * size;

    for (; number.exponent > 0 && value <= UINT64_MAX; number.exponent--)
        value *= 10;
    for (; number.exponent < 0; number.exponent++)
        value = (value + (number.exponent == -1 ? 5 : 0)) / 10;
    *amount = (uint64_t)value;
    return size > 0 && value <= INT64_MAX;
}

bool amount_duration(const char *text, size_t length, uint64_t bare_ns, uint64_t *ns)
{
    static const struct unit units[] = {
        {{"ns", "nsec", "nanosecond", "nanoseconds"}, 1},
        {{"us", "\u00b5s", "\u03bcs", "usec", "microsecond", "microseconds"}, 1000},
        {{"ms", "msec", "millisecond", "milliseconds"}, 1000000},
        {{"s", "sec", "secs", "second", "seconds"}, 1000000000},
        {{"m", "min", "mins", "minute", "minutes"}, UINT64_C(60000000000)},
        {{"h", "hour", "hours"}, UINT64_C(3600000000000)},
        {{"d", "day", "days"}, UINT64_C(86400000000000)},
        {{NULL}, 0},
    };

    return read_amount(text, length, units, bare_ns, ns);
}

bool amount_bytes(const char *text, size_t length, uint64_t *bytes)
{
    static const struct unit units[] = {
        {{"k", "kb", "kib"}, 1 << 10}, {{"m", "mb", "mib"}, 1 << 20}, {{"g", "gb", "gib"}, 1 << 30}, {{NULL}, 0}};

    return read_amount(text, length, units, 0, bytes);
}

bool amount_share(const char *text, size_t length, uint64_t *ppm)
{
    static const struct unit units[] = {{{"%", "percent", "per cent", "pct"}, 10000}, {{NULL}, 0}};

    return read_amount(text, length, units, 0, ppm) ||
           (read_amount(text, length, units, units->size, ppm) && *ppm >= units->size);
}
