"""What sampling costs, and how well it finds the power of spans. No real sensor is read."""

import json
import os
import pathlib
import subprocess
import sys
import time

from harness import BUILD, LAPSE, lapse_run, output_of

LOAD = f"{BUILD}/bench/energy_load"
STAND_INS = BUILD / "tests/energy"
SETTLE_S, MEASURE_S = 1.5, 6


def two_sockets() -> str:
    """Six zones. Each counter is a number that the kernel prints on every read, as it does energy_uj."""
    root = pathlib.Path("powercap").resolve()
    for socket in range(2):
        for suffix, name in ("", f"package-{socket}"), (":0", "core"), (":1", "dram"):
            zone = root / f"intel-rapl:{socket}{suffix}"
            if not zone.exists():
                zone.mkdir(parents=True)
                (zone / "name").write_text(f"{name}\n")
                (zone / "energy_uj").symlink_to("/sys/devices/system/cpu/kernel_max")
    return str(root)


def cpu_seconds(pid: int) -> float:
    return sum(int(file.read_text().split()[0]) for file in pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def launcher_percent(options: list[str], threads: int, sites: int) -> float:
    with subprocess.Popen([*lapse_run("-q", *options), LOAD, str(threads), str(sites)], stdin=subprocess.PIPE,
                          env={**os.environ, "LAPSE_POWERCAP_DIR": two_sockets()}) as launcher:
        time.sleep(SETTLE_S)
        before, start = cpu_seconds(launcher.pid), time.monotonic()
        time.sleep(MEASURE_S)
        return (cpu_seconds(launcher.pid) - before) / (time.monotonic() - start) * 100


def energy_cost() -> None:
    print("the whole launcher, in percent of a core, with 6 zones at the default period; the target is 0.5%")
    for threads, sites in (1, 20), (64, 200):
        without, measuring = launcher_percent([], threads, sites), launcher_percent(["--energy"], threads, sites)
        apart_ms = json.loads(output_of([LAPSE, "report", "--json", "bench.lapse"]))["energy"]["resolution_ns"] / 1e6
        print(f"{threads:3} threads, {sites:3} sites: {measuring:.2f}% with --energy, {without:.2f}% without; "
              f"readings {apart_ms:.0f} ms apart", flush=True)


def energy_accuracy() -> None:
    if not (STAND_INS / "libnvidia-ml.so.1").exists():
        sys.exit("the stand-in NVML was not built, for want of nvml.h")
    print("spans that draw 100 W and 300 W in turn, on a stand-in GPU, at the default period")
    for span_ms, count in (2003, 6), (503, 12), (127, 48), (13, 300):
        subprocess.run([*lapse_run("-q", "--energy"), LOAD, "wave", str(span_ms), str(count)], check=True,
                       stderr=subprocess.DEVNULL, env={**os.environ, "LD_LIBRARY_PATH": str(STAND_INS),
                                                       "STAND_IN_GPUS": "c", "STAND_IN_WAVE_MS": str(span_ms),
                                                       "LAPSE_POWERCAP_DIR": "none"})
        sites = json.loads(output_of([LAPSE, "report", "--json", "bench.lapse"]))["energy"]["sites"]
        low, high = (next(site for site in sites if site["name"] == name) for name in ("low", "high"))
        print(f"{span_ms:5} ms each: {low['mean_watts']:.0f} W and {high['mean_watts']:.0f} W"
              f"{', marked short' if low['too_short'] else ''}", flush=True)


BENCHMARKS = energy_cost, energy_accuracy
