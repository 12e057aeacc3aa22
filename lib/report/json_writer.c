#include "report/json_writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text/escape.h"

static char *copy_short(char *to, const char *text)
{
    while (*text)
        *to++ = *text++;
    return to;
}

void json_break_line(struct page *page)
{
    struct buffer *out = &page->out;

    buffer_add(out, out->length > 0 && !strchr("[{", out->bytes[out->length - 1]) ? ",\n" : "\n");
    page_spill(page);
}

/* Before the word come a comma, unless it is the first, and its key. Most of a large report's time is spent here. */
void json_word(struct page *page, const char *key, const char *word)
{
    struct buffer *out = &page->out;

    if (!buffer_reserve(out, (key ? strlen(key) : 0) + strlen(word) + sizeof ", \"\": "))
        return;

    char *end = out->bytes + out->length;

    if (out->length > 0 && end[-1] != '[' && end[-1] != '{' && end[-1] != '\n')
        end = copy_short(end, ", ");
    if (key)
        end = copy_short(copy_short(copy_short(end, "\""), key), "\": ");
    out->length = (size_t)(copy_short(end, word) - out->bytes);
}

void json_string(struct page *page, const char *key, const char *text)
{
    json_word(page, key, "");
    escape_for_json(&page->out, text);
}

void json_integer(struct page *page, const char *key, uint128 number)
{
    char digits[40], *start = digits + sizeof digits;

    *--start = '\0';
    for (; number > UINT64_MAX; number /= 10)
        *--start = (char)('0' + (int)(number % 10));

    uint64_t rest = (uint64_t)number;

    do
        *--start = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    json_word(page, key, start);
}

void json_if_known(struct page *page, const char *key, uint64_t number, bool known)
{
    if (known)
        json_integer(page, key, number);
    else
        json_word(page, key, "null");
}

/* With the fewest digits that read back as the same value. */
void json_real(struct page *page, const char *key, double value)
{
    char digits[32] = "null";

    for (int precision = 15; precision <= 17 && isfinite(value); precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    json_word(page, key, digits);
}

void json_truth(struct page *page, const char *key, bool truth)
{
    json_word(page, key, truth ? "true" : "false");
}

void json_list(struct page *page, const char *key)
{
    json_break_line(page);
    json_word(page, key, "[");
}

void json_item(struct page *page)
{
    json_break_line(page);
    buffer_add(&page->out, "{");
}

void json_path(struct page *page, uint32_t innermost)
{
    uint32_t sites[LAPSE_MAX_DEPTH + 1];
    size_t depth = 0;

    for (uint32_t path = innermost; path != NO_INDEX; path = profile_path_at(page->profile, path)->parent)
        sites[depth++] = profile_path_at(page->profile, path)->site;
    json_word(page, "path", "[");
    while (depth > 0)
        json_string(page, NULL, profile_site_at(page->profile, sites[--depth])->name);
    buffer_add(&page->out, "]");
}
