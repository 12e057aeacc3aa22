/* The part of the timer that depends on C++ or on the macros that libwb is built with. See wbTimer.h. */
#ifndef LAPSE_WB_ALONE
#include "wb.h"
#endif

#include <cassert>
#include <iostream>
#include <memory>

static inline void lapse_wb_impl_wait_for_device()
{
#if defined(WB_USE_CUDA) || (defined(LAPSE_WB_ALONE) && defined(__CUDACC__) && !defined(LAPSE_WB_NO_SYNC))
    cudaDeviceSynchronize();
#endif
}

static inline std::string lapse_wb_impl_take(char *text)
{
    const std::unique_ptr<char, void (*)(char *)> owner(text, lapse_wb_impl_free);

    return text ? text : "";
}

LAPSE_WB_FUNCTION uint64_t _hrtime(void)
{
    return lapse_wb_impl_now();
}

LAPSE_WB_FUNCTION wbTimer_t wbTimer_new(void)
{
    lapse_wb_impl_wait_for_device();
    return lapse_wb_impl_new();
}

LAPSE_WB_FUNCTION void wbTimer_delete(wbTimer_t timer)
{
    lapse_wb_impl_delete(timer);
}

LAPSE_WB_FUNCTION std::string wbTimer_toJSON(wbTimer_t timer)
{
    lapse_wb_impl_wait_for_device();
    return lapse_wb_impl_take(lapse_wb_impl_json(timer));
}

LAPSE_WB_FUNCTION std::string wbTimer_toJSON()
{
    return wbTimer_toJSON(_timer);
}

LAPSE_WB_FUNCTION std::string wbTimer_toXML(wbTimer_t timer)
{
    lapse_wb_impl_wait_for_device();
    return lapse_wb_impl_take(lapse_wb_impl_xml(timer));
}

LAPSE_WB_FUNCTION std::string wbTimer_toXML()
{
    return wbTimer_toXML(_timer);
}

/* NOLINTBEGIN(performance-unnecessary-value-param): with libwb's own signatures, compiled labs only need linking */
LAPSE_WB_FUNCTION wbTimerNode_t wbTimer_start(wbTimerKind_t kind, std::string msg, const char *file, const char *fun,
                                              int line)
{
    const lapse_wb_impl_call call = {kind, line, file, fun, msg.data(), msg.size()};

    lapse_wb_impl_wait_for_device();
    return lapse_wb_impl_start(&call, wbMPI_getRank());
}

LAPSE_WB_FUNCTION void wbTimer_stop(wbTimerKind_t kind, std::string msg, const char *file, const char *fun, int line)
{
    const lapse_wb_impl_call call = {kind, line, file, fun, msg.data(), msg.size()};

    lapse_wb_impl_wait_for_device();
#ifdef wbLogger_printOnLog
    char *text = nullptr;
    const int matched = lapse_wb_impl_stop(&call, &text);

    std::cout << lapse_wb_impl_take(text) << std::flush; /* in one piece, so that threads do not mix their lines */
#else
    const int matched = lapse_wb_impl_stop(&call, nullptr);
#endif
#ifdef WB_DEBUG
    assert(matched);
#endif
    (void)matched;
}
/* NOLINTEND(performance-unnecessary-value-param) */

LAPSE_WB_FUNCTION wbTimerNode_t wbTimer_start(wbTimerKind_t kind, const char *file, const char *fun, int line)
{
    return wbTimer_start(kind, std::string(), file, fun, line);
}

LAPSE_WB_FUNCTION void wbTimer_stop(wbTimerKind_t kind, const char *file, const char *fun, int line)
{
    wbTimer_stop(kind, std::string(), file, fun, line);
}
