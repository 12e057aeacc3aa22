"""Kept spans, and their export for Perfetto and Chrome."""

import collections
import json
import os
import re
import shutil
import signal

import pytest

from harness import SOURCE, both_ways, wait_until

FRAME = {"frame": 1, "frame/read": 1, 'frame/read/parse "é"': 2, "frame/write": 1}
TRACE = {"LAPSE_TRACE": "1"}


def frames(count):
    return {path: each * count for path, each in FRAME.items()}


def paths_of(edges):
    """Replays (time, name or None) in the order of time, as a viewer does, and counts the paths."""
    stack, counts = [], collections.Counter()
    for _, name in sorted(edges, key=lambda edge: edge[0]):
        if name is None:
            stack.pop()
        else:
            stack.append(name)
            counts["/".join(stack)] += 1
    assert stack == []
    return dict(counts)


def chrome_events(lab, *options, file="out.lapse"):
    done = lab.run(lab.lapse, "export", "--format", "chrome", "-o", "-", *options, file)
    return json.loads(done.stdout)["traceEvents"]


def chrome_tracks(events):
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["name"] == "thread_name"}
    edges = collections.defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            begin = round(event["ts"] * 1000)
            edges[event["pid"], event["tid"]] += [(begin, event["name"]), (begin + round(event["dur"] * 1000), None)]
    return sorted(((names[track], paths_of(edges[track])) for track in edges), key=lambda track: track[0])


def decode_with_protoc(lab, file):
    if not shutil.which("protoc"):
        pytest.skip("protoc is not installed")
    stack = [collections.defaultdict(list)]
    for line in lab.run("sh", "-c", 'protoc --decode_raw <"$0"', file).stdout.splitlines():
        field, _, value = line.strip().partition(" ")
        if value == "{":
            stack.append(collections.defaultdict(list))
            stack[-2][int(field)].append(stack[-1])
        elif field == "}":
            stack.pop()
        elif value.startswith('"'):
            stack[-1][int(field[:-1])].append(value[1:-1].encode().decode("unicode_escape").encode("latin1").decode())
        else:
            stack[-1][int(field[:-1])].append(int(value, 0))
    return stack[0][1]


EVERYTHING = [("main", frames(3000)), ("main (async)", {"request": 1}), ("main (async)", {"request": 1}),
              ("worker", frames(3000))]


@both_ways
def test_a_chrome_trace_has_every_span_in_its_place_with_marks_and_gauges(lab, way):
    lab.run(*way(lab, lab.scenario, "nested_frames", "3000"), env=TRACE)
    events = chrome_events(lab)
    assert chrome_tracks(events) == EVERYTHING
    assert [event["args"]["value"] for event in events if event["ph"] == "C"] == list(range(100))
    assert [event["name"] for event in events if event["ph"] == "I"] == ["done"]
    assert sorted(event["args"]["tag"] for event in events if event["name"] == "frame") == sorted([*range(3000)] * 2)
    exported_ns = sum(event["dur"] for event in events if event["name"] == "frame") * 1000
    assert exported_ns == pytest.approx(lab.report().span("frame")["total_ns"], rel=0.02)


def test_devtools_read_the_same_tree(lab):
    engine = SOURCE / "build/tools/node_modules/@paulirish/trace_engine"
    if not engine.exists() or not shutil.which("node"):
        pytest.skip("DevTools' trace engine is not installed; scripts/test installs it")
    lab.run(*lab.launched(lab.scenario, "nested_frames", "3000"), env=TRACE)
    assert lab.run(lab.lapse, "export", "-f", "Chrome", "out.lapse").stderr == "lapse: wrote out.json\n"
    threads = json.loads(lab.run("node", SOURCE / "tests/e2e/read_with_devtools.mjs", engine, "out.json").stdout)
    assert {name: collections.Counter(paths) for name, paths in threads if name in ("main", "worker")} == {
        "main": frames(3000), "worker": frames(3000)}


def test_a_perfetto_trace_has_balanced_slices_on_each_track(lab):
    lab.run(*lab.launched(lab.scenario, "nested_frames", "3000"), env=TRACE)
    lab.run(lab.lapse, "export", "--format", "perfetto", "out.lapse")
    names, tracks, edges, counters = {}, {}, collections.defaultdict(list), 0
    for packet in decode_with_protoc(lab, "out.pftrace"):
        for interned in filter(None, packet[12]):
            names.update((name[1][0], name[2][0]) for name in interned[2])
        for track in packet[60]:
            tracks[track[1][0]] = track[4][0][5] if track[4] else track[2]
        for event in packet[11]:
            assert event[11][0] in tracks
            counters += event[9] == [4]
            if event[9] in ([1], [2]):
                edges[event[11][0]].append((packet[8][0], names[event[10][0]] if event[9] == [1] else None))
    found = sorted(((tracks[track][0], paths_of(edges[track])) for track in edges), key=lambda track: track[0])
    assert (found, counters) == (EVERYTHING, 100)


def test_an_export_takes_any_time_site_thread_or_rank(lab):
    for rank in "01":
        lab.run(lab.lapse, "run", "-q", "--trace", "-o", rank, lab.scenario, "nested_frames", f"{rank}5",
                env={"SLURM_PROCID": rank})
    lab.run("sh", "-c", "cat 0 1 >out.lapse")
    assert chrome_tracks(chrome_events(lab, "--rank", "1", "--thread", "WORK*")) == [("worker", frames(15))]
    assert chrome_tracks(chrome_events(lab, "--rank=0", "--thread=main", "--site", "frame,write")) == [
        ("main", {"frame": 5, "frame/write": 5})]
    slices = [event for event in chrome_events(lab, "--site", "write") if event["ph"] == "X"]
    middle_us = sorted(event["ts"] for event in slices)[9] + 500
    assert sum(event["ph"] == "X" for event in chrome_events(lab, "--site", "write", "--to", f"{middle_us}us")) == 10
    assert sum(event["ph"] == "X" for event in chrome_events(lab, "--site", "write", "--from", f"{middle_us}us")) == 30
    assert "nothing in the profile fits" in lab.run(lab.lapse, "export", "-f", "chrome", "--rank", "7", "0").stderr


def test_without_a_trace_an_export_has_the_rings_the_misses_and_the_open_spans(lab):
    lab.record("env", "LAPSE_DEADLINE=step=1ns", "LAPSE_MISSES=2", lab.scenario, "dies", "kill", status=-signal.SIGKILL)
    events = chrome_events(lab)
    groups = [event["args"]["name"] for event in events if event["name"] == "process_name"]
    assert [group.split()[:2] for group in groups] == [["scenario"], ["miss:", "step"], ["miss:", "step"]]
    own = dict(chrome_tracks([event for event in events if event["pid"] == events[1]["pid"]]))
    assert own["stuck worker"] == {"task": 1, "task/lock": 1}
    assert own["scenario"]["main/doomed"] == 1 and own["scenario"]["main/step"] > 100


@both_ways
def test_a_trace_is_drained_while_the_program_runs_and_recovery_adds_the_rest(lab, way):
    process = lab.start(*way(lab, lab.scenario, "nested_frames", "3000", "wait"), env=TRACE)
    wait_until(lambda: (lab.folder / "out.lapse").exists() and (lab.folder / "out.lapse").stat().st_size > 50000)
    assert "not their names" in lab.run(lab.lapse, "report", "out.lapse", status=1).stderr
    os.killpg(process.pid, signal.SIGKILL)
    lab.finish(process, -signal.SIGKILL)
    lab.run(lab.lapse, "recover")
    assert chrome_tracks(chrome_events(lab)) == EVERYTHING


def test_a_span_takes_at_most_six_bytes(lab):
    report = lab.record("env", "LAPSE_TRACE=1", lab.scenario, "flood", "1000000")
    assert (report["kept"], report["kept_lost"]) == (1000000, 0)
    assert (lab.folder / "out.lapse").stat().st_size <= 6 * 1000000


@pytest.mark.parametrize("launcher", [["run", "-q", "--"], []], ids=["launched", "alone"])
def test_on_a_full_disk_the_figures_stay_exact_and_the_gap_is_shown(lab, launcher):
    (lab.folder / "disk").mkdir()
    command = [*([lab.lapse, *launcher] if launcher else []), lab.scenario, "flood", "1500000"]
    lab.run(*lab.on_small_tmpfs("disk", "2m", "sh", "-c", '"$@" && cp disk/out.lapse .', "sh", *command),
            env={**TRACE, "LAPSE_OUT": "disk/out.lapse"})
    report = lab.report()
    assert report.counts == {"step": 1500000} and lab.segments() == []
    assert report["kept_lost"] > 500000 and report["kept"] + report["kept_lost"] == 1500000
    assert re.search(r"Kept .* more were lost, in 1 gap", lab.text()) and "disk was full" in report.notes
    gaps = [event["name"] for event in chrome_events(lab, "--site", "none") if event["ph"] == "I"]
    assert gaps == [f"gap: {report['kept_lost']:,} lost"]


def test_a_large_export_shows_progress_and_warns_of_its_size(lab):
    lab.skip_if_sanitized("it is too slow there")
    lab.run(lab.lapse, "run", "-q", "--trace", "--trace-buffer=128M", lab.scenario, "flood", "6000000")
    assert (lab.folder / "scenario.lapse").stat().st_size > 16 << 20  # so it is mapped rather than read
    errors = lab.run(lab.lapse, "export", "-f", "chrome", "-o", "/dev/null", "scenario.lapse").stderr
    assert "exporting, 50%" in errors and "too large for Chrome" in errors and "--from" in errors


@pytest.mark.parametrize("words, status, message", [
    (["-f", "chrom"], 2, "must be perfetto"), (["-f", "chrome", "-o", "out.lapse"], 2, "is the profile itself"),
    (["-f", "chrome", "-o", "missing/x"], 1, "No such file"), (["-f", "chrome", "-o", "/dev/full"], 1, "No space"),
    (["-f", "chrome", "--from", "2s", "--to", "1s"], 2, "later than"), (["-f", "chrome", "--from", "2"], 2, "such as")])
def test_a_mistaken_export_names_the_cause_and_writes_nothing(lab, words, status, message):
    lab.record(lab.scenario, "steps")
    assert message in lab.run(lab.lapse, "export", *words, "out.lapse", status=status).stderr
    assert os.listdir(lab.folder) == ["out.lapse"]
