/* Joules and watts of a run, and of its paths, sites and phases. docs/energy.md says how they are shared. */
#ifndef LAPSE_PROFILE_ENERGY_H
#define LAPSE_PROFILE_ENERGY_H

#include "profile/energy_store.h"

/* A figure that no sensor gave is NAN. */
struct energy_figures {
    double joules, self_joules, part_joules[PARTS], mean_watts;
    bool too_short; /* most of its time was in runs too short for the sensors */
    bool gap;       /* a counted sensor could not be read for some of its time */
    bool async;     /* its joules are all that was drawn meanwhile, and other spans have them too */
};

/* The steps of one kind that an inference engine ran, with the waits for their devices. */
struct token_energy {
    double tokens, joules;
    double joules_per_token; /* NAN with no tokens */
};

struct energy {
    struct energy_figures run; /* its self energy is what no span was given */
    uint64_t watched_ns, resolution_ns;
    struct token_energy steps[LLM_KINDS];
    struct buffer paths, sites,
        series; /* struct energy_figures for each of the profile's; of series, phases have any */
};

/* The profile must have `energy`. Returns 0 or -ENOMEM. Free the result either way. */
int energy_figure(struct energy *energy, const struct profile *profile);
void energy_free(struct energy *energy);

static inline const struct energy_figures *energy_at(const struct buffer *figures, size_t index)
{
    return &BUFFER_ITEMS(figures, struct energy_figures)[index];
}

struct sensor_figures {
    double joules, mean_watts; /* of the time that was measured; NAN if none was */
    uint64_t gap_ns;
};

struct sensor_figures energy_of_sensor(const struct energy_store *store, const struct energy_sensor *sensor);

/* NAN in a gap. Give each point the mean between its neighbours, and straight lines enclose the curve's energy. */
double energy_watts_over(struct energy_curve curve, uint64_t from_ns, uint64_t to_ns);

#endif
