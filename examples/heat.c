/* Heat spreading through a plate, timed with lapse's macros. Try: lapse run -- ./heat */
#include <stdio.h>
#include <string.h>

#include <lapse/lapse.h>

#define SIDE 512
#define STEPS 300

static double plate[SIDE][SIDE], next[SIDE][SIDE];

static void diffuse(void)
{
    LAPSE_SCOPE("diffuse", .kind = LAPSE_COMPUTE, .unit = "cells");

    for (int row = 1; row < SIDE - 1; row++)
        for (int column = 1; column < SIDE - 1; column++)
            next[row][column] =
                (plate[row - 1][column] + plate[row + 1][column] + plate[row][column - 1] + plate[row][column + 1]) / 4;
    lapse_work((uint64_t)(SIDE - 2) * (SIDE - 2));
}

static double mean_temperature(void)
{
    double sum = 0;

    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            sum += plate[row][column];
    return sum / (SIDE * SIDE);
}

static void step(void)
{
    LAPSE_SCOPE("step", .deadline_ns = 5000000);

    diffuse();
    LAPSE_BEGIN("copy", .kind = LAPSE_COPY, .unit = "bytes");
    memcpy(plate, next, sizeof plate);
    lapse_work(sizeof plate);
    LAPSE_NEXT("measure");
    lapse_gauge("temperature", mean_temperature(), "C");
    LAPSE_END();
}

int main(void)
{
    lapse_label("grid", "512x512");
    for (int column = 0; column < SIDE; column++)
        plate[0][column] = next[0][column] = 100;
    lapse_mark("plate ready");
    for (int index = 0; index < STEPS; index++)
        step();
    printf("mean temperature %.3f\n", mean_temperature());
    return 0;
}
