/* One made-up counter, read at made-up times. */
#include <setjmp.h>
#include <stdarg.h>

#include "energy/sampler.h"

#include <cmocka.h>

#define JOULE UINT64_C(1000000)
#define RANGE_UJ (262143 * JOULE)
#define PERIOD_NS (50 * NS_PER_MS)

static struct {
    uint64_t total_uj, range_uj, now_ns;
    enum energy_domain domain;
    bool fails;
    struct sampler sampler;
} rig;

static bool read_counter(struct sensor *sensor, uint64_t *value)
{
    (void)sensor;
    *value = rig.total_uj % RANGE_UJ;
    return !rig.fails;
}

void sensors_find(struct sensors *sensors)
{
    buffer_append(
        &sensors->items,
        &(struct sensor){.domain = rig.domain, .counted = true, .range_uj = rig.range_uj, .read = read_counter},
        sizeof(struct sensor));
}

void sensors_close(struct sensors *sensors)
{
    buffer_free(&sensors->items);
}

static void begin(enum energy_domain domain, uint64_t total_uj, uint64_t range_uj)
{
    rig = (__typeof__(rig)){.domain = domain, .total_uj = total_uj, .range_uj = range_uj};
    assert_true(sampler_open(&rig.sampler));
    sampler_read(&rig.sampler, 0);
    sampler_begin(&rig.sampler);
}

static void draw(uint64_t watts, uint64_t ns)
{
    rig.now_ns += ns;
    rig.total_uj += watts * ns / 1000;
    if (sampler_read(&rig.sampler, rig.now_ns))
        sampler_advance(&rig.sampler, rig.now_ns, false);
}

static struct energy_curve curve(void)
{
    return track_curve(&rig.sampler.channels[0].track);
}

static void assert_totals(uint64_t joules, uint64_t gap_ns)
{
    assert_int_equal(curve_end(curve()).microjoules, joules * JOULE);
    assert_int_equal(rig.now_ns - curve_end(curve()).measured_ns, gap_ns);
}

static int end(void **state)
{
    (void)state;
    sampler_close(&rig.sampler);
    return 0;
}

static void a_day_of_wraps_adds_up_exactly_in_a_bounded_curve(void **state)
{
    const uint64_t half_day_s = 43200;

    (void)state;
    begin(DOMAIN_PACKAGE, 7, RANGE_UJ);
    while (rig.now_ns < 2 * half_day_s * NS_PER_S)
        draw(rig.now_ns < half_day_s * NS_PER_S ? 100 : 300, PERIOD_NS);
    assert_totals(400 * half_day_s, 0);
    assert_in_range(curve().count, TRACK_MOST_STEPS / 2, TRACK_MOST_STEPS + 1);
    assert_int_equal(curve_at(curve(), 1000 * NS_PER_S).microjoules, 100000 * JOULE);
    assert_int_equal(curve_at(curve(), (half_day_s + 1000) * NS_PER_S).microjoules,
                     (100 * half_day_s + 300000) * JOULE);
}

static void a_fall_with_no_known_range_is_a_gap(void **state)
{
    (void)state;
    begin(DOMAIN_PACKAGE, RANGE_UJ - 7 * JOULE, 0);
    for (int reading = 0; reading < 4; reading++)
        draw(100, PERIOD_NS);
    assert_totals(15, PERIOD_NS);
}

static void a_reset_is_not_taken_for_a_wrap(void **state)
{
    (void)state;
    begin(DOMAIN_PACKAGE, 1000 * JOULE, RANGE_UJ);
    draw(100, PERIOD_NS);
    rig.total_uj = 0;
    draw(100, PERIOD_NS);
    draw(100, PERIOD_NS);
    assert_totals(10, PERIOD_NS);
}

static void a_stop_is_a_gap_only_if_it_could_hide_a_wrap(void **state)
{
    (void)state;
    begin(DOMAIN_PACKAGE, 0, RANGE_UJ);
    draw(200, PERIOD_NS);
    draw(200, 600 * NS_PER_S);
    draw(200, 3600 * NS_PER_S);
    assert_totals(120010, 3600 * NS_PER_S);
}

static void a_failed_reading_is_bridged_but_a_long_failure_is_a_gap(void **state)
{
    (void)state;
    begin(DOMAIN_PACKAGE, 0, RANGE_UJ);
    rig.fails = true;
    draw(100, PERIOD_NS);
    rig.fails = false;
    draw(100, PERIOD_NS);
    assert_totals(10, 0);
    rig.fails = true;
    for (int reading = 0; reading < 40; reading++)
        draw(100, PERIOD_NS);
    rig.fails = false;
    draw(100, PERIOD_NS);
    draw(100, PERIOD_NS);
    assert_totals(15, 41 * PERIOD_NS);
}

static void a_gpu_counter_that_steps_slowly_gives_an_even_power(void **state)
{
    (void)state;
    begin(DOMAIN_GPU, 0, 0);
    for (int reading = 0; reading < 10; reading++)
        draw(reading % 2 ? 200 : 0, PERIOD_NS);
    assert_totals(50, 0);
    assert_float_equal(rig.sampler.channels[0].least_watts, 100, 0.01);
    assert_float_equal(rig.sampler.channels[0].most_watts, 100, 0.01);
    assert_int_equal(sampler_resolution_ns(&rig.sampler), 2 * PERIOD_NS);
}

static void a_last_sliver_adds_its_energy_but_no_peak(void **state)
{
    (void)state;
    begin(DOMAIN_PACKAGE, 0, RANGE_UJ);
    draw(100, PERIOD_NS);
    rig.total_uj += JOULE;
    rig.now_ns += 10 * NS_PER_US;
    sampler_read(&rig.sampler, rig.now_ns);
    sampler_advance(&rig.sampler, rig.now_ns, true);
    assert_totals(6, 0);
    assert_int_equal(curve().count, 2);
    assert_float_equal(rig.sampler.channels[0].most_watts, 100, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_day_of_wraps_adds_up_exactly_in_a_bounded_curve, end),
        cmocka_unit_test_teardown(a_fall_with_no_known_range_is_a_gap, end),
        cmocka_unit_test_teardown(a_reset_is_not_taken_for_a_wrap, end),
        cmocka_unit_test_teardown(a_stop_is_a_gap_only_if_it_could_hide_a_wrap, end),
        cmocka_unit_test_teardown(a_failed_reading_is_bridged_but_a_long_failure_is_a_gap, end),
        cmocka_unit_test_teardown(a_gpu_counter_that_steps_slowly_gives_an_even_power, end),
        cmocka_unit_test_teardown(a_last_sliver_adds_its_energy_but_no_peak, end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
