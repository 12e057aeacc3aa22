#include <unistd.h>

#include <tracy/Tracy.hpp>

#define SPAN() ZoneScopedN("span")

#define PREPARE() wait_for_viewer()

/* Until then zones pile up in memory, and cost several times as much. */
static void wait_for_viewer()
{
    for (int waited_ms = 0; !TracyIsConnected && waited_ms < 20000; waited_ms += 10)
        usleep(10000);
}
