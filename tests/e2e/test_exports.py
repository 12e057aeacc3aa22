"""`lapse export` for pprof, speedscope, flame graphs, OTF2, spreadsheets and SQLite."""

import collections
import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from export_readers import (Archive, add_up, export, folded_stacks, need_module, open_in_speedscope, query, read_csv,
                            read_pprof, speedscope_profiles)
from harness import PATIENCE_S, SOURCE, Report, wait_until
from test_charm import DEMO, put_set
from test_merge import PARTS, save_parts

FORMATS = ["pprof", "speedscope", "folded", "csv", "sqlite", "otf2"]
DOCS = (SOURCE / "docs/exports.md").read_text()
FIGURES = ["count", "total_ns", "self_ns", "open", "open_ns", "open_self_ns", "timed", "missed", "work"]
OF_TIMED = ["mean_ns", "min_ns", "max_ns", "stddev_ns", "p50_ns", "p90_ns", "p99_ns", "p999_ns", "p9999_ns"]
ROUNDING_NS = 100
DRAIN_RATE_DOUBT = 0.02  # kept spans are converted while the rate of the counter is still being refined
ALL_THREADS = "all threads (totals, not in order of time)"

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1"]
ODD_NAMES = [*FORMULAS, "'quoted", 'a,"b"', "a;=b", "two\nlines", "layer 12", "größe", "f<int>(x)", "f<char>(x)",
             "'); DROP TABLE spans; --", "\x1b[31m", os.fsdecode(b"bad\xff")]


def record_tangled(lab, *options, steps=5000, file="out.lapse", env=None):
    lab.run(lab.lapse, "run", "-q", "-o", file, *options, "--", lab.scenario, "tangled", str(steps), env=env)
    return file


def killed(lab):
    lab.record(lab.scenario, "dies", "kill", status=-signal.SIGKILL)
    return "out.lapse"


def two_processes(lab):
    lab.record("sh", "-c", '"$0" tangled 5000; "$0" nested_frames 10', lab.scenario)
    return "out.lapse"


def summed_ranks(lab):
    save_parts(lab, 1, 2, 5)
    lab.run(lab.lapse, "merge", PARTS)
    return "out.lapse"


def summed_ranks_with_helpers(lab):
    for rank in "01":
        lab.run(*lab.alone(lab.scenario, "tangled", "10", rank), env={"LAPSE_MISSES": "0"})
    assert [thread["name"] for thread in lab.report()["threads"]] == ["(all ranks)"]
    return "out.lapse"


def ended_threads(lab):
    lab.record(lab.scenario, "many_threads", "300")
    return "out.lapse"


def charm_summary(lab):
    put_set(lab, DEMO)
    return "demo.sum.sts"


every_profile = pytest.mark.parametrize("make", [record_tangled, killed, two_processes, summed_ranks,
                                                 summed_ranks_with_helpers, ended_threads, charm_summary])


def site_times(rows):
    return {row["name"]: (row["total_ns"] + row["open_ns"], row["self_ns"] + row["open_self_ns"]) for row in rows}


def assert_agree(found, sites, slack_ns=ROUNDING_NS, self_slack_ns=0, rel=0):
    expected = site_times(sites)
    assert set(found) <= set(expected)
    for name, (total_ns, self_ns) in expected.items():
        assert found.get(name, (0, 0))[0] == pytest.approx(total_ns, abs=slack_ns, rel=rel), name
        if self_slack_ns is not None:
            assert found.get(name, (0, 0))[1] == pytest.approx(self_ns, abs=self_slack_ns, rel=rel), name


def rounding_ns(report):
    return ROUNDING_NS + 5 * sum(thread["threads"] for thread in report["threads"])


def otf2_archive(lab, *words, **options):
    need_module(lab, "otf2")
    said = export(lab, "otf2", "-o", "trace", *words, **options).stderr
    return Archive(lab, "trace/traces.otf2"), said


def to_sqlite(lab, **options):
    need_module(lab, "sqlite")
    export(lab, "sqlite", "-o", "out.sqlite", **options)
    assert query(lab, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert query(lab, "PRAGMA foreign_key_check") == []


def figures_of(rows, key):
    return {row[key] if isinstance(row[key], str) else "/".join(row[key]):
            [int(row[name]) for name in FIGURES + OF_TIMED * (int(row["timed"]) > 0)]
            for row in rows if int(row["count"]) or int(row["open"]) or int(row["total_ns"])}


# ---- Totals ----

@every_profile
def test_stacks_add_up_to_the_reports_totals_and_self_times(lab, make):
    file = make(lab)
    report = lab.report(file=file)
    folded = folded_stacks(export(lab, "folded", "-o", "-", file=file).stdout)
    assert_agree(add_up(folded), report["sites"], rounding_ns(report))
    speedscope = speedscope_profiles(json.loads(export(lab, "speedscope", "-o", "-", file=file).stdout))
    assert speedscope[ALL_THREADS] == folded

    export(lab, "pprof", "-o", "out.pprof", file=file)
    samples = read_pprof(lab, "out.pprof")["samples"]
    assert add_up((sample["stack"], sample["values"][1]) for sample in samples).items() >= add_up(folded).items()
    counts = collections.Counter()
    for sample in samples:
        counts[re.sub(r"^\(again (.*)\)$", r"\1", sample["stack"][-1])] += sample["values"][0]
    assert counts == collections.Counter({site["name"]: site["count"] + site["open"] for site in report["sites"]})


@every_profile
def test_tables_have_the_reports_figures(lab, make):
    file = make(lab)
    report = lab.report("--by", "thread", file=file)
    to_sqlite(lab, file=file)
    for table, key in ("spans", "path"), ("sites", "name"):
        assert figures_of(read_csv(lab, table, file), key) == figures_of(report[table], key)
        assert figures_of(query(lab, f"SELECT * FROM {table}"), key) == figures_of(report[table], key)
    by_thread = query(lab, "SELECT thread_id, path, thread_spans.* FROM thread_spans JOIN spans ON id = span_id")
    for thread, row in zip(report["threads"], query(lab, "SELECT * FROM threads"), strict=True):
        assert (row["name"], row["in_spans_ns"]) == (thread["name"], thread["in_spans_ns"])
        own = [span for span in by_thread if span["thread_id"] == row["id"]]
        assert figures_of(own, "path") == figures_of(thread["spans"], "path")


@every_profile
def test_an_otf2_archive_has_the_reports_totals_though_no_span_was_kept(lab, make):
    file = make(lab)
    report = lab.report(file=file)
    archive, _ = otf2_archive(lab, file=file)
    assert_agree(add_up(archive.stacks), report["sites"], single_spans_ns(archive) + rounding_ns(report), None)


def single_spans_ns(archive):
    """Each span on a timeline is rounded, and moved a little to make it nest."""
    return 5 * sum(archive.entries.values())


# ---- Stacks ----

def test_time_that_a_span_did_not_hold_lies_beside_it(lab):
    record_tangled(lab)
    assert {";".join(names) for names, _ in folded_stacks(export(lab, "folded", "-o", "-").stdout)} == {
        "main", "main;step", "main;last", "main;share", "main;share;task", "(under main);(under share);task",
        *(f"main{';walk' * depth}{leaf}" for depth in (1, 2, 3) for leaf in ("", ";visit")),
        "main;nap", "main;nap;(paused or elsewhere)", "main;(paused or elsewhere)", "(under main);unanswered",
        "(under main);request", "(under main);(under request);reply", "(under main);(under request);(again request)"}


def test_speedscope_itself_finds_the_totals_of_the_run_and_of_each_thread(lab):
    lab.skip_if_sanitized("the time would go to Chromium")
    lab.record("true")
    export(lab, "speedscope", "-o", "empty.json")
    lab.record(lab.scenario, "names", *ODD_NAMES)
    export(lab, "folded", "-o", "odd.folded")
    record_tangled(lab)
    report = lab.report("--by", "thread")
    assert export(lab, "speedscope").stderr == "lapse: wrote out.speedscope.json\n"
    export(lab, "folded")
    own, folded, odd, empty = open_in_speedscope(lab, "out.speedscope.json", "out.folded", "odd.folded", "empty.json")
    assert_agree(add_up(own.pop(ALL_THREADS)), report["sites"])
    assert_agree(add_up(folded["out.folded"]), report["sites"])
    for thread in report["threads"]:
        assert_agree(add_up(own.pop(f"{thread['name']} ({thread['tid']})")), thread["sites"])
    assert (own, len(add_up(odd["odd.folded"])), empty) == ({}, len(ODD_NAMES), {ALL_THREADS: []})


def test_pprof_has_threads_ranks_source_places_and_notes(lab):
    parts = [record_tangled(lab, file=rank, env={"SLURM_PROCID": rank}) for rank in "01"]
    lab.run(lab.lapse, "export", "-f", "PPROF", "-o", "out.pprof", *parts)
    profile, report = read_pprof(lab, "out.pprof"), lab.report("0", file="1")
    assert (profile["types"], profile["duration"]) == (["spans/count", "time/nanoseconds"], report["wall_ns"])
    assert profile["comments"] == report["notes"] != []
    assert profile["places"]["walk"] == [report.site("walk")["file"], report.site("walk")["line"]]
    tasks = collections.Counter()
    for sample in profile["samples"]:
        if sample["stack"][-1] == "task":
            tasks[sample["labels"]["rank"], sample["labels"]["thread"]] += sample["values"][0]
    assert tasks == {("0", "boss"): 1, ("0", "helper"): 6, ("1", "boss"): 1, ("1", "helper"): 6}


def test_a_large_pprof_profile_is_one_whole_stream(lab):
    lab.record(lab.scenario, "many_names", "4000")
    export(lab, "pprof")
    assert {sample["stack"][0] for sample in read_pprof(lab, "out.pprof")["samples"]} == {
        f"name {number}" for number in range(4000)}


# ---- Names ----

def test_odd_names_stay_distinct_and_stay_text(lab):
    names = [site["name"] for site in lab.record(lab.scenario, "names", *ODD_NAMES)["sites"]]
    assert "bad\\xff" in names and len(names) == len(ODD_NAMES)
    assert set(add_up(speedscope_profiles(json.loads(export(lab, "speedscope", "-o", "-").stdout))[ALL_THREADS])) == {
        *names}

    text = export(lab, "folded", "-o", "-").stdout
    assert {"a\\x3b=b", "two\\nlines", "layer␣12", "\\x1b[31m", "größe"} < set(add_up(folded_stacks(text)))
    assert [len(stack) for stack, _ in folded_stacks(text)] == [1] * len(names)

    cells = [row["name"] for row in read_csv(lab, "sites")]
    assert [cell.removeprefix("'") for cell in cells] == [name.replace("\x1b", "\\x1b") for name in names]
    assert {cell[1:] for cell in cells if cell[0] == "'"} == {*FORMULAS, "'quoted", "'); DROP TABLE spans; --"}
    assert b'\r\n"a;=b",' in (lab.folder / "table.csv").read_bytes()

    to_sqlite(lab)
    assert {row["name"] for row in query(lab, "SELECT name FROM sites")} == set(names)
    printable = set(add_up(otf2_archive(lab)[0].stacks))
    assert len(printable) == len(names) and {"a;=b", "two\\nlines", "bad\\xff"} < printable
    export(lab, "pprof")
    assert {sample["stack"][0] for sample in read_pprof(lab, "out.pprof")["samples"]} == printable


def test_the_deepest_paths_export(lab):
    lab.record(lab.scenario, "nests", "600")
    assert max(len(names) for names, _ in folded_stacks(export(lab, "folded", "-o", "-").stdout)) == 513
    assert max(int(row["depth"]) for row in read_csv(lab, "spans")) == 513
    assert max(len(names) for names, _ in otf2_archive(lab)[0].stacks) == 513


# ---- Tables ----

def documented_tables():
    section = DOCS.partition("## Tables")[2].partition("### CSV")[0]
    rows = dict(re.findall(r"^\| `([a-z_]+)` \| [^|]* \| (.*) \|$", section, re.M))
    groups = {name: re.findall("`([a-z_0-9]+)`", text)
              for name, text in re.findall(r"^- \*(\w+)\*: (.*?)\.", DOCS, re.M | re.S)}
    return {table: [column for name, group in re.findall(r"`([a-z_0-9]+)`|\*(\w+)\*", text)
                    for column in groups.get(group, [name])] for table, text in rows.items()}


def test_the_schema_is_as_documented_and_csv_has_the_same_rows(lab):
    record_tangled(lab, "--trace", steps=10, env={"SLURM_PROCID": "3"})
    to_sqlite(lab)
    tables = {row["name"]: query(lab, f"SELECT * FROM {row['name']}")
              for row in query(lab, "SELECT name FROM sqlite_master")}
    assert {name: list(rows[0]) for name, rows in tables.items()} == documented_tables()
    for name, rows in tables.items():
        as_text = [["" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
                    for value in row.values()] for row in rows]
        assert sorted([row[column] for column in rows[0]] for row in read_csv(lab, name)) == sorted(as_text), name
    assert {(row["rank"], row["thread"], row["path"], row["tag"]) for row in read_csv(lab, "misses")} == {
        ("3", "boss", "main/share", "7")}


def test_the_other_tables_agree_with_the_report(lab):
    parts = [record_tangled(lab, "--trace", steps=10, file=rank, env={"SLURM_PROCID": rank}) for rank in "01"]
    lab.run(lab.lapse, "merge", "-o", "out.lapse", *parts)
    report = lab.report("--by", "rank")
    to_sqlite(lab)

    def assert_same(sql, expected, columns):
        shared = [column for column in query(lab, sql)[0] if column in expected[0]]
        assert len(shared) == columns, shared
        assert collections.Counter(tuple(row[key] for key in shared) for row in query(lab, sql)) == collections.Counter(
            tuple(row[key] for key in shared) for row in expected)

    for table, columns in ("processes", 12), ("ranks", 10), ("phases", 6), ("misses", 6), ("gauges", 7):
        assert_same(f"SELECT * FROM {table}", report[table], columns)
    assert_same("SELECT * FROM run", [report], 14)
    assert_same("SELECT rank, name, r.* FROM rank_sites r "
                "JOIN ranks ON ranks.id = rank_id JOIN sites ON sites.id = site_id",
                [{**site, "rank": rank["rank"]} for rank in report["ranks"] for site in rank["sites"]], 5)
    assert_same("SELECT name, p.* FROM phase_sites p JOIN sites ON id = site_id",
                [{**site, "phase": phase["name"]} for phase in report["phases"] for site in phase["sites"]], 7)
    assert query(lab, "SELECT * FROM labels") == [{"key": "mesh", "value": "coarse"}]
    assert [row["text"] for row in query(lab, "SELECT * FROM notes")] == report["notes"]
    assert query(lab, "SELECT name, count(*) n, sum(value) v, max(thinned) t FROM events GROUP BY 1") == [
        {"name": "level", "n": 1200, "v": 4 * sum(range(300)), "t": 0}, {"name": "walked", "n": 2, "v": None, "t": 0}]
    kept = query(lab, "SELECT path, count(*) n, sum(duration_ns) ns FROM kept JOIN spans ON id = span_id GROUP BY 1")
    assert sum(row["n"] for row in kept) == sum(report.counts.values())
    for row in kept:
        span = report.span(row["path"])
        assert row["n"] == span["count"]
        assert row["ns"] == pytest.approx(span["total_ns"], rel=DRAIN_RATE_DOUBT, abs=row["n"] * 5)


def test_the_documented_queries_run_in_sqlite3_and_give_the_reports_answers(lab):
    if not shutil.which("sqlite3"):
        pytest.skip("sqlite3 is not installed")
    parts = [record_tangled(lab, "--trace", file=rank, env={"SLURM_PROCID": rank}) for rank in "01"]
    lab.run(lab.lapse, "merge", "-o", "out.lapse", *parts)
    report = lab.report("--by", "rank")
    to_sqlite(lab)
    costs, threads, ranks, slowest = (json.loads(lab.run("sqlite3", "-json", "-bail", "out.sqlite", input=sql).stdout)
                                      for sql in re.findall(r"```sql\n(.*?)```", DOCS, re.S))
    assert [(row["name"], row["ms"]) for row in costs] == [
        (name, pytest.approx(self_ns / 1e6)) for name, (_, self_ns) in site_times(report["sites"]).items()][:10]
    assert sorted(row["runs"] for row in threads if row["path"] == "main/share/task") == [2, 12]
    walks = [site["self_ns"] for rank in report["ranks"] for site in rank["sites"] if site["name"] == "walk"]
    assert [row["lost_ns"] for row in ranks if row["name"] == "walk"] == [pytest.approx(max(walks) - sum(walks) / 2)]
    assert slowest[0]["duration_ns"] == pytest.approx(report.site("step")["max_ns"], rel=DRAIN_RATE_DOUBT, abs=5)
    assert len(slowest) == 5


def test_what_an_import_does_not_know_is_left_empty(lab):
    row = next(row for row in read_csv(lab, "sites", charm_summary(lab)) if row["name"] == "Grid::solve(int n)")
    assert (row["count"], row["mean_ns"], row["max_ns"]) == ("2", "1000000", "1500000")
    assert row["min_ns"] == row["p99_ns"] == ""


def test_kept_spans_from_before_a_reset_keep_their_names(lab):
    lab.record(lab.scenario, "forgets", env={"LAPSE_TRACE": "1"})
    to_sqlite(lab)
    assert query(lab, "SELECT path, count, tag FROM kept JOIN spans ON id = span_id") == [
        {"path": "before", "count": 0, "tag": -2}, {"path": "after", "count": 1, "tag": None}]
    assert read_csv(lab, "kept")[0]["tag"] == str(2**64 - 2)


def test_a_database_can_go_through_a_pipe(lab):
    need_module(lab, "sqlite")
    record_tangled(lab, "--trace", steps=30000)
    lab.run("sh", "-c", '"$0" export -f sqlite -o - out.lapse | cat >piped', lab.lapse)
    export(lab, "sqlite", "-o", "file:odd?mode=ro")
    assert (lab.folder / "piped").read_bytes() == (lab.folder / "file:odd?mode=ro").read_bytes() != b""
    assert not list(lab.folder.glob(".lapse-*"))


def test_a_table_is_named_as_users_type_it_and_only_for_csv(lab):
    record_tangled(lab)
    assert export(lab, "CSV", "--table", "Sites").stderr == "lapse: wrote out.sites.csv\n"
    assert "record with --trace" in export(lab, "csv", "--table", "kept").stderr
    assert "thread_spans" in export(lab, "csv", "--table", "nonsense", status=2).stderr
    assert "only for csv" in export(lab, "pprof", "--table", "sites", status=2).stderr


# ---- OTF2 ----

def test_a_whole_trace_in_otf2_has_every_span_once_with_gauges_and_marks(lab):
    lab.run(*lab.launched(lab.scenario, "nested_frames", "1500"),
            env={"LAPSE_TRACE": "1", "LAPSE_DEADLINE": "frame=1ns"})
    report = lab.report()
    archive, said = otf2_archive(lab)
    assert (said, sorted(archive.names)) == ("", ["level", "main", "main (async)", "main (async)", "worker"])
    assert archive.entries == {("main (async)", "request"): 2, **{
        (thread, name): 1500 * each for thread in ("main", "worker")
        for name, each in (("frame", 1), ("read", 1), ('parse "é"', 2), ("write", 1))}}
    assert_agree(add_up(archive.stacks), report["sites"], single_spans_ns(archive), single_spans_ns(archive),
                 DRAIN_RATE_DOUBT)
    assert archive.values == list(range(100))
    assert sorted(map(int, re.findall(r'"tag" <\d+>; UINT64; (\d+)', archive.text))) == sorted([*range(1500)] * 2)
    assert archive.text.count('("missed"') == report.site("frame")["missed"] == 3000
    assert 'Text: "done"' in lab.run("otf2-marker", "trace/traces.otf2").stdout


def test_in_otf2_the_sites_that_were_not_kept_are_sums(lab):
    record_tangled(lab, "--keep", "step,task,last,level")
    archive, said = otf2_archive(lab)
    assert "spans that were not kept (13 of 5,021)" in said
    assert (archive.entries["boss", "step"], archive.entries["helper", "task"]) == (5000, 6)
    assert (archive.entries["boss", "last"], archive.entries["boss (summed)", "main"]) == (1, 1)
    assert_agree(add_up(archive.stacks), lab.report()["sites"], single_spans_ns(archive), None, DRAIN_RATE_DOUBT)
    assert sorted(archive.values) == sorted([*range(300)] * 2)


def test_in_otf2_lost_spans_are_sums(lab):
    record_tangled(lab, "--trace", "--trace-buffer", "64K", steps=60000)
    report = lab.report()
    if report["kept_lost"] == 0:
        pytest.skip("the drain kept up")
    archive, said = otf2_archive(lab)
    assert "were lost while recording" in said and "gap: " in lab.run("otf2-marker", "trace/traces.otf2").stdout
    sites = [site for site in report["sites"] if site["name"] != "request"]
    assert_agree({name: times for name, times in add_up(archive.stacks).items() if name != "request"}, sites,
                 single_spans_ns(archive), None, DRAIN_RATE_DOUBT)


def test_summed_ranks_have_their_self_times_in_otf2_and_whole_ranks_come_in_order(lab):
    file = summed_ranks(lab)
    archive, said = otf2_archive(lab)
    assert archive.processes == ["job_lone_rank (3 ranks)"] and "record with --trace" in said
    assert_agree(add_up(archive.stacks), lab.report(file=file)["sites"], self_slack_ns=ROUNDING_NS)
    archive, _ = otf2_archive(lab, *save_parts(lab, 7, 3), file=save_parts(lab, 4)[0])
    assert archive.processes == [f"job_lone_rank (rank {rank})" for rank in (3, 4, 7)]


def test_a_chosen_part_in_otf2_has_no_sums(lab):
    record_tangled(lab, "--keep", "task")
    assert otf2_archive(lab, "--thread", "help*", "--site", "task")[0].entries == {("helper", "task"): 6}
    archive, said = otf2_archive(lab, "--rank", "9")
    assert archive.names == ["(no spans)"] and "nothing in the profile fits" in said


def test_an_otf2_archive_replaces_an_earlier_one_and_nothing_else(lab):
    need_module(lab, "otf2")
    record_tangled(lab, "--trace", steps=10)
    assert export(lab, "otf2").stderr.endswith("lapse: wrote out-otf2\n")
    export(lab, "otf2", "-o", "run.otf2")
    lab.record(lab.scenario, "names", "only")
    export(lab, "otf2", "-o", "run.otf2")
    assert Archive(lab, "run.otf2").entries == {("scenario", "only"): 1}
    assert sorted(path.name for path in lab.folder.glob("run*")) == ["run", "run.def", "run.otf2"]
    assert sorted(os.listdir(lab.folder / "run")) == ["0.def", "0.evt"]

    for mine, output in ("run/notes.txt", "run.otf2"), ("solver", "solver.otf2"), ("plain", "plain"):
        (lab.folder / mine).write_text("mine")
        assert "name another place with -o" in export(lab, "otf2", "-o", output, status=1).stderr
        assert (lab.folder / mine).read_text() == "mine"
    assert "several files" in export(lab, "otf2", "-o", "-", status=1).stderr
    assert not list(lab.folder.glob("**/.lapse-*"))


# ---- When things go wrong ----

def need_format(lab, name):
    if name in ("sqlite", "otf2"):
        need_module(lab, name)


def test_a_damaged_file_is_exported_around_the_damage_and_fails(lab):
    data = bytearray((lab.folder / record_tangled(lab, file="second")).read_bytes())
    data[data.index(b"NODE") + 40] ^= 0xff
    lab.record(lab.scenario, "names", "sound")
    with open(lab.folder / "out.lapse", "ab") as file:
        file.write(data)
    report = Report(json.loads(lab.run(lab.lapse, "report", "--json", "out.lapse", status=1).stdout))
    for name in FORMATS:
        need_format(lab, name)
        assert "is damaged at byte" in export(lab, name, status=1).stderr
    assert_agree(add_up(folded_stacks((lab.folder / "out.folded").read_text())), report["sites"])
    assert "sound" in add_up(Archive(lab, "out-otf2/traces.otf2").stacks)
    assert query(lab, "SELECT complete, (SELECT count(*) FROM notes WHERE text LIKE '%damaged%') notes FROM run") == [
        {"complete": 0, "notes": 1}]
    assert "is damaged" in read_pprof(lab, "out.pprof")["comments"][0]


def test_a_profile_without_spans_gives_files_that_open(lab):
    lab.record("true")
    for name in FORMATS:
        need_format(lab, name)
        assert "the profile has no spans" in export(lab, name).stderr
    assert read_csv(lab, "spans") == query(lab, "SELECT * FROM spans") == read_pprof(lab, "out.pprof")["samples"] == []
    assert Archive(lab, "out-otf2/traces.otf2").stacks == []


def test_a_running_program_exports(lab):
    process = lab.start(*lab.launched(lab.scenario, "nested_frames", "100", "wait"))
    stacks = folded_stacks(export(lab, "folded", "-o", "-", file=str(process.program)).stdout)
    lab.finish(process)
    assert ["frame", "read", 'parse "é"'] in [names for names, _ in stacks]


def export_and_list(lab, name):
    return ["sh", "-c", '"$@"; status=$?; ls -A small; exit $status', "-",
            lab.lapse, "export", "-f", name, "-o", "small/out", "out.lapse"]


@pytest.mark.parametrize("name", FORMATS)
def test_a_failed_write_is_an_error_and_leaves_nothing(lab, name):
    need_format(lab, name)
    lab.record(lab.scenario, "many_names", "3000")
    (lab.folder / "small").mkdir()
    command = export_and_list(lab, name)
    done = lab.run("prlimit", "--fsize=8192", *command, status=1)
    assert done.stdout == "" and re.fullmatch("lapse: cannot write 'small/out': File (is )?too large\n", done.stderr)
    done = lab.run(*lab.on_small_tmpfs("small", "16k", *command), status=1)
    assert done.stdout == "" and "No space left" in done.stderr


def test_a_disk_that_fills_amid_the_events_of_an_otf2_archive_is_an_error(lab):
    need_module(lab, "otf2")
    record_tangled(lab, "--trace", steps=300000)
    (lab.folder / "small").mkdir()
    done = lab.run(*lab.on_small_tmpfs("small", "6m", *export_and_list(lab, "otf2")), status=1)
    assert done.stdout == "" and done.stderr.endswith("lapse: cannot write 'small/out': No space left on device\n")


def test_an_interrupted_otf2_export_leaves_the_earlier_archive(lab):
    record_tangled(lab, "--trace", steps=10)
    before = otf2_archive(lab)[0].entries
    record_tangled(lab, "--trace", steps=500000)
    process = subprocess.Popen([lab.lapse, "export", "-f", "otf2", "-o", "trace", "out.lapse"], cwd=lab.folder)
    wait_until(lambda: process.poll() is not None or any(path.is_dir() for path in lab.folder.glob("trace/.lapse-*")))
    process.terminate()
    process.wait(PATIENCE_S)
    assert not list(lab.folder.glob("trace/.lapse-*"))
    if (lab.folder / "trace/traces/0.evt").stat().st_size > 100000:
        pytest.skip("the export was over before the signal came")
    assert process.returncode == -signal.SIGTERM and Archive(lab, "trace/traces.otf2").entries == before


def test_the_command_loads_no_library_for_exports_and_says_which_is_missing(lab):
    assert not re.search("libz|sqlite|otf2|trace-format", lab.run("ldd", lab.lapse).stdout)
    lab.record(lab.scenario, "steps")
    lab.lapse = shutil.copy(lab.lapse, lab.folder)
    assert "Install libsqlite3-dev" in export(lab, "sqlite", status=1).stderr
    assert "Install libotf2-trace-dev" in export(lab, "otf2", status=1).stderr
    assert "not compressed" in export(lab, "pprof").stderr
    lab.run("gzip", "out.pprof")
    assert ["main", "step"] in [sample["stack"] for sample in read_pprof(lab, "out.pprof.gz")["samples"]]
