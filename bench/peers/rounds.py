"""Runs some tools in turn, round after round, so that all meet the same noise."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from peers import meter
from peers.tools import TRACY_DRAIN, Reading, Tool

Item = TypeVar("Item")


@dataclass
class Run:
    output: str
    cpu_s: float
    reading: Reading | None


@dataclass
class Way:
    """A command under a tool."""
    tool: Tool
    command: list[str]
    runs: list[Run] = field(default_factory=list)
    peak_bytes: int = 0

    def time(self, and_read: bool = True) -> None:
        with empty_folder():
            before_s = meter.children_cpu_s()
            output = self.tool.record(self.command)
            meter.wait_for_orphans()
            cpu_s = meter.children_cpu_s() - before_s - self.tool.uncounted_cpu_s
            self.runs.append(Run(output, cpu_s, self.tool.read() if and_read else None))

    def find_peak_memory(self) -> None:
        with empty_folder(), meter.memory_samples(left_out=TRACY_DRAIN) as samples:
            self.tool.record(self.command)
            meter.wait_for_orphans()
        self.peak_bytes = max(samples)

    def readings(self) -> list[Reading]:
        return [run.reading for run in self.runs if run.reading]


@contextlib.contextmanager
def empty_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory(dir=".") as folder, contextlib.chdir(folder):
        yield


def in_turn(items: Sequence[Item], rounds: int) -> Iterator[Item]:
    """Forwards and then backwards, so that drift cancels."""
    for number in range(rounds):
        yield from items[::-1] if number % 2 else items
