/* libwb's timer on top of lapse. This file and wbTimer.cpp take the place of their namesakes in a libwb tree, which is
 * then linked with `pkg-config --libs lapse-wb`. Programs include <wb.h>, not this file.
 *
 * Every function is thread-safe and works before main() and during exit. None is for signal handlers. */
#ifndef __WB_TIMER_H__
#define __WB_TIMER_H__

#include <stddef.h>
#include <stdint.h>

typedef struct st_wbTimerNode_t *wbTimerNode_t;
typedef struct st_wbTimer_t *wbTimer_t;

typedef enum en_wbTimerKind_t {
    wbTimerKind_Generic,
    wbTimerKind_IO,
    wbTimerKind_GPU,
    wbTimerKind_Copy,
    wbTimerKind_Driver,
    wbTimerKind_CopyAsync,
    wbTimerKind_Compute,
    wbTimerKind_CPUGPUOverlap
} wbTimerKind_t;

#define LAPSE_WB_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* The list that new timers join. There is one from the start, which is also used while this is null. */
extern LAPSE_WB_API wbTimer_t _timer;

/* Names with "impl" in them are for wbTimer.cpp. The library is C, so that it suits any C++ compiler and runtime. */
struct lapse_wb_impl_call {
    int kind, line;
    const char *file, *function, *message;
    size_t message_bytes;
};

LAPSE_WB_API uint64_t lapse_wb_impl_now(void);
LAPSE_WB_API wbTimer_t lapse_wb_impl_new(void);
LAPSE_WB_API void lapse_wb_impl_delete(wbTimer_t list);
LAPSE_WB_API wbTimerNode_t lapse_wb_impl_start(const struct lapse_wb_impl_call *call, int rank);

/* Returns whether a timer matched. If so, and `line` is not null, sets it to the line to print. */
LAPSE_WB_API int lapse_wb_impl_stop(const struct lapse_wb_impl_call *call, char **line);

/* These texts, and that line, are null without memory, and are freed by the last call. */
LAPSE_WB_API char *lapse_wb_impl_json(wbTimer_t list);
LAPSE_WB_API char *lapse_wb_impl_xml(wbTimer_t list);
LAPSE_WB_API void lapse_wb_impl_free(char *text);

#ifdef __cplusplus
}

#include <string>

/* Inside libwb the functions are compiled once, with libwb's settings; alone, in each file with that file's. */
#ifndef LAPSE_WB_FUNCTION
#define LAPSE_WB_FUNCTION
#endif

/* Returns CLOCK_MONOTONIC in nanoseconds, without waiting for the device. */
LAPSE_WB_FUNCTION uint64_t _hrtime(void);

/* Returns an empty list, to assign to _timer; null without memory. */
LAPSE_WB_FUNCTION wbTimer_t wbTimer_new(void);

/* Frees a list, or does nothing for null. Its open timers can no longer be stopped. */
LAPSE_WB_FUNCTION void wbTimer_delete(wbTimer_t timer);

/* Return the records of a list, by default _timer, in order of start; "" for null. An open timer ends now.
 * The JSON is the items of an array without its brackets. */
LAPSE_WB_FUNCTION std::string wbTimer_toJSON(wbTimer_t timer);
LAPSE_WB_FUNCTION std::string wbTimer_toJSON();
LAPSE_WB_FUNCTION std::string wbTimer_toXML(wbTimer_t timer);
LAPSE_WB_FUNCTION std::string wbTimer_toXML();

/* Open a timer, whose parent is the newest that is open on this thread. The strings are copied.
 * The result is opaque, and null without memory. */
LAPSE_WB_FUNCTION wbTimerNode_t wbTimer_start(wbTimerKind_t kind, const char *file, const char *fun, int line);
LAPSE_WB_FUNCTION wbTimerNode_t wbTimer_start(wbTimerKind_t kind, std::string msg, const char *file, const char *fun,
                                              int line);

/* Close the newest open timer of this kind and message, on this thread if it has one, else on any. An empty message
 * matches any. With no match they say so on stderr, once for each place, and assert if WB_DEBUG is defined. */
LAPSE_WB_FUNCTION void wbTimer_stop(wbTimerKind_t kind, const char *file, const char *fun, int line);
LAPSE_WB_FUNCTION void wbTimer_stop(wbTimerKind_t kind, std::string msg, const char *file, const char *fun, int line);

/* The kind is a bare word, such as Copy. The values after it, joined as by <<, are the message. */
#define wbTime_start(kind, ...) wbTimer_start(wbTimerKind_##kind, wbString(__VA_ARGS__), wbFile, wbFunction, wbLine)
#define wbTime_stop(kind, ...) wbTimer_stop(wbTimerKind_##kind, wbString(__VA_ARGS__), wbFile, wbFunction, wbLine)

#endif
#endif
