"""The CUDA adapter, against a stand-in driver and a stand-in CUPTI. tests/cuda/player.c explains the scripts."""

import collections
import itertools
import os
import pathlib
import random
import shutil
import signal
import sys

import pytest

from cuda_tools import compile_cuda
from harness import SOURCE, wait_until
from test_mpi import ENVIRONMENT, MPIRUN
from test_trace import chrome_events, decode_with_protoc

MS = 1_000_000
SAXPY = "saxpy(int, float, float*, float*)"
UPLOAD, DOWNLOAD = "copy host to device, pageable", "async copy device to host"
LAUNCH = "cudaLaunchKernel_v7000"


def call(function, *inside):
    return [f"enter {function}", *inside, f"leave {function}"]


def work(sort, begin, end, name="k", device=0, stream=7, size=0):
    return f"work {sort} {device} {stream} {begin} {end} {size} {name}"


def kernel(begin, end, name="k", **place):
    return call(LAUNCH, work("kernel", begin, end, name, **place))


FLUSH = call("cudaDeviceReset_v3020")

# Kernels run from 1 to 4 ms and copies from 0 to 2 and 5 to 7, all while the CPU waits. Then, while it works, a kernel
# runs from 1 to 5 ms and a copy from 4 to 6.
STEP = [
    "start", "push step",
    *call("cudaMemcpy_v3020", "origin", *call("cuMemcpyHtoD_v2", work("upload", 1, 2 * MS + 1, size=4096)),
          f"sleep {8 * MS}"),
    "push solve",
    *call(LAUNCH, *call("cuLaunchKernel", work("kernel", MS + 1, 3 * MS + 1, "_Z5saxpyifPfS_"))),
    *call("cuLaunchKernelEx_ptsz", work("kernel", 2 * MS + 1, 4 * MS + 1, "_Z5saxpyifPfS_", stream=13)),
    "pop",
    *call("cudaMemsetAsync_v3020", work("memset", 5 * MS, 6 * MS, size=100)),
    *call("cudaMemcpyAsync_v3020", work("peer", 6 * MS, 7 * MS, size=1000)),
    *call("cudaMemcpyAsync_v3020"), "origin", work("download", 4 * MS, 6 * MS, stream=13, size=2 << 20),
    *call("cudaGraphLaunch_v10000", work("kernel", MS, 3 * MS, "Sgemm"), work("other", 1, 2),
          work("kernel", 3 * MS, 5 * MS, "Sgemm")),
    f"sleep {7 * MS}", *call("cudaStreamSynchronize_ptsz_v7000", *call("cuCtxSynchronize")), "pop",
]
STEP_DEVICE = {"device": 0, "processes": 1, "busy_ns": 11 * MS, "kernel_ns": 7 * MS, "copy_ns": 6 * MS,
               "kernel_and_copy_ns": 2 * MS, "cpu_and_gpu_ns": 5 * MS, "cpu_and_kernel_ns": 4 * MS,
               "cpu_and_copy_ns": 2 * MS, "all_three_ns": MS}


class Cuda:
    def __init__(self, lab, major):
        self.lab, self.toolkit = lab, lab.build / f"tests/cuda/{major}"
        self.cupti = self.toolkit / f"extras/CUPTI/lib64/libcupti.so.{major}"
        if not self.cupti.exists():
            pytest.skip(f"lapse was built without the headers of CUDA {major}")
        lab.env["LD_LIBRARY_PATH"] = f"{self.toolkit}/driver:{self.cupti.parent}"

    @classmethod
    def of_any_version(cls, lab):
        return cls(lab, 12 if (lab.build / "tests/cuda/12/driver/libcuda.so.1").exists() else 13)

    def player(self, *scripts):
        for index, script in enumerate(scripts):
            (self.lab.folder / f"script{index}").write_text("\n".join(script) + "\n")
        return [self.lab.build / "tests/cuda/cuda_player", *(f"script{index}" for index in range(len(scripts)))]

    def record(self, *scripts, **options):
        return self.lab.record(*self.player(*scripts), **options)


@pytest.fixture(params=[12, 13])
def each_cuda(lab, request):
    return Cuda(lab, request.param)


@pytest.fixture
def cuda(lab):
    return Cuda.of_any_version(lab)


def has_driver(lab):
    probe = "import ctypes, sys\ntry: ctypes.CDLL(sys.argv[1])\nexcept OSError: print('no')"
    return lab.run(sys.executable, "-c", probe, "libcuda.so.1").stdout == ""


def times_of(device):
    return {key: value for key, value in device.items() if key != "busy_percent"}


def gpu_notes(report):
    return [note for note in report["notes"] if "CUPTI" in note or "GPU" in note]


def test_kernels_copies_and_memsets_lie_under_the_span_that_launched_them(each_cuda):
    report = each_cuda.record(STEP)
    on_device = {"/".join(row["path"]): (row["count"], row["total_ns"], row["work"], row["kind"])
                 for row in report["spans"] if row["async"]}
    assert on_device == {
        f"step/solve/{SAXPY}": (2, 4 * MS, 0, "gpu"), "step/Sgemm": (2, 4 * MS, 0, "gpu"),
        f"step/{UPLOAD}": (1, 2 * MS, 4096, "copy"), f"step/{DOWNLOAD}": (1, 2 * MS, 2 << 20, "async_copy"),
        "step/copy peer to peer": (1, MS, 1000, "copy"), "step/memset": (1, MS, 100, "gpu")}
    assert {row["path"][-1]: (row["count"], row["kind"]) for row in report["spans"] if row["category"] == "cuda"} == {
        "cudaMemcpy": (1, "wait"), "cudaMemcpyAsync": (2, "driver"), "cudaStreamSynchronize": (1, "wait")}
    assert gpu_notes(report) == [] and report["dropped"] == 0 and report["gauges"] == report["marks"] == []


def test_the_report_gives_busy_time_overlap_and_rates(lab, each_cuda):
    report = each_cuda.record(STEP)
    gpu = report["gpu"]
    (device,) = gpu["devices"]
    assert times_of(device) == STEP_DEVICE
    assert device["busy_percent"] == pytest.approx(100 * 11 * MS / report["wall_ns"])
    assert {row["name"]: row["total_ns"] for row in gpu["kernels"]} == {SAXPY: 4 * MS, "Sgemm": 4 * MS}
    assert {row["name"]: row["bytes_per_second"] for row in gpu["copies"] + gpu["memsets"]} == pytest.approx(
        {UPLOAD: 2048e3, DOWNLOAD: 1048576e3, "copy peer to peer": 1e6, "memset": 1e5})
    lines = [" ".join(line.split()) for line in lab.text().split("\nGPU\n")[1].splitlines()]
    assert lines[1].startswith("11.0 ms ") and lines[1].endswith("7.00 ms 6.00 ms 2.00 ms 5.00 ms 1.00 ms GPU 0")
    assert f"2.00 ms 1 2.00 ms 2.00 ms 2.00 MiB 0.98 GiB/s {DOWNLOAD}" in lines
    documented = (SOURCE / "docs/cuda.md").read_text()
    assert [key for key in [*gpu, *device, *gpu["copies"][0]] if f"`{key}`" not in documented] == []


def test_a_run_with_no_gpu_work_has_no_gpu_section(lab, cuda):
    assert cuda.record(["start", "push a", "pop"])["gpu"] is None and "GPU" not in lab.text()


def test_overlap_is_exact_whatever_the_order_of_the_records(cuda):
    chance, script = random.Random(6), ["start", "origin", f"sleep {MS}"]
    moments = collections.defaultdict(set)
    for _ in range(600):
        device, sort = chance.randrange(2), chance.choice(["kernel", "upload", "memset"])
        begin = chance.randrange(1, 20000)
        end = begin + chance.choice([0, 1, 10, 40, 300])
        moments[device, sort == "kernel"].update(range(begin, end))
        script += call(LAUNCH, work(sort, begin, end, device=device, stream=chance.randrange(4)))
        script += FLUSH if chance.random() < 0.05 else []
    for device in cuda.record(script)["gpu"]["devices"]:
        kernels, copies = moments.pop((device["device"], True)), moments.pop((device["device"], False))
        assert [device[key] for key in ("busy_ns", "cpu_and_gpu_ns", "kernel_ns", "copy_ns", "kernel_and_copy_ns")] == [
            len(kernels | copies), len(kernels | copies), len(kernels), len(copies), len(kernels & copies)]
    assert not moments


@pytest.mark.parametrize("when", ["before", "during", "after"])
def test_a_wait_is_no_overlap_whenever_its_kernel_is_reported(cuda, when):
    def at(moment):
        return [*kernel(1, 900 * MS), *FLUSH, f"sleep {5 * MS}"] if moment == when else []

    wait = call("cudaDeviceSynchronize_v3020", "origin" if when != "before" else "", *at("during"), f"sleep {20 * MS}")
    report = cuda.record(["start", "origin", *at("before"), *wait, *at("after")])
    (device,) = report["gpu"]["devices"]
    awaited_ns = device["busy_ns"] - device["cpu_and_gpu_ns"]
    assert awaited_ns <= report.span("cudaDeviceSynchronize")["total_ns"] * 1.01
    assert awaited_ns >= 19 * MS or report["wall_ns"] > 900 * MS


def test_threads_launch_at_once_through_many_buffers(cuda):
    def launcher(index):
        kernels = (kernel(turn * 100 + index * 10 + 1, turn * 100 + index * 10 + 21, stream=index)
                   for turn in range(3000))
        return [f"push thread {index}", *itertools.chain(*kernels), *call("cuCtxSynchronize"), "pop"]

    report = cuda.record(["start", "origin", "threads"], *map(launcher, range(4)))
    assert [report.span(f"thread {index}/k")["total_ns"] for index in range(4)] == [3000 * 20] * 4
    assert report["gpu"]["devices"][0]["busy_ns"] == 3000 * 50 and report["gpu"]["unplaced"] == 0


def test_each_flawed_record_is_counted_and_explained(lab, cuda):
    report = cuda.record([
        "start", "origin", "push a", "drop 5", *kernel(1, 11), *FLUSH, "drop 2",
        *kernel(20, 0), *kernel(40, 30), *kernel(50, 10**15), *kernel(60, 70, device=64),
        "skip 1048576", work("kernel", 100, 110, "stray"), "pop"])
    assert report.counts == {"a": 1, "a/k": 1, "stray": 1} and report["dropped"] == 11
    assert [report["gpu"][flaw] for flaw in ("dropped", "untimed", "unplaced", "late")] == [8, 3, 1, 0]
    for line in "8 records were dropped", "3 records were left out", "1 record was put at the top":
        assert line in lab.text()


def test_memory_is_bounded_and_a_record_from_before_what_is_remembered_is_marked(lab, cuda):
    lab.skip_if_sanitized("takes half a million records")
    graph = call("cudaGraphLaunch_v10000", *(work("kernel", 2 * turn + 1, 2 * turn + 2) for turn in range(530000)))
    gpu = cuda.record(["start", "origin", *graph, *FLUSH, *kernel(1, 10)])["gpu"]
    assert (gpu["late"], gpu["dropped"], gpu["devices"][0]["busy_ns"]) == (1, 0, 530000)


def test_work_counts_by_whether_its_launch_was_paused_and_not_its_record(cuda):
    report = cuda.record(["start", "origin", "pause", *kernel(1, 11, "paused"), "resume", *FLUSH, f"sleep {5 * MS}",
                          *kernel(20, 40, "wanted"), "pause"])
    assert report.counts == {"wanted": 1} and report["gpu"]["devices"][0]["busy_ns"] == 20


def test_a_reset_forgets_work_that_was_over_even_if_its_record_comes_later(cuda):
    report = cuda.record(["start", "origin", *kernel(1, 11, "early"), *FLUSH, f"sleep {5 * MS}",
                          *kernel(20, 30, "warm-up"), "reset", "origin", *kernel(1, 8, "timed")])
    assert {path: count for path, count in report.counts.items() if count} == {"timed": 1}
    assert [(device["processes"], device["busy_ns"]) for device in report["gpu"]["devices"]] == [(1, 7)]


def test_work_is_seen_live_and_survives_a_kill(lab, cuda):
    def devices_now():
        lab.run(lab.lapse, "ctl", str(process.program), "snapshot", "-o", "now.lapse")
        return [times_of(device) for device in (lab.report(file="now.lapse")["gpu"] or {}).get("devices", [])]

    process = lab.start(*lab.launched(*cuda.player([*STEP, "ready"])))
    wait_until(lambda: devices_now() == [STEP_DEVICE])
    os.kill(process.program, signal.SIGKILL)
    lab.finish(process, -signal.SIGKILL)
    assert [times_of(device) for device in lab.report()["gpu"]["devices"]] == [STEP_DEVICE]
    assert "The last work may be missing" in lab.text()


def test_merged_runs_add_up(lab, cuda):
    for name in "a.lapse", "b.lapse":
        cuda.record(STEP)
        (lab.folder / "out.lapse").rename(lab.folder / name)
    lab.run(lab.lapse, "merge", "-o", "out.lapse", "a.lapse", "b.lapse")
    assert times_of(lab.report()["gpu"]["devices"][0]) == {key: 2 * value for key, value in STEP_DEVICE.items()}


def test_each_rank_of_a_job_gives_its_last_work_before_it_is_summed(lab, cuda):
    lab.skip_if_sanitized("the MPI libraries are built without the sanitizer")
    if not list(lab.build.glob("lib*/**/liblapse-openmpi.so")) or not shutil.which(MPIRUN["openmpi"][0]):
        pytest.skip("lapse was built without Open MPI")
    player = cuda.player(["load libmpi.so.40", "call MPI_Init", *STEP, "call MPI_Finalize"])
    lab.run(*MPIRUN["openmpi"], "-n", "2", *lab.launched(*player), env={**ENVIRONMENT, "LAPSE_RANKS": "summed"})
    report = lab.report()
    (device,) = report["gpu"]["devices"]
    assert times_of(device) == {key: 2 * value for key, value in STEP_DEVICE.items()}
    assert device["busy_percent"] == pytest.approx(100 * 11 * MS / report["wall_ns"])


def test_a_forked_child_exits_at_once_and_adds_nothing(lab, cuda):
    lab.skip_if_sanitized("the sanitizers do not follow the fork of a process with threads")
    report = cuda.record(["start", "origin", *kernel(1, 11), "fork"])
    assert report.counts == {"k": 1} and gpu_notes(report) == []


def test_work_launched_after_the_last_flush_is_reported_as_left_out(cuda):
    (note,) = gpu_notes(cuda.record(["start", "origin", *kernel(1, 11), "at-exit", *kernel(20, 30)]))
    assert "launched during exit" in note


def slices_by_track(events):
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    tracks = collections.defaultdict(list)
    for event in sorted((event for event in events if event["ph"] == "X"), key=lambda event: event["ts"]):
        tracks[names[event["tid"]]].append(event)
    return tracks


def test_a_chrome_trace_has_a_track_for_each_stream_on_the_hosts_clock(lab, cuda):
    branches = call("cudaGraphLaunch_v10000", work("kernel", 1, 30, "a", device=1),
                    work("kernel", 10, 40, "b", device=1))
    cuda.record(STEP + branches, env={"LAPSE_TRACE": "1"})
    events = chrome_events(lab)
    tracks = slices_by_track(events)
    host = {event["name"]: event for event in tracks.pop("cuda_player")}
    assert {track: [event["name"] for event in slices] for track, slices in tracks.items()} == {
        "GPU 0 stream 7": [UPLOAD, "memset", "copy peer to peer", "Sgemm", "Sgemm"],
        "GPU 0 stream 7 (more)": [SAXPY], "GPU 0 stream 13": [SAXPY, DOWNLOAD],
        "GPU 1 stream 7": ["a"], "GPU 1 stream 7 (more)": ["b"]}
    upload, wait = tracks["GPU 0 stream 7"][0], host["cudaMemcpy"]
    assert wait["ts"] - 50 < upload["ts"] < upload["ts"] + upload["dur"] < wait["ts"] + wait["dur"]
    assert upload["dur"] == pytest.approx(2000) and upload["args"] == {}
    assert [event for event in events if event["ph"] in "CI"] == []
    assert list(slices_by_track(chrome_events(lab, "--thread", "gpu 0 stream 13"))) == ["GPU 0 stream 13"]


def test_a_perfetto_trace_has_a_track_for_each_stream(lab, cuda):
    cuda.record(["start", "origin", *kernel(1, 11), *kernel(11, 21), *kernel(5, 15, stream=2**32 - 1, device=63)],
                env={"LAPSE_TRACE": "1"})
    lab.run(lab.lapse, "export", "--format", "perfetto", "out.lapse")
    packets = decode_with_protoc(lab, "out.pftrace")
    names = {track[1][0]: track[2][0] for packet in packets for track in packet[60] if track[2]}
    edges = collections.defaultdict(list)
    for packet in packets:
        for event in packet[11]:
            edges[names[event[11][0]]].append(event[9][0])
    assert edges == {"GPU 0 stream 7": [1, 2, 1, 2], "GPU 63 stream 4294967295": [1, 2]}


def test_without_a_trace_the_latest_work_is_on_one_track(lab, cuda):
    cuda.record(["start", "origin", *kernel(1, 11), *kernel(20, 30, stream=8)])
    assert {track: len(slices) for track, slices in slices_by_track(chrome_events(lab)).items()} == {
        "GPU (latest work)": 2}


@pytest.mark.parametrize("failure, words", [
    ("cuptiSubscribe:39", "allows one subscriber"), ("cuptiSubscribe:35", "no permission"),
    ("cuptiActivityEnable:35", "no permission"), ("cuptiActivityEnable:15", "CUPTI_ERROR_NOT_INITIALIZED"),
    ("cuptiActivityRegisterTimestampCallback:999", "clock"), ("cuptiEnableCallback:999", "watch calls")])
def test_a_refusal_takes_one_line_and_host_spans_go_on(lab, cuda, failure, words):
    done = lab.run(*lab.launched(*cuda.player(STEP)), env={"STAND_IN_FAIL": failure})
    report = lab.report()
    (note,) = gpu_notes(report)
    assert note.startswith("GPU work is not recorded") and words in note
    assert done.stdout == "" and report.counts == {"step": 1, "step/solve": 1}


def test_records_that_never_come_are_missed_aloud(cuda):
    notes = gpu_notes(cuda.record(STEP, env={"STAND_IN_FAIL": "cuptiActivityFlushAll:999"}))
    assert len(notes) == 2 and "gave no record" in "".join(notes) and "would not hand over" in "".join(notes)


def test_a_program_that_subscribes_first_keeps_cupti(lab, cuda):
    done = lab.run(*lab.launched(*cuda.player([f"load {cuda.cupti}", "subscribe", "start", "push a", "pop"])))
    (note,) = gpu_notes(lab.report())
    assert done.stdout == "cuptiSubscribe 0\n" and "--no-cupti" in note and lab.report().counts == {"a": 1}


def test_a_program_that_subscribes_later_is_told_of_the_option_that_leaves_cupti_to_it(lab, cuda):
    player = cuda.player([f"load {cuda.cupti}", "start", "subscribe", "push a", "pop"])
    assert lab.run(*lab.launched(*player)).stdout.endswith("cuptiSubscribe 39\n")
    assert "--no-cupti" in lab.report().notes
    inner = [lab.lapse, "run", "-q", "-o", "inner.lapse", "--no-cupti", "--", *player]
    assert lab.run(*lab.launched(*inner)).stdout.endswith("cuptiSubscribe 0\n")
    assert gpu_notes(lab.report(file="inner.lapse")) == []


def test_a_program_that_links_to_cupti_is_left_to_it(lab, cuda):
    lab.skip_if_sanitized("compiles a program of its own")
    lab.run("cc", "-xc", "-", "-xnone", cuda.cupti, input="""
        #include <stdlib.h>
        int cuptiSubscribe(void **, void *, void *);
        int main(void) { void *handle; return getenv("CUDA_INJECTION64_PATH") || cuptiSubscribe(&handle, main, 0); }""")
    (line,) = lab.run(*lab.launched("./a.out")).stderr.splitlines()
    assert "the program uses CUPTI itself" in line


def test_cupti_is_found_under_cuda_home_and_only_if_the_driver_can_serve_it(lab, each_cuda):
    lab.env.update(LD_LIBRARY_PATH=f"{each_cuda.toolkit}/driver", CUDA_HOME=str(each_cuda.toolkit))
    assert each_cuda.record(STEP)["gpu"]["devices"][0]["busy_ns"] == 11 * MS
    assert str(each_cuda.cupti) in lab.run(lab.lapse, "doctor").stdout
    old_driver = {"STAND_IN_DRIVER": "11080"}
    (note,) = gpu_notes(each_cuda.record(STEP, env=old_driver))
    assert "no CUPTI was found for this driver, which supports CUDA 11.8" in note
    assert "none that suits this driver" in lab.run(lab.lapse, "doctor", env=old_driver).stdout


@pytest.mark.parametrize("folder", [SOURCE / "build/tools/cuda/lib", "/usr/local/cuda/lib64"], ids=["conda", "toolkit"])
def test_the_real_cupti_has_every_function_and_with_no_gpu_takes_one_line(lab, cuda, folder):
    lab.skip_if_sanitized("CUPTI is built without the sanitizer")
    real = sorted(pathlib.Path(folder).glob("libcupti.so.1[23]"))
    if not real:
        pytest.skip(f"there is no CUPTI in {folder}")
    report = cuda.record([f"load {real[0]}", "start", "push a", "pop"])
    (note,) = gpu_notes(report)
    assert "GPU work is not recorded: CUPTI could not" in note and report.counts == {"a": 1}


def test_with_no_driver_only_a_program_with_kernels_gets_a_line(lab):
    lab.skip_if_sanitized("compiles a program of its own")
    if has_driver(lab):
        pytest.skip("this machine has a driver")
    program = compile_cuda(lab, SOURCE / "tests/gpu/cuda_work.cu")
    alone = lab.run(program, "streams", status=1)
    done = lab.run(*lab.launched(program, "streams"), status=1)
    assert done.stdout == alone.stdout and done.stderr.startswith(alone.stderr)
    (line,) = done.stderr[len(alone.stderr):].splitlines()
    assert line.startswith("lapse: GPU work is not recorded: there is no NVIDIA driver")
    assert gpu_notes(lab.record("true")) == []
    assert "no NVIDIA driver" in lab.run(lab.lapse, "doctor").stdout
