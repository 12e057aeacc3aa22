"""The figures as Markdown, and their place in the manual."""

import os
import pathlib
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field

from peers.rounds import Way

BEGIN, END = "<!-- peers -->\n", "<!-- /peers -->\n"


@dataclass
class Findings:
    tables: list[str] = field(default_factory=list)
    targets: list[list[str]] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    def add_table(self, caption: str, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.tables.append(f"{caption}\n\n{markdown(heads, rows)}")

    def add_target(self, what: str, most: float, measured: float) -> None:
        """It is judged as it is shown."""
        shown = f"{measured:.2f}"
        self.targets.append([what, f"{most:g}", shown, "met" if float(shown) <= most else "**missed**"])

    def text(self) -> str:
        skips = "".join(f"- {name} was skipped: {why}.\n" for name, why in self.skipped.items())
        targets = markdown(["target", "at most", "measured", ""], self.targets)
        return "\n".join(filter(None, [*self.tables, targets, skips]))


def markdown(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = ["|" + "".join(f" {cell} |" if cell else " |" for cell in row) + "\n" for row in [heads, *rows]]
    return "".join([head, "|---" * len(heads) + "|\n", *body])


def size(count: float) -> str:
    return f"{count / 1e3:.1f} kB" if count < 1e5 else f"{count / 1e6:.{1 if count < 1e7 else 0}f} MB"


FOOTPRINT_HEADS = "peak memory", "on disk", "lost"


def footprint(way: Way, spans: int) -> list[str]:
    """The losses are of the worst round."""
    readings = way.readings()
    if not readings:
        return [size(way.peak_bytes), "", ""]
    lost = max((spans - reading.spans for reading in readings), key=abs)
    return [size(way.peak_bytes), size(max(reading.size_bytes for reading in readings)) + way.tool.size_note,
            f"{lost:,}" if lost >= 0 else f"{-lost:,} too many"]


def write_into(page: pathlib.Path, text: str) -> bool:
    """Replaces what is between the markers, atomically. Returns False if the page lacks them."""
    before, begin, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not (begin and end):
        return False
    with tempfile.TemporaryDirectory(dir=page.parent) as folder:
        draft = pathlib.Path(folder, page.name)
        draft.write_text(f"{before}{BEGIN}\n{text}\n{END}{after}")
        shutil.copymode(page, draft)
        os.replace(draft, page)
    return True
