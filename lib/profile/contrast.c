#include "profile/contrast.h"

#include "profile/numeric.h"

#define ROUNDS_OF_WEIGHING 8

/* Huber's 1.345 standard deviations, which lose 5% on normal noise, in median absolute deviations. */
#define OUTLYING (1.345 / 0.6745)

/* The median of a few deviations is often too small, and an error that rests on it is less sure than Student's
 * distribution assumes. With these two, simulated false alarms keep to their rate from 8 values up. */
#define DOUBT_OF_FEW 12.0
#define FREEDOM_AFTER_WEIGHING 0.6

/* Keeps a covariate that is constant, or the copy of another, from dividing by zero. */
#define RIDGE 1e-10

/* The covariates, and then the value. */
#define MOST_TERMS (MOST_COVARIATES + 1)

struct fit {
    double means[2][MOST_TERMS];
    double products[MOST_TERMS][MOST_TERMS]; /* of the distances from those, summed */
    double slopes[MOST_COVARIATES];
};

static double term_of(const struct contrast_data *data, const struct contrast_point *point, size_t term)
{
    return term < data->covariates ? point->covariates[term] : point->value;
}

static void add_group(struct fit *fit, const struct contrast_data *data, size_t group)
{
    const struct contrast_point *points = data->points[group], *end = points + data->counts[group];
    double *means = fit->means[group], weight = 0, distances[MOST_TERMS];

    for (const struct contrast_point *point = points; point < end; point++) {
        weight += point->weight;
        for (size_t term = 0; term <= data->covariates; term++)
            means[term] += point->weight / weight * (term_of(data, point, term) - means[term]);
    }
    for (const struct contrast_point *point = points; point < end; point++) {
        for (size_t row = 0; row <= data->covariates; row++) {
            distances[row] = term_of(data, point, row) - means[row];
            for (size_t column = 0; column <= row; column++)
                fit->products[row][column] += point->weight * distances[row] * distances[column];
        }
    }
}

/* Factors the products as L D L'. The row of the value then leads to the slopes. */
static void factor(struct fit *fit, size_t covariates)
{
    for (size_t pivot = 0; pivot < covariates; pivot++) {
        double size = fit->products[pivot][pivot] = GREATER(fit->products[pivot][pivot], 0) + RIDGE;

        for (size_t row = covariates; row > pivot; row--) {
            double ratio = fit->products[row][pivot] / size;

            for (size_t column = pivot + 1; column <= row; column++)
                fit->products[row][column] -= ratio * fit->products[column][pivot];
            fit->products[row][pivot] = ratio;
        }
    }
    for (size_t term = covariates; term-- > 0;) {
        fit->slopes[term] = fit->products[covariates][term];
        for (size_t later = term + 1; later < covariates; later++)
            fit->slopes[term] -= fit->products[later][term] * fit->slopes[later];
    }
}

static void solve(struct fit *fit, const struct contrast_data *data)
{
    *fit = (struct fit){0};
    add_group(fit, data, 0);
    add_group(fit, data, 1);
    factor(fit, data->covariates);
    for (size_t group = 0; group < 2; group++) {
        for (size_t index = 0; index < data->counts[group]; index++) {
            struct contrast_point *point = &data->points[group][index];

            point->residual = point->value - fit->means[group][data->covariates];
            for (size_t term = 0; term < data->covariates; term++)
                point->residual -= fit->slopes[term] * (point->covariates[term] - fit->means[group][term]);
        }
    }
}

/* At least half of the points keep their whole weight. */
static void weigh(const struct contrast_data *data, size_t group)
{
    struct contrast_point *points = data->points[group];
    size_t count = data->counts[group];

    for (size_t index = 0; index < count; index++)
        data->scratch[index] = real_size(points[index].residual);

    double usual = median_of(data->scratch, count);
    double bound = OUTLYING * (1 + DOUBT_OF_FEW / (double)count) * GREATER(usual, data->resolution);

    for (size_t index = 0; index < count; index++)
        points[index].weight = bound / GREATER(real_size(points[index].residual), bound);
}

static double spread_of(const struct contrast_data *data, size_t group)
{
    double count = (double)data->counts[group], squares = 0, whole = 0;

    for (size_t index = 0; index < data->counts[group]; index++) {
        const struct contrast_point *point = &data->points[group][index];

        squares += point->weight * point->residual * point->weight * point->residual;
        whole += point->weight >= 1;
    }
    return squares / (count - 1) * (count / whole) * (count / whole);
}

/* The variance that the slopes add, for each unit of spread. It is large if the groups' covariates lie far apart. */
static double leverage_of(const struct fit *fit, size_t covariates)
{
    double gaps[MOST_COVARIATES], leverage = 0;

    for (size_t term = 0; term < covariates; term++) {
        gaps[term] = fit->means[1][term] - fit->means[0][term];
        for (size_t earlier = 0; earlier < term; earlier++)
            gaps[term] -= fit->products[term][earlier] * gaps[earlier];
        leverage += gaps[term] * gaps[term] / fit->products[term][term];
    }
    return leverage;
}

/* Takes out what each pair has in common. The groups are then mirror images, with half the information. */
static void level_pairs(const struct contrast_data *data)
{
    struct contrast_point *first = data->points[0], *second = data->points[1];
    double level = 0;

    for (size_t index = 0; index < data->counts[0]; index++)
        level += (first[index].value + second[index].value) / 2 / (double)data->counts[0];
    for (size_t index = 0; index < data->counts[0]; index++) {
        double half = (second[index].value - first[index].value) / 2;

        first[index].value = level - half;
        second[index].value = level + half;
        for (size_t term = 0; term < data->covariates; term++) {
            second[index].covariates[term] = (second[index].covariates[term] - first[index].covariates[term]) / 2;
            first[index].covariates[term] = -second[index].covariates[term];
        }
    }
}

struct contrast contrast_fit(const struct contrast_data *data)
{
    struct fit fit;
    struct contrast result = {0};
    bool weighs = LESSER(data->counts[0], data->counts[1]) >= LEAST_FOR_WEIGHTS;

    if (data->paired)
        level_pairs(data);
    for (size_t group = 0; group < 2; group++)
        for (size_t index = 0; index < data->counts[group]; index++)
            data->points[group][index].weight = 1;
    solve(&fit, data);
    for (int round = 0; weighs && round < ROUNDS_OF_WEIGHING; round++) {
        weigh(data, 0);
        weigh(data, 1);
        solve(&fit, data);
    }
    for (size_t term = 0; term < data->covariates; term++)
        result.explained += fit.slopes[term] * (fit.means[1][term] - fit.means[0][term]);

    double unfitted = (double)(data->counts[0] + data->counts[1] - 2);
    double copies = data->paired ? 2 : 1;
    double left = (unfitted - copies * (double)data->covariates) / unfitted, pooled = 0, doubt = 0;

    for (size_t group = 0; group < 2; group++) {
        double count = (double)data->counts[group], spread = spread_of(data, group) / left;

        result.centres[group] = fit.means[group][data->covariates];
        result.spreads[group] = spread;
        result.variance += spread / count;
        doubt += spread / count * spread / count / (count - 1);
        pooled += spread * (count - 1) / unfitted;
    }
    result.shift = result.centres[1] - result.centres[0] - result.explained;
    result.freedom = left / copies * (doubt > 0 ? result.variance * result.variance / doubt : unfitted);
    result.freedom *= weighs ? FREEDOM_AFTER_WEIGHING : 1;
    result.variance = copies * (result.variance + pooled * leverage_of(&fit, data->covariates));
    return result;
}
