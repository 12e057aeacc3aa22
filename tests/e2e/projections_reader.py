"""Reads a Charm++ summary, and refuses all that Projections would misread. It shares no code with lapse."""

import math
import re
import types

LARGEST = 2**31 - 1
NAME = r'"((?:[^"\s]+(?: [^"\s]+)*)?)"'
INTERVAL = r"(\d+\.\d+)e(-\d\d)"


def match(pattern, line):
    found = re.fullmatch(pattern, line, re.ASCII)
    assert found, f"{line!r} is not {pattern!r}"
    return found.groups()


def lines_of(path):
    text = path.read_bytes().decode()
    assert text.endswith("\n") and "\r" not in text
    return text[:-1].split("\n")


def after(label, line):
    assert line.startswith(label)
    return line[len(label):].split()


def expand(words, count, most):
    values = []
    for word in words:
        value, length = match(r"(\d+)(?:\+(\d+))?", word)
        assert int(value) <= most and (length is None or int(length) > 1)
        values += [int(value)] * int(length or 1)
    assert len(values) == count
    return values


def microseconds(mantissa, exponent):
    width = math.floor(float(mantissa) * 10.0 ** int(exponent) * 1000000)
    assert width == round(float(f"{mantissa}e{exponent}") * 1000000) > 0
    return width


def read_sts(path):
    *lines, end = lines_of(path)
    assert end == "END"
    totals, classes, entries = {}, [], []
    for line in lines:
        keyword = line.split()[0]
        assert keyword != "VERSION"
        if keyword == "PROCESSORS" or keyword.startswith("TOTAL_"):
            totals[keyword] = int(*match(r"\w+ (\d+)", line))
        elif keyword in ("MACHINE", "HOSTNAME", "COMMANDLINE"):
            match(rf"\w+ {NAME}", line)
        elif keyword == "TIMESTAMP":
            match(r"\w+ \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", line)
        elif keyword == "CHARE":
            assert len(classes) < totals["TOTAL_CHARES"]
            classes += match(rf"CHARE {len(classes)} {NAME} -1", line)
        elif keyword == "ENTRY":
            name, owner, message = match(rf"ENTRY CHARE {len(entries)} {NAME} (\d+) (\d+)", line)
            assert ("(" not in name or ")" in name) and int(message) < totals["TOTAL_MSGS"]
            entries.append((classes[int(owner)], name))
    assert (len(classes), len(set(entries))) == (totals["TOTAL_CHARES"], totals["TOTAL_EPS"])
    return totals["PROCESSORS"], entries


def read_sum(path, place, names):
    header, busy, times, calls, maxima, marks, idle = lines_of(path)
    count, *width = match(rf"ver:7\.1 {place} count:(\d+) ep:{len(names)} interval:{INTERVAL} phases:0", header)
    pe = types.SimpleNamespace(count=int(count), width=microseconds(*width), binned_times=None, binned_calls=None)
    pe.busy = expand(busy.split(), pe.count, 100)
    pe.idle = expand(after("IdlePercent: ", idle), pe.count, 100)
    assert all(busy + idle <= 100 for busy, idle in zip(pe.busy, pe.idle))
    pe.times, pe.calls, pe.maxima = (
        dict(zip(names, expand(after(label, line), len(names), LARGEST)))
        for label, line in [("EPExeTime: ", times), ("EPCallTime: ", calls), ("MaxEPTime: ", maxima)])
    mark_count, *words = after("NumMarks: ", marks)
    pe.marks = [(int(number), float(time)) for number, time in zip(words[::2], words[1::2])]
    assert len(words) == 2 * int(mark_count) and pe.marks == sorted(pe.marks)
    return pe


def read_detail(path, place, names, pe):
    header, times, calls = lines_of(path)
    width = match(rf"ver:7\.1 cpu:{place} numIntervals:{pe.count} numEPs:{len(names)} intervalSize:{INTERVAL}", header)
    assert microseconds(*width) == pe.width

    def rows(words, totals):
        values = expand(words, pe.count * len(names), LARGEST)
        found = {name: values[at * pe.count:(at + 1) * pe.count] for at, name in enumerate(names)}
        assert {name: min(sum(row), LARGEST) for name, row in found.items()} == totals
        return found

    pe.binned_times = rows(after("ExeTimePerEPperInterval", times), pe.times)
    pe.binned_calls = rows(after("EPCallTimePerInterval", calls), pe.calls)


def read_set(folder, name):
    """The entries as (class, name), and the PEs, whose figures are by name."""
    count, entries = read_sts(folder / f"{name}.sum.sts")
    names = [name for _, name in entries]
    beside = {path.name for path in folder.iterdir()
              if path.name.startswith(name) and path.suffix in (".sum", ".sumd", ".log")}
    endings = ("sum", "sumd") if f"{name}.0.sumd" in beside else ("sum",)
    assert beside == {f"{name}.{number}.{ending}" for number in range(count) for ending in endings}
    pes = [read_sum(folder / f"{name}.{number}.sum", f"{number}/{count}", names) for number in range(count)]
    assert len({pe.width for pe in pes}) == 1
    for number, pe in enumerate(pes if "sumd" in endings else []):
        read_detail(folder / f"{name}.{number}.sumd", f"{number}/{count}", names, pe)
    return entries, pes
