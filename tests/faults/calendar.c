/* Steps the wall clock, for the processes of one trial. */
#include <time.h>

#include "board.h"

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = REAL(clock_gettime)(clock_id, tp);

    if (result == 0 && (clock_id == CLOCK_REALTIME || clock_id == CLOCK_REALTIME_COARSE)) {
        tp->tv_sec += board->calendar_step_s;
        board->calendar_reads++;
    }
    return result;
}

time_t time(time_t *timer)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_REALTIME, &now);
    if (timer)
        *timer = now.tv_sec;
    return now.tv_sec;
}
