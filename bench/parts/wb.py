"""The drop-in for libwb's timer: ten times the timers must take ten times as long, not a hundred."""

import resource
import statistics
import subprocess

from harness import BUILD, LAPSE, lapse_run

WB_COST = f"{BUILD}/bench/wb_cost"
FEW, MANY = 10_000, 100_000
REPEATS = 5
HEADINGS = "start and stop", "wbTimer_toJSON", "recording", "export"


def figures(command: list[str]) -> list[float]:
    return [float(word) for word in subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()]


def export_seconds() -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([LAPSE, "export", "-f", "wb-json", "-o", "-", "bench.lapse"], stdout=subprocess.DEVNULL, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def seconds_of(shape: str, count: int) -> list[float]:
    """For the timers, their JSON, the timers while recording, and the export."""
    program = [WB_COST, shape, str(count)]
    return [*figures(program), figures(lapse_run("-q") + program)[0], export_seconds()]


def wb() -> None:
    print(f"CPU time for each of {MANY:,} timers, and the total over that of {FEW:,}; linear is 10, quadratic 100")
    print(f"{'':14}" + "".join(f"{heading:>20}" for heading in HEADINGS))
    for shape in "loop", "numbered", "oldest-first", "misspelt":
        pairs = [(seconds_of(shape, FEW), seconds_of(shape, MANY)) for _ in range(REPEATS)]
        cells = [f"{statistics.median(many[at] for _, many in pairs) / MANY * 1e6:.2f} us, "
                 f"{statistics.median(many[at] / few[at] for few, many in pairs):4.1f}x" for at in range(4)]
        print(f"{shape:14}" + "".join(f"{cell:>20}" for cell in cells), flush=True)
    empty = [WB_COST, "empty", str(MANY)]
    for way, command in ("not recording", empty), ("recording", lapse_run("-q") + empty):
        timer_ns, reads_ns = figures(command)
        print(f"an empty timer, {way}, reads {timer_ns:.0f} ns; two bare clock reads are {reads_ns:.0f} ns apart")


BENCHMARKS = (wb,)
