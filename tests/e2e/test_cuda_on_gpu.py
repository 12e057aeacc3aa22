"""The CUDA adapter on a real GPU, with the real CUPTI. scripts/gpu-check runs these."""

import pytest

from cuda_tools import compile_cuda, need_gpu
from harness import SOURCE
from test_trace import chrome_events

SPIN = "spin(long long)"
COPY_BYTES = 64 << 20


@pytest.fixture
def play(lab):
    need_gpu(lab)
    program = compile_cuda(lab, SOURCE / "tests/gpu/cuda_work.cu", "-arch=native")

    def record(scenario, **options):
        output = lab.run(*lab.launched(program, scenario), **options).stdout
        report = lab.report()
        assert report["gpu"], report.notes
        assert [report["gpu"][flaw] for flaw in ("dropped", "untimed", "unplaced", "late")] == [0, 0, 0, 0]
        return output, report

    return record


def test_kernel_times_are_within_2_percent_of_cuda_events(play):
    output, report = play("events")
    by_events = dict(line.split() for line in output.splitlines())
    assert list(by_events) == ["short", "long"]
    for name, total_ns in by_events.items():
        row = report.span(f"{name}/{SPIN}")
        assert row["count"] == 10 and row["total_ns"] == pytest.approx(int(total_ns), rel=0.02)


def test_streams_still_overlap_and_no_launch_waits(play):
    output, report = play("streams")
    kernels, (device,) = report.span(f"together/{SPIN}"), report["gpu"]["devices"]
    assert kernels["count"] == 2 and int(output) < kernels["min_ns"] / 2
    assert kernels["max_ns"] <= device["kernel_ns"] < 0.75 * kernels["total_ns"]
    assert device["kernel_and_copy_ns"] > 0 and device["cpu_and_gpu_ns"] < device["busy_ns"] / 2
    assert {row["path"][0]: row["work"] for row in report["spans"] if row["category"] == "device copy"} == {
        "together": COPY_BYTES, "alone": COPY_BYTES}
    assert report.span("alone/memset")["work"] == COPY_BYTES
    assert all(1e8 < row["bytes_per_second"] < 1e13 for row in report["gpu"]["copies"])


def test_each_stream_has_a_track_and_its_work_lies_within_the_range_that_waited(lab, play):
    play("streams", env={"LAPSE_TRACE": "1"})
    events = chrome_events(lab)
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    (host,) = [event for event in events if event["name"] == "together"]
    kernels = [event for event in events if event["name"] == SPIN and event["dur"] > 1000]
    assert len({tracks[kernel["tid"]] for kernel in kernels}) == 2
    for kernel in kernels:
        assert tracks[kernel["tid"]].startswith("GPU 0 stream ")
        assert host["ts"] - 100 < kernel["ts"] and kernel["ts"] + kernel["dur"] < host["ts"] + host["dur"] + 100


def test_the_kernels_of_a_graph_lie_under_the_range_that_launched_it(play):
    assert play("graph")[1].span(f"replay/{SPIN}")["count"] == 15


def test_work_on_both_sides_of_a_device_reset_is_kept(play):
    counts = play("reset")[1].counts
    assert (counts[f"before/{SPIN}"], counts[f"after/{SPIN}"]) == (1, 1)


def test_no_kernel_of_a_launch_heavy_loop_is_lost(play):
    assert play("launches")[1].span("nothing()")["count"] == 200000
