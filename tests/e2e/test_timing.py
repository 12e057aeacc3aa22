"""The real counters. Every bound here holds however busy the machine is."""

import platform

import pytest


def assert_second_agrees(lab, command, clock):
    inside_ns, outside_ns = map(int, lab.run(*command).stdout.split())
    report = lab.report()
    assert inside_ns * 0.9999 <= report.span("second")["total_ns"] <= outside_ns * 1.0001
    assert clock in (None, report["processes"][0]["clock"])


@pytest.mark.parametrize("mode", ["auto", "fast", "system"])
def test_a_second_agrees_with_the_system_clock_within_a_ten_thousandth(lab, mode):
    command = lab.launched("env", f"LAPSE_CLOCK={mode}", lab.scenario, "one_second")
    assert_second_agrees(lab, command, "system" if mode == "system" else None)


def test_a_short_span_of_cache_misses_reads_as_long_as_it_took(lab):
    report = lab.record(lab.scenario, "cache_misses")
    # Eight trips to memory take longer than this anywhere. Without fences they read as some 10 ns.
    assert report.span("round/misses")["p50_ns"] > 200
    assert report.span("round/misses")["fast"] == 0


@pytest.fixture
def emulated(lab):
    program = lab.build.parent / "aarch64/tests/programs/scenario"
    if platform.machine() == "aarch64":
        pytest.skip("this machine is Arm, and the other tests have run on its counter")
    if not program.exists():
        pytest.skip("the aarch64 preset has not been built")
    return ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", program]


def test_the_arm_counter_agrees_with_the_system_clock_under_an_emulator(lab, emulated):
    assert_second_agrees(lab, lab.alone(*emulated, "one_second"), "cntvct")


def test_the_arm_build_counts_every_span_under_an_emulator(lab, emulated):
    lab.run(*lab.alone(*emulated, "reads_while_threads_write"))
    assert lab.report().span("main/round")["count"] == 60000
