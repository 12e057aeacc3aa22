/* The process's sites. They live in private memory and are only ever added, without a lock, so a forked child can
 * use them whatever the other threads were doing. */
#ifndef LAPSE_RECORD_SITE_H
#define LAPSE_RECORD_SITE_H

#include "segment/layout.h"

/* All names, files, units and categories together. Past it, as past LAPSE_MAX_SITES, new sites are "(other)". */
#define SITE_TEXT_LIMIT_BYTES ((size_t)64 << 20)

struct lapse_site {
    uint32_t id;
    uint32_t name_length;
    uint64_t name_hash;
    struct lapse_site *next;
    const char *name;
    bool plain;                                 /* made without options */
    _Atomic uint64_t published;                 /* the generation of the segment that has its record */
    _Atomic(const struct lapse_site *) renamed; /* the site whose name it is shown by, or NULL */
    _Atomic uint32_t renames;
    _Atomic uint64_t deadline_ns; /* these two follow the user's variables too, and are set as it is published */
    _Atomic bool kept;
    _Atomic bool is_phase;
    lapse_site_options options; /* no string is NULL */
};

extern struct lapse_site site_other, site_too_deep, site_calibration;

/* lapse_site_get(), with `options` whole or NULL. */
struct lapse_site *site_get(const char *name, const lapse_site_options *options);

/* site_get() without options, tuned for a name that is known already. */
struct lapse_site *site_named(const char *name);

static inline const char *site_shown_name(const struct lapse_site *site)
{
    /* Pairs with the store in site_rename(). */
    const struct lapse_site *renamed = atomic_load(&site->renamed);

    return renamed ? renamed->name : site->name;
}

/* Takes the page faults of the table now. */
void sites_touch(void);

/* Whether a report would show the two as one. */
bool sites_match(const struct lapse_site *a, const struct lapse_site *b);

#endif
