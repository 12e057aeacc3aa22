"""Reads each export with its real reader, and adds it up as that tool would."""

import collections
import contextlib
import csv
import json
import re
import shutil
import sqlite3

import pytest

from harness import SOURCE

MODULES = SOURCE / "build/tools/node_modules"
MADE_UP_FRAME = re.compile(r"\((under .*|again .*|paused or elsewhere)\)", re.S)


def export(lab, name, *words, file="out.lapse", **options):
    return lab.run(lab.lapse, "export", "--format", name, *words, file, **options)


def need_node(*packages):
    if not shutil.which("node") or not all((MODULES / package).exists() for package in packages):
        pytest.skip(f"{' or '.join(packages)} is not installed; scripts/test installs it")


def need_module(lab, name):
    if not list(lab.build.glob(f"lib*/**/export-{name}.so")):
        pytest.skip(f"lapse was built without its {name} module")


def add_up(stacks):
    """The total and self time of each site in (names, time) pairs. A name counts once in a stack."""
    totals, selves = collections.Counter(), collections.Counter()
    for names, time in stacks:
        selves[names[-1]] += time
        totals.update(dict.fromkeys(names, time))
    return {name: (totals[name], selves[name]) for name in totals if not MADE_UP_FRAME.fullmatch(name)}


def folded_stacks(text):
    lines = (line.rpartition(" ") for line in text.split("\n")[:-1])
    return [(names.split(";"), int(time)) for names, _, time in lines]


def speedscope_profiles(file):
    names = [frame["name"] for frame in file["shared"]["frames"]]
    return {profile["name"]: list(speedscope_stacks(profile, names)) for profile in file["profiles"]}


def speedscope_stacks(profile, names):
    if profile["type"] == "sampled":
        yield from (([names[frame] for frame in sample], weight)
                    for sample, weight in zip(profile["samples"], profile["weights"], strict=True))
        return
    stack, now = [], 0
    for event in profile["events"]:
        if stack:
            yield stack, event["at"] - now
        stack, now = [*stack, names[event["frame"]]] if event["type"] == "O" else stack[:-1], event["at"]


def open_in_speedscope(lab, *files):
    need_node("speedscope", "playwright-core")
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    script = SOURCE / "tests/e2e/read_with_speedscope.mjs"
    saved = json.loads(lab.run("node", script, MODULES, shutil.which("chromium"), *files).stdout)
    return [speedscope_profiles(saved[file]) for file in files]


def read_pprof(lab, file):
    need_node("pprof-format")
    need_module(lab, "gzip")
    return json.loads(lab.run("node", SOURCE / "tests/e2e/read_with_pprof.mjs", MODULES, file).stdout)


def read_csv(lab, table, file="out.lapse", **options):
    export(lab, "csv", "--table", table, "-o", "table.csv", file=file, **options)
    with open(lab.folder / "table.csv", newline="", encoding="utf-8") as text:
        heading, *rows = csv.reader(text, strict=True)
    return [dict(zip(heading, row, strict=True)) for row in rows]


def query(lab, sql, file="out.sqlite"):
    with contextlib.closing(sqlite3.connect(lab.folder / file)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql)]


class Archive:
    """What otf2-print finds. It replays each location's events, which must be in order and must nest."""

    EVENT = re.compile(r'(ENTER|LEAVE|METRIC) +(\d+) +(\d+)  (?:Region: "(.*)" <\d+>|.*DOUBLE; (.*)\))')
    LOCATION = re.compile(r'^LOCATION +(\d+)  Name: "(.*)" <\d+>, Type: .*Events: (\d+), Group: "(.*)" <', re.M)

    def __init__(self, lab, anchor):
        if not shutil.which("otf2-print"):
            pytest.skip("otf2-print is not installed")
        printed = lab.run("otf2-print", "--warnings-as-errors", "--show-all", anchor)
        assert printed.stderr == ""
        self.text = printed.stdout
        locations = {row[0]: row[1:] for row in self.LOCATION.findall(self.text)}
        self.names = [name for name, _, _ in locations.values()]
        self.processes = list(dict.fromkeys(process for _, _, process in locations.values()))
        self.stacks, self.values = [], []
        self.entries = collections.Counter()  # by the names of the location and the region
        open_regions, now, events = collections.defaultdict(list), collections.Counter(), collections.Counter()
        for sort, location, time, region, value in (event.groups() for event in self.EVENT.finditer(self.text)):
            stack = open_regions[location]
            assert int(time) >= now[location]
            if stack:
                self.stacks.append((stack[:], int(time) - now[location]))
            now[location] = int(time)
            events[location] += 1
            if sort == "ENTER":
                stack.append(region)
                self.entries[locations[location][0], region] += 1
            elif sort == "LEAVE":
                assert stack.pop() == region
            else:
                self.values.append(float(value))
        assert not any(open_regions.values())
        assert all(events[location] == int(count) for location, (_, count, _) in locations.items())
        assert max(now.values(), default=0) <= int(re.search(r"Length: (\d+)", self.text)[1])
