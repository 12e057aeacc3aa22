#include "names.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define BUCKET_BITS 14
#define MOST_BYTES ((size_t)32 << 20)
#define LONGEST_CHARACTER 4
#define NO_NAME "(unnamed)"
#define OTHER "(other)"

static struct name *_Atomic buckets[1 << BUCKET_BITS];
static atomic_size_t name_count, name_bytes;

static struct name other = {.length = sizeof OTHER - 1, .text = OTHER, .shown = OTHER};

static struct name *_Atomic *bucket_of(const struct name *domain, const char *text, size_t length)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (uintptr_t)domain + length, word = 0;

    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (unsigned char)*text++;
    return &buckets[(hash ^ word) * odd >> (64 - BUCKET_BITS)];
}

static inline struct name *find(struct name *first, const struct name *domain, const char *text, size_t length)
{
    while (first && (first->length != length || first->domain != domain || memcmp(first->text, text, length) != 0))
        first = first->next;
    return first;
}

static struct name *make(const struct name *domain, const char *text, size_t length)
{
    size_t prefix = domain ? domain->length + 1 : 0, bytes = sizeof(struct name) + prefix + length + 1;
    /* The counts order nothing, and a race may pass the limits. */
    struct name *name = name_count < LAPSE_MAX_SITES && name_bytes + bytes <= MOST_BYTES ? malloc(bytes) : NULL;

    if (!name)
        return NULL;

    char *shown = (char *)(name + 1);

    name_count++;
    name_bytes += bytes;
    name->domain = domain;
    name->length = length;
    name->text = memcpy(shown + prefix, text, length + 1);
    name->shown = shown;
    atomic_init(&name->site, NULL);
    if (domain)
        *stpcpy(shown, domain->text) = ':';
    return name;
}

static __attribute__((noinline)) struct name *add(struct name *_Atomic *bucket, const struct name *domain,
                                                  const char *text, size_t length)
{
    int saved_errno = errno;
    struct name *made = make(domain, text, length), *first = atomic_load(bucket), *found = NULL;

    while (made && !(found = find(first, domain, text, length))) {
        made->next = first;
        /* Pairs with the load in get(). */
        if (atomic_compare_exchange_strong(bucket, &first, made))
            break;
    }
    if (found)
        free(made);
    else if (!made)
        lapse_note("There were too many distinct NVTX names, so later ones share '" OTHER "'. Keep counters and ids "
                   "out of names; give them as payloads.");
    errno = saved_errno;
    return found ? found : made ? made : &other;
}

static inline struct name *get(const struct name *domain, const char *text, size_t length)
{
    struct name *_Atomic *bucket = bucket_of(domain, text, length);
    struct name *name = find(atomic_load_explicit(bucket, memory_order_acquire), domain, text, length);

    return name ? name : add(bucket, domain, text, length);
}

struct name *name_get(const struct name *domain, const char *text)
{
    text = text && *text ? text : NO_NAME;
    return get(domain, text, strlen(text));
}

lapse_site *name_make_site(struct name *name)
{
    lapse_site *site = lapse_site_get(name->shown, &(lapse_site_options){.category = "nvtx"});

    atomic_store(&name->site, site);
    return site;
}

static char *encode_one(char *out, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};

    code = code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0xfffd : code;

    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *out++ = (char)(leads[trailing] | code >> 6 * trailing);
    while (trailing-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * trailing & 0x3f));
    return out;
}

/* Writes UTF-8 and a NUL, and returns the length; or SIZE_MAX if `room` may be too little. */
static size_t encode(char *start, size_t room, const wchar_t *text)
{
    char *out = start;

    for (; *text; text++) {
        if (out + LONGEST_CHARACTER >= start + room)
            return SIZE_MAX;
        if ((uint32_t)*text < 0x80)
            *out++ = (char)*text;
        else
            out = encode_one(out, (uint32_t)*text);
    }
    *out = '\0';
    return (size_t)(out - start);
}

char *narrow(const wchar_t *text)
{
    int saved_errno = errno;
    size_t room = text ? LONGEST_CHARACTER * wcslen(text) + 1 : 0;
    char *bytes = text ? malloc(room) : NULL;

    if (bytes)
        encode(bytes, room, text);
    errno = saved_errno;
    return bytes;
}

struct name *name_get_wide(const struct name *domain, const wchar_t *text)
{
    char small[512];
    size_t length = text ? encode(small, sizeof small, text) : 0;

    if (length != SIZE_MAX)
        return length > 0 ? get(domain, small, length) : name_get(domain, NULL);

    char *large = narrow(text);
    struct name *name = large ? name_get(domain, large) : &other;

    free(large);
    return name;
}
