"""Energy on real hardware, against a second reader of each sensor. Without the hardware these skip."""

import pathlib
import resource
import shutil
import statistics
import subprocess
import time

import pytest

SECONDS = 5


@pytest.fixture
def gpus(lab):
    """By UUID, those that report their power."""
    lab.skip_if_sanitized("NVIDIA's libraries are built without the sanitizer")
    if not shutil.which("nvidia-smi") or not power_by_uuid():
        pytest.skip("nvidia-smi is missing, or finds no GPU that reports its power")
    return power_by_uuid()


def power_by_uuid():
    lines = subprocess.run(["nvidia-smi", "--query-gpu=uuid,power.draw", "--format=csv,noheader,nounits"],
                           capture_output=True, text=True).stdout.splitlines()
    rows = [line.split(", ") for line in lines if line.startswith("GPU-")]
    return {uuid: float(watts) for uuid, watts in rows if watts[0].isdigit()}


def measure(lab, *command, env=None):
    lab.run(lab.lapse, "run", "-q", "--energy", "-o", "out.lapse", "--", *command, env=env)
    return lab.report()["energy"]


def gpu_rows(energy):
    return {row["id"]: row for row in energy["sensors"] if row["domain"] == "gpu"}


def test_each_gpus_mean_power_is_what_nvidia_smi_reads_meanwhile(lab, gpus):
    ask = "nvidia-smi --query-gpu=uuid,power.draw --format=csv,noheader,nounits"
    rows = gpu_rows(measure(lab, "sh", "-c", f"for _ in $(seq {SECONDS * 4}); do {ask}; sleep 0.25; done > power.csv"))
    readings = [line.split(", ") for line in (lab.folder / "power.csv").read_text().splitlines()]
    for uuid in gpus:
        theirs = statistics.mean(float(watts) for name, watts in readings if name == uuid)
        print(f"{rows[uuid]['model']}: {rows[uuid]['mean_watts']:.1f} W by its {rows[uuid]['source']}, "
              f"{theirs:.1f} W by nvidia-smi")
        assert rows[uuid]["gap_ns"] == 0 and rows[uuid]["mean_watts"] == pytest.approx(theirs, rel=0.15)


def test_cuda_visible_devices_chooses_one_gpu_by_number_or_by_uuid(lab, gpus):
    last = list(gpus)[-1]
    for visible in last, str(len(gpus) - 1):
        env = {"CUDA_VISIBLE_DEVICES": visible, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
        assert list(gpu_rows(measure(lab, "sleep", "0.5", env=env))) == [last]
        assert "Every GPU's energy is counted" not in lab.report().notes


def test_reading_the_gpus_takes_under_half_a_percent_of_a_core(lab, gpus):
    def cpu_seconds(seconds):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        measure(lab, "sleep", str(seconds))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    start_up = min(cpu_seconds(0) for _ in range(3))
    percent = (cpu_seconds(4 * SECONDS) - start_up) / (4 * SECONDS) * 100
    print(f"{percent:.2f}% of a core for {len(gpus)} GPUs, after {start_up:.2f} s to start")
    assert percent < 0.5


def test_a_package_has_the_energy_that_its_counter_gained(lab):
    zone = pathlib.Path("/sys/class/powercap/intel-rapl:0")
    try:
        start, before = time.monotonic(), int((zone / "energy_uj").read_text())
    except OSError as error:
        pytest.skip(f"no RAPL counter can be read: {error}")
    energy = measure(lab, "sleep", str(SECONDS), env={"CUDA_VISIBLE_DEVICES": ""})
    gained_uj = (int((zone / "energy_uj").read_text()) - before) % int((zone / "max_energy_range_uj").read_text())
    if gained_uj == 0:
        pytest.skip("the RAPL counter stands still")
    (row,) = [row for row in energy["sensors"] if row["name"] == (zone / "name").read_text().strip()]
    assert row["joules"] <= gained_uj / 1e6
    assert row["mean_watts"] == pytest.approx(gained_uj / 1e6 / (time.monotonic() - start), rel=0.15)
