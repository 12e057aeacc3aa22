#include "modules/otf2.h"

#include <otf2/otf2.h>
#include <stdlib.h>

#include "profile/ranks.h"
#include "report/report.h"
#include "text/escape.h"
#include "text/utf8.h"

/* The library clears a whole chunk for each location, and a record must fit in one. */
#define CHUNK_BYTES OTF2_CHUNK_SIZE_MIN
#define MOST_TEXT_BYTES (CHUNK_BYTES / 2)

enum attribute {
    ATTRIBUTE_TAG,
    ATTRIBUTE_RUNS,
    ATTRIBUTE_OPEN,
    ATTRIBUTE_MISSED,
    ATTRIBUTES
};

struct process {
    OTF2_StringRef name, host;
};

struct location {
    OTF2_StringRef name;
    uint32_t process, metric; /* the second is NO_INDEX for a thread */
    uint64_t events;
};

struct metric {
    OTF2_StringRef name, unit;
};

struct archive {
    const struct profile *profile;
    const struct life *run;
    OTF2_Archive *otf2;
    OTF2_EvtWriter *events; /* of the latest location */
    OTF2_MarkerWriter *marks;
    OTF2_GlobalDefWriter *definitions;
    OTF2_AttributeList *attributes;
    struct buffer processes, locations, metrics;
    struct buffer texts, text_starts, scratch; /* each text has its NUL; a size_t for each */
    struct map text_ids, metric_ids, mark_ids;
    uint32_t texts_written;
    uint64_t last_ns;
    void (*give_up)(const char *why);
};

static void check(struct archive *archive, OTF2_ErrorCode result)
{
    if (result > OTF2_SUCCESS)
        archive->give_up(OTF2_Error_GetDescription(result));
}

/* It keeps the library from printing, and sees failures that its calls do not return. */
static OTF2_ErrorCode on_error(void *archive, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode error, const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    check(archive, error);
    return error;
}

static bool is_sound(const struct archive *archive)
{
    return !archive->processes.failed && !archive->locations.failed && !archive->metrics.failed &&
           !archive->texts.failed && !archive->text_starts.failed && !archive->scratch.failed &&
           !archive->text_ids.failed && !archive->metric_ids.failed && !archive->mark_ids.failed;
}

/* ---- Memory: one chunk for each writer, where the library would gather 128 MiB ---- */

static OTF2_FlushType always_flush(void *archive, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                                   bool last)
{
    (void)archive, (void)type, (void)location, (void)caller, (void)last;
    return OTF2_FLUSH;
}

static void *take_chunk(void *archive, OTF2_FileType type, OTF2_LocationRef location, void **chunk, uint64_t bytes)
{
    (void)archive, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = malloc(bytes));
}

static void free_chunk(void *archive, OTF2_FileType type, OTF2_LocationRef location, void **chunk, bool last)
{
    (void)archive, (void)type, (void)location, (void)last;
    free(*chunk);
    *chunk = NULL;
}

/* ---- Texts ---- */

static const char *printable(struct archive *archive, const char *text)
{
    archive->scratch.length = 0;
    escape_for_terminal(&archive->scratch, text);
    archive->scratch.length = utf8_prefix_length(buffer_text(&archive->scratch), MOST_TEXT_BYTES);
    return buffer_text(&archive->scratch);
}

static const char *text_at(const struct archive *archive, OTF2_StringRef id)
{
    return archive->texts.bytes + BUFFER_ITEMS(&archive->text_starts, size_t)[id];
}

/* Once the definitions have begun, a new text is written at once, and so before what refers to it. */
static void write_new_texts(struct archive *archive)
{
    for (; archive->definitions && is_sound(archive) &&
           archive->texts_written < BUFFER_COUNT(&archive->text_starts, size_t);
         archive->texts_written++)
        check(archive, OTF2_GlobalDefWriter_WriteString(archive->definitions, archive->texts_written,
                                                        text_at(archive, archive->texts_written)));
}

static OTF2_StringRef text_id(struct archive *archive, const char *raw)
{
    const char *text = printable(archive, raw);
    uint64_t hash = hash_text(text);
    uint32_t id;

    if (!is_sound(archive))
        return 0;
    for (; (id = map_get(&archive->text_ids, hash)) != NO_INDEX; hash++)
        if (strcmp(text_at(archive, id), text) == 0)
            return id;
    id = (uint32_t)BUFFER_COUNT(&archive->text_starts, size_t);
    buffer_append(&archive->text_starts, &archive->texts.length, sizeof archive->texts.length);
    buffer_append(&archive->texts, text, strlen(text) + 1);
    map_set(&archive->text_ids, hash, id);
    write_new_texts(archive);
    return id;
}

/* ---- Events ---- */

static struct archive *open_archive(const char *folder, const char *name, const struct profile *profile,
                                    const struct life *run, void (*give_up)(const char *why))
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {take_chunk, free_chunk};
    struct archive *archive = calloc(1, sizeof *archive);

    if (!archive)
        return NULL;
    *archive = (struct archive){.profile = profile, .run = run, .last_ns = run->wall_ns, .give_up = give_up};
    OTF2_Error_RegisterCallback(on_error, archive);
    archive->attributes = OTF2_AttributeList_New();
    archive->otf2 = OTF2_Archive_Open(folder, name, OTF2_FILEMODE_WRITE, CHUNK_BYTES, CHUNK_BYTES, OTF2_SUBSTRATE_POSIX,
                                      OTF2_COMPRESSION_NONE);
    check(archive, archive->otf2 && archive->attributes ? OTF2_SUCCESS : OTF2_ERROR_MEM_ALLOC_FAILED);
    check(archive, OTF2_Archive_SetFlushCallbacks(archive->otf2, &flushing, archive));
    check(archive, OTF2_Archive_SetMemoryCallbacks(archive->otf2, &memory, archive));
    check(archive, OTF2_Archive_SetSerialCollectiveCallbacks(archive->otf2));
    check(archive, OTF2_Archive_SetCreator(archive->otf2, "lapse " LAPSE_VERSION));
    check(archive, OTF2_Archive_SetDescription(archive->otf2, printable(archive, run->command)));
    check(archive, OTF2_Archive_OpenEvtFiles(archive->otf2));
    check(archive, OTF2_Archive_OpenDefFiles(archive->otf2));
    text_id(archive, "");
    return archive;
}

static void add_process(struct archive *archive, const char *name, const char *host)
{
    struct process process = {.name = text_id(archive, name)};

    process.host = text_id(archive, host);
    buffer_append(&archive->processes, &process, sizeof process);
}

static uint32_t latest_process(const struct archive *archive)
{
    return (uint32_t)BUFFER_COUNT(&archive->processes, struct process) - 1;
}

static size_t location_count(const struct archive *archive)
{
    return BUFFER_COUNT(&archive->locations, struct location);
}

static struct location *latest_location(const struct archive *archive)
{
    return &BUFFER_ITEMS(&archive->locations, struct location)[location_count(archive) - 1];
}

static uint64_t note_time(struct archive *archive, uint64_t at_ns)
{
    archive->last_ns = GREATER(archive->last_ns, at_ns);
    return at_ns;
}

static void add_mark(struct archive *archive, uint64_t at_ns, const char *name)
{
    OTF2_StringRef text = text_id(archive, name);
    uint32_t id = map_get(&archive->mark_ids, text);

    if (is_sound(archive) && !archive->marks)
        archive->marks = OTF2_Archive_GetMarkerWriter(archive->otf2);
    if (is_sound(archive) && id == NO_INDEX) {
        id = (uint32_t)archive->mark_ids.count;
        map_set(&archive->mark_ids, text, id);
        check(archive, OTF2_MarkerWriter_WriteDefMarker(archive->marks, id, "lapse", text_at(archive, text),
                                                        OTF2_SEVERITY_NONE));
    }
    if (is_sound(archive))
        check(archive, OTF2_MarkerWriter_WriteMarker(archive->marks, note_time(archive, at_ns), 0, id,
                                                     OTF2_MARKER_SCOPE_LOCATION_GROUP, latest_process(archive),
                                                     text_at(archive, text)));
}

/* Readers expect a file of local definitions for each location, even an empty one. */
static void end_location(struct archive *archive)
{
    if (!is_sound(archive) || !archive->events)
        return;
    check(archive, OTF2_EvtWriter_GetNumberOfEvents(archive->events, &latest_location(archive)->events));
    check(archive, OTF2_Archive_CloseEvtWriter(archive->otf2, archive->events));
    archive->events = NULL;
    if (is_sound(archive))
        check(archive, OTF2_Archive_CloseDefWriter(
                           archive->otf2, OTF2_Archive_GetDefWriter(archive->otf2, location_count(archive) - 1)));
}

static uint32_t metric_id(struct archive *archive, struct metric metric)
{
    uint64_t key = pair_key(metric.name, metric.unit);

    if (map_get(&archive->metric_ids, key) == NO_INDEX) {
        map_set(&archive->metric_ids, key, (uint32_t)BUFFER_COUNT(&archive->metrics, struct metric));
        buffer_append(&archive->metrics, &metric, sizeof metric);
    }
    return map_get(&archive->metric_ids, key);
}

static void add_location(struct archive *archive, const char *name, const char *unit)
{
    struct location location = {.name = text_id(archive, name), .process = latest_process(archive)};

    location.metric = unit ? metric_id(archive, (struct metric){location.name, text_id(archive, unit)}) : NO_INDEX;
    end_location(archive);
    buffer_append(&archive->locations, &location, sizeof location);
    if (is_sound(archive))
        archive->events = OTF2_Archive_GetEvtWriter(archive->otf2, location_count(archive) - 1);
}

static void enter(struct archive *archive, const struct archive_entry *entry)
{
    const uint64_t values[ATTRIBUTES] = {entry->tag, entry->runs, entry->open, entry->missed};

    if (!is_sound(archive))
        return;
    for (unsigned attribute = 0; attribute < ATTRIBUTES; attribute++)
        if (values[attribute] != (attribute == ATTRIBUTE_TAG ? NO_TAG : 0))
            check(archive, OTF2_AttributeList_AddUint64(archive->attributes, attribute, values[attribute]));
    check(archive, OTF2_EvtWriter_Enter(archive->events, archive->attributes, entry->at_ns, entry->site));
}

static void leave(struct archive *archive, uint64_t at_ns, uint32_t site)
{
    if (is_sound(archive))
        check(archive, OTF2_EvtWriter_Leave(archive->events, NULL, note_time(archive, at_ns), site));
}

static void add_value(struct archive *archive, uint64_t at_ns, double value)
{
    if (is_sound(archive))
        check(archive,
              OTF2_EvtWriter_Metric(archive->events, NULL, note_time(archive, at_ns), latest_location(archive)->metric,
                                    1, &(OTF2_Type){OTF2_TYPE_DOUBLE}, &(OTF2_MetricValue){.floating_point = value}));
}

/* ---- Definitions ---- */

static void define_attributes(struct archive *archive)
{
    static const char *const words[ATTRIBUTES][2] = {
        {"tag", "the number that the program gave this span"},
        {"runs", "how many spans this one is the sum of"},
        {"open", "it was still running at the end"},
        {"missed", "it missed its deadline"},
    };

    for (unsigned attribute = 0; attribute < ATTRIBUTES && is_sound(archive); attribute++) {
        OTF2_StringRef name = text_id(archive, words[attribute][0]), about = text_id(archive, words[attribute][1]);

        check(archive,
              OTF2_GlobalDefWriter_WriteAttribute(archive->definitions, attribute, name, about, OTF2_TYPE_UINT64));
    }
}

/* Node 0 is the machine, and each host lies below it. */
static void define_processes(struct archive *archive)
{
    const struct process *processes = BUFFER_ITEMS(&archive->processes, struct process);
    OTF2_StringRef machine = text_id(archive, "machine"), node = text_id(archive, "node");
    size_t count = BUFFER_COUNT(&archive->processes, struct process);
    struct map hosts = {0};

    check(archive, OTF2_GlobalDefWriter_WriteSystemTreeNode(archive->definitions, 0, machine, machine,
                                                            OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    for (uint32_t index = 0; index < count && is_sound(archive); index++) {
        if (map_get(&hosts, processes[index].host) != NO_INDEX)
            continue;
        map_set(&hosts, processes[index].host, (uint32_t)hosts.count + 1);
        check(archive, hosts.failed ? OTF2_ERROR_MEM_ALLOC_FAILED
                                    : OTF2_GlobalDefWriter_WriteSystemTreeNode(
                                          archive->definitions, (uint32_t)hosts.count, processes[index].host, node, 0));
    }
    for (uint32_t index = 0; index < count && is_sound(archive); index++)
        check(archive, OTF2_GlobalDefWriter_WriteLocationGroup(
                           archive->definitions, index, processes[index].name, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                           map_get(&hosts, processes[index].host), OTF2_UNDEFINED_LOCATION_GROUP));
    map_free(&hosts);
}

static void define_locations(struct archive *archive)
{
    for (size_t index = 0; index < location_count(archive) && is_sound(archive); index++) {
        const struct location *location = &BUFFER_ITEMS(&archive->locations, struct location)[index];
        OTF2_LocationType type =
            location->metric == NO_INDEX ? OTF2_LOCATION_TYPE_CPU_THREAD : OTF2_LOCATION_TYPE_METRIC;

        check(archive, OTF2_GlobalDefWriter_WriteLocation(archive->definitions, index, location->name, type,
                                                          location->events, location->process));
    }
}

static OTF2_Paradigm paradigm_of(const struct profile_site *site)
{
    return strcmp(site->category, MPI_CATEGORY) == 0 ? OTF2_PARADIGM_MPI
           : strcmp(site->category, "openmp") == 0   ? OTF2_PARADIGM_OPENMP
                                                     : OTF2_PARADIGM_USER;
}

/* A region's description is its site's kind. */
static void define_regions(struct archive *archive)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(archive->profile, sites, site) && is_sound(archive); index++) {
        const struct profile_site *site = profile_site_at(archive->profile, index);
        OTF2_StringRef name = text_id(archive, site->name), recorded = text_id(archive, site->recorded_name);
        OTF2_StringRef kind = text_id(archive, kind_word(site->kind)), file = text_id(archive, site->file);

        check(archive, OTF2_GlobalDefWriter_WriteRegion(archive->definitions, index, name, recorded, kind,
                                                        OTF2_REGION_ROLE_FUNCTION, paradigm_of(site),
                                                        OTF2_REGION_FLAG_NONE, file, site->line, 0));
    }
}

static void define_metrics(struct archive *archive)
{
    for (uint32_t index = 0; index < BUFFER_COUNT(&archive->metrics, struct metric) && is_sound(archive); index++) {
        const struct metric *metric = &BUFFER_ITEMS(&archive->metrics, struct metric)[index];

        check(archive, OTF2_GlobalDefWriter_WriteMetricMember(archive->definitions, index, metric->name, 0,
                                                              OTF2_METRIC_TYPE_USER, OTF2_METRIC_ABSOLUTE_POINT,
                                                              OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, metric->unit));
        check(archive, OTF2_GlobalDefWriter_WriteMetricClass(archive->definitions, index, 1, &index,
                                                             OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_UNKNOWN));
    }
}

static void define_everything(struct archive *archive)
{
    static void (*const parts[])(struct archive *) = {write_new_texts,  define_attributes, define_processes,
                                                      define_locations, define_regions,    define_metrics};

    check(archive, OTF2_Archive_CloseEvtFiles(archive->otf2));
    check(archive, OTF2_Archive_CloseDefFiles(archive->otf2));
    archive->definitions = OTF2_Archive_GetGlobalDefWriter(archive->otf2);
    check(archive, OTF2_GlobalDefWriter_WriteClockProperties(archive->definitions, NS_PER_S, 0, archive->last_ns,
                                                             archive->run->start_unix_ns));
    for (size_t index = 0; index < COUNT_OF(parts) && is_sound(archive); index++)
        parts[index](archive);
}

static bool close_archive(struct archive *archive)
{
    struct buffer *const buffers[] = {&archive->processes, &archive->locations,   &archive->metrics,
                                      &archive->texts,     &archive->text_starts, &archive->scratch};

    end_location(archive);
    if (is_sound(archive))
        define_everything(archive);
    check(archive, OTF2_Archive_Close(archive->otf2));
    OTF2_AttributeList_Delete(archive->attributes);

    bool sound = is_sound(archive);

    OTF2_Error_RegisterCallback(NULL, NULL);
    for (size_t index = 0; index < COUNT_OF(buffers); index++)
        buffer_free(buffers[index]);
    map_free(&archive->text_ids);
    map_free(&archive->metric_ids);
    map_free(&archive->mark_ids);
    free(archive);
    return sound;
}

const struct otf2_module lapse_module = {open_archive, add_process, add_mark, add_location, enter,
                                         leave,        add_value,   is_sound, close_archive};
