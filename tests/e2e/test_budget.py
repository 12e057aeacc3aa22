"""`--budget` on the real clock. tests/unit/test_budget.c checks the estimates themselves."""

import csv

import pytest

from harness import both_ways

SPANS = 2000000
BUDGET = {"LAPSE_BUDGET": "1%"}


def assert_sampled(row, count=SPANS):
    assert (row["count"], row["estimated"]) == (count, True)
    assert 0 < row["timed"] < count
    assert row["total_low_ns"] <= row["total_ns"] <= row["total_high_ns"]
    assert row["total_low_ns"] < row["total_high_ns"]


@both_ways
def test_a_tiny_leaf_is_counted_exactly_and_its_total_is_an_estimate(lab, way):
    lab.run(*way(lab, lab.scenario, "tiny_spans"), env=BUDGET)
    report = lab.report()
    main, tiny = report.span("main"), report.span("main/tiny")
    assert_sampled(tiny)
    assert not main["estimated"] and main["total_low_ns"] == main["total_ns"] == main["total_high_ns"]
    assert abs(main["self_ns"] + tiny["total_ns"] - main["total_ns"]) <= 2
    assert report["budget"]["percent"] == 1
    assert "Counting alone is over the budget" in report.notes
    assert "tiny [estimate " in lab.text()


@pytest.mark.parametrize("typed, percent", [("2%", 2), ("2", 2), (" 0.5 % ", 0.5), ("100%", 100), ("OFF", None)])
def test_the_option_reads_as_typed(lab, typed, percent):
    lab.run(lab.lapse, "run", "-q", "-o", "out.lapse", "--budget", typed, "--", lab.scenario, "steps")
    assert (lab.report()["budget"] or {}).get("percent") == percent


@pytest.mark.parametrize("typed", ["0.02", "101%", "0.001%", "-2%", "2ms", "lots"])
def test_a_budget_that_makes_no_sense_is_refused_before_the_program_starts(lab, typed):
    done = lab.run(lab.lapse, "run", f"--budget={typed}", "--", lab.scenario, "steps", status=2)
    assert "--budget" in done.stderr and "2%" in done.stderr and done.stdout == ""


def test_a_deadline_from_the_command_line_keeps_a_site_from_being_sampled(lab):
    tiny = lab.record(lab.scenario, "tiny_spans", env={**BUDGET, "LAPSE_DEADLINE": "tiny=1s"}).span("main/tiny")
    assert (tiny["timed"], tiny["estimated"]) == (SPANS, False)


def test_children_that_are_forked_in_skipped_runs_count_only_their_own_spans(lab):
    report = lab.record(lab.scenario, "forks_in_tiny_spans", env=BUDGET)
    assert_sampled(report.site("tiny"))
    assert report.site("in child")["count"] == 30
    assert report["dropped"] == 0


def test_spans_of_a_signal_handler_are_recorded_or_counted_as_dropped(lab):
    handled = int(lab.run(*lab.launched(lab.scenario, "signals_in_tiny_spans"), env=BUDGET).stdout)
    report = lab.report()
    assert (report.site("tiny")["count"], report.site("tiny")["open"]) == (SPANS, 0)
    assert report.site("handler")["count"] + report["dropped"] == handled


def test_a_kill_leaves_the_exact_count(lab):
    lab.kill(lab.start(*lab.launched(lab.scenario, "waits_in_a_tiny_span"), env=BUDGET))
    tiny = lab.report().span("main/tiny")
    assert tiny["estimated"] and tiny["count"] + tiny["open"] == SPANS


def test_the_estimate_survives_summing_ranks_and_exporting(lab):
    for rank in range(2):
        lab.run("env", f"LAPSE_OUT={rank}.lapse", f"SLURM_PROCID={rank}", lab.scenario, "tiny_spans", env=BUDGET)
    lab.run(lab.lapse, "merge", "-o", "out.lapse", "0.lapse", "1.lapse")
    keys = ["count", "timed", "total_ns", "total_low_ns", "total_high_ns", "estimated"]
    summed, apart = lab.report().span("main/tiny"), lab.report("0.lapse", file="1.lapse").span("main/tiny")
    assert_sampled(summed, 2 * SPANS)
    assert [summed[key] for key in keys] == [apart[key] for key in keys]
    assert lab.report()["budget"]["percent"] == 1
    table = lab.run(lab.lapse, "export", "--format", "csv", "-o", "-", "out.lapse").stdout
    (row,) = [row for row in csv.DictReader(table.splitlines()) if row["name"] == "tiny"]
    assert [int(row[key]) for key in keys] == [summed[key] for key in keys]


@pytest.mark.parametrize("name", ["pprof", "speedscope", "folded", "chrome", "csv"])
def test_an_export_that_cannot_mark_estimates_says_so(lab, name):
    for env in BUDGET, {}:
        lab.run(*lab.alone(lab.scenario, "tiny_spans"), env=env)
        said = lab.run(lab.lapse, "export", "--format", name, "-o", "exported", "out.lapse").stderr
        assert ("timed only a sample" in said) == (env == BUDGET and name != "csv")
