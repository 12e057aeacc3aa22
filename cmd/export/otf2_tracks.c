#include "export/otf2_tracks.h"

#include <stdlib.h>

#include "export/otf2_place.h"
#include "export/timeline.h"

/* The words of a pile's entries. */
enum {
    WORD_AT,
    WORD_BEGIN, /* of a slice, which is at its end */
    WORD_WHAT,  /* a site with flags, or a mark's name */
    WORD_VALUE, /* a tag, or the bits of a gauge's value */
};

enum {
    IS_OPEN = 1,
    IS_MISSED = 2,
    IS_LEAVING = 4,
    FLAG_VALUES = 8,
};

struct gathered {
    uint32_t process;
    size_t name, unit; /* places in the texts */
    bool is_gauge;
    struct pile slices, marks;
    /* Threads take turns to give a gauge's values, so these are sorted into lanes that are each in order. */
    struct pile *lanes;
    size_t lane_count;
};

/* A timeline's writer has no context of its own. */
static struct otf2_tracks *gathering;

uint32_t otf2_tracks_count(const struct otf2_tracks *tracks)
{
    return (uint32_t)BUFFER_COUNT(&tracks->items, struct gathered);
}

static struct gathered *track_at(const struct otf2_tracks *tracks, uint64_t index)
{
    return &BUFFER_ITEMS(&tracks->items, struct gathered)[index];
}

uint32_t otf2_track_process(const struct otf2_tracks *tracks, uint32_t index)
{
    return track_at(tracks, index)->process;
}

static void note_memory(struct otf2_tracks *tracks, bool lacked)
{
    if (lacked && !tracks->scratch.error)
        tracks->scratch.error = -ENOMEM;
}

static size_t add_text(const char *text)
{
    size_t place = gathering->texts.length;

    buffer_append(&gathering->texts, text, strlen(text) + 1);
    note_memory(gathering, gathering->texts.failed);
    return place;
}

static void add_track(struct sink *sink, const struct track *track)
{
    struct gathered gathered = {.process = track->group - 1, .name = add_text(track->name), .is_gauge = track->unit};

    (void)sink;
    gathered.unit = add_text(track->unit ? track->unit : "");
    buffer_append(&gathering->items, &gathered, sizeof gathered);
    note_memory(gathering, gathering->items.failed);
}

static void add_slice(struct sink *sink, const struct profile *profile, const struct slice *slice)
{
    uint64_t what = (uint64_t)slice->site * FLAG_VALUES + (slice->open ? IS_OPEN : 0) + (slice->missed ? IS_MISSED : 0);

    (void)sink, (void)profile;
    if (!gathering->scratch.error)
        pile_push(&gathering->scratch, &track_at(gathering, slice->track - 1)->slices,
                  (struct pile_entry){{slice->end_ns, slice->begin_ns, what, slice->tag}});
}

static size_t mark_name(const char *name)
{
    uint64_t hash = hash_text(name);
    uint32_t place;

    for (; (place = map_get(&gathering->mark_names, hash)) != NO_INDEX; hash++)
        if (strcmp(gathering->texts.bytes + place, name) == 0)
            return place;
    place = (uint32_t)add_text(name);
    map_set(&gathering->mark_names, hash, place);
    return place;
}

/* NULL without memory. */
static struct pile *lane_for(struct gathered *track, uint64_t at_ns)
{
    for (size_t lane = 0; lane < track->lane_count; lane++) {
        const struct pile_entry *last = pile_peek(&gathering->scratch, &track->lanes[lane]);

        if (!last || last->words[WORD_AT] <= at_ns)
            return &track->lanes[lane];
    }
    struct pile *lanes = realloc(track->lanes, (track->lane_count + 1) * sizeof *lanes);

    if (!lanes)
        return NULL;
    track->lanes = lanes;
    lanes[track->lane_count] = (struct pile){0};
    return &lanes[track->lane_count++];
}

static void add_point(struct sink *sink, const struct point *point)
{
    (void)sink;
    if (gathering->scratch.error)
        return;

    struct gathered *track = track_at(gathering, point->track - 1);
    struct pile *pile = point->is_gauge ? lane_for(track, point->at_ns) : &track->marks;
    uint64_t name = point->is_gauge ? 0 : mark_name(point->name);

    note_memory(gathering, !pile);
    if (pile)
        pile_push(&gathering->scratch, pile, (struct pile_entry){{point->at_ns, 0, name, double_bits(point->value)}});
}

static void skip_begin(struct sink *sink, const struct profile *profile)
{
    (void)sink, (void)profile;
}

static void skip_group(struct sink *sink, const struct group *group)
{
    (void)sink, (void)group;
}

static void skip_end(struct sink *sink)
{
    (void)sink;
}

bool otf2_tracks_gather(struct otf2_tracks *tracks, const struct export_job *job)
{
    static const struct timeline_writer writer = {
        .viewer = "",
        .viewer_bytes = UINT64_MAX,
        .begin = skip_begin,
        .group = skip_group,
        .track = add_track,
        .slice = add_slice,
        .point = add_point,
        .end = skip_end,
    };
    struct export_job unwritten = *job;

    unwritten.path = "-"; /* nothing goes to the sink */
    gathering = tracks;
    return timeline_write(&unwritten, &writer);
}

/* Pushes the edges of the slices, the latest first. */
static void turn_slices(struct otf2_tracks *tracks, struct pile *slices, struct pile *edges)
{
    struct scratch *scratch = &tracks->scratch;
    struct pile around = {0};
    uint64_t now_ns = UINT64_MAX;

    while (!otf2_place_is_interrupted()) {
        const struct pile_entry *next = pile_peek(scratch, slices), *inner = pile_peek(scratch, &around);
        bool leaves = next && (!inner || inner->words[WORD_BEGIN] < next->words[WORD_AT]);
        const struct pile_entry *slice = pile_pop(scratch, leaves ? slices : &around);

        if (!slice)
            break;
        now_ns = LESSER(now_ns, slice->words[leaves ? WORD_AT : WORD_BEGIN]);
        pile_push(scratch, edges,
                  (struct pile_entry){
                      {now_ns, 0, slice->words[WORD_WHAT] + (leaves ? IS_LEAVING : 0), slice->words[WORD_VALUE]}});
        if (leaves)
            pile_push(scratch, &around, *slice);
    }
    pile_free(&around);
}

/* Pushes the entries of all the piles, the latest first. */
static void turn_points(struct scratch *scratch, struct pile *piles, size_t count, struct pile *turned)
{
    while (!otf2_place_is_interrupted()) {
        struct pile *latest = NULL;
        uint64_t latest_ns = 0;

        for (struct pile *pile = piles; pile < piles + count; pile++) {
            const struct pile_entry *entry = pile_peek(scratch, pile);

            if (entry && entry->words[WORD_AT] >= latest_ns) {
                latest = pile;
                latest_ns = entry->words[WORD_AT];
            }
        }
        const struct pile_entry *entry = latest ? pile_pop(scratch, latest) : NULL;

        if (!entry)
            break;
        pile_push(scratch, turned, *entry);
    }
}

static void write_edge(const struct otf2_module *otf2, struct archive *archive, const uint64_t *words)
{
    uint32_t site = (uint32_t)(words[WORD_WHAT] / FLAG_VALUES);

    if (words[WORD_WHAT] & IS_LEAVING)
        otf2->leave(archive, words[WORD_AT], site);
    else
        otf2->enter(archive, &(struct archive_entry){.at_ns = words[WORD_AT],
                                                     .site = site,
                                                     .tag = words[WORD_VALUE],
                                                     .open = words[WORD_WHAT] & IS_OPEN,
                                                     .missed = words[WORD_WHAT] & IS_MISSED});
}

bool otf2_track_write(struct otf2_tracks *tracks, uint32_t index, const struct otf2_module *otf2,
                      struct archive *archive)
{
    struct gathered *track = track_at(tracks, index);
    struct scratch *scratch = &tracks->scratch;
    const char *texts = tracks->texts.bytes;
    const struct pile_entry *entry;
    struct pile turned = {0};
    bool is_location = track->is_gauge || pile_peek(scratch, &track->slices);

    turn_points(scratch, &track->marks, 1, &turned);
    while (!otf2_place_is_interrupted() && (entry = pile_pop(scratch, &turned)))
        otf2->add_mark(archive, entry->words[WORD_AT], texts + entry->words[WORD_WHAT]);
    if (is_location)
        otf2->add_location(archive, texts + track->name, track->is_gauge ? texts + track->unit : NULL);
    turn_points(scratch, track->lanes, track->lane_count, &turned);
    turn_slices(tracks, &track->slices, &turned);
    while (!otf2_place_is_interrupted() && (entry = pile_pop(scratch, &turned))) {
        if (track->is_gauge)
            otf2->add_value(archive, entry->words[WORD_AT], bits_double(entry->words[WORD_VALUE]));
        else
            write_edge(otf2, archive, entry->words);
    }
    pile_free(&turned);
    return is_location;
}

void otf2_tracks_free(struct otf2_tracks *tracks)
{
    for (uint32_t index = 0; index < otf2_tracks_count(tracks); index++) {
        struct gathered *track = track_at(tracks, index);

        for (size_t lane = 0; lane < track->lane_count; lane++)
            pile_free(&track->lanes[lane]);
        free(track->lanes);
        pile_free(&track->slices);
        pile_free(&track->marks);
    }
    buffer_free(&tracks->items);
    buffer_free(&tracks->texts);
    map_free(&tracks->mark_names);
}
