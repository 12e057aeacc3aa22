/* libwb's timer without the rest of libwb, for C++11 or CUDA. The contracts are in libwb/wbTimer.h.
 *
 *   wbTime_start(Copy, "upload ", n, " floats");   ...   wbTime_stop(Copy, "upload ", n, " floats");
 *
 * Macros to define before including it:
 *   JSON_OUTPUT         print a line for each stop; with WB_USE_COURSERA, one report at exit instead
 *   WB_USE_CUDA         wait for the device before each clock read, as a .cu file does unless LAPSE_WB_NO_SYNC is set
 *   WB_USE_MPI          put the rank in each record
 *   WB_DEBUG            assert that each stop matches a timer */
#ifndef __WB_H__
#define __WB_H__

#ifndef __cplusplus
#error "wb.h is C++, as libwb is. In C, use <lapse/lapse.h>."
#endif

/* Programs count on libwb for these headers and names. */
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <iostream>
#include <sstream>
#include <string>
#include <vector>

using std::string;
using std::stringstream;
using std::vector;

#ifdef WB_USE_CUDA
#include <cuda_runtime.h>
#endif
#ifdef WB_USE_MPI
#include <mpi.h>
#endif

#define wbLine __LINE__
#define wbFile __FILE__
#define wbFunction __func__

#if defined(JSON_OUTPUT) && !defined(WB_USE_COURSERA)
#define wbLogger_printOnLog 1
#endif

#define LAPSE_WB_ALONE
#define LAPSE_WB_FUNCTION static inline __attribute__((unused))

/* The parts of a message. Each has a stream of its own, so a manipulator has no effect on the next. */
template <typename Value> inline string wbString(const Value &value)
{
    std::ostringstream stream;

    stream << value;
    return stream.str();
}

inline string wbString()
{
    return string();
}

inline string wbString(const char *text)
{
    return text ? text : "";
}

inline string wbString(const string &text)
{
    return text;
}

inline string wbString(bool value)
{
    return value ? "True" : "False";
}

template <typename Item> inline string lapse_wb_impl_item(const Item &item)
{
    return wbString(item);
}

inline string lapse_wb_impl_item(const string &text)
{
    string quoted = "\"";

    for (char letter : text)
        quoted.append(letter == '\\' ? 2 : 1, letter);
    return quoted + '"';
}

template <typename Item> inline string lapse_wb_impl_items(const vector<Item> &items)
{
    string joined = "{";

    for (size_t index = 0; index < items.size(); index++)
        joined.append(index ? ", " : "").append(lapse_wb_impl_item(items[index]));
    return joined + '}';
}

inline string wbString(const vector<int> &items)
{
    return lapse_wb_impl_items(items);
}

inline string wbString(const vector<double> &items)
{
    return lapse_wb_impl_items(items);
}

inline string wbString(const vector<string> &items)
{
    return lapse_wb_impl_items(items);
}

template <typename First, typename Second, typename... Rest>
inline string wbString(const First &first, const Second &second, const Rest &...rest)
{
    return wbString(first) + wbString(second, rest...);
}

/* 0 without WB_USE_MPI, and until MPI has started. */
LAPSE_WB_FUNCTION int wbMPI_getRank()
{
#ifdef WB_USE_MPI
    static thread_local int rank = 0; /* for after MPI_Finalize */
    int started = 0, ended = 0;

    if (MPI_Initialized(&started) == MPI_SUCCESS && started && MPI_Finalized(&ended) == MPI_SUCCESS && !ended)
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
#else
    return 0;
#endif
}

#include "libwb/wbTimer.h"
/* After its header. */
#include "libwb/wbTimer.cpp" /* NOLINT(bugprone-suspicious-include) */

#if defined(JSON_OUTPUT) && defined(WB_USE_COURSERA)
/* Not static, so that all the files of a program share one report. */
inline int lapse_wb_impl_report_at_exit()
{
    static const int arranged = atexit([] {
        std::cout << "==" << string(34, '$') << "\n{\n\"timer\":[" << wbTimer_toJSON()
                  << "],\n\"logger\":[],\n\"solution_exists\": false\n}" << std::endl;
    });

    return arranged;
}

static const int lapse_wb_impl_reporting __attribute__((unused)) = lapse_wb_impl_report_at_exit();
#endif

#endif
