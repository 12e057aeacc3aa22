/* Kokkos's profiling sections. They may overlap and be restarted, so each run is an async span. */
#include <pthread.h>
#include <stdlib.h>

#include <lapse/lapse.h>

#include "callbacks.h"

struct section {
    lapse_site *site; /* NULL once destroyed */
    lapse_async run;
    bool running;
    uint32_t next_free;
};

/* Ids count from 1. Those of destroyed sections are used again. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct section *sections;
static uint32_t count, capacity, first_free;

static uint32_t take_id(void)
{
    uint32_t id = first_free;

    if (id) {
        first_free = sections[id - 1].next_free;
        return id;
    }
    if (count == capacity) {
        struct section *more = reallocarray(sections, (size_t)capacity * 2 + 16, sizeof *more);

        if (!more)
            return 0;
        sections = more;
        capacity = capacity * 2 + 16;
    }
    return ++count;
}

static struct section *lock_section(uint32_t id)
{
    pthread_mutex_lock(&lock);
    return id > 0 && id <= count && sections[id - 1].site ? &sections[id - 1] : NULL;
}

static void stop(struct section *section)
{
    lapse_async_end(&section->run, 0);
    section->running = false;
}

void kokkosp_create_profile_section(const char *name, uint32_t *id)
{
    lapse_site *site = lapse_site_get(name, &(lapse_site_options){.category = "section"});

    pthread_mutex_lock(&lock);
    *id = take_id();
    if (*id)
        sections[*id - 1] = (struct section){.site = site};
    else
        lapse_note("A Kokkos section was left out for want of memory.");
    pthread_mutex_unlock(&lock);
}

void kokkosp_start_profile_section(uint32_t id)
{
    struct section *section = lock_section(id);

    if (section && !section->running) {
        section->running = true;
        section->run = lapse_async_begin(section->site);
    }
    pthread_mutex_unlock(&lock);
}

void kokkosp_stop_profile_section(uint32_t id)
{
    struct section *section = lock_section(id);

    if (section)
        stop(section);
    pthread_mutex_unlock(&lock);
}

void kokkosp_destroy_profile_section(uint32_t id)
{
    struct section *section = lock_section(id);

    if (section) {
        stop(section);
        *section = (struct section){.next_free = first_free};
        first_free = id;
    }
    pthread_mutex_unlock(&lock);
}
