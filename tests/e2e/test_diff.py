"""`lapse diff`, on made-up runs. The statistics themselves are tested in tests/unit/test_comparison.c."""

import html.parser
import json
import re
import shutil

import pytest

from harness import SOURCE
from made_up_runs import RUNNING, SIGNAL, chunk, made_up_run

MS = 10**6
BASE = {"solve": [100 * MS], "read": [50 * MS], "write": [20 * MS], "check": [30 * MS], "old": [MS]}
NEW = {"solve": [120 * MS], "read": [40 * MS], "write": [20 * MS], "check": [30 * MS], "fresh": [2 * MS]}
DONE = chunk("DONE", 200, [0])
ODD_NAMES = ['<script>alert("x")</script>', "a|b", "`x` ``y``", "**b** @user #1 [l](http://example.org)", "&amp; \\",
             "line\nbreak\x1b[31m", b"bad\xff"]
SHOWN_NAMES = [*ODD_NAMES[:5], "line\\nbreak\\x1b[31m", "bad\\xff"]


def runs(sites, first, wobble=0.002, count=5):
    """The runs are off by -2, -1, 0, 1 and 2 wobbles."""
    return [made_up_run(first + index, {name: [round(ns * (1 + wobble * (index % 5 - 2))) for ns in durations]
                                        for name, durations in sites.items()}) for index in range(count)]


def save(lab, name, images):
    (lab.folder / name).parent.mkdir(exist_ok=True)
    (lab.folder / name).write_bytes(b"".join(images))


def sides(lab, base=BASE, new=NEW, **options):
    save(lab, "base.lapse", runs(base, 1, **options))
    save(lab, "new.lapse", runs(new, 101, **options))


def diff(lab, *options, status=0, files=("base.lapse", "new.lapse")):
    return lab.run(lab.lapse, "diff", *options, *files, status=status)


def result(lab, *options, **more):
    whole = json.loads(diff(lab, "--json", *options, **more).stdout)
    return {**whole, "sites": {site["name"]: site for site in whole["sites"]}}


def verdicts(lab, *options, **more):
    return {name: site["verdict"] for name, site in result(lab, *options, **more)["sites"].items()}


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.rows = set(), []
        self.in_cell = False
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.in_cell &= tag not in ("td", "th", "table")

    def handle_data(self, data):
        if self.in_cell:
            self.rows[-1][-1] += data


def test_it_finds_what_is_slower_faster_new_and_gone(lab):
    sides(lab)
    assert list(verdicts(lab).items()) == [("solve", "slower"), ("read", "faster"), ("fresh", "new"), ("old", "gone"),
                                           ("(whole run)", "noise"), ("check", "noise"), ("write", "noise")]
    solve = result(lab)["sites"]["solve"]
    assert solve["base"] == {"runs": 5, "value_ns": pytest.approx(100 * MS, rel=1e-4), "count": 1}
    assert solve["measured_percent"] == solve["change_percent"] == pytest.approx(20, abs=0.01)
    assert 15 < solve["least_percent"] < 20 < solve["most_percent"] < 25
    text = diff(lab).stdout
    assert re.search(r"slower +\+20\.0% +\S+% to \S+% +100 ms +120 ms +\+20\.0%  solve\n", text)
    assert "Of 7 sites: 1 slower, 1 faster, 1 new, 1 gone, 3 within noise." in text
    assert "... and 5 more" in diff(lab, "--limit", "2").stdout


def test_a_side_is_a_file_of_runs_several_files_or_a_folder(lab):
    sides(lab)
    for side, images in ("base", runs(BASE, 1)), ("new", runs(NEW, 101)):
        for index, image in enumerate(images):
            save(lab, f"{side}/{index}.lapse", [image])
    lab.run(lab.lapse, "merge", "-o", "merged.lapse", "base")
    wanted = verdicts(lab)
    for files in ["base", "new/"], ["merged.lapse", "new"], [*(f"base/{n}.lapse" for n in range(5)), "VS", "new"]:
        assert (verdicts(lab, files=files), result(lab, files=files)["base"]["runs"]) == (wanted, 5)
    twice = result(lab, files=["base", "base.lapse", "vs", "new"])
    assert twice["base"]["runs"] == 5 and "Given twice and counted once: 5 runs." in twice["notes"]


def test_processes_that_overlap_are_one_run(lab):
    sides(lab)
    save(lab, "base.lapse", [made_up_run(10 * run + part, BASE, start_s=run * 5)
                             for run in (1, 2, 3) for part in (0, 1)])
    assert result(lab)["sites"]["solve"]["base"] == {"runs": 3, "value_ns": 200 * MS, "count": 2}


def test_each_metric_compares_its_own_figure(lab):
    sides(lab, {"tail": [MS] * 98 + [2 * MS] * 2, "often": [MS] * 10},
          {"tail": [MS] * 98 + [3 * MS] * 2, "often": [MS] * 15}, wobble=0)
    for metric, tail, often in ("total", 1.96, 50), ("self", 1.96, 50), ("Mean", 1.96, 0), ("median", 0, 0), \
            ("p90", 0, 0), ("P99", 50, 0), ("p99.9", 50, 0), ("p9999", 50, 0):
        sites = result(lab, "--metric", metric)["sites"]
        assert [sites["tail"]["change_percent"], sites["often"]["change_percent"]] == pytest.approx(
            [tail, often], rel=0.04, abs=0.01)
    assert "often [count +50.0%]" in diff(lab).stdout
    diff(lab, "--fail-above=5%", "--metric=p99", "--site=tail", status=3)
    diff(lab, "--fail-above=5%", "--metric=mean")


def test_one_step_of_the_histogram_is_no_change(lab):
    sides(lab, {"slot": [1, 2**20 + 100, 2**21]}, {"slot": [1, 2**20 + 2**14 + 100, 2**21]}, wobble=0, count=30)
    slot = result(lab, "--metric", "p50")["sites"]["slot"]
    assert (slot["verdict"], slot["measured_percent"]) == ("noise", pytest.approx(1.55, abs=0.01))


@pytest.mark.parametrize("options, status, said", [
    (["5%"], 3, "Failed. Slower by more than 5%: solve (+20.0%)."),
    ([" +19,5 %\r"], 3, "more than 19.5%"),
    (["20.5 Percent"], 0, "Passed. Within the limit of 20.5%: 5 sites with 1% of the time or more. The noise could"),
    (["5%", "--site", "READ, wr*"], 0, "Passed. Within the limit of 5%: 2 sites."),
    (["5%", "--site", "read", "--site", "s?lve"], 3, "solve (+20.0%)"),
    (["5%", "--site", "read,old"], 4, "Cannot tell. No site that fits 'old' is on both sides."),
    (["5%", "--site", "fresh"], 4, "No site that fits 'fresh' is on both sides."),
    (["5%", "--site", "read,slove"], 2, "no site on either side is called 'slove'"),
    (["5%", "--site", ","], 2, "--site needs a name"),
    (["5%", "--fail-above", "50%"], 2, "--fail-above is given twice"),
    (["5%", "--metric", "p95"], 2, "must be total, self, mean"),
    (["5%", "--json", "--markdown"], 2, "choose one of"),
    (["5%", "--html", "x.lapse"], 2, "would replace the profile"),
    (["5%", "third.lapse"], 2, "put 'vs' between the sides"),
    *(([typed], 2, "must be a percentage") for typed in ["0.05", "-5%", "%", "5%%", "1,500%", "nan%", "1.2.3%"]),
])
def test_the_gate_sets_the_status_and_says_why(lab, options, status, said):
    sides(lab)
    done = diff(lab, "--fail-above", *options, status=status)
    assert said in (done.stderr if status else done.stdout)


def test_a_tiny_site_is_gated_only_by_name(lab):
    sides(lab, {**BASE, "pair<a, b>": [1000]}, {**BASE, "pair<a, b>": [2000]})
    assert verdicts(lab, "--fail-above", "5%")["pair<a, b>"] == "slower"
    diff(lab, "--fail-above", "5%", "--site", "pair<a, b>", status=3)


def test_too_few_runs_are_said_and_never_pass(lab):
    sides(lab, new=BASE, count=2)
    assert "Too few runs to tell change from noise." in diff(lab).stdout
    whole = result(lab, "--fail-above", "5%", status=4)
    assert (whole["gate"], whole["enough_runs"], whole["sites"]["solve"]["least_percent"]) == ("undecided", False, None)
    sides(lab, new=BASE)
    save(lab, "new.lapse", [*runs(BASE, 101, count=2), *runs({"read": BASE["read"]}, 103, count=3)])
    assert "solve [in 2 of 5 new runs]" in diff(lab, "--fail-above", "5%", status=4).stdout


def test_a_change_over_the_limit_but_within_the_noise_does_not_pass(lab):
    sides(lab, {"solve": [100 * MS]}, {"solve": [110 * MS]}, wobble=0.1)
    assert "may be over the limit of 5%: solve (+10.0%)" in diff(lab, "--fail-above", "5%", status=4).stderr
    sides(lab, {"solve": [100 * MS]}, {"solve": [100 * MS]}, wobble=0.1)
    assert "Too few runs, or too much noise, to tell a change below +" in diff(lab, "--metric", "mean").stdout


def test_a_change_to_all_sites_is_unsure_in_batches_and_slower_in_turns(lab):
    slower = {name: [ns * 13 // 10 for ns in durations] for name, durations in BASE.items()}
    sides(lab, new=slower, wobble=0.02)
    assert verdicts(lab, "--fail-above", "5%", status=4)["solve"] == "unsure"
    order = "bnnbbnbnnbnbbnnbbnnb"
    for letter, name, sites in ("b", "base.lapse", BASE), ("n", "new.lapse", slower):
        save(lab, name, [runs(sites, 1 + at - at % 5, 0.02)[at % 5] for at, side in enumerate(order) if side == letter])
    whole = result(lab, "--fail-above", "5%", status=3)
    assert (whole["in_turns"], whole["sites"]["solve"]["verdict"]) == (True, "slower")


def test_nothing_to_compare_does_not_pass(lab):
    sides(lab)
    assert "same runs" in diff(lab, "--fail-above", "5%", files=["new.lapse", "new.lapse"], status=4).stderr
    sides(lab, {}, {})
    assert "No site that was recorded" in diff(lab, "--fail-above", "5%", status=4).stderr


@pytest.mark.parametrize("ending, said", [
    ({"ending": SIGNAL, "status": 11}, "was killed by SIGSEGV"), ({"status": 1}, "exited with status 1"),
    ({"ending": RUNNING}, "had not ended"), ({"ending": 0}, "crashed or ended unseen"),
    ({"rank": 0, "ranks": 2}, "lacks some ranks")])
def test_a_failed_run_is_left_out_and_fails_the_command(lab, ending, said):
    sides(lab)
    save(lab, "new.lapse", [*runs(BASE, 101), made_up_run(200, BASE, **ending)])
    assert re.search(f"run 6 of 'new.lapse' .*{said}", diff(lab, status=1).stderr)
    whole = result(lab, "--fail-above", "5%", status=1)
    assert (whole["gate"], whole["left_out"], whole["new"]["runs"]) == ("undecided", 1, 5)
    assert result(lab, "--fail-above", "5%", "--keep-failed")["new"]["runs"] == 6


@pytest.mark.parametrize("name, spoil", [
    ("x.lapse", lambda image: image[:-30]), ("x.lapse", lambda image: image[:150] + b"?" + image[151:]),
    ("x.lapse", lambda image: image.replace(DONE, chunk("NODE", 200, [9]) + DONE)),
    ("x.lapse", lambda image: b""), ("x.lapse", lambda image: b"text, not a profile"),
    ("x.lapse.checkpoint-1", lambda image: image), ("x.lapse.parts-1", lambda image: image)])
def test_a_damaged_or_unfinished_file_fails_the_command(lab, name, spoil):
    sides(lab)
    save(lab, "new/good.lapse", runs(BASE, 101))
    save(lab, f"new/{name}", [spoil(made_up_run(200, BASE))])
    done = diff(lab, "--fail-above", "5%", "--keep-failed", files=["base.lapse", "new"], status=1)
    assert name in done.stderr and "Passed" not in done.stdout


def test_missing_inputs_and_failed_writes_are_errors(lab):
    sides(lab)
    (lab.folder / "empty").mkdir()
    assert "holds no .lapse file" in diff(lab, files=["base.lapse", "empty"], status=1).stderr
    assert "cannot read 'absent'" in diff(lab, files=["absent", "new.lapse"], status=1).stderr
    assert "two sides" in diff(lab, files=["base.lapse", "vs"], status=2).stderr
    assert "No space left" in diff(lab, "--html", "/dev/full", status=1).stderr
    assert "No space left" in lab.run("sh", "-c", '"$0" diff *.lapse >/dev/full', lab.lapse, status=1).stderr


def test_another_host_is_noted(lab):
    sides(lab)
    save(lab, "new.lapse", [made_up_run(200, BASE, host="there")])
    assert "different hosts" in diff(lab).stdout


def odd_sides(lab):
    sides(lab, {name: [MS] for name in ODD_NAMES}, {name: [2 * MS] for name in ODD_NAMES})


def test_names_stay_text_in_the_terminal_json_and_html(lab):
    odd_sides(lab)
    text = diff(lab, "--html", "page.html").stdout
    assert "\x1b" not in text and all(f"  {name}\n" in text for name in SHOWN_NAMES)
    assert set(verdicts(lab)) == {*ODD_NAMES[:-1], SHOWN_NAMES[-1], "(whole run)"}
    page = Page((lab.folder / "page.html").read_text())
    assert {row[0]: row[1:3] for row in page.rows[1:-1]} == {name: ["slower", "+100%"] for name in SHOWN_NAMES}
    page = Page(diff(lab, "--html", "-", "--fail-above", "5%", status=3).stdout)
    assert "svg" in page.tags and not page.tags & {"script", "link", "img", "a"}


def test_githubs_reader_takes_the_markdown_as_a_table_of_plain_names(lab):
    if not shutil.which("cmark-gfm"):
        pytest.skip("cmark-gfm is not installed")
    odd_sides(lab)

    def read(*options, **more):
        return Page(lab.run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough",
                            input=diff(lab, "--markdown", *options, **more).stdout).stdout)

    assert {row[0]: row[1:3] for row in read().rows[1:-1]} == {name: ["slower", "+100%"] for name in SHOWN_NAMES}
    assert not read("--fail-above", "5%", status=3).tags & {"script", "a", "em"}


def test_every_json_field_is_documented(lab):
    sides(lab)
    whole = result(lab)
    solve = whole["sites"]["solve"]
    documented = set(re.findall(r"`(\w+)`", (SOURCE / "docs/diff.md").read_text()))
    assert {*whole, *whole["base"], *solve, *solve["base"]} <= documented


def test_the_latencies_of_tokens_are_compared_and_gated(lab):
    (model,) = lab.record(lab.build / "examples/tokens")["inference"]
    lab.run(lab.lapse, "run", "-q", "--repeat", "2", "-o", "new.lapse", lab.build / "examples/tokens")
    whole = result(lab, "--metric", "p99", "--site", "first token, between tokens", "--fail-above", "5%",
                   files=["out.lapse", "new.lapse"], status=4)
    assert {name: (site["base"]["value_ns"], site["new"]["runs"], site["new"]["count"], site["gate"])
            for name, site in whole["sites"].items()} == {
        "first token": (model["first_token"]["p99_ns"], 2, 1, "undecided"),
        "between tokens": (model["between_tokens"]["p99_ns"], 2, 464, "undecided")}
