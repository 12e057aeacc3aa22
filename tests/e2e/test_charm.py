"""Charm++ summaries: writing them for Projections, and opening them as profiles."""

import os
import random
import signal
import struct
import subprocess
import zlib

import pytest

from harness import PATIENCE_S, SOURCE
from projections_reader import LARGEST, read_set

HELLO = SOURCE.parent / "shared/data/charm-hello"
MS = 1000000

STS = """MACHINE "netlrts"
PROCESSORS 1
COMMANDLINE "./demo +p1"
TIMESTAMP 2025-01-31T12:00:00Z
TOTAL_CHARES 1
TOTAL_EPS 2
TOTAL_MSGS 1
CHARE 0 "Grid" -1
ENTRY CHARE 0 "solve(int n)" 0 0
ENTRY CHARE 1 "write()" 0 0
MESSAGE 0 0
END
"""
SUM = """ver:7.1 0/1 count:4 ep:2 interval:1.000000e-03 phases:0
 100+2  50   0
EPExeTime: 2000 500
EPCallTime: 2 1
MaxEPTime: 1500 500
NumMarks: 2 7 0.002000 7 0.003500
IdlePercent:    0+2  50 100
"""
DETAIL = """ver:7.1 cpu:0/1 numIntervals:4 numEPs:2 intervalSize:1.000000e-03
ExeTimePerEPperInterval 1000+2 0+4 500 0
EPCallTimePerInterval 1+2 0+4 1 0
"""
DEMO = {"sum.sts": STS, "0.sum": SUM, "0.sumd": DETAIL}
SOLVE, WRITE = "Grid::solve(int n)", "Grid::write()"


def put_set(lab, files):
    for ending, text in files.items():
        if text is not None:
            (lab.folder / f"demo.{ending}").write_bytes(text.encode())


def demo(lab, changes, *options):
    put_set(lab, {**DEMO, **changes})
    return lab.report(*options, file="demo.sum.sts")


def two_pes():
    return {"sum.sts": STS.replace("PROCESSORS 1", "PROCESSORS 2"), "0.sum": SUM.replace("0/1", "0/2"),
            "0.sumd": DETAIL.replace("0/1", "0/2")}


def totals(report):
    return {row["name"]: (row["count"], row["total_ns"]) for row in report["sites"] if row["kind"] != "wait"}


def export(lab, *words, status=0):
    return lab.run(lab.lapse, "export", "--format", "projections", *words, status=status).stderr


def record_steps(lab, workers):
    lab.run(*lab.alone(lab.scenario, "charm_steps", str(workers)))


def record_ranks(lab, ranks, workers=0):
    for rank in ranks:
        lab.run(lab.scenario, "charm_steps", str(workers), env={"LAPSE_OUT": f"r{rank}.lapse", "PMI_RANK": str(rank)})
    return [f"r{rank}.lapse" for rank in ranks]


def set_job_size(path, ranks):
    """Only MPI would tell a rank this. It is the seventh number from the end of the process's record."""
    data = bytearray(path.read_bytes())
    header = data.index(b"PROC")
    start = header + 24
    end = start + struct.unpack_from("<I", data, header + 4)[0]
    assert data[end - 7:end] == bytes(7)
    data[end - 7] = ranks
    struct.pack_into("<I", data, header + 16, zlib.crc32(data[start:end]))
    struct.pack_into("<I", data, header + 20, zlib.crc32(data[header:header + 20]))
    path.write_bytes(data)


def nearest_us(ns):
    return (ns + 500) // 1000


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_each_thread_is_a_pe_with_the_figures_of_the_report(lab):
    record_steps(lab, 2)
    assert export(lab, "out.lapse") == "lapse: wrote out.sum.sts\n"
    entries, pes = read_set(lab.folder, "out")
    assert entries == [("scenario", "step"), ("kernel", "solve"), ("scenario", "send"), ("scenario", "tiny")]
    threads = lab.report("--by", "thread")["threads"]
    assert len(pes) == len(threads) == 3
    for pe, thread in zip(pes, threads):
        rows = [row for row in thread["sites"] if row["kind"] != "wait"]
        assert pe.times == {row["name"]: nearest_us(row["self_ns"]) for row in rows}
        assert pe.maxima == {row["name"]: nearest_us(row["max_ns"]) for row in rows}
        assert pe.calls == {"step": 3, "solve": 3, "send": 3, "tiny": 3000}
    assert [len(pe.marks) for pe in pes] == [1, 0, 0]


def test_percents_agree_with_the_detail_and_waiting_is_idle(lab):
    record_steps(lab, 0)
    export(lab, "out.lapse")
    _, (pe,) = read_set(lab.folder, "out")
    for percent, *times in zip(pe.busy, *pe.binned_times.values()):
        assert abs(percent - 100 * sum(times) / pe.width) <= 1.5
    waited_us = lab.report().site("barrier")["self_ns"] / 1000
    assert abs(sum(pe.idle) * pe.width / 100 - waited_us) <= pe.count * pe.width / 100


def test_each_rank_of_a_job_is_a_pe(lab):
    said = export(lab, "-o", "job", *record_ranks(lab, [1, 0], workers=1))
    _, pes = read_set(lab.folder, "job")
    for rank, pe in enumerate(pes):
        assert pe.times["solve"] == nearest_us(lab.report(file=f"r{rank}.lapse").site("solve")["self_ns"])
        assert pe.calls["solve"] == 6 and pe.binned_calls
    assert len(pes) == 2 and "percents their mean" in said and "LAPSE_PE" not in said


def test_summed_ranks_have_totals_and_percents_and_say_what_they_lack(lab):
    parts = record_ranks(lab, [0, 1])
    for part in parts:
        set_job_size(lab.folder / part, 2)
    lab.run(lab.lapse, "merge", "-o", "summed.lapse", *parts)
    export(lab, "-o", "job", *parts)
    _, whole = read_set(lab.folder, "job")
    assert "--ranks whole" in export(lab, "-o", "job", "summed.lapse")
    for kept, summed in zip(whole, read_set(lab.folder, "job")[1], strict=True):
        assert (summed.times, summed.calls, summed.binned_times) == (kept.times, kept.calls, None)
        assert any(summed.busy) and any(summed.idle) and not any(summed.maxima.values())


def test_ranks_with_gaps_are_numbered_again_and_named(lab):
    assert "LAPSE_PE" in export(lab, "-o", "job", *record_ranks(lab, [2, 5]))
    assert len(read_set(lab.folder, "job")[1]) == 2
    assert 'LAPSE_PE 1 "rank 5"\n' in (lab.folder / "job.sum.sts").read_text()


def test_open_spans_count_and_async_spans_are_said_to_be_left_out(lab):
    lab.run(*lab.launched(lab.scenario, "charm_unfinished"), status=-signal.SIGKILL)
    assert "async spans" in export(lab, "out.lapse")
    _, (pe,) = read_set(lab.folder, "out")
    assert pe.calls == {"outer": 1, "inner": 1} and pe.binned_calls["outer"][-1] == 1
    assert pe.times["outer"] == nearest_us(lab.report().site("outer")["open_self_ns"])


def test_a_profile_of_waiting_alone_has_no_entries(lab):
    lab.run(*lab.alone(lab.scenario, "charm_only_waits"))
    export(lab, "out.lapse")
    entries, (pe,) = read_set(lab.folder, "out")
    assert entries == [] and any(pe.idle) and not any(pe.busy)
    assert lab.report(file="out.sum.sts").site("(idle)")["total_ns"] > 0


def test_hostile_names_stay_readable_and_distinct(lab):
    names = {'say "hi" now': "say 'hi' now", "f(int": "f(int)", "two\nlines\r": r"two\nlines\x0d", "a b": "a b",
             " a  b ": "a b #4", b"\xff": r"\xff", "größe": "größe", " ": "", "END": "END"}
    lab.run(*lab.alone(lab.scenario, "charm_names", *names))
    export(lab, "out.lapse")
    entries, _ = read_set(lab.folder, "out")
    assert entries == [*(("scenario", name) for name in names.values()), (r"a' class (\n)", "last")]
    assert set(totals(lab.report(file="out.sum.sts"))) == {*names.values(), "last"}


def test_an_export_opens_again_with_the_same_figures(lab):
    record_steps(lab, 1)
    export(lab, "out.lapse")
    export(lab, "-o", "again/", "out.1.sumd")
    for first, second in zip(read_set(lab.folder, "out")[1], read_set(lab.folder / "again", "out")[1], strict=True):
        assert (first.binned_times, first.binned_calls) == (second.binned_times, second.binned_calls)
        assert (first.maxima, first.marks) == (second.maxima, second.marks)
    assert lab.report(file="out.sum.sts").site("solve")["category"] == "kernel"


def test_totals_past_32_bits_are_clamped_and_named(lab):
    put_set(lab, {"sum.sts": STS, "0.sum": "ver:7.1 0/1 count:250 ep:2 interval:1.638400e+01 phases:0\n100+250\n"
                  "EPExeTime: 4096000000 0\nEPCallTime: 250 0\nMaxEPTime: 16384000 0\n"
                  "NumMarks: 0\nIdlePercent: 0+250\n",
                  "0.sumd": "ver:7.1 cpu:0/1 numIntervals:250 numEPs:2 intervalSize:1.638400e+01\n"
                  "ExeTimePerEPperInterval 16384000+250 0+250\nEPCallTimePerInterval 1+250 0+250\n"})
    said = export(lab, "-o", "long", "demo.sum.sts")
    assert f"clamped the total microseconds of '{SOLVE}' on PE 0 from 4,096,000,000" in said
    _, (pe,) = read_set(lab.folder, "long")
    assert (pe.width, pe.times[SOLVE]) == (16384000, LARGEST)
    assert totals(lab.report(file="long.sum.sts")) == {SOLVE: (250, 4096000 * MS)}
    (lab.folder / "long.0.sumd").unlink()
    assert "clamped" in lab.report(file="long.sum.sts").notes


def test_a_bin_under_one_percent_does_not_read_as_empty(lab):
    put_set(lab, {**DEMO, "0.sum": SUM.replace("2000 500", "2000 2"), "0.sumd": DETAIL.replace("500", "2")})
    export(lab, "-o", "small", "demo.sum.sts")
    assert read_set(lab.folder, "small")[1][0].busy == [100, 100, 1, 0]


def test_no_detail_is_made_up_for_a_profile_without_it(lab):
    put_set(lab, {**DEMO, "0.sumd": None})
    assert "no .sumd files" in export(lab, "-o", "plain", "demo.sum.sts")
    _, (pe,) = read_set(lab.folder, "plain")
    assert (pe.busy, pe.idle, pe.binned_times) == ([100, 100, 50, 0], [0, 0, 50, 100], None)


def test_a_profile_without_bins_is_refused(lab):
    record_steps(lab, 0)
    data = (lab.folder / "out.lapse").read_bytes()
    (lab.folder / "out.lapse").write_bytes(data[:data.index(b"BINS")] + data[data.index(b"DONE"):])
    assert "record it again" in export(lab, "out.lapse", status=1)
    assert set(contents(lab.folder)) == {"out.lapse"}


def test_an_earlier_export_is_replaced_whole(lab):
    record_steps(lab, 2)
    export(lab, "out.lapse")
    (lab.folder / "out.projrc").write_text("RC_GLOBAL_END_TIME 5\n")
    record_steps(lab, 0)
    export(lab, "out.lapse")
    assert set(contents(lab.folder)) == {"out.lapse", "out.sum.sts", "out.0.sum", "out.0.sumd"}


@pytest.mark.parametrize("other", ["out.x.sum", "out2.0.sum", "out.log", "out.0.log.gz", "out.7.sum", "out.sum.sts",
                                   "ou.sum.sts"])
def test_other_files_that_projections_would_mix_in_are_spared(lab, other):
    record_steps(lab, 0)
    (lab.folder / other).write_text(STS)
    before = contents(lab.folder)
    said = export(lab, "out.lapse", status=1)
    assert f"'{other}'" in said and "-o" in said and contents(lab.folder) == before
    export(lab, "-o", "own/", "out.lapse")
    read_set(lab.folder / "own", "out")


def test_a_failed_export_leaves_no_set_that_looks_whole(lab):
    record_steps(lab, 0)
    export(lab, "out.lapse")
    (lab.folder / "out.5.sum").mkdir()
    assert "cannot remove" in export(lab, "out.lapse", status=1)
    assert "did not finish" in lab.run(lab.lapse, "report", "out.sum.sts", status=1).stderr
    (lab.folder / "out.5.sum").rmdir()
    export(lab, "out.lapse")
    read_set(lab.folder, "out")


@pytest.mark.parametrize("output, cause", [("-", "several files"), ("no/such/name", "No such file")])
def test_an_output_that_cannot_hold_a_set_is_refused(lab, output, cause):
    put_set(lab, DEMO)
    assert cause in export(lab, "-o", output, "demo.sum.sts", status=1)


def test_a_summary_opens_with_its_figures_and_no_others(lab):
    report = demo(lab, {}, "--timeline", "--bins", "4")
    assert totals(report) == {SOLVE: (2, 2 * MS), WRITE: (1, MS // 2)}
    assert (report["wall_ns"], report["start_unix_ns"]) == (4 * MS, 1738324800 * 1000 * MS)
    assert report["command"] == "./demo +p1" and report.site("(idle)")["total_ns"] == 3 * MS // 2
    assert not any(row[key] for row in report["sites"] for key in ("timed", "min_ns", "stddev_ns", "p50_ns"))
    (mark,) = report["marks"]
    assert (mark["name"], [sample["at_ns"] for sample in mark["samples"]]) == ("mark 7", [2 * MS, 7 * MS // 2])
    assert report["timeline"]["busy_ns"] == [MS, MS, MS // 2, 0]
    assert report["timeline"]["idle_ns"] == [0, 0, MS // 2, MS]
    assert report["timeline"]["count"] == [1, 1, 1, 0]


def test_any_files_of_a_set_stand_for_it_once(lab):
    whole = demo(lab, {})
    assert lab.report(file="demo.0.sum") == lab.report("demo.sum.sts", "./demo.0.sum", file="demo.0.sumd") == whole


def test_a_lapse_profile_may_have_the_name_of_a_summary(lab):
    record_steps(lab, 0)
    (lab.folder / "out.lapse").rename(lab.folder / "out.0.sum")
    assert lab.report(file="out.0.sum").site("step")["count"] == 3


@pytest.mark.parametrize("change", [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text + "\n\n",
                                    lambda text: text.replace("\n", " \t\n")], ids=["crlf", "bom", "blanks"])
def test_files_saved_by_an_editor_read_the_same(lab, change):
    assert demo(lab, {}) == demo(lab, {ending: change(text) for ending, text in DEMO.items()})


@pytest.mark.parametrize("text", [
    "ver:1.0 0/1 count:4 ep:2 interval:1.000000e-03\n 100 100 50 0\n2000 500\n2 1\n",
    "ver:2.0 0/1 count:4 ep:2 interval:1.000000e-03\n 100 100 50 0\n2000 500\n2 1\n0\n",
    "ver:3.0 0/1 count:4 ep:2 interval:1.000000e-03 phases:1\n 100 100 50 0\n2000 500\n2 1\n0\n[0] 2 1\n[0] 2000 500\n",
    "ver:4.0 0/1 count:4 ep:2 interval:1.000000e-03 phases:0\n 100+2 50 0\n2000 500\n2 1\n1500 500\n0\n",
    SUM.replace("7.1", "3.0").split("Idle")[0],
], ids=["1", "2", "3", "4", "3 with labels"])
def test_old_versions_open(lab, text):
    report = demo(lab, {"sum.sts": STS.replace('"Grid" -1', "Grid").replace('"', ""), "0.sum": text, "0.sumd": None},
                  "--timeline", "--bins", "4")
    assert totals(report) == {SOLVE: (2, 2 * MS), WRITE: (1, MS // 2)}
    assert report["timeline"]["busy_ns"] == [MS, MS, MS // 2, 0] and "+sumDetail" in report.notes
    assert report["timeline"]["idle_ns"] == [0, 0, MS // 2, MS]
    assert (report.site("(idle or overhead)")["total_ns"], report["ranks"][0]["useful_ns"]) == (1.5 * MS, 2.5 * MS)


def test_the_phases_that_charm_writes_are_read(lab):
    phases = "[0] 1 0\n[0] 500 0\n[0] 500 0\n[4] 1 1\n[4] 1500 500\n[4] 1500 500\n"
    report = demo(lab, {"0.sum": SUM.replace("phases:0", "phases:2").replace("Idle", phases + "Idle")})
    assert {phase["name"]: {row["name"]: (row["count"], row["total_ns"]) for row in phase["sites"]}
            for phase in report["phases"]} == {"phase 0": {SOLVE: (1, MS // 2)},
                                               "phase 4": {SOLVE: (1, 3 * MS // 2), WRITE: (1, MS // 2)}}
    assert report.site("(idle)")["total_ns"] == 3 * MS // 2


def test_pes_of_different_widths_share_one_axis(lab):
    wide = SUM.replace("0/1", "1/2").replace("1.000000e-03", "2.000000e-03").replace("2000 500", "4000 1000")
    report = demo(lab, {**two_pes(), "1.sum": wide}, "--timeline", "--bins", "4")
    assert [rank["busy_ns"] for rank in report["timeline"]["ranks"]] == [[2 * MS, MS // 2, 0, 0],
                                                                         [2 * MS, 2 * MS, MS, 0]]
    export(lab, "-o", "even", "demo.sum.sts")
    assert [pe.busy for pe in read_set(lab.folder, "even")[1]] == [[100, 25, 0, 0], [100, 100, 50, 0]]


def test_totals_outrank_bins_that_disagree(lab):
    report = demo(lab, {"0.sumd": DETAIL.replace("1000+2", "1078+2")}, "--timeline", "--bins", "4")
    assert report["timeline"]["busy_ns"] == [MS, MS, MS // 2, 0] and "disagrees" in report.notes


def test_very_many_bins_are_merged_and_lose_nothing(lab):
    text = SUM.replace("count:4", "count:999999999")
    text = text.replace("  50   0", " 0+999999996 50").replace("50 100", "0+999999997")
    report = demo(lab, {"0.sum": text, "0.sumd": None}, "--timeline", "--bins", "2")
    assert report["timeline"]["busy_ns"] == [2 * MS, MS // 2]


def test_a_missing_pe_is_named_and_the_rest_shown(lab):
    put_set(lab, two_pes())
    done = lab.run(lab.lapse, "report", "demo.sum.sts", status=1)
    assert "'demo.1.sum' is missing" in done.stderr and SOLVE in done.stdout and "leave out 1 of the PEs" in done.stdout


@pytest.mark.parametrize("ending, old, new, message", [
    ("sum.sts", STS, "<html>\n", "demo.sum.sts:2: no line gives the PROCESSORS"),
    ("sum.sts", "END\n", "", "demo.sum.sts:12: the file is cut short"),
    ("sum.sts", "TOTAL_EPS 2", "TOTAL_EPS 3", "entry 2 has no line"),
    ("sum.sts", "TOTAL_EPS 2", "TOTAL_EPS 1", "demo.sum.sts:10: the id of an entry is 1"),
    ("sum.sts", "TOTAL_EPS 2", "TOTAL_EPS 99999999999", "demo.sum.sts:6: the number of entries is 99999999999"),
    ("sum.sts", 'CHARE 0 "Grid" -1\n', "", "demo.sum.sts:8: entry 0 comes before its class"),
    ("0.sum", SUM, "\x1f\0", "'demo.0.sum': it is not text"),
    ("0.sum", SUM, "d41d8cd9  a.tar\n", "demo.0.sum:1: expected 'ver:', but found 'd41d8cd9'"),
    ("0.sum", "0/1", "0/8", "demo.0.sum:1: this is PE 0 of 8"),
    ("0.sum", "ep:2", "ep:3", "demo.0.sum:1: it has 3 entries"),
    ("0.sum", "1.000000e-03", "0e0", "demo.0.sum:1: the width of a bin"),
    ("0.sum", "1.000000e-03", "1e999", "demo.0.sum:1: the width of a bin"),
    ("0.sum", "100+2", "100+3", "demo.0.sum:2: the line has more bins"),
    ("0.sum", "100+2", "100", "demo.0.sum:2: the line has fewer bins"),
    ("0.sum", "100+2", "100+0", "demo.0.sum:2: a run has no bins"),
    ("0.sum", "2000 500", "-2000 500", "demo.0.sum:3: expected the time of an entry, but found '-2000'"),
    ("0.sum", "phases:0", "phases:4000000000", "demo.0.sum:7: expected '['"),
    ("0.sum", "50 100\n", "50 10", "demo.0.sum:7: the file is cut short"),
    ("0.sumd", "1+2 0+4", "1+2 0+9", "demo.0.sumd:3: the line has more bins"),
    ("0.sumd", "1000+2", "999999999999999+2", "demo.0.sumd:2: the bins add up to more"),
])
def test_a_fault_is_told_with_its_file_line_and_cause(lab, ending, old, new, message):
    put_set(lab, {**DEMO, ending: DEMO[ending].replace(old, new)})
    done = lab.run(lab.lapse, "report", "demo.sum.sts", status=1)
    assert message in done.stderr and done.stdout == ""


@pytest.mark.parametrize("name, message", [("demo.0.sum", "'demo.sum.sts'"), ("demo.sum", "+sumonly"),
                                           ("demo.sts", "-tracemode summary")])
def test_a_file_without_a_set_says_what_is_needed(lab, name, message):
    (lab.folder / name).write_text(SUM)
    assert message in lab.run(lab.lapse, "report", name, status=1).stderr


def test_a_pipe_in_a_set_is_not_waited_for(lab):
    put_set(lab, {**DEMO, "0.sumd": None})
    os.mkfifo(lab.folder / "demo.0.sumd")
    assert "not a regular file" in lab.run(lab.lapse, "report", "demo.sum.sts", status=1).stderr


@pytest.mark.parametrize("ending", DEMO)
def test_a_cut_file_is_never_taken_for_whole(lab, ending):
    text = DEMO[ending]
    for length in {*range(0, len(text) - 1, 11), *(at + 1 for at, letter in enumerate(text[:-1]) if letter == "\n")}:
        put_set(lab, {**DEMO, ending: text[:length]})
        assert f"demo.{ending}:" in lab.run(lab.lapse, "report", "demo.sum.sts", status=1).stderr


def test_garbled_files_give_figures_or_a_message(lab):
    chance = random.Random(1)
    for _ in range(60):
        ending = chance.choice(list(DEMO))
        text, at = DEMO[ending], chance.randrange(len(DEMO[ending]))
        put_set(lab, {**DEMO, ending: text[:at] + chance.choice([*'09+"[ \n', "", "9" * 12]) + text[at + 1:]})
        done = subprocess.run([lab.lapse, "report", "demo.sum.sts"], cwd=lab.folder, env=lab.env, capture_output=True,
                              timeout=PATIENCE_S)
        assert (done.returncode, done.stderr[:6]) in [(0, b""), (1, b"lapse:")] and b"Sanitizer" not in done.stderr


def test_a_real_set_opens_and_exports(lab):
    if not HELLO.is_dir():
        pytest.skip("Charm++'s own files are not in ../shared")
    report = lab.report("--by", "rank", file=HELLO / "hello.sum.sts")
    assert (len(report["ranks"]), report["wall_ns"]) == (4, 36 * MS)
    assert totals(report)["Main::done(void)"] == (2, 276000)
    export(lab, HELLO / "hello.sum.sts")
    _, pes = read_set(lab.folder, "hello")
    assert [pe.times["Hello::SayHi(int hiNo)"] for pe in pes[:2]] == [798, 797]
    assert pes[0].busy[22:31] == [6, 52, 0, 0, 15, 14, 14, 42, 42]
