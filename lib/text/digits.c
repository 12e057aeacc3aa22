#include "text/digits.h"

#include <stdio.h>
#include <stdlib.h>

void digits_append(struct buffer *out, uint128 number)
{
    char digits[40], *start = digits + sizeof digits;

    for (; number > UINT64_MAX; number /= 10)
        *--start = (char)('0' + (int)(number % 10));

    uint64_t rest = (uint64_t)number;

    do
        *--start = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    buffer_append(out, start, (size_t)(digits + sizeof digits - start));
}

void digits_append_real(struct buffer *out, double value)
{
    char digits[32];

    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    buffer_add(out, digits);
}
