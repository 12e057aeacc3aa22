/* A drop-in for OpenAirInterface's time_meas.h whose counters also appear in lapse's profile.
 * Build with `pkg-config --cflags --libs lapse-time-meas`; docs/time-meas.md lists what differs from upstream.
 *
 * A counter times one run at a time. Any thread may print or reset it meanwhile, but the fields are separate words: a
 * row may be out by the run that is ending, and a reset that lands inside a stop may miss a field.
 * "Gated" means that a function does nothing while opp_enabled is 0. Names with "impl" in them are not for use. */
#ifndef LAPSE_TIME_MEAS_H
#define LAPSE_TIME_MEAS_H

/* Callers count on getting all of these from here. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/types.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define LAPSE_TIME_MEAS_API __attribute__((visibility("default")))
#define LAPSE_TIME_MEAS_INLINE static inline __attribute__((unused))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The switch and the clock ---- */

/* Counters run while this is not 0. Later releases of OpenAirInterface know it by the second name. */
extern LAPSE_TIME_MEAS_API int opp_enabled;
#define cpu_meas_enabled opp_enabled

#define CPUMEAS_DISABLE 0
#define CPUMEAS_ENABLE 1
#define CPUMEAS_GETSTATE 2

/* Clears or sets opp_enabled, or for any other action leaves it. Returns its value. */
LAPSE_TIME_MEAS_API int cpumeas(int action);

/* Ticks a nanosecond; 0 until get_cpu_freq_GHz() or a printer has run. A positive value that the program stores here
 * is used for printing, but not for the profile. */
extern LAPSE_TIME_MEAS_API double cpu_freq_GHz;

/* Returns cpu_freq_GHz, setting it first if need be. Only a call in the library's first 5 ms waits, until their end. */
LAPSE_TIME_MEAS_API double get_cpu_freq_GHz(void);

typedef long long oai_cputime_t; /* in ticks of rdtsc_oai() */

/* Reads the CPU's time counter. The result has upstream's type on each CPU, for callers that print it. */
#if defined(__x86_64__) || defined(__i386__)
LAPSE_TIME_MEAS_INLINE unsigned long long rdtsc_oai(void)
{
    return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
LAPSE_TIME_MEAS_INLINE uint64_t rdtsc_oai(void)
{
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
#else
LAPSE_TIME_MEAS_API uint64_t lapse_now_ns(void);
LAPSE_TIME_MEAS_INLINE uint64_t rdtsc_oai(void)
{
    return lapse_now_ns();
}
#endif

/* ---- Counters ---- */

typedef void (*meas_printfunc_t)(const char *format, ...);

typedef struct {
    int msgid;                    /* a TIMESTAT_MSGID_ value */
    int timestat_id;              /* the meas_index of a registered counter */
    oai_cputime_t ts;             /* the time of a START or STOP */
    meas_printfunc_t displayFunc; /* where a DISPLAY goes */
} time_stats_msg_t;

struct notifiedFIFO_elt_s;

/* Zero it or pass it to reset_meas() before use. It owns nothing, so it may be copied and dropped freely. */
typedef struct time_stats {
    oai_cputime_t in;     /* when the last run started */
    oai_cputime_t diff;   /* the sum of the finished runs */
    oai_cputime_t p_time; /* the last of them */
    double diff_square;   /* the sum of their squares */
    oai_cputime_t max;    /* the longest */
    int trials;           /* their number; where it would overflow, it and both sums are halved */
    int meas_flag;        /* 1 while a run is open */

    /* For registered counters only. */
    char *meas_name;
    int meas_index;
    int meas_enabled;
    struct notifiedFIFO_elt_s *tpoolmsg; /* always NULL */
    time_stats_msg_t *tstatptr;

    /* The library checks these before each use, so they may hold anything. */
    uint64_t lapse_impl_ticket;    /* says where in the profile the runs go */
    oai_cputime_t lapse_impl_diff; /* `diff` as the library left it, which shows up changes by hand */
} time_stats_t;

LAPSE_TIME_MEAS_API void lapse_time_meas_impl_place(time_stats_t *ts, const char *expression, const char *file,
                                                    int line);
LAPSE_TIME_MEAS_API void lapse_time_meas_impl_stop(time_stats_t *ts, oai_cputime_t now);

/* Relaxed, here and for the fields: no other data is published through them. */
#define LAPSE_TIME_MEAS_IMPL_ON __atomic_load_n(&opp_enabled, __ATOMIC_RELAXED)

#ifdef __cplusplus
#define LAPSE_TIME_MEAS_IMPL_NOW static_cast<oai_cputime_t>(rdtsc_oai())
#else
#define LAPSE_TIME_MEAS_IMPL_NOW ((oai_cputime_t)rdtsc_oai())
#endif

/* Opens a run, or moves the start of the one that is open. Gated. Takes no lock. */
LAPSE_TIME_MEAS_INLINE void start_meas(time_stats_t *ts)
{
    if (LAPSE_TIME_MEAS_IMPL_ON) {
        __atomic_store_n(&ts->in, LAPSE_TIME_MEAS_IMPL_NOW, __ATOMIC_RELAXED);
        __atomic_store_n(&ts->meas_flag, 1, __ATOMIC_RELAXED);
    }
}

/* Ends the open run, if there is one, and adds it to the fields and the profile. Gated. Takes no lock. */
LAPSE_TIME_MEAS_INLINE void stop_meas(time_stats_t *ts)
{
    if (LAPSE_TIME_MEAS_IMPL_ON)
        lapse_time_meas_impl_stop(ts, LAPSE_TIME_MEAS_IMPL_NOW);
}

LAPSE_TIME_MEAS_INLINE time_stats_t *lapse_time_meas_impl_placed(const char *expression, const char *file, int line,
                                                                 time_stats_t *ts)
{
    /* Only the first start after a reset needs to say where it is. */
    if (LAPSE_TIME_MEAS_IMPL_ON && __atomic_load_n(&ts->diff, __ATOMIC_RELAXED) == 0)
        lapse_time_meas_impl_place(ts, expression, file, line);
    return ts;
}

/* Until a counter is printed, the profile shows it by the place of its first start. Only the argument is wrapped, so
 * start_meas stays a function whose address can be taken, and a call through a member of that name still works. */
#ifndef LAPSE_TIME_MEAS_NO_PLACES
#define start_meas(...) start_meas(lapse_time_meas_impl_placed(#__VA_ARGS__, __FILE__, __LINE__, __VA_ARGS__))
#endif

/* Zeroes the fields from `in` to `meas_flag`, which need not be initialised. An open run is forgotten.
 * The profile keeps the runs so far. */
LAPSE_TIME_MEAS_API void reset_meas(time_stats_t *ts);

/* Copies trials, diff, diff_square and max. Printing `dst` then names the runs of `src` in the profile. Gated. */
LAPSE_TIME_MEAS_API void copy_meas(time_stats_t *dst, const time_stats_t *src);

/* Adds trials, diff and diff_square, and keeps the larger max. If `src` holds a single run, the profile gets it as a
 * run of `dst`. Gated. Takes no lock. */
LAPSE_TIME_MEAS_API void merge_meas(time_stats_t *dst, const time_stats_t *src);

/* Returns the mean in microseconds, or 0 if there are no trials. */
LAPSE_TIME_MEAS_API double get_time_meas_us(const time_stats_t *ts);

/* ---- Printers. Each also gives `name` to the counter in the profile. A counter with no trials has no row. ---- */

/* Prints a row to stderr: mean, trials and max, or the long form if neither `total` nor `sf` is NULL. That has the sum
 * as a share of total's and the mean as a share of sf's; a share of nothing is 0.
 * A heading comes first, and again whenever the form changes. Gated. */
LAPSE_TIME_MEAS_API void print_meas(const time_stats_t *ts, const char *name, const time_stats_t *total,
                                    const time_stats_t *sf);

/* Like print_meas(), but into the `len` bytes at `out`, and not gated. Stores the lines that fit whole and, unless
 * `len` is 0, a terminator. Returns the length stored without that, so calls can be chained through one buffer.
 * The heading is left out if the call continues the thread's last buffer in the same form. */
LAPSE_TIME_MEAS_API size_t print_meas_log(const time_stats_t *ts, const char *name, const time_stats_t *total,
                                          const time_stats_t *sf, char *out, size_t len);

/* Prints the last run to `file`, in microseconds and in ticks. Gated. */
LAPSE_TIME_MEAS_API void print_meas_now(const time_stats_t *ts, const char *name, FILE *file);

/* Runs a statement and logs its microseconds with OpenAirInterface's LOG_W, which the caller must have included. */
#define timeIt(statement)                                                           \
    {                                                                               \
        time_stats_t lapse_impl_timed;                                              \
        reset_meas(&lapse_impl_timed);                                              \
        lapse_impl_timed.trials = 1;                                                \
        lapse_impl_timed.in = LAPSE_TIME_MEAS_IMPL_NOW;                             \
        statement;                                                                  \
        lapse_impl_timed.diff = LAPSE_TIME_MEAS_IMPL_NOW - lapse_impl_timed.in;     \
        LOG_W(UTIL, "%s: %.0f\n", #statement, get_time_meas_us(&lapse_impl_timed)); \
    }

/* ---- Registered counters. A message has taken effect when its call returns. None of this is gated. ---- */

#define TIMESTAT_MSGID_START 0
#define TIMESTAT_MSGID_STOP 1
#define TIMESTAT_MSGID_ENABLE 2
#define TIMESTAT_MSGID_DISABLE 3  /* also forgets an open run */
#define TIMESTAT_MSGID_DISPLAY 10 /* gives the name and the mean to displayFunc, unless that is NULL */
#define TIMESTAT_MSGID_END 11     /* as end_meas() */

#define CPUMEASUR_SECTION "cpumeasur"

#define MEASURE_ENABLED(ts) ((ts)->meas_enabled)
#define START_MEAS(ts) send_meas(ts, TIMESTAT_MSGID_START)
#define STOP_MEAS(ts) send_meas(ts, TIMESTAT_MSGID_STOP)

/* Makes the table, unless there is one: for 100 counters, or as many as TIME_MEAS_MAX_CPUMEASUR says. Thread-safe. */
LAPSE_TIME_MEAS_API void init_meas(void);

/* Returns a zeroed, and so disabled, counter with a copy of `name`, which the profile uses from its first message.
 * Returns NULL if there is no table, or no room or memory. Thread-safe. */
LAPSE_TIME_MEAS_API time_stats_t *register_meas(const char *name);

/* Sends a message, stamped now, about a registered counter; DISPLAY uses ts->tstatptr->displayFunc. Does nothing if
 * `ts` is NULL, and takes only ENABLE while it is disabled. START and STOP take no lock. */
LAPSE_TIME_MEAS_API void send_meas(time_stats_t *ts, int msgid);

/* Takes the place of pushing a message to upstream's measur_fifo. A negative id means every counter, except for START
 * and STOP; an unknown one is ignored. Thread-safe, by a lock that is not held while displayFunc runs. */
LAPSE_TIME_MEAS_API void lapse_time_meas_post(const time_stats_msg_t *message);

/* Frees the table and its counters, which no thread may use from then on. init_meas() may follow. */
LAPSE_TIME_MEAS_API void end_meas(void);

#ifdef __cplusplus
}
#endif

#endif
