/* Sealing sites and paths. */
#include <string.h>

#include "format/sealer.h"

#define SITE_TEXTS 4

void names_add_site(struct sealer *sealer, uint32_t ref, const struct site_record *site)
{
    uint32_t id = site->id;
    uint32_t *slot = id > 0 && id < SITE_ID_LIMIT ? array_slot(&sealer->sites, id, sizeof *slot) : NULL;
    const struct site_record *known = slot ? view_record(sealer->view, *slot, RECORD_SITE) : NULL;

    if (!slot)
        sealer->view->damaged = true;
    else if (!known || known->renames < site->renames)
        *slot = ref;
}

void names_add_path(struct sealer *sealer, const struct path_record *path)
{
    uint32_t id = path->id, parent = path->parent;
    struct path_entry *entry = parent < id && id < PATH_ID_LIMIT ? array_slot(&sealer->paths, id, sizeof *entry) : NULL;

    if (entry)
        *entry = (struct path_entry){.parent = parent, .site = path->site, .state = PATH_FOUND};
    else
        sealer->view->damaged = true;
}

static const struct site_record *site_with_id(const struct sealer *sealer, uint32_t id)
{
    if (id >= BUFFER_COUNT(&sealer->sites, uint32_t))
        return NULL;
    return view_record(sealer->view, BUFFER_ITEMS(&sealer->sites, uint32_t)[id], RECORD_SITE);
}

bool names_have_site(const struct sealer *sealer, uint32_t id)
{
    const struct site_record *site = site_with_id(sealer, id);

    return site && site->flags != SITE_CALIBRATION;
}

static void put_site(struct writer *writer, uint32_t id, const struct site_record *site, const char *const *texts)
{
    writer_record(writer, CHUNK_SITES);
    put_number(writer, id);
    put_number(writer, site->kind <= LAPSE_WAIT ? site->kind : LAPSE_GENERIC);
    put_number(writer, site->flags & SITE_PUBLIC_FLAGS);
    put_number(writer, site->line % INT32_MAX);
    put_number(writer, site->deadline_ns);
    for (int index = 0; index < SITE_TEXTS; index++)
        put_text(writer, texts[index]);
}

static void write_site(struct sealer *sealer, uint32_t id)
{
    const struct site_record *site = site_with_id(sealer, id);
    uint32_t lines_left = BLOCK_LINES - BUFFER_ITEMS(&sealer->sites, uint32_t)[id] % BLOCK_LINES;
    const char *next = site->texts, *end = (const char *)site + lines_left * CACHE_LINE_BYTES;
    const char *texts[SITE_TEXTS] = {"(unknown)", "", "", ""};

    for (int index = 0; index < SITE_TEXTS; index++) {
        const char *text_end = memchr(next, '\0', (size_t)(end - next));

        if (!text_end) {
            sealer->view->damaged = true;
            break;
        }
        texts[index] = next;
        next = text_end + 1;
    }
    put_site(&sealer->writer, id, site, texts);
}

static void put_path(struct writer *writer, uint32_t id, uint32_t parent, uint32_t site)
{
    writer_record(writer, CHUNK_PATHS);
    put_number(writer, id);
    put_number(writer, parent);
    put_number(writer, site);
}

static void write_path(struct sealer *sealer, uint32_t id, uint16_t *depths)
{
    struct path_entry *paths = BUFFER_ITEMS(&sealer->paths, struct path_entry), *path = &paths[id];
    const struct site_record *site = site_with_id(sealer, path->site);
    bool has_parent = path->parent == 0 || paths[path->parent].state == PATH_WRITTEN;

    if (site && site->flags == SITE_CALIBRATION) {
        path->state = PATH_HIDDEN;
    } else if (site && has_parent && depths[path->parent] <= LAPSE_MAX_DEPTH) {
        depths[id] = (uint16_t)(depths[path->parent] + 1);
        path->state = PATH_WRITTEN;
        put_path(&sealer->writer, id, path->parent, path->site);
    }
}

void names_write(struct sealer *sealer)
{
    static const char *const unknown_texts[SITE_TEXTS] = {"(unknown)", "", "", ""};
    static const struct site_record unknown_site;
    size_t path_count = BUFFER_COUNT(&sealer->paths, struct path_entry);
    uint16_t *depths = buffer_grow(&sealer->buckets, path_count * sizeof *depths);

    for (uint32_t id = 1; id < BUFFER_COUNT(&sealer->sites, uint32_t); id++)
        if (names_have_site(sealer, id))
            write_site(sealer, id);
    put_site(&sealer->writer, UNKNOWN_SITE_ID, &unknown_site, unknown_texts);
    for (uint32_t id = 1; depths && id < path_count; id++)
        if (BUFFER_ITEMS(&sealer->paths, struct path_entry)[id].state == PATH_FOUND)
            write_path(sealer, id, depths);
    put_path(&sealer->writer, UNKNOWN_PATH_ID, 0, UNKNOWN_SITE_ID);
}

uint32_t names_path(struct sealer *sealer, uint32_t id)
{
    struct segment_view *view = sealer->view;
    bool in_range = id < BUFFER_COUNT(&sealer->paths, struct path_entry);
    unsigned state = in_range ? BUFFER_ITEMS(&sealer->paths, struct path_entry)[id].state : PATH_ABSENT;

    if (state == PATH_WRITTEN)
        return id;
    /* In a live segment, a path that we did not see is newer than this snapshot. */
    if (state == PATH_HIDDEN || (view->changing && !view->damaged))
        return 0;
    view->damaged |= !view->partial;
    return UNKNOWN_PATH_ID;
}
