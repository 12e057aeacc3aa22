"""Reports on large profiles, which are recorded from bench/many_spans.c."""

import os
import shutil
import statistics
import subprocess
import time

from harness import BUILD, LAPSE, SOURCE, lapse_run, output_of

FORMS: dict[str, list[str]] = {"text": [], "JSON": ["--json"], "HTML": ["--html", "-"]}
REPEATS = 5


def report_seconds(options: list[str], file: str) -> tuple[float, float]:
    """Wall and CPU time. The report goes to a file."""
    with open("report.out", "wb") as out:
        start = time.perf_counter()
        process = subprocess.Popen([LAPSE, "report", *options, file], stdout=out)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def compare_sizes(form: str, small: str, large: str) -> str:
    pairs = [(report_seconds(FORMS[form], small), report_seconds(FORMS[form], large)) for _ in range(REPEATS)]
    wall, cpu = (statistics.median(second[clock] for _, second in pairs) for clock in (0, 1))
    growth = statistics.median(second[1] / first[1] for first, second in pairs)
    return (f"{form}: {wall:.2f} s wall, {cpu:.2f} s CPU, {os.path.getsize('report.out') / 1e6:.1f} MB; "
            f"{growth:.1f} times the CPU time of a tenth of the input")


def draw_in_chromium(small: str, large: str) -> str:
    chromium = shutil.which("chromium")
    if not chromium:
        return "not drawn, since there is no chromium"
    for file in small, large:
        subprocess.run([LAPSE, "report", "--html", f"{file}.html", file], check=True)
    lines = output_of(["node", f"{SOURCE}/bench/draw_page.mjs", chromium, f"{small}.html", f"{large}.html"])
    _, small_cpu, wall, cpu = map(float, lines.split())
    return (f"drawn by Chromium: {wall:.2f} s wall, {cpu:.2f} s CPU; "
            f"{cpu / small_cpu:.1f} times the CPU time of a tenth of the input")


def report_nodes() -> None:
    for nodes in "10000", "100000":
        subprocess.run([*lapse_run("-q"), f"{BUILD}/bench/many_spans", "tree", nodes], check=True)
        os.rename("bench.lapse", f"nodes-{nodes}")
    print("100,000 nodes of 50,000 sites; the targets are 1 s, and 12 times")
    for form in FORMS:
        print(compare_sizes(form, "nodes-10000", "nodes-100000"), flush=True)
    print(draw_in_chromium("nodes-10000", "nodes-100000"))


def report_ranks() -> None:
    """The ranks are plain processes with a rank's variable, which run at once."""
    ranks = [subprocess.Popen([f"{BUILD}/bench/many_spans", "rank", str(rank)],
                              env={**os.environ, "LAPSE_OUT": f"{rank}.lapse", "SLURM_PROCID": str(rank)})
             for rank in range(1000)]
    if any([rank.wait() for rank in ranks]):
        raise RuntimeError("a rank failed")
    for count in 100, 1000:
        parts = [f"{rank}.lapse" for rank in range(count)]
        subprocess.run([LAPSE, "merge", "-o", f"ranks-{count}", *parts], check=True, stderr=subprocess.DEVNULL)
    print("1,000 ranks of 200 sites; the targets are 10 MB, drawn in 2 s, and 12 times")
    print(compare_sizes("HTML", "ranks-100", "ranks-1000"), flush=True)
    print(draw_in_chromium("ranks-100", "ranks-1000"))


BENCHMARKS = report_nodes, report_ranks
