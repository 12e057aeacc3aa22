/* The live memory of one process.
 *
 * A segment is a row of equal blocks. Block 0 is the header. Every other block belongs to one thread, which appends
 * records to it and is the only writer of their fields. A record is named by its place, its `ref`; 0 is none.
 * The recorder never takes an address or a size from here, so a program that scribbles on the segment spoils figures
 * but cannot be crashed by them. A reader trusts nothing. */
#ifndef LAPSE_SEGMENT_LAYOUT_H
#define LAPSE_SEGMENT_LAYOUT_H

#include <lapse/lapse.h>

#include "os/file.h"
#include "os/process.h"
#include "segment/histogram.h"
#include "segment/llm_terms.h"
#include "segment/terms.h"

#define SEGMENT_MAGIC UINT64_C(0x676573657370616c) /* "lapseseg" */
#define SEGMENT_VERSION 1U

#define BLOCK_BYTES ((size_t)32 << 10)
#define BLOCK_LINES ((uint32_t)(BLOCK_BYTES / CACHE_LINE_BYTES))
#define SEGMENT_MAX_BLOCKS 32768U /* 1 GiB */

/* Ids run past the public limits by the "(other)" paths and by races that were lost. */
#define SITE_ID_BITS 17
#define SITE_ID_LIMIT (1U << SITE_ID_BITS)
#define PATH_ID_LIMIT (4U * LAPSE_MAX_PATHS)
#define THREAD_LIMIT 16384U

/* ---- The header ---- */

/* Written once, before anything else. */
struct segment_identity {
    uint64_t process_id, run_id;
    uint64_t start_ns, start_unix_ns;
    uint64_t first_rate;
    struct file_version output_before; /* the output as the run found it */
    uint32_t pid;
    uint32_t clock_source, clock_mode;
    uint32_t rank_after; /* its rank in a parallel job, plus one; 0 outside any */
    char host[72];
    char program[64];
    char command[2048];
    char output[PATH_MAX]; /* absolute; where a recovered profile belongs */
};

/* Written by the process as it exits, or by its launcher afterwards. */
struct segment_ending {
    uint32_t how;    /* enum ending */
    uint32_t status; /* the exit status or the signal */
    uint64_t end_ns; /* for a lost process, when it was last seen alive */
    struct usage usage;
};

/* Where the process stands in a parallel job, once its runtime has said so. All zero until then. */
struct job_place {
    _Atomic uint64_t id; /* the same for all ranks */
    _Atomic uint32_t rank_after, ranks;
    _Atomic int64_t clock_offset_ns; /* what puts this host's calendar on that of the first rank */
    _Atomic uint64_t clock_error_ns;
};

#define RULE_SLOTS 64
#define RULE_BYTES 128
#define MOST_MISSES 32

/* A slot of the incident table: how bad the miss was, then the incident's serial number. 0 is empty. */
#define INCIDENT_SERIAL(slot) ((uint32_t)(slot))

/* See segment/control.h. */
struct control {
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t epoch;
    _Atomic uint64_t pause, changed_ns, reset_ns;
    _Atomic uint64_t rule_epoch, rule_count;
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t incidents[2 * MOST_MISSES];
    struct rule {
        _Atomic uint64_t verdict; /* its place among the changes, then a bit for on; 0 until it is written */
        _Atomic uint64_t pattern[RULE_BYTES / 8];
    } rules[RULE_SLOTS];
};

/* What the process measured for an empty span. The last three are 0 without a budget. */
struct span_costs {
    _Atomic uint32_t ordered_ps, fast_ps;
    _Atomic uint32_t counted_ps, sample_ps; /* in sampled gear, a run that is skipped and one that is timed */
    _Atomic uint32_t empty_sample_ticks;    /* how long the latter reads as */
};

struct segment_header {
    uint64_t magic;
    uint32_t version, version_check; /* the second is the complement of the first */
    uint64_t identity_hash;
    struct segment_identity identity;
    struct segment_ending ending;
    _Atomic uint64_t rate;    /* the best so far */
    _Atomic uint64_t dropped; /* by any thread, with an atomic add */
    struct span_costs costs;
    _Atomic uint32_t budget_ppm;
    _Atomic uint32_t spilled;       /* some blocks are in private memory */
    _Atomic uint32_t saved;         /* the process wrote its own profile */
    _Atomic uint64_t trace_tickets; /* how many pages of kept spans have been begun */
    _Atomic uint64_t phase_site, phase_since_ns;
    struct job_place job;
    struct control control;
};

/* ---- Records ---- */

enum record_tag {
    RECORD_SITE = 0x6c610001,
    RECORD_PATH,
    RECORD_THREAD,
    RECORD_NODE,
    RECORD_OCTAVE,
    RECORD_SERIES,
    RECORD_LABEL,
    RECORD_NOTE,
    RECORD_FREEZE,
    RECORD_TRACE,
    RECORD_BINS,
    RECORD_PHASE,
    RECORD_TEAM,
    RECORD_LEDGER,
};

/* A record exists from the release store of its tag. A zero tag ends the block. */
struct record {
    _Atomic uint32_t tag;
    uint32_t lines;
};

#define SITE_PUBLIC_FLAGS (LAPSE_MANGLED | LAPSE_LAUNCH | LAPSE_KEEP)

/* In a segment only: lapse's own spans, which measure what a span costs. */
#define SITE_CALIBRATION (1U << 31)

#define SITE_FILE_BYTES 1024
#define SITE_WORD_BYTES 64

struct site_record {
    struct record record;
    uint32_t id, kind, line, flags;
    uint32_t renames; /* of two records with one id, the one with more counts */
    uint64_t deadline_ns;
    char texts[]; /* name, file, unit and category, each with its NUL */
};

/* A parent's id is below its children's; 0 is the top. Two threads may both write a site or a path. */
struct path_record {
    struct record record;
    uint32_t id, parent, site;
};

/* Frame 0 is the top of the tree, and one more holds "(too deep)". */
#define STACK_FRAMES (LAPSE_MAX_DEPTH + 2)
#define RING_ENTRIES 256U

/* A thread's position is its count of finished spans and its depth in one word, so one store ends a span. */
#define DEPTH_BITS 10
#define POSITION_DEPTH(position) ((uint32_t)(position) & ((1U << DEPTH_BITS) - 1))
#define POSITION_FINISHED(position) ((position) >> DEPTH_BITS)

/* A frame that is not timed has a begin of 0. */
struct open_span {
    _Atomic uint64_t node, begin_ticks, child_ticks;
};

/* For an async node, these are nanoseconds. */
struct finished_span {
    _Atomic uint64_t node, end_ticks, ticks, self_ticks;
};

enum thread_state {
    THREAD_LIVE,
    THREAD_ENDED,   /* it keeps its own row */
    THREAD_RETIRED, /* all of its nodes belong to the row of ended threads, and the record awaits reuse */
};

#define THREAD_NAME_WORDS 8

/* The ring is a write-ahead log. Span number n, counted from 1, is in ring[n % RING_ENTRIES] once the position says
 * that n have finished. It is folded into its node when the next one ends, so a reader folds the last itself. */
struct thread_record {
    struct record record;
    uint32_t number; /* from 1 */
    _Atomic uint32_t state, thread_id;
    _Atomic uint64_t earlier_threads; /* that used this record before */
    _Atomic uint64_t start_ns, end_ns;
    _Atomic uint64_t paired_ticks, paired_ns; /* one moment on both clocks, since the last jump */
    _Atomic uint64_t stamp_ns;                /* of the latest event that is not in ticks */
    _Atomic uint64_t reset_ns;   /* of the last reset that it applied; until it has, its nodes count as empty */
    _Atomic uint64_t paused_ns;  /* how much of the process's pauses it has taken out of its spans' self time */
    _Atomic uint64_t bin_edge;   /* the end of its open bin; see segment/bins.h */
    _Atomic uint64_t phase_site; /* whose figures its nodes are gathering */
    _Atomic uint64_t given_name[THREAD_NAME_WORDS];
    _Atomic uint64_t system_name[SYSTEM_THREAD_NAME_BYTES / 8]; /* any thread may refresh this */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t position;
    _Atomic uint64_t kept, kept_dropped; /* the first includes the second */
    _Alignas(32) struct finished_span ring[RING_ENTRIES];
    struct open_span stack[STACK_FRAMES];
};

struct edge_totals {
    _Atomic uint64_t self_ticks, count;
};

/* What a sampled node has of the runs that it did not time. See lib/record/sample.c. */
struct estimate_sums {
    _Atomic uint64_t ticks, samples;
    _Atomic uint64_t wanted_ticks;  /* what the first would be with no limit on a sample or on what its parent gives */
    _Atomic uint64_t largest_ticks; /* the most that one sample stood for; 0 if the node was never sampled */
    struct wide_sum variance;
};

/* One thread's figures for one path. Figures only grow, but for the self time that a sampled child claims, even
 * when a new thread reuses the record: `baseline` is then a copy of them as that thread found them, and only the least
 * and the most start afresh. */
struct node_record {
    struct record record;
    uint32_t path;
    uint16_t thread, depth;
    uint32_t flags;
    _Atomic uint32_t newest_octave, baseline;
    _Atomic uint64_t untimed, missed, odd_total_high;
    _Atomic uint64_t fast_runs; /* while in fast gear, this plus `timed` */
    _Atomic uint32_t in_fast_gear;

    /* The sums are of odd numbers, 2 * ticks + 1, so the lowest bit of each tells whether it has as many spans as
     * `timed` or one more. A fold adds to the total first and to `timed` last, and a reader can finish it. */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t timed;
    _Atomic uint64_t position; /* of the thread, when the last span here finished */
    _Atomic uint64_t odd_total, odd_self;
    struct wide_sum odd_squares;
    _Atomic uint64_t min_ticks, max_ticks;

    _Atomic uint64_t max_end_ticks;
    struct wide_sum work;
    /* Async spans begun less those ended here, and likewise their begin times. They wrap, and only their sums over
     * all threads mean anything. */
    _Atomic uint64_t async_balance, async_begin_sum_ns;

    /* The least and the most above start afresh in each phase. These are of the earlier ones. */
    _Atomic uint64_t earlier_min_ticks, earlier_max_ticks, earlier_max_end_ticks;
    _Atomic uint32_t newest_phase, bins;
    _Atomic uint64_t first_edge, last_edge; /* that it has closed; the last is 0 for none */
    struct edge_totals last_totals;
    struct estimate_sums estimate;
};

#define MOST_BINS 256U
#define BIN_SLOTS (MOST_BINS + 1)

/* See segment/bins.h. */
struct bin_record {
    struct record record;
    struct edge_totals totals[BIN_SLOTS];
};

/* What a node gained in one phase, up to when its thread last left that. Site 0 is no phase. */
struct phase_record {
    struct record record;
    uint32_t site, older;
    _Atomic uint64_t count, total_ticks, self_ticks, min_ticks, max_ticks;
};

/* The runs of one operation that one thread was the last to finish. */
struct team_record {
    struct record record;
    uint32_t path;
    _Atomic uint64_t reset_ns; /* as in thread_record */
    _Atomic uint64_t fields[TEAM_FIELDS];
};

/* See segment/llm_terms.h. */
struct ledger_record {
    struct record record;
    uint32_t path, site;       /* the second is 0 for the steps themselves */
    _Atomic uint64_t reset_ns; /* as in thread_record */
    _Atomic uint64_t fields[LEDGER_FIELDS];
};

/* Octaves from TICK_OCTAVES up hold the carries of the ones below. */
#define CARRY_BITS 31
struct octave_record {
    struct record record;
    uint32_t node, older, octave;
    _Atomic uint32_t counts[OCTAVE_BUCKETS];
};

#define SERIES_SAMPLES 56U

/* A mark or a gauge on one thread. Values are the bits of doubles. Every `stride`-th is kept as a sample, and the
 * stride doubles when the samples are full. */
struct series_record {
    struct record record;
    uint32_t site, type;
    _Atomic uint64_t count, stride, kept;
    _Atomic uint64_t reset_ns; /* as in thread_record */
    _Atomic uint64_t last_ns, last, least, most, sum;
    struct series_sample {
        _Atomic uint64_t at_ns, value;
    } samples[SERIES_SAMPLES];
};

#define LABEL_WORDS 123
#define LABEL_MAX_BYTES 980

/* The value is values[version % 2]; the other one is written next. */
struct label_record {
    struct record record;
    uint32_t key_site;
    _Atomic uint64_t version, set_ns;
    _Atomic uint64_t values[2][LABEL_WORDS];
};

struct note_record {
    struct record record;
    uint32_t code, site;
    _Atomic uint64_t count;
};

#define LONG_SPANS 16U
#define FROZEN_FRAMES 32U
#define UNKNOWN_CPU UINT64_MAX

/* One thread's latest spans when an incident came. It counts while the control's table holds its serial. */
struct freeze_record {
    struct record record;
    uint32_t thread;
    _Atomic uint64_t serial; /* 0 while the rest changes */
    _Atomic uint64_t paired_ticks, paired_ns, thread_start_ns, frozen_ticks;

    /* On the thread where it happened, one of the first two is set. */
    _Atomic uint64_t node, reason_site;
    _Atomic uint64_t end_ticks, ticks, deadline_ns, tag;
    _Atomic uint64_t cpu_ns, waits, preemptions, faults;

    _Atomic uint64_t finished, frame_count;
    struct finished_span ring[RING_ENTRIES], long_spans[LONG_SPANS];
    struct open_span frames[FROZEN_FRAMES]; /* the innermost ones */
};

#define TRACE_WORDS ((BLOCK_BYTES - 2 * CACHE_LINE_BYTES) / 8)

/* See segment/trace_page.h. */
struct trace_record {
    struct record record;
    uint32_t thread;
    _Atomic uint64_t ticket;      /* orders the pages; 0 while one is being turned */
    _Atomic uint64_t first_index; /* how many spans its thread had kept, or failed to, before it */
    _Atomic uint64_t used;
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t drained; /* the one field that the drain writes */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t words[TRACE_WORDS];
};

_Static_assert(sizeof(struct trace_record) == BLOCK_BYTES, "the drain finds pages at the starts of blocks");
_Static_assert(sizeof(struct segment_header) <= BLOCK_BYTES, "the header is one block");
_Static_assert(sizeof(struct thread_record) <= BLOCK_BYTES, "a record lies within one block");

_Static_assert(STACK_FRAMES < 1 << DEPTH_BITS, "the depth fits its bits");

/* Text that changes while others read it is kept in words. `text` has 8 bytes for each. */
static inline void words_store(_Atomic uint64_t *words, size_t count, const char *text)
{
    for (size_t at = 0; at < count; at++) {
        uint64_t word;
        __builtin_memcpy(&word, text + at * sizeof word, sizeof word);
        poke(words[at], word);
    }
}

static inline void words_load(const _Atomic uint64_t *words, size_t count, char *text)
{
    for (size_t at = 0; at < count; at++) {
        uint64_t word = peek(words[at]);
        __builtin_memcpy(text + at * sizeof word, &word, sizeof word);
    }
    text[count * sizeof *words - 1] = '\0';
}

#endif
