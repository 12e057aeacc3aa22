/* NVTX's domains and messages as sites. A name lasts as long as the process, so its address serves as NVTX's handle
 * for a domain or a registered string. All of this is lock-free, and keeps errno. */
#ifndef LAPSE_ADAPTERS_NVTX_NAMES_H
#define LAPSE_ADAPTERS_NVTX_NAMES_H

#include <wchar.h>

#include <lapse/lapse.h>

struct name {
    struct name *next;
    const struct name *domain; /* NULL for the default one */
    lapse_site *_Atomic site;  /* made at first use, since domains and marks need none */
    size_t length;
    const char *text;  /* as the program gave it: the end of `shown` */
    const char *shown; /* "DOMAIN:TEXT", or the text alone */
};

/* Never NULL: past the limits, all names share one called "(other)". */
struct name *name_get(const struct name *domain, const char *text);
struct name *name_get_wide(const struct name *domain, const wchar_t *text);

lapse_site *name_make_site(struct name *name);

static inline lapse_site *name_site(struct name *name)
{
    /* Pairs with the store in name_make_site(). */
    lapse_site *site = name->site;

    return site ? site : name_make_site(name);
}

/* Returns UTF-8 to free, whatever the locale, or NULL. */
char *narrow(const wchar_t *text);

#endif
