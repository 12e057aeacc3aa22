/* A timeline in the order that OTF2 needs: one track after another, each in the order of time.
 *
 * Slices come in the order in which they ended. Read backwards, each comes before its children, so its begin and its
 * end can be told with a stack no deeper than the nesting; read backwards again, those are in order. Both turns are
 * made on disk. */
#ifndef LAPSE_CMD_OTF2_TRACKS_H
#define LAPSE_CMD_OTF2_TRACKS_H

#include "export/export.h"
#include "export/scratch.h"
#include "modules/otf2.h"

/* Set the scratch's descriptor, and zero the rest. */
struct otf2_tracks {
    struct scratch scratch;
    struct buffer items, texts;
    struct map mark_names;
};

/* Each group's id must be the index of its process plus one. Returns false if the timeline said what went wrong with
 * it; any other failure is the scratch's. */
bool otf2_tracks_gather(struct otf2_tracks *tracks, const struct export_job *job);

uint32_t otf2_tracks_count(const struct otf2_tracks *tracks);
uint32_t otf2_track_process(const struct otf2_tracks *tracks, uint32_t index);

/* Adds a track to the archive's latest process, as a location or as marks. Returns whether it made a location. */
bool otf2_track_write(struct otf2_tracks *tracks, uint32_t index, const struct otf2_module *otf2,
                      struct archive *archive);

void otf2_tracks_free(struct otf2_tracks *tracks);

#endif
