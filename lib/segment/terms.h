/* Words that the segment, the file and the profile share. The numbers are stored in files: append only. */
#ifndef LAPSE_SEGMENT_TERMS_H
#define LAPSE_SEGMENT_TERMS_H

#include <stdint.h>

#define NO_TAG UINT64_MAX

/* A budget is in parts of this. */
#define WHOLE_PPM 1000000U

enum ending {
    ENDING_LOST, /* gone, and nobody saw how */
    ENDING_EXIT,
    ENDING_SIGNAL,
    ENDING_RUNNING,
};

enum clock_mode {
    CLOCK_MODE_AUTO,
    CLOCK_MODE_ORDERED,
    CLOCK_MODE_FAST,
    CLOCK_MODE_SYSTEM,
};

enum note_code {
    NOTE_TEXT,          /* the site's name is the note */
    NOTE_NEVER_ENDED,   /* a span was ended for the program */
    NOTE_STRAY_END,     /* an end with no span to end; the site is where it happened */
    NOTE_CROSSED_SCOPE, /* a scope outlived its parent, or ended on another thread */
    NOTE_CLOCK_JUMP,
    NOTE_BACKWARD_SPAN, /* lapse_span_add() with its end before its begin */
    NOTE_TOO_MANY_NAMES,
    NOTE_TOO_MANY_PATHS,
    NOTE_TOO_DEEP,
    NOTE_RESERVE_SPENT, /* real-time mode ran out of the memory that it had touched */
    NOTE_TOO_MANY_BINS,
    NOTE_CODES,
};

enum series_type {
    SERIES_MARK,
    SERIES_GAUGE,
    SERIES_PHASE, /* a sample is the end of one stretch of it, and its length in nanoseconds */
    SERIES_TALLY, /* only a sum, which a report shows in a section of its own; see segment/devices.h */
};

#define TEAM_NAMED_MEMBERS 256

enum team_field {
    TEAM_RUNS,
    TEAM_SHORT_RUNS, /* that some member did not finish */
    TEAM_MEMBERS,    /* the most of any run */
    TEAM_FINISHED,
    TEAM_SLOWEST_NS,
    TEAM_LONGEST_NS, /* the most of any run */
    TEAM_WORK_NS,
    TEAM_LOST_NS,
    TEAM_CAUSED_NS, /* for each member, the time lost in the runs in which it was the slowest */
    TEAM_FIELDS = TEAM_CAUSED_NS + TEAM_NAMED_MEMBERS,
};

enum node_flag {
    NODE_ASYNC = 1,     /* async or timed elsewhere: in nanoseconds, and no part of its thread's time */
    NODE_RECURSIVE = 2, /* within a span of the same site, whose total holds this time already */
    NODE_CONTEXT = 4,   /* segment only: a place in the tree that this thread does not time */
    NODE_BASELINE = 8,  /* segment only: see node_record */
    NODE_PERIOD = 16,   /* its "spans" are the intervals between the starts of its path; if async, any measure */
};

#endif
