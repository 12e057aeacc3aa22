"""An empty span in a loop, under each tool."""

from dataclasses import dataclass
from statistics import median

from peers.rounds import Run, Way, in_turn
from peers.table import FOOTPRINT_HEADS, Findings, footprint
from peers.tools import Lapse, Lttng, Tool, Tracy, Uftrace, programs_folder

ROUNDS, BLOCKS = 7, 20


@dataclass
class Cost:
    """Of one span."""
    thread_ns: float
    over_reads: float
    cpu_ns: float
    above_reads_ns: float


def spans_in(run: Run) -> int:
    return int(run.output.split()[0])


def blocks_of(run: Run) -> list[tuple[float, float]]:
    """The ns of a span, and of two reads."""
    return [(float(span), float(reads)) for span, reads in map(str.split, run.output.splitlines()[1:])]


def cost_of(busy: Way, fixed_s: float) -> Cost:
    totals_ns, above_ns = [], []
    for run in busy.runs:
        reads_ns = sum(reads for _, reads in blocks_of(run)) / BLOCKS
        # The program itself reads the counter twice for each span, as its yardstick.
        totals_ns.append((run.cpu_s - fixed_s) * 1e9 / spans_in(run) - reads_ns)
        above_ns.append(totals_ns[-1] - reads_ns)
    blocks = [block for run in busy.runs for block in blocks_of(run)]
    return Cost(median(span for span, _ in blocks), median(span / reads for span, reads in blocks), median(totals_ns),
                median(above_ns))


def measure(findings: Findings) -> None:
    plain, traced = Lapse(), Lapse("--trace")
    chained = Lapse(name="`lapse run`, `LAPSE_NEXT`", header="with_lapse_next.h")
    own = [plain, traced, Lapse("--clock", "ordered"), chained]
    peers = [Tool("two `clock_gettime`", "a total"), Tracy(), Uftrace(), Lttng()]
    findings.skipped.update({peer.name: peer.missing() for peer in peers if peer.missing()})
    peers = [peer for peer in peers if peer.name not in findings.skipped]

    busy, idle = {}, {}
    for number, tool in enumerate(own + peers):
        program = programs_folder() / f"spans_{number}"
        tool.build(program)
        busy[tool], idle[tool] = Way(tool, [str(program), str(BLOCKS)]), Way(tool, [str(program), "0"])
        busy[tool].find_peak_memory()
    for tool in in_turn(own + peers, ROUNDS):
        idle[tool].time(and_read=False)
        busy[tool].time()

    fixed_s = {tool: median(run.cpu_s for run in way.runs) for tool, way in idle.items()}
    costs = {tool: cost_of(way, fixed_s[tool]) for tool, way in busy.items()}
    spans = spans_in(busy[plain].runs[0])
    reads_ns = median(reads for run in busy[plain].runs for _, reads in blocks_of(run))
    findings.add_table(
        f"An empty span, {spans / 1e6:.0f} million times. Two bare reads took {reads_ns:.0f} ns.",
        ["", "keeps", "calling thread", "over two reads", "all CPU", "above two reads", "start and exit",
         *FOOTPRINT_HEADS],
        [[tool.title(), tool.keeps, f"{cost.thread_ns:.0f} ns", f"{cost.over_reads:.2f}", f"{cost.cpu_ns:.0f} ns",
          f"{cost.above_reads_ns:.1f} ns", f"{fixed_s[tool] * 1e3:.0f} ms", *footprint(busy[tool], spans)]
         for tool, cost in costs.items()])

    quickest = min(peers, key=lambda peer: costs[peer].over_reads)
    findings.add_target("a span, over two reads", 1.08, costs[plain].over_reads)
    findings.add_target(f"a span, over that of the best peer ({quickest.name})", 0.99,
                        costs[plain].over_reads / costs[quickest].over_reads)
    findings.add_target("`LAPSE_NEXT`, over two reads", 0.6, costs[chained].over_reads)
    tracers = [peer for peer in peers if peer.keeps == "trace"]
    for what, tool, rivals, kind in ("statistics", plain, peers, "peer"), ("a trace", traced, tracers, "tracer"):
        if rivals:
            best = min(rivals, key=lambda peer: costs[peer].above_reads_ns)
            findings.add_target(f"CPU above two reads for {what}, over that of the best {kind} ({best.name})", 0.5,
                                costs[tool].above_reads_ns / costs[best].above_reads_ns)
