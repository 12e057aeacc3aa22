"""What a span, a thread and a start cost."""

import subprocess
from collections.abc import Callable

from harness import BUILD, lapse_run, median_with_interval, paired, timed


def spans() -> None:
    subprocess.run([BUILD / "bench/span_cost"], check=True)


def memory() -> None:
    subprocess.run([BUILD / "bench/footprint"], check=True)


def start() -> None:
    empty = [f"{BUILD}/bench/empty"]
    ways: dict[str, Callable[[], float]] = {
        "linked but not recording": lambda: timed(empty),
        "with LAPSE_OUT": lambda: timed(empty, {"LAPSE_OUT": "bench.lapse"}),
        "under lapse run": lambda: timed(lapse_run() + empty),
    }
    for name, way in ways.items():
        pairs = paired(lambda: timed([f"{BUILD}/bench/empty_without_lapse"]), way, 300)
        extra_ms = [(measured - plain) * 1000 for plain, measured in pairs]
        print(f"start and exit {name}: {median_with_interval(extra_ms, ' ms')}; target under 5 ms")


def time_meas() -> None:
    subprocess.run([BUILD / "bench/time_meas_cost"], check=True)


BENCHMARKS = spans, memory, start, time_meas
