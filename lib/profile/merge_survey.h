/* Which snapshots some images hold, and which of them count, found without loading any. */
#ifndef LAPSE_PROFILE_MERGE_SURVEY_H
#define LAPSE_PROFILE_MERGE_SURVEY_H

#include "profile/profile.h"

struct sighting {
    uint64_t id, job_id, wall_ns, stands_for;
    uint32_t rank, ranks; /* the second is 0 outside a job */
    enum ending ending;
    uint32_t status;
    bool complete, has_detail; /* the second as in reduce_would_lose_detail() */
};

/* Starts zeroed. */
struct merge_survey {
    struct buffer sightings; /* one for each CHUNK_PROCESS, in order */
    struct map best, summed; /* by process id */
    bool has_trace;
};

/* Reads to the end, where the reader has its health. */
void survey_add(struct merge_survey *survey, struct reader *reader);

/* The snapshot of a process that profile_load() would choose. NULL if it has none, or is part of a sum. */
const struct sighting *survey_choice(const struct merge_survey *survey, uint64_t process_id);

bool survey_failed(const struct merge_survey *survey);
void survey_free(struct merge_survey *survey);

/* NULL past the last. */
static inline const struct sighting *sighting_at(const struct merge_survey *survey, size_t index)
{
    return index < BUFFER_COUNT(&survey->sightings, struct sighting)
               ? &BUFFER_ITEMS(&survey->sightings, struct sighting)[index]
               : NULL;
}

/* Maps a regular file and opens a reader on it. Returns 0 or -errno; close it either way. */
int reader_map(struct reader *reader, int fd);
int reader_map_path(struct reader *reader, const char *path);
void reader_unmap(struct reader *reader);

#endif
