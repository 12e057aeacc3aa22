/* The bytes allocated in each Kokkos memory space, as a gauge whose greatest value is the peak. */
#include <pthread.h>
#include <string.h>

#include <lapse/lapse.h>

#include "callbacks.h"

#define MOST_SPACES 32
#define GAUGE_PREFIX "Kokkos memory in "

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct space {
    char gauge[sizeof GAUGE_PREFIX + SPACE_NAME_BYTES];
    uint64_t bytes;
} spaces[MOST_SPACES];

static struct space *find_space(const kokkos_space *handle)
{
    for (struct space *space = spaces; space < spaces + MOST_SPACES; space++) {
        if (!space->gauge[0])
            snprintf(space->gauge, sizeof space->gauge, GAUGE_PREFIX "%.*s", SPACE_NAME_BYTES, handle->name);
        if (strncmp(space->gauge + strlen(GAUGE_PREFIX), handle->name, SPACE_NAME_BYTES) == 0)
            return space;
    }
    return NULL;
}

static void change(const kokkos_space *handle, uint64_t added, uint64_t removed)
{
    pthread_mutex_lock(&lock);

    struct space *space = find_space(handle);

    if (space) {
        /* What was allocated before the tool was loaded may be freed after. */
        space->bytes = space->bytes + added > removed ? space->bytes + added - removed : 0;
        lapse_gauge(space->gauge, (double)space->bytes, "bytes");
    } else {
        lapse_note("Kokkos has more than 32 memory spaces; the later ones are left out.");
    }
    pthread_mutex_unlock(&lock);
}

void kokkosp_allocate_data(kokkos_space space, const char *label, const void *data, uint64_t bytes)
{
    (void)label, (void)data;
    change(&space, bytes, 0);
}

void kokkosp_deallocate_data(kokkos_space space, const char *label, const void *data, uint64_t bytes)
{
    (void)label, (void)data;
    change(&space, 0, bytes);
}
