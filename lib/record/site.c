#include "record/site.h"

#include <errno.h>
#include <inttypes.h>

#include "os/memory.h"
#include "os/message.h"
#include "text/hash.h"
#include "text/utf8.h"

#define SITE_BUCKETS 16384U
#define HASH_SUFFIX_FORMAT "...#%016" PRIx64
#define HASH_SUFFIX_BYTES 20
#define BUILT_IN_SITES 3
#define BUILT_IN(number, text, flag_bits)                                                                          \
    {                                                                                                              \
        .id = (number), .name = (text), .options = {.file = "", .unit = "", .category = "", .flags = (flag_bits) } \
    }

struct lapse_site site_other = BUILT_IN(1, "(other)", 0);
struct lapse_site site_too_deep = BUILT_IN(2, "(too deep)", 0);
struct lapse_site site_calibration = BUILT_IN(3, "(calibration)", SITE_CALIBRATION);

static _Atomic(struct lapse_site *) buckets[SITE_BUCKETS];
static _Atomic uint32_t site_count;
static _Atomic size_t text_bytes;
static _Atomic bool lacked_memory;
static struct pool pool;

static struct lapse_site *first_in_bucket(uint64_t hash)
{
    /* Pairs with the exchange in find_or_add(). */
    return atomic_load_explicit(&buckets[hash % SITE_BUCKETS], memory_order_acquire);
}

static bool has_name(const struct lapse_site *site, const char *name, size_t length, uint64_t hash)
{
    return site->name_hash == hash && site->name_length == length && memcmp(site->name, name, length) == 0;
}

static bool same_options(const lapse_site_options *a, const lapse_site_options *b)
{
    return a->kind == b->kind && a->line == b->line && a->deadline_ns == b->deadline_ns && a->flags == b->flags &&
           strncmp(a->file, b->file, SITE_FILE_BYTES - 1) == 0 && strncmp(a->unit, b->unit, SITE_WORD_BYTES - 1) == 0 &&
           strncmp(a->category, b->category, SITE_WORD_BYTES - 1) == 0;
}

static lapse_site_options settle_options(const lapse_site_options *given)
{
    lapse_site_options options = given ? *given : (lapse_site_options){0};

    options.kind = (unsigned)options.kind <= LAPSE_WAIT ? options.kind : LAPSE_GENERIC;
    options.flags &= SITE_PUBLIC_FLAGS;
    options.file = options.file ? options.file : "";
    options.unit = options.unit ? options.unit : "";
    options.category = options.category ? options.category : "";
    return options;
}

static struct lapse_site *make_site(const struct lapse_site *wanted)
{
    struct lapse_site model = *wanted;
    const char **texts[] = {&model.name, &model.options.file, &model.options.unit, &model.options.category};
    size_t lengths[] = {model.name_length, strnlen(model.options.file, SITE_FILE_BYTES - 1),
                        strnlen(model.options.unit, SITE_WORD_BYTES - 1),
                        strnlen(model.options.category, SITE_WORD_BYTES - 1)};
    size_t bytes = lengths[0] + lengths[1] + lengths[2] + lengths[3] + COUNT_OF(texts);

    /* Relaxed: the limits may be passed by a race, and the counter only hands out distinct ids. */
    if (peek(site_count) >= LAPSE_MAX_SITES || peek(text_bytes) >= SITE_TEXT_LIMIT_BYTES)
        return NULL;

    struct lapse_site *site = pool_take(&pool, sizeof *site + bytes);

    if (!site) {
        /* The report would blame the limit. Relaxed: it only picks who speaks. */
        if (!atomic_exchange_explicit(&lacked_memory, true, memory_order_relaxed))
            message("no memory for the name of a span, which is counted in '(other)'");
        return NULL;
    }
    atomic_fetch_add_explicit(&text_bytes, bytes, memory_order_relaxed);
    model.id = BUILT_IN_SITES + 1 + atomic_fetch_add_explicit(&site_count, 1, memory_order_relaxed);

    char *store = (char *)(site + 1);

    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        *texts[index] = memcpy(store, *texts[index], lengths[index]);
        store += lengths[index] + 1;
    }
    return memcpy(site, &model, sizeof model);
}

static struct lapse_site *find_or_add(const char *name, size_t length, const lapse_site_options *options)
{
    struct lapse_site wanted = {.name = name, .name_length = (uint32_t)length, .plain = !options};
    struct lapse_site *made = NULL;

    wanted.name_hash = hash_bytes(name, length);
    wanted.options = settle_options(options);
    for (;;) {
        struct lapse_site *first = first_in_bucket(wanted.name_hash);

        for (struct lapse_site *site = first; site; site = site->next)
            if (site->plain == wanted.plain && has_name(site, name, length, wanted.name_hash) &&
                same_options(&site->options, &wanted.options))
                return site;
        made = made ? made : make_site(&wanted);
        if (!made)
            return &site_other;
        made->next = first;
        if (atomic_compare_exchange_strong(&buckets[wanted.name_hash % SITE_BUCKETS], &first, made))
            return made;
    }
}

static NEVER_INLINE struct lapse_site *find_or_add_long(const char *name, size_t length,
                                                        const lapse_site_options *options)
{
    char cut[LAPSE_MAX_NAME_BYTES + 1];
    size_t kept = utf8_prefix_length(name, LAPSE_MAX_NAME_BYTES - HASH_SUFFIX_BYTES);

    memcpy(cut, name, kept);
    snprintf(cut + kept, HASH_SUFFIX_BYTES + 1, HASH_SUFFIX_FORMAT, hash_bytes(name, length));
    return find_or_add(cut, kept + HASH_SUFFIX_BYTES, options);
}

struct lapse_site *site_get(const char *name, const lapse_site_options *options)
{
    KEEP_ERRNO;
    const char *text = name ? name : "(null)";
    size_t length = strlen(text);

    return length > LAPSE_MAX_NAME_BYTES ? find_or_add_long(text, length, options) : find_or_add(text, length, options);
}

struct lapse_site *site_named(const char *name)
{
    if (likely(name)) {
        size_t length = strlen(name);
        uint64_t hash = hash_bytes(name, length);

        for (struct lapse_site *site = first_in_bucket(hash); site; site = site->next)
            if (likely(site->plain && has_name(site, name, length, hash)))
                return site;
    }
    return site_get(name, NULL);
}

void sites_touch(void)
{
    pages_touch(buckets, sizeof buckets);
    pages_touch(&pool, sizeof pool);
    pool_touch(&pool);
}

bool sites_match(const struct lapse_site *a, const struct lapse_site *b)
{
    return a == b || (a->name_hash == b->name_hash && a->options.kind == b->options.kind &&
                      strcmp(a->name, b->name) == 0 && strcmp(a->options.category, b->options.category) == 0);
}
