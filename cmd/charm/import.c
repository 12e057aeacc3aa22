#include "charm/import.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "charm/image.h"
#include "cli.h"
#include "format/writer.h"
#include "report/units.h"

#define MOST_IMAGE_BYTES ((size_t)1 << 30)

struct importer {
    struct set_name name;
    struct sts sts;
    struct pe_summary summary;
    struct pe_detail detail;
    struct set_image image;
    uint32_t missing_pes, first_missing_pe, pes_without_detail;
    struct map present; /* the PEs that have a file, if `is_listed` */
    bool is_listed;
};

bool charm_recognises(const char *path)
{
    return has_ending(path, ".sts") || has_ending(path, SUM_ENDING) || has_ending(path, DETAIL_ENDING);
}

static bool close_file(struct text_file *file, const char *cure)
{
    if (file->failed)
        cli_say("%s", cure);
    buffer_free(&file->text);
    return !file->failed;
}

static bool load_sts(struct importer *importer)
{
    struct text_file file;
    struct scanner scanner;

    scanner_open(&scanner, &file, set_file(&importer->name, STS_ENDING));
    read_sts(&importer->sts, &scanner);
    return close_file(&file, "copy the set again, or have it written again");
}

static bool add_pe_with_any_detail(struct importer *importer, uint32_t pe)
{
    struct text_file file;
    struct scanner scanner;
    bool has_detail = scanner_open(&scanner, &file, set_pe_file(&importer->name, pe, DETAIL_ENDING)) == 0;

    if (has_detail)
        detail_begin(&importer->detail, &scanner, &importer->sts, pe);
    if (scanner_ok(&scanner))
        image_add_pe(&importer->image, pe, &importer->summary, has_detail ? &importer->detail : NULL);
    importer->pes_without_detail += !has_detail;
    return close_file(&file, "copy that file again, or move it away to read the PE's totals without it");
}

/* A few bytes can claim a million PEs, and it would take seconds to look for each in turn. */
static void list_present_pes(struct importer *importer)
{
    const char *name = file_base_name(importer->name.text);
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%.*s.", (int)(name - importer->name.text), importer->name.text);

    DIR *folder = opendir(path);

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (set_name_length(entry->d_name) == strlen(name) && strncmp(entry->d_name, name, strlen(name)) == 0)
            map_set(&importer->present, strtoull(entry->d_name + strlen(name) + 1, NULL, 10), 0);
    importer->is_listed = !importer->present.failed;
    closedir(folder);
}

static bool add_pe(struct importer *importer, uint32_t pe)
{
    struct text_file file;
    struct scanner scanner;

    if ((importer->is_listed && map_get(&importer->present, pe) == NO_INDEX) ||
        scanner_open(&scanner, &file, set_pe_file(&importer->name, pe, SUM_ENDING)) == -ENOENT) {
        if (importer->missing_pes++ == 0) {
            importer->first_missing_pe = pe;
            list_present_pes(importer);
        }
        return true;
    }
    read_sum(&importer->summary, &scanner, &importer->sts, pe);
    return close_file(&file, "copy that file again, or move it away to read the other PEs") &&
           add_pe_with_any_detail(importer, pe);
}

static bool add_pes(struct importer *importer)
{
    for (uint32_t pe = 0; pe < importer->sts.pes; pe++) {
        if (!add_pe(importer, pe))
            return false;
        if (importer->image.bytes.length > MOST_IMAGE_BYTES) {
            cli_say("the set '%s' needs more than the 1 GiB that lapse allows; move its .sumd files away",
                    importer->name.text);
            return false;
        }
    }
    if (importer->missing_pes == 0)
        return true;
    cli_say("'%s' is missing; %u of the set's %u PEs have no .sum file, so copy those beside the .sts",
            set_pe_file(&importer->name, importer->first_missing_pe, SUM_ENDING).text, importer->missing_pes,
            importer->sts.pes);
    if (access(set_file(&importer->name, SUM_ENDING).text, F_OK) == 0)
        cli_say("+sumonly writes one average and no figures for entries; run the program without it");
    return importer->missing_pes < importer->sts.pes;
}

static void add_note(struct buffer *notes, bool applies, const char *before, uint64_t count, const char *after)
{
    if (!applies)
        return;
    buffer_printf(notes, "%s%s%s", before, *after ? say_count(count).text : "", after);
    buffer_grow(notes, 1);
}

static void add_run(struct importer *importer)
{
    struct set_image *image = &importer->image;
    const struct findings *findings = &image->findings;
    struct buffer notes = {0};

    add_note(&notes, true,
             "This is a Charm++ summary, with a rank for each PE. Its files hold no minimum, percentiles, process ids, "
             "lengths of phases or cost of measuring.",
             0, "");
    add_note(&notes, importer->missing_pes, "The figures leave out ", importer->missing_pes,
             " of the PEs, for want of their .sum files.");
    add_note(&notes, importer->pes_without_detail, "There is no .sumd for ", importer->pes_without_detail,
             " of the PEs, so views of time show '(all entries)' for those. Charm++ writes it with +sumDetail.");
    add_note(&notes, findings->has_idle, "'(idle)' is known only in whole percents of each bin, and has no count.", 0,
             "");
    add_note(&notes, findings->rescaled_entries, "The .sumd disagrees with ", findings->rescaled_entries,
             " of the totals in the .sum. The totals are shown, and the bins are scaled to them.");
    add_note(&notes, findings->clamped_entries, "A figure was clamped to 32 bits for ", findings->clamped_entries,
             " of the PEs' entries, so the true one is higher.");
    image_add_run(&image->bytes, image->id, &image->life, &notes);
    image->bytes.failed |= notes.failed;
    buffer_free(&notes);
}

static bool make_image(struct importer *importer)
{
    struct set_image *image = &importer->image;
    const struct sts *sts = &importer->sts;

    image->sts = sts;
    image->program = file_base_name(importer->name.text);
    /* Charm++ writes these files only when its program ends normally. */
    image->life = (struct life){.start_unix_ns = sts->start_unix_ns,
                                .ending = ENDING_EXIT,
                                .host = sts->host ? sts->host : "",
                                .command = sts->command ? sts->command : image->program};
    image_begin(&image->bytes, image->id);
    if (!add_pes(importer))
        return false;
    add_run(importer);
    image_end(&image->bytes);
    return true;
}

/* Its id comes from the .sts, so that a set is the same whichever file is named. */
static bool find_set(struct importer *importer, const char *path)
{
    size_t length = set_name_length(path);
    struct stat status;

    if (stat(path, &status) != 0) {
        cli_say("cannot read '%s': %s", path, strerror(errno));
        return false;
    }
    if (length == 0) {
        cli_say("'%s' is not NAME.sum.sts, NAME.PE.sum or NAME.PE.sumd; Charm++ writes those when it is linked with "
                "-tracemode summary and run without +sumonly",
                path);
        return false;
    }
    if (!set_name_from(&importer->name, path, length))
        return false;

    struct set_path sts = set_file(&importer->name, STS_ENDING);

    if (stat(sts.text, &status) != 0) {
        cli_say("cannot read '%s': %s; it names the entries, so copy it beside '%s'", sts.text, strerror(errno), path);
        return false;
    }
    importer->image.id = hash_mix(hash_mix(hash_text(file_base_name(sts.text)), status.st_dev), status.st_ino);
    return true;
}

bool charm_import(struct profile *profile, const char *path, struct map *seen, bool *partial)
{
    struct importer importer = {0};

    if (!find_set(&importer, path))
        return false;
    if (map_get(seen, importer.image.id) != NO_INDEX)
        return true;
    map_set(seen, importer.image.id, 0);

    bool made = load_sts(&importer) && make_image(&importer);

    if (made)
        profile_add_image(profile, &importer.image.bytes, path);
    *partial |= importer.missing_pes > 0;
    buffer_free(&importer.image.bytes);
    buffer_free(&importer.summary.entries);
    buffer_free(&importer.summary.phases);
    buffer_free(&importer.summary.marks);
    map_free(&importer.present);
    pool_release(&importer.sts.memory);
    return made;
}
