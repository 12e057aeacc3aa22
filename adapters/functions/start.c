#include <pthread.h>

#include "catches.h"
#include "frames.h"
#include "hooks.h"
#include "jumps.h"
#include "namer.h"
#include "sites.h"

static const struct functions_adapter adapter = {
    .enter = hooks_enter,
    .leave = hooks_leave,
    .before_longjmp = jumps_before_longjmp,
    .before_setcontext = jumps_before_setcontext,
    .swapcontext = jumps_swapcontext,
    .after_dlclose = sites_forget_unloaded,
};

static bool started;

static void start_once(void)
{
    catches_start();
    jumps_start();
    namer_start();
    started = frames_start() && sites_start();
    if (started)
        sites_read_ahead();
    else
        lapse_note("Functions are not recorded: there was no memory for them.");
}

const struct functions_adapter *lapse_functions_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!lapse_recording())
        return NULL;
    pthread_once(&once, start_once);
    return started ? &adapter : NULL;
}
