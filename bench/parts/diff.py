"""How often `lapse diff` is right about real runs, and how its time grows."""

import collections
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable

from harness import BUILD, LAPSE

SUBJECT = f"{BUILD}/bench/diff_subject"
STAGES = "sort", "multiply", "hash", "format", "chase", "copy"
COMPARISONS = 20
RUNS_IN_A_BATCH = 30
TURNS = 60
GATE = {0: "passed", 3: "failed", 4: "could not tell"}

Sides = dict[str, list[str]]


def in_batches(sides: Sides) -> None:
    for side, command in sides.items():
        subprocess.run([LAPSE, "run", "-q", "--repeat", str(RUNS_IN_A_BATCH), "-o", f"{side}/all.lapse", "--",
                        *command], check=True)


def in_turns(sides: Sides) -> None:
    for turn in range(TURNS):
        for side, command in random.sample(list(sides.items()), len(sides)):
            subprocess.run([LAPSE, "run", "-q", "-o", f"{side}/{turn}.lapse", "--", *command], check=True)


def compare(new: str, metric: str) -> tuple[dict[str, str], str]:
    """The sites that were called slower or faster, and what the gate said."""
    done = subprocess.run([LAPSE, "diff", "--json", "--metric", metric, "--fail-above", "5%", "base", new],
                          capture_output=True, text=True)
    if done.returncode not in GATE:
        sys.exit(done.stderr)
    sites = json.loads(done.stdout)["sites"]
    return ({site["name"]: site["verdict"] for site in sites if site["verdict"] in ("slower", "faster")},
            GATE[done.returncode])


class Score:
    def __init__(self, metric: str) -> None:
        self.metric = metric
        self.false_alarms = self.blamed_others = 0
        self.missed: collections.Counter[str] = collections.Counter()
        self.gates: collections.Counter[tuple[str, str]] = collections.Counter()

    def add(self, stage: str) -> None:
        changed, gate = compare("same", self.metric)
        self.false_alarms += bool(changed)
        self.gates["same", gate] += 1
        changed, gate = compare("slower", self.metric)
        self.missed.update([stage] * (changed.get(stage) != "slower"))
        self.blamed_others += any(other in changed for other in STAGES if other != stage)
        self.gates["slower", gate] += 1

    def say_gates(self, side: str) -> str:
        return "--fail-above 5% " + ", ".join(f"{word} {self.gates[side, word]}" for word in GATE.values())

    def __str__(self) -> str:
        missed = ", ".join(f"{stage} {count}" for stage, count in self.missed.items()) or "none"
        return (f"  {self.metric}, with itself: {self.false_alarms} false alarms in {COMPARISONS}; target at most 1\n"
                f"    {self.say_gates('same')}\n"
                f"  {self.metric}, one site 10% slower: found in {COMPARISONS - self.missed.total()}; target 19\n"
                f"    {self.say_gates('slower')}\n"
                f"    missed: {missed}; another stage was blamed in {self.blamed_others}")


def judge(title: str, record: Callable[[Sides], None]) -> None:
    """Each stage takes its turn at being the slow one. No comparison is tried twice or left out."""
    scores = Score("total"), Score("p50")
    for comparison in range(COMPARISONS):
        stage = STAGES[comparison % len(STAGES)]
        sides = {"same": [SUBJECT], "base": [SUBJECT], "slower": [SUBJECT, stage]}
        for side in sides:
            shutil.rmtree(side, ignore_errors=True)
            os.mkdir(side)
        record(sides)
        for score in scores:
            score.add(stage)
    print(f"{title}:", *scores, sep="\n", flush=True)


def diff_verdicts() -> None:
    judge(f"In batches of {RUNS_IN_A_BATCH} runs", in_batches)
    judge(f"In {TURNS} shuffled turns", in_turns)


def cpu_seconds(base: str, new: str) -> float:
    process = subprocess.Popen([LAPSE, "diff", "--json", base, new], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"failed: {process.args!r}")
    return float(usage.ru_utime + usage.ru_stime)


def record_sides(sites: int, runs: int) -> tuple[str, str]:
    base, new = (f"{side}-{sites}-{runs}.lapse" for side in ("base", "new"))
    for file in base, new:
        subprocess.run([LAPSE, "run", "-q", "--repeat", str(runs), "-o", file, "--", SUBJECT, "--sites", str(sites)],
                       check=True)
    return base, new


def diff_growth() -> None:
    for small, large in ((2000, 10), (20000, 10)), ((200, 30), (200, 300)):
        files = record_sides(*small), record_sides(*large)
        # Ten of the small to one of the large, so that both meet as much of the machine's noise.
        pairs = [(statistics.mean(cpu_seconds(*files[0]) for _ in range(10)), cpu_seconds(*files[1])) for _ in range(5)]
        less, more = (statistics.median(pair[size] for pair in pairs) for size in (0, 1))
        print(f"{small[0]:,} sites in {small[1]} runs a side: {less:.3f} s CPU; {large[0]:,} in {large[1]}: "
              f"{more:.3f} s, or {more / less:.1f} times; target 12", flush=True)


BENCHMARKS = diff_verdicts, diff_growth
