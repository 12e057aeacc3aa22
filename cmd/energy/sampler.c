#include "energy/sampler.h"

#include <stdlib.h>

/* How long to wait for a sensor that failed, or for a GPU's counter to take its next step. */
#define PATIENCE_NS NS_PER_S

/* Of NVML's averaged power. */
#define AVERAGE_WINDOW_NS NS_PER_S

/* A counter that falls has wrapped, unless that would mean more than this. Then it was reset. */
#define IMPOSSIBLE_WATTS 10000

#define PICOJOULES_PER_MICROJOULE 1000000

bool sampler_open(struct sampler *sampler)
{
    sensors_find(&sampler->sensors);
    sampler->channels = calloc(sensors_count(&sampler->sensors) + 1, sizeof *sampler->channels);

    bool opened = sampler->channels && !sampler->sensors.items.failed && !sampler->sensors.notes.failed;

    for (size_t index = 0; opened && index < sensors_count(&sampler->sensors); index++) {
        sampler->channels[index].sensor = sensor_at(&sampler->sensors, index);
        opened = track_begin(&sampler->channels[index].track);
    }
    return opened && track_begin(&sampler->totals[PART_CPU]) && track_begin(&sampler->totals[PART_GPU]);
}

void sampler_close(struct sampler *sampler)
{
    for (size_t index = 0; sampler->channels && index < sensors_count(&sampler->sensors); index++)
        buffer_free(&sampler->channels[index].track.points);
    for (size_t part = 0; part < PARTS; part++)
        buffer_free(&sampler->totals[part].points);
    free(sampler->channels);
    sensors_close(&sampler->sensors);
}

/* A GPU always draws something, but its counter may step less often than it is read. */
static bool is_between_steps(const struct channel *channel)
{
    return channel->sensor->domain == DOMAIN_GPU && channel->sensor->source == SOURCE_COUNTER && channel->is_moving &&
           channel->now == channel->before;
}

bool sampler_read(struct sampler *sampler, uint64_t now_ns)
{
    bool awaited = false;

    for (size_t index = 0; index < sensors_count(&sampler->sensors); index++) {
        struct channel *channel = &sampler->channels[index];

        channel->has_now = channel->sensor->read(channel->sensor, &channel->now);
        awaited |= channel->has_before && (!channel->has_now || is_between_steps(channel));
    }
    return !awaited || now_ns - sampler->read_ns >= PATIENCE_NS;
}

void sampler_begin(struct sampler *sampler)
{
    for (size_t index = 0; index < sensors_count(&sampler->sensors); index++) {
        struct channel *channel = &sampler->channels[index];

        channel->before = channel->now;
        channel->has_before = channel->has_now;
        channel->is_moving = true;
    }
}

static double watts_of(uint64_t microjoules, uint64_t ns)
{
    return watts_between((struct energy_point){0}, (struct energy_point){ns, microjoules, ns});
}

/* Returns false for a gap. */
static bool energy_between(const struct channel *channel, uint64_t length_ns, uint64_t *microjoules)
{
    uint64_t range_uj = channel->sensor->range_uj;

    if (!channel->has_before || !channel->has_now)
        return false;
    if (channel->sensor->source != SOURCE_COUNTER) {
        *microjoules =
            narrow_or_max(((uint128)channel->before + channel->now) * length_ns / 2 / PICOJOULES_PER_MICROJOULE);
        return true;
    }
    /* After a long stop, whole rounds of the counter may have gone unseen. */
    if (range_uj > 0 && length_ns > PATIENCE_NS && channel->most_watts >= watts_of(range_uj, length_ns))
        return false;
    *microjoules = channel->now - channel->before + (channel->now < channel->before ? range_uj : 0);
    return channel->now >= channel->before ||
           (channel->before <= range_uj && watts_of(*microjoules, length_ns) < IMPOSSIBLE_WATTS);
}

static void note_power(struct channel *channel, double watts)
{
    bool is_first = curve_end(track_curve(&channel->track)).measured_ns == 0;

    channel->least_watts = is_first ? watts : LESSER(channel->least_watts, watts);
    channel->most_watts = GREATER(channel->most_watts, watts);
}

struct draw sampler_advance(struct sampler *sampler, uint64_t now_ns, bool is_last)
{
    struct draw draw = {.from_ns = sampler->read_ns, .to_ns = GREATER(now_ns, sampler->read_ns + 1)};
    uint64_t length_ns = draw.to_ns - draw.from_ns, totals_uj[PARTS] = {0};
    /* The last interval may be too short for its power to mean anything. */
    bool is_sliver = is_last && sampler->intervals > 0 && length_ns < sampler->read_ns / sampler->intervals / 2;

    for (size_t index = 0; index < sensors_count(&sampler->sensors); index++) {
        struct channel *channel = &sampler->channels[index];
        uint64_t microjoules = 0;
        bool measured = energy_between(channel, length_ns, &microjoules);
        bool joins_last = is_sliver || (is_last && sampler->intervals > 0 && is_between_steps(channel));

        microjoules = measured ? microjoules : 0;
        if (measured && !joins_last)
            note_power(channel, watts_of(microjoules, length_ns));
        (joins_last ? track_lengthen : track_add)(&channel->track, draw.to_ns, microjoules, measured ? length_ns : 0);
        totals_uj[part_of(channel->sensor->domain)] += channel->sensor->counted ? microjoules : 0;
        draw.gap |= channel->sensor->counted && !measured;
        channel->before = channel->now;
        channel->has_before = channel->has_now;
        channel->is_moving = microjoules > 0;
    }
    for (size_t part = 0; part < PARTS; part++) {
        track_add(&sampler->totals[part], draw.to_ns, totals_uj[part], draw.gap ? 0 : length_ns);
        draw.microjoules[part] = (double)totals_uj[part];
    }
    sampler->read_ns = draw.to_ns;
    sampler->intervals++;
    return draw;
}

uint64_t sampler_resolution_ns(const struct sampler *sampler)
{
    uint64_t resolution_ns = sampler->read_ns / GREATER(sampler->intervals, 1);

    for (size_t index = 0; index < sensors_count(&sampler->sensors); index++)
        if (sensor_at(&sampler->sensors, index)->source == SOURCE_AVERAGED_POWER)
            resolution_ns = GREATER(resolution_ns, AVERAGE_WINDOW_NS);
    return resolution_ns;
}
