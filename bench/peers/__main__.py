"""usage: python3 -m peers PAGE. Measures in the current folder, prints the tables, and writes them into the page."""

import pathlib
import sys

from peers import empty_spans, real_program, sandbox, table


def main(page: pathlib.Path) -> None:
    findings = table.Findings()
    if sandbox.is_inside():
        sandbox.raise_loopback()
    for what, measure in ("empty spans", empty_spans.measure), ("a real program", real_program.measure):
        print(f"Measuring {what}", file=sys.stderr)
        measure(findings)
    print(findings.text())
    if table.write_into(page, findings.text()):
        print(f"These are now in {page}")
    else:
        sys.exit(f"{page} is unchanged: it needs the lines {table.BEGIN.strip()} and {table.END.strip()}")


main(pathlib.Path(sys.argv[1]))
