/* What libwb does with the timer before main() and at exit. */
#include <stdio.h>
#include <stdlib.h>

#include "wb.h"

static wbTimer_t list;

static void after_exit_handler()
{
    wbTime_start(IO, "late");
    wbTime_stop(IO, "late");
    wbTimer_delete(list);
}

static void exit_handler()
{
    printf("[%s]\n", wbTimer_toJSON().c_str());
    _timer = nullptr;
}

__attribute__((constructor)) static void begin()
{
    _hrtime();
    _timer = list = wbTimer_new();
    atexit(after_exit_handler);
    atexit(exit_handler);
}
