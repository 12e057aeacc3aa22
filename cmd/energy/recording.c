#include "energy/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "profile/merge_job.h"
#include "profile/merge_survey.h"
#include "runtime/variables.h"

#define OUTLINE_STEPS 64
#define JOB_WAIT_NS (3 * NS_PER_S)
#define JOB_WAIT_STEP_NS (20 * NS_PER_MS)

/* Every rank of a host reads the same CPUs, and the first keeps their curves for all. */
static bool is_later_rank_of_host(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"};

    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (variable_text(names[index]))
            return strtoul(variable_text(names[index]), NULL, 10) > 0;
    return false;
}

/* Some virtual machines have counters that stand still. That is no measurement of zero. */
static bool stood_still(const struct channel *channel)
{
    struct energy_point end = curve_end(track_curve(&channel->track));

    return end.microjoules == 0 && end.measured_ns == end.at_ns;
}

static void put_notes(struct writer *writer, const struct recording *recording)
{
    const struct sampler *sampler = recording->sampler;
    struct buffer notes = {0};

    buffer_append(&notes, sampler->sensors.notes.bytes, sampler->sensors.notes.length);
    for (size_t index = 0; sampler->intervals > 0 && index < sensors_count(&sampler->sensors); index++)
        if (sampler->channels[index].sensor->counted && stood_still(&sampler->channels[index]))
            buffer_printf(&notes,
                          "The energy of %s is not measured: its counter never moved. The run may be too short for "
                          "it, or the machine virtual.%c",
                          sampler->channels[index].sensor->name, 0);
    if (recording->accounts->unread > 0 || recording->accounts->entries.failed || recording->accounts->keys.failed)
        buffer_printf(&notes,
                      "Some spans were given no energy, because the launcher could not read their process's memory. "
                      "See `lapse doctor`.%c",
                      0);
    put_number(writer, notes.length);
    buffer_append(&writer->record, notes.bytes, notes.length);
    writer->out->failed |= notes.failed;
    buffer_free(&notes);
}

static void write_sensor(struct writer *writer, const struct channel *channel, bool as_outline)
{
    const struct sensor *sensor = channel->sensor;
    struct energy_curve curve = track_curve(&channel->track);
    size_t steps = as_outline ? LESSER(curve.count - 1, OUTLINE_STEPS) : curve.count - 1;
    const uint64_t fields[] = {ENERGY_SENSOR, sensor->domain, sensor->source,
                               (sensor->counted ? SENSOR_COUNTED : 0U) | (as_outline ? SENSOR_OUTLINE : 0U),
                               sensor->device};
    struct energy_point before = curve.points[0];

    writer_record(writer, CHUNK_ENERGY);
    put_numbers(writer, fields, COUNT_OF(fields));
    put_text(writer, sensor->name);
    put_text(writer, sensor->id);
    put_text(writer, sensor->model);
    put_numbers(writer, (const uint64_t[]){double_bits(channel->least_watts), double_bits(channel->most_watts), steps},
                3);
    for (size_t step = 1; step <= steps; step++) {
        struct energy_point point = curve.points[step * (curve.count - 1) / steps];
        uint64_t length_ns = point.at_ns - before.at_ns;

        put_numbers(writer,
                    (const uint64_t[]){length_ns, point.microjoules - before.microjoules,
                                       length_ns - (point.measured_ns - before.measured_ns)},
                    3);
        before = point;
    }
}

void recording_write(struct buffer *image, const struct recording *recording)
{
    const struct sampler *sampler = recording->sampler;
    struct writer writer = {.out = image, .id = hash_mix(recording->run_id, sampler->read_ns) | 1};
    const uint64_t fields[] = {ENERGY_RECORDING,
                               recording->run_id,
                               recording->start_unix_ns,
                               sampler->read_ns,
                               sampler_resolution_ns(sampler),
                               recording->of_rank};
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    writer_record(&writer, CHUNK_ENERGY);
    put_numbers(&writer, fields, COUNT_OF(fields));
    put_text(&writer, host);
    put_notes(&writer, recording);
    for (size_t index = 0; index < sensors_count(&sampler->sensors); index++) {
        const struct channel *channel = &sampler->channels[index];

        if (!stood_still(channel))
            write_sensor(&writer, channel,
                         recording->of_rank && channel->sensor->domain != DOMAIN_GPU && is_later_rank_of_host());
    }
    accounts_write(recording->accounts, &writer, sampler);
    writer_close(&writer);
}

void recording_add_to_job(const struct output *output, const struct buffer *image)
{
    char beside[PATH_MAX];

    if (job_append(output, image) == 0)
        return;
    snprintf(beside, sizeof beside, "%.*s.energy-%u", PATH_MAX - 32, output->path, variable_rank());

    int error = output_save(&(struct output){.path = beside, .policy = OUTPUT_REPLACE}, image);

    if (error)
        cli_say("cannot write '%s': %s; this rank's energy is lost", beside, strerror(-error));
    else
        cli_say("cannot add this rank's energy to the job's file; join '%s' to it with lapse merge", beside);
}

static bool job_is_complete(const char *path)
{
    struct merge_survey survey = {0};
    struct map recordings = {0};
    struct reader reader;
    uint64_t ranks = 0;

    if (reader_map_path(&reader, path) == 0) {
        struct reader again = reader;
        const struct sighting *seen;

        survey_add(&survey, &again);
        for (size_t index = 0; (seen = sighting_at(&survey, index)); index++)
            if (seen->ranks > 0 && survey_choice(&survey, seen->id) == seen)
                ranks += GREATER(seen->stands_for, 1);
        for (struct chunk chunk; reader_next(&reader, &chunk);)
            if (chunk.type == CHUNK_ENERGY)
                map_set(&recordings, chunk.id, 0);
    }
    bool complete = recordings.count >= ranks;

    reader_unmap(&reader);
    survey_free(&survey);
    map_free(&recordings);
    return complete;
}

void recording_await_job(const char *path)
{
    for (uint64_t until_ns = clock_now_ns() + JOB_WAIT_NS; clock_now_ns() < until_ns && !job_is_complete(path);)
        nanosleep(&(struct timespec){.tv_nsec = JOB_WAIT_STEP_NS}, NULL);
}
