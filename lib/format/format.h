/* The frame of a .lapse file, and the records about whole runs and processes. docs/format.md is the specification. */
#ifndef LAPSE_FORMAT_FORMAT_H
#define LAPSE_FORMAT_FORMAT_H

#include <signal.h>

#include "os/compiler.h"
#include "segment/terms.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "lapse needs a 64-bit little-endian machine"
#endif

#define FILE_MAGIC "\x89LAPSE\r\n"
#define FILE_MAGIC_BYTES 8
#define FILE_VERSION 1U

struct file_header {
    char magic[FILE_MAGIC_BYTES];
    uint64_t run_id;
    uint32_t version;
    uint32_t crc; /* of the bytes before it */
};

struct chunk_header {
    uint32_t type, length;
    uint64_t id; /* of the process; of the run in CHUNK_RUN */
    uint32_t payload_crc;
    uint32_t crc; /* of the bytes before it */
};

#define HEADER_BYTES 24
#define HEADER_CHECKED_BYTES 20
#define CHUNK_MAX_BYTES ((uint32_t)1 << 20)

_Static_assert(sizeof(struct file_header) == HEADER_BYTES && sizeof(struct chunk_header) == HEADER_BYTES, "no padding");

#define FOUR_LETTERS(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

enum chunk_type {
    CHUNK_RUN = FOUR_LETTERS('R', 'U', 'N', ' '),
    CHUNK_PROCESS = FOUR_LETTERS('P', 'R', 'O', 'C'), /* begins a snapshot */
    CHUNK_SITES = FOUR_LETTERS('S', 'I', 'T', 'E'),
    CHUNK_PATHS = FOUR_LETTERS('P', 'A', 'T', 'H'),
    CHUNK_THREADS = FOUR_LETTERS('T', 'H', 'R', 'D'),
    CHUNK_NODES = FOUR_LETTERS('N', 'O', 'D', 'E'),
    CHUNK_SERIES = FOUR_LETTERS('S', 'E', 'R', 'I'),
    CHUNK_LABELS = FOUR_LETTERS('L', 'A', 'B', 'L'),
    CHUNK_NOTES = FOUR_LETTERS('N', 'O', 'T', 'E'),
    CHUNK_PERIODS = FOUR_LETTERS('P', 'E', 'R', 'I'),
    CHUNK_MISSES = FOUR_LETTERS('M', 'I', 'S', 'S'),
    CHUNK_RINGS = FOUR_LETTERS('R', 'I', 'N', 'G'),
    CHUNK_KEPT = FOUR_LETTERS('K', 'E', 'P', 'T'),
    CHUNK_BINS = FOUR_LETTERS('B', 'I', 'N', 'S'),
    CHUNK_SHARES = FOUR_LETTERS('P', 'H', 'A', 'S'),
    CHUNK_TEAMS = FOUR_LETTERS('T', 'E', 'A', 'M'),
    CHUNK_LEDGERS = FOUR_LETTERS('L', 'E', 'D', 'G'),
    CHUNK_RANKS = FOUR_LETTERS('R', 'A', 'N', 'K'), /* stands outside any snapshot */
    CHUNK_TRACE = FOUR_LETTERS('T', 'R', 'A', 'C'), /* stands outside any snapshot */
    /* Likewise. */
    CHUNK_ENERGY = FOUR_LETTERS('E', 'N', 'R', 'G'),
    CHUNK_DONE = FOUR_LETTERS('D', 'O', 'N', 'E'), /* ends a snapshot */
    CHUNK_END = FOUR_LETTERS('E', 'N', 'D', ' '),  /* ends what a file header began */
};

enum snapshot_flag {
    SNAPSHOT_DAMAGED = 1,  /* the program wrote over its segment */
    SNAPSHOT_PARTIAL = 2,  /* some figures were in private memory, and died with the process */
    SNAPSHOT_LEFT_OUT = 4, /* taken at exit, while other threads still ran */
};

enum ring_flag {
    RING_ASYNC = 1,
    RING_OPEN = 2, /* still running when the ring was frozen */
    RING_FLAG_VALUES = 4,
};

/* A sampled node has so many more. */
#define ESTIMATE_FIELDS 5

/* The thread that stands for all ended threads that have no row of their own. */
#define SHARED_THREAD_NUMBER 0

/* How a run or a process went. Their records start with these fields. */
struct life {
    uint64_t start_unix_ns, wall_ns;
    enum ending ending;
    uint32_t status;
    uint64_t cpu_ns, peak_bytes; /* both 0 if unknown */
    uint32_t pid;
    const char *host, *command;
};

/* Of several endings, the one to show is the highest. When one rank crashes, the others are terminated. */
static inline int ending_interest(const struct life *life)
{
    if (life->ending == ENDING_SIGNAL && life->status != SIGTERM && life->status != SIGKILL)
        return 2;
    return life->ending != ENDING_EXIT || life->status != 0;
}

uint32_t crc32_of(const void *bytes, size_t length);

#endif
