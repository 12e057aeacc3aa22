"""What the benchmarks share: where the build is, and how two ways of running are compared."""

import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence

SOURCE = pathlib.Path(__file__).resolve().parents[1]
BUILD = SOURCE / "build/demo"
LAPSE = f"{BUILD}/bin/lapse"


def lapse_run(*options: str) -> list[str]:
    return [LAPSE, "run", "-o", "bench.lapse", *options, "--"]


def output_of(command: Sequence[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def timed(command: Sequence[str], variables: dict[str, str] | None = None) -> float:
    """The seconds from start to exit."""
    env = {**os.environ, **(variables or {})}
    start = time.perf_counter()
    subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return time.perf_counter() - start


def paired(plain: Callable[[], float], measured: Callable[[], float], pairs: int) -> list[tuple[float, float]]:
    """The two take turns to go first, so that drift cancels."""
    return [(measured(), plain())[::-1] if pair % 2 else (plain(), measured()) for pair in range(pairs)]


def median_with_interval(values: list[float], unit: str) -> str:
    """The interval is the 95% one from ranks, which assumes nothing about the noise."""
    ordered = sorted(values)
    rank = max(int(len(values) / 2 - 0.98 * len(values) ** 0.5) - 1, 0)
    return (f"{statistics.median(values):+.2f}{unit} "
            f"(95% interval {ordered[rank]:+.2f} to {ordered[-1 - rank]:+.2f}, {len(values)} pairs)")


def side_by_side(commands: Sequence[Sequence[str]], core: int) -> list[tuple[float, str]]:
    """The CPU seconds and output of commands that share one core, and so meet the same noise from the machine."""
    # Each gets its own TMPDIR, since Open MPI programs that start together race for theirs.
    running = [subprocess.Popen(["env", f"TMPDIR={tempfile.mkdtemp(dir=os.getcwd())}", "taskset", "-c", str(core),
                                 *command],
                                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) for command in commands]
    results = []
    for process in running:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"failed: {process.args!r}")
        results.append((usage.ru_utime + usage.ru_stime, output))
    return results
