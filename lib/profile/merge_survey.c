#include "profile/merge_survey.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a process's record, between its program and its switched patterns. */
#define CLOCK_AND_PAUSE_FIELDS 9

static struct sighting read_process(struct chunk *chunk)
{
    struct sighting sighting = {.id = chunk->id};
    struct cursor record;

    if (!take_record(&chunk->records, &record))
        return sighting;

    struct life life = take_life(&record);

    sighting.wall_ns = life.wall_ns;
    sighting.ending = life.ending;
    sighting.status = life.status;
    take_number(&record);
    take_text(&record);
    for (int field = 0; field < CLOCK_AND_PAUSE_FIELDS; field++)
        take_number(&record);
    take_text(&record);
    sighting.rank = take_small(&record, UINT32_MAX) - 1;
    sighting.ranks = take_small(&record, UINT32_MAX);
    sighting.job_id = take_number(&record);
    take_number(&record);
    sighting.stands_for = take_number(&record);
    return record.bad ? (struct sighting){.id = chunk->id} : sighting;
}

static void choose_among(struct merge_survey *survey, size_t first)
{
    for (const struct sighting *seen; (seen = sighting_at(survey, first)); first++) {
        const struct sighting *best = sighting_at(survey, map_get(&survey->best, seen->id));

        if (!best || seen->complete > best->complete ||
            (seen->complete == best->complete && seen->wall_ns >= best->wall_ns))
            map_set(&survey->best, seen->id, (uint32_t)first);
    }
}

void survey_add(struct merge_survey *survey, struct reader *reader)
{
    size_t first = BUFFER_COUNT(&survey->sightings, struct sighting);
    struct sighting *open = NULL;
    struct cursor record;

    for (struct chunk chunk; reader_next(reader, &chunk);) {
        if (chunk.type == CHUNK_PROCESS) {
            open = buffer_grow(&survey->sightings, sizeof *open);
            if (open)
                *open = read_process(&chunk);
        } else if (chunk.type == CHUNK_RANKS) {
            while (take_record(&chunk.records, &record))
                map_set(&survey->summed, take_number(&record), 0);
        } else if (open && open->id == chunk.id) {
            open->has_detail |= chunk.type == CHUNK_KEPT || chunk.type == CHUNK_MISSES;
            open->complete |= chunk.type == CHUNK_DONE;
        }
        survey->has_trace |= chunk.type == CHUNK_TRACE;
    }
    choose_among(survey, first);
}

const struct sighting *survey_choice(const struct merge_survey *survey, uint64_t process_id)
{
    bool is_summed = map_get(&survey->summed, process_id) != NO_INDEX;

    return is_summed ? NULL : sighting_at(survey, map_get(&survey->best, process_id));
}

bool survey_failed(const struct merge_survey *survey)
{
    return survey->sightings.failed || survey->best.failed || survey->summed.failed;
}

void survey_free(struct merge_survey *survey)
{
    buffer_free(&survey->sightings);
    map_free(&survey->best);
    map_free(&survey->summed);
}

int reader_map(struct reader *reader, int fd)
{
    struct stat status;

    reader_open(reader, NULL, 0);
    if (fstat(fd, &status) != 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -ESPIPE;
    if (status.st_size == 0)
        return 0;

    const char *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (bytes == MAP_FAILED)
        return -errno;
    reader_open(reader, bytes, (size_t)status.st_size);
    reader->mapped = true;
    return 0;
}

int reader_map_path(struct reader *reader, const char *path)
{
    reader_open(reader, NULL, 0);

    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int error = fd < 0 ? -errno : reader_map(reader, fd);

    if (fd >= 0)
        close(fd);
    return error;
}

void reader_unmap(struct reader *reader)
{
    if (reader->mapped)
        munmap((void *)reader->bytes, reader->length);
}
