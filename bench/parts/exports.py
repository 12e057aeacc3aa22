"""How the time and the memory of an export grow with the profile."""

import json
import os
import shutil
import statistics
import subprocess
import sys

from harness import BUILD, LAPSE, output_of

ROUNDS = 3
FORMATS = ["pprof", "speedscope", "folded", "csv", "sqlite", "otf2"]
OF_KEPT_SPANS = ["csv --table kept", "sqlite", "otf2"]


def record(what: str, count: int) -> str:
    file = f"{what}-{count}.lapse"
    subprocess.run([LAPSE, "run", "-q", "-o", file, *["--trace"] * (what == "spans"), "--",
                    f"{BUILD}/bench/export_subject", what, str(count)], check=True)
    if what == "spans" and json.loads(output_of([LAPSE, "report", "--json", file]))["kept"] != count:
        sys.exit("some spans were lost, so the two inputs would not compare; try again on a quieter machine")
    return file


def export(words: str, file: str) -> tuple[float, float]:
    """Its CPU seconds, and its peak memory in MiB."""
    os.mkdir("exported")
    process = subprocess.Popen([LAPSE, "export", "-f", *words.split(), "-o", "exported/out", file],
                               stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"failed: {process.args!r}")
    shutil.rmtree("exported")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(what: str, count: int, formats: list[str]) -> None:
    small, large = record(what, count), record(what, 10 * count)
    print(f"{count:,} and {10 * count:,} {what}, the median of {ROUNDS} pairs; the target is at most 12 times the CPU")
    for words in formats:
        pairs = [(export(words, small), export(words, large)) for _ in range(ROUNDS)]
        small_s, small_mib, large_s, large_mib = (statistics.median(pair[size][figure] for pair in pairs)
                                                  for size in (0, 1) for figure in (0, 1))
        print(f"  {words:<17}{small_s:6.3f} s{large_s:7.3f} s{large_s / small_s:6.1f} times"
              f"{small_mib:6.0f} MiB{large_mib:5.0f} MiB", flush=True)


def exports() -> None:
    compare("paths", 10_000, FORMATS)
    compare("processes", 100, FORMATS)
    compare("spans", 200_000, OF_KEPT_SPANS)


BENCHMARKS = (exports,)
