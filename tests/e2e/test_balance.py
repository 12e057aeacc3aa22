"""Reports on teams, ranks, phases and time. The ranks here are plain processes with a rank's variable."""

import re
import subprocess

import pytest


def test_the_slow_member_of_a_team_is_named_with_the_time_that_it_lost(lab):
    report = lab.record(lab.scenario, "uneven_team")
    (team,) = report["teams"]
    assert (team["runs"], team["short_runs"], team["finished"], team["slowest_member"]) == (100, 0, 300, 2)
    assert team["work_ns"] == pytest.approx(report.span("sweep")["total_ns"], rel=0.001)
    assert team["lost_ns"] == 3 * team["slowest_ns"] - team["work_ns"] > 400_000_000
    (sweep,) = report["balance"]["working"]
    slowest = max(report["threads"], key=lambda thread: thread["in_spans_ns"])
    assert (sweep["most"], sweep["max_ns"]) == (slowest["tid"], slowest["in_spans_ns"])
    assert re.search(r"Teams\n.*\n.* 100 +3 .* 2  sweep\n", lab.text())


def test_phases_and_bins_can_be_read_while_the_program_runs(lab):
    process = lab.start(*lab.launched(lab.scenario, "uneven_team", "wait"))
    report = lab.report("--bins", "7", file=str(process.pid))
    assert [(phase["name"], [(site["name"], site["count"]) for site in phase["sites"]]) for phase in report["phases"]] \
        == [("set up", [("read", 2)]), ("solve", [("sweep", 300)])]
    for site in report["timeline"]["sites"]:
        assert (sum(site["self_ns"]), sum(site["count"])) == (report.site(site["name"])["self_ns"],
                                                              report.site(site["name"])["count"])
    assert [sum(thread["busy_ns"]) for thread in report["timeline"]["threads"]] == [
        thread["in_spans_ns"] for thread in report["threads"]]
    assert re.findall("^Phase (.*)", lab.text("--by", "phase", file=str(process.pid)), re.M) == ["set up", "solve"]


@pytest.fixture
def worked_ns(lab):
    """Four ranks, of which the third works three times as long. Gives the times that they measured themselves."""
    ranks = [subprocess.Popen([lab.scenario, "works_then_waits", "300" if rank == 2 else "100", f"only on {rank}"],
                              env={**lab.env, "LAPSE_OUT": f"{rank}.part", "SLURM_PROCID": str(rank)}, cwd=lab.folder,
                              stdout=subprocess.PIPE) for rank in range(4)]
    times = [int(rank.communicate()[0]) for rank in ranks]
    lab.run("sh", "-c", "cat *.part >out.lapse")
    return times


def test_an_injected_imbalance_gets_its_size_and_its_culprit(lab, worked_ns):
    report = lab.report("--by", "rank")
    balance = report["balance"]
    solve, (barrier,) = balance["working"][0], balance["waiting"]
    assert (balance["of"], balance["members"], solve["name"], solve["most"]) == ("ranks", 4, "solve", 2)
    assert solve["lost_ns"] == pytest.approx(max(worked_ns) - sum(worked_ns) / 4, rel=0.25)
    assert (barrier["name"], barrier["least"], balance["useful"]["most"]) == ("barrier", 2, 2)
    useful = [rank["useful_ns"] for rank in report["ranks"]]
    assert balance["load_balance"] == pytest.approx(sum(useful) / 4 / max(useful))
    assert balance["efficiency"] == pytest.approx(balance["load_balance"] * balance["communication"])
    (lonely,) = [site for site in balance["working"] if site["name"] == "only on 1"]
    assert (lonely["min_ns"], lonely["most"], lonely["mean_ns"]) == (0, 1, lonely["max_ns"] // 4)
    assert {site["name"] for site in report["ranks"][3]["sites"]} == {"solve", "barrier", "only on 3"}
    text = lab.text()
    for part in ["; 4 ranks", "on rank 2, the slowest", "most in barrier", "Peak memory", "rank 2 at work"]:
        assert part in text
    assert re.findall(r"^Rank (\d)", lab.text("--by", "ranks"), re.M) == list("0123")


def test_the_timeline_takes_any_range_and_any_bin(lab, worked_ns):
    whole = lab.report("--bin", "7 ms")
    ranks = whole["timeline"]["ranks"]
    assert [sum(rank["idle_ns"]) for rank in ranks] == [rank["wait_ns"] for rank in whole["ranks"]]
    part = lab.report("--from", "14ms", "--to", "70ms", "--bins", "8")["timeline"]
    assert part["busy_ns"] == whole["timeline"]["busy_ns"][2:10]
    assert len(lab.text("--from", "14ms", "--to", "70ms", "--bin", "7ms").split("most time in\n")[1].split("\n\n")[0]
               .splitlines()) == 8
    assert "more than 100,000 bins" in lab.run(lab.lapse, "report", "--bin", "1ns", "out.lapse", status=1).stderr
    assert "the run lasted" in lab.run(lab.lapse, "report", "--from", "1h", "out.lapse", status=1).stderr


@pytest.mark.parametrize("group, message", [("rank", "has no ranks"), ("phase", "has no phases")])
def test_a_view_with_nothing_to_show_says_how_to_get_it(lab, group, message):
    lab.record(lab.scenario, "steps")
    assert message in lab.text("--by", group)
