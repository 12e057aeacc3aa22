#include "segment/view.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/rate.h"
#include "os/shared.h"
#include "text/hash.h"

#define LONGEST_RUN_NS (NS_PER_S * 3600 * 24 * 365 * 50)
#define LARGEST_COST_PS 1000000000U

static size_t least_record_bytes(uint32_t tag)
{
    static const size_t bytes[] = {
        sizeof(struct site_record),  sizeof(struct path_record),   sizeof(struct thread_record),
        sizeof(struct node_record),  sizeof(struct octave_record), sizeof(struct series_record),
        sizeof(struct label_record), sizeof(struct note_record),   sizeof(struct freeze_record),
        sizeof(struct trace_record), sizeof(struct bin_record),    sizeof(struct phase_record),
        sizeof(struct team_record),  sizeof(struct ledger_record),
    };

    return tag - RECORD_SITE < COUNT_OF(bytes) ? bytes[tag - RECORD_SITE] : SIZE_MAX;
}

static void read_control(struct segment_view *view, const struct control *control, uint64_t now_ns)
{
    char pattern[RULE_BYTES];
    size_t length = 0;

    view->control = control_read(control, now_ns);
    for (size_t slot = 0; slot < COUNT_OF(view->incidents); slot++)
        view->incidents[slot] = INCIDENT_SERIAL(peek(control->incidents[slot]));
    for (size_t index = 0; index < RULE_SLOTS && length < sizeof view->switched; index++)
        if (control_rule(control, index, pattern))
            length += (size_t)snprintf(view->switched + length, sizeof view->switched - length, "%s'%s'",
                                       length ? ", " : "", pattern);
}

static void read_job(struct segment_view *view, const struct job_place *job)
{
    uint32_t rank_after = peek(job->rank_after), ranks = peek(job->ranks);
    int64_t offset_ns = peek(job->clock_offset_ns);

    if (rank_after == 0 || rank_after > ranks || ranks > INT32_MAX || offset_ns > (int64_t)LONGEST_RUN_NS ||
        offset_ns < -(int64_t)LESSER(LONGEST_RUN_NS, view->identity.start_unix_ns))
        return;
    view->identity.rank_after = rank_after;
    view->identity.start_unix_ns += (uint64_t)offset_ns;
    view->clock_offset_ns = offset_ns;
    view->job_id = peek(job->id);
    view->ranks = ranks;
    view->clock_error_ns = peek(job->clock_error_ns);
}

static void read_changing_fields(struct segment_view *view, const struct segment_header *header)
{
    uint64_t first_rate = view->identity.first_rate, rate = peek(header->rate);
    const struct span_costs *costs = &header->costs;
    struct view_costs read = {peek(costs->ordered_ps),         peek(costs->fast_ps),
                              peek(costs->counted_ps),         peek(costs->sample_ps),
                              peek(costs->empty_sample_ticks), peek(header->budget_ppm)};
    uint32_t largest_ps = GREATER(GREATER(read.ordered_ps, read.fast_ps), GREATER(read.counted_ps, read.sample_ps));

    /* Pairs with the increment in turn_page(). */
    view->trace_tickets = atomic_load(&header->trace_tickets);
    read_control(view, &header->control, view->ending.end_ns);
    if (rate < first_rate / 2 || rate / 2 > first_rate || largest_ps > LARGEST_COST_PS || read.budget_ppm > WHOLE_PPM) {
        view->damaged = true;
        view->rate = first_rate;
        return;
    }
    view->rate = rate;
    view->phase_site = (uint32_t)peek(header->phase_site);
    view->phase_since_ns = peek(header->phase_since_ns);
    read_job(view, &header->job);
    view->dropped = peek(header->dropped);
    view->costs = read;
}

int view_of_own(struct segment_view *view, const struct segment *segment)
{
    *view = (struct segment_view){.identity = segment->identity, .changing = true, .fd = -1};
    view->ending = (struct segment_ending){ENDING_RUNNING, 0, clock_now_ns(), usage_of_self()};
    read_changing_fields(view, segment->header);
    for (uint32_t number = 0, count = peek(segment->block_count); number < count; number++) {
        /* Pairs with the release in take_block(). */
        const char *block = atomic_load_explicit(&segment->blocks[number], memory_order_acquire);
        buffer_append(&view->blocks, &block, sizeof block);
    }
    return view->blocks.failed ? -ENOMEM : 0;
}

/* A segment never leaves its machine, so the clock here is the best guess at the one it used. */
static void guess_identity(struct segment_view *view)
{
    enum clock_source source = clock_best_source();
    uint64_t rate = rate_estimate(source);

    view->damaged = true;
    view->identity = (struct segment_identity){.clock_source = source, .first_rate = rate ? rate : RATE_ONE};
    snprintf(view->identity.program, sizeof view->identity.program, "unknown");
}

static void read_header(struct segment_view *view, const struct segment_header *header)
{
    struct segment_identity *identity = &view->identity;
    const struct segment_ending *ending = &header->ending;

    *identity = header->identity;
    if (hash_bytes(identity, sizeof *identity) != header->identity_hash || identity->first_rate == 0) {
        guess_identity(view);
        view->rate = identity->first_rate;
        view->trace_tickets = UINT64_MAX;
        return;
    }
    identity->host[sizeof identity->host - 1] = '\0';
    identity->program[sizeof identity->program - 1] = '\0';
    identity->command[sizeof identity->command - 1] = '\0';
    identity->output[sizeof identity->output - 1] = '\0';
    view->saved = peek(header->saved) == 1;
    view->partial = peek(header->spilled) == 1;
    if (ending->how <= ENDING_SIGNAL && subtract_or_zero(ending->end_ns, identity->start_ns) < LONGEST_RUN_NS)
        view->ending = *ending;
    else
        view->damaged = true;
    if (view->changing && view->ending.how == ENDING_LOST)
        view->ending = (struct segment_ending){.how = ENDING_RUNNING, .end_ns = clock_now_ns()};
    read_changing_fields(view, header);
}

/* Only blocks that have pages are touched: reading a hole would allocate it, and fault on a full tmpfs. */
static int map_blocks(struct segment_view *view, int fd)
{
    const off_t block_bytes = BLOCK_BYTES, file_end = SEGMENT_MAX_BLOCKS * BLOCK_BYTES;
    struct buffer present = {0};
    size_t mapped_before = view->mapped_bytes;

    for (off_t start, end = block_bytes; (start = lseek(fd, end, SEEK_DATA)) >= 0 && start < file_end;) {
        end = lseek(fd, start, SEEK_HOLE);
        if (end <= start)
            break;
        for (off_t at = ROUND_UP(start, block_bytes); at + block_bytes <= LESSER(end, file_end); at += block_bytes) {
            buffer_append(&present, &at, sizeof at);
            view->mapped_bytes = (size_t)(at + block_bytes);
        }
    }
    int error = present.failed ? -ENOMEM : 0;

    if (!error && view->mapped_bytes > 0) {
        /* A mapping that grows keeps its pages, which a reader that comes often would fault in again. */
        void *mapping = view->mapping ? mremap(view->mapping, mapped_before, view->mapped_bytes, MREMAP_MAYMOVE)
                                      : mmap(NULL, view->mapped_bytes, PROT_READ, MAP_SHARED, fd, 0);
        const char **blocks = buffer_grow(&view->blocks, view->mapped_bytes / BLOCK_BYTES * sizeof *blocks);

        view->mapping = mapping == MAP_FAILED ? view->mapping : mapping;
        error = mapping != MAP_FAILED && blocks ? 0 : -ENOMEM;
        mapped_before = mapping == MAP_FAILED ? mapped_before : view->mapped_bytes;
        for (size_t index = 0; !error && index < BUFFER_COUNT(&present, off_t); index++) {
            off_t at = BUFFER_ITEMS(&present, off_t)[index];
            blocks[at / block_bytes] = (const char *)mapping + at;
        }
    }
    view->mapped_bytes = mapped_before;
    buffer_free(&present);
    return error;
}

int view_refresh(struct segment_view *view)
{
    struct segment_header header = {0};
    struct segment_name name = {view->identity.run_id, view->identity.process_id};
    struct stat status;

    /* In this order, so that the blocks hold all that the header tells of. */
    view->changing = shared_owner_lives(view->fd);
    if (pread(view->fd, &header, sizeof header, 0) < 0 || fstat(view->fd, &status) != 0)
        return -errno;
    if (header.magic == SEGMENT_MAGIC && header.version == ~header.version_check && header.version != SEGMENT_VERSION)
        return -EPROTO;
    if (view->file_bytes != (uint64_t)status.st_blocks * 512) {
        view->blocks.length = 0;

        int error = map_blocks(view, view->fd);

        if (error)
            return error;
        view->file_bytes = (uint64_t)status.st_blocks * 512;
    }
    if (header.magic == 0 && view->blocks.length == 0)
        return -ENODATA;
    read_header(view, &header);
    view->identity.run_id = name.run_id;
    view->identity.process_id = name.process_id;
    return 0;
}

int view_of_file(struct segment_view *view, int fd, struct segment_name name)
{
    *view = (struct segment_view){.identity = {.run_id = name.run_id, .process_id = name.process_id}, .fd = fd};
    return view_refresh(view);
}

void view_close(struct segment_view *view)
{
    if (view->mapping)
        munmap(view->mapping, view->mapped_bytes);
    view->mapping = NULL;
    view->mapped_bytes = view->file_bytes = 0;
    buffer_free(&view->blocks);
}

static const struct record *record_at(const struct segment_view *view, uint64_t ref)
{
    uint64_t number = ref / BLOCK_LINES;

    if (number >= BUFFER_COUNT(&view->blocks, const char *))
        return NULL;

    const char *block = BUFFER_ITEMS(&view->blocks, const char *)[number];

    return block ? (const void *)(block + ref % BLOCK_LINES * CACHE_LINE_BYTES) : NULL;
}

static uint32_t tag_of(const struct record *record)
{
    /* Pairs with the release in record_publish(). */
    return atomic_load_explicit(&record->tag, memory_order_acquire);
}

/* The record's length in lines, or 0 if that is impossible. */
static uint32_t sound_lines(const struct record *record, uint64_t ref, uint32_t tag)
{
    if (least_record_bytes(tag) == SIZE_MAX)
        return 0;

    uint32_t lines = record->lines;
    bool fits = lines <= BLOCK_LINES - ref % BLOCK_LINES && lines * CACHE_LINE_BYTES >= least_record_bytes(tag);

    return fits ? lines : 0;
}

const void *view_record(const struct segment_view *view, uint64_t ref, enum record_tag tag)
{
    const struct record *record = record_at(view, ref);

    return record && tag_of(record) == tag && sound_lines(record, ref, tag) ? record : NULL;
}

bool view_block_is_used(const struct segment_view *view, uint32_t number)
{
    const struct record *first = record_at(view, (uint64_t)number * BLOCK_LINES);

    return first && tag_of(first) != 0;
}

void view_store(const struct segment_view *view, uint32_t ref, size_t offset, uint64_t value)
{
    if (view->fd < 0) {
        /* Pairs with the owner's acquire of this word. */
        atomic_store_explicit((_Atomic uint64_t *)(void *)((char *)record_at(view, ref) + offset), value,
                              memory_order_release);
        return;
    }
    /* On failure the owner merely goes on seeing the old value. */
    ssize_t ignored = pwrite(view->fd, &value, sizeof value, (off_t)(ref * CACHE_LINE_BYTES + offset));

    (void)ignored;
}

const void *view_next(struct segment_view *view, uint32_t *ref, enum record_tag *tag)
{
    uint32_t end = view_block_count(view) * BLOCK_LINES;
    const struct record *current = record_at(view, *ref);
    uint32_t at = *ref + (current ? GREATER(sound_lines(current, *ref, tag_of(current)), 1) : 0);
    bool in_step = true;

    while (at < end) {
        const struct record *record = record_at(view, at);
        uint32_t found = record ? tag_of(record) : 0;

        if (found && sound_lines(record, at, found)) {
            view->damaged |= !in_step;
            *ref = at;
            *tag = found;
            return record;
        }
        view->damaged |= found && in_step;
        /* A live owner may be filling what follows a zero tag. For a dead one, look behind it for wiped records. */
        bool block_is_over = !record || (found == 0 && view->changing && in_step);

        at = block_is_over ? (at / BLOCK_LINES + 1) * BLOCK_LINES : at + 1;
        in_step = at % BLOCK_LINES == 0;
    }
    return NULL;
}

struct segment_ending segment_file_ending(int fd)
{
    struct segment_ending ending;
    bool whole = pread(fd, &ending, sizeof ending, offsetof(struct segment_header, ending)) == sizeof ending;

    return whole ? ending : (struct segment_ending){.how = ENDING_LOST};
}

void segment_file_set_ending(int fd, const struct segment_ending *ending)
{
    /* On failure the process merely reads as lost. */
    ssize_t ignored = pwrite(fd, ending, sizeof *ending, offsetof(struct segment_header, ending));

    (void)ignored;
}

bool segment_file_keeps_spans(int fd)
{
    uint64_t tickets = 0;

    return pread(fd, &tickets, sizeof tickets, offsetof(struct segment_header, trace_tickets)) > 0 && tickets > 0;
}

struct control *segment_file_control(int fd)
{
    struct segment_header *header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    return header == MAP_FAILED ? NULL : &header->control;
}

void segment_file_control_close(struct control *control)
{
    munmap((char *)control - offsetof(struct segment_header, control), sizeof(struct segment_header));
}
