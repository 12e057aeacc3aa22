"""Each request for memory or for a descriptor fails in turn: that one alone, or all from it on."""

import collections
import re
import signal

import pytest

from fault_rig import (COMMAND, DESCRIPTORS, DONE, DRAINING, LONG, MEMORY, PROGRAM, SEALING, STATUS,  # noqa: F401
                       TRACE, chance, rig_fixture, tabulate)
from harness import Lab

# What CI takes of each sweep.
SAMPLE = 40
FOREVER = 1 << 60
NOT_STARTED = (125, 126)
TOUR = {"tour": 1, **{f"tour/name {index}": 1 for index in range(150)}, "tour/request": 1, "tour/step 0": 10000,
        "thread": 1, "thread/step 1": 10, "tour/step 2": 10}
OUTCOMES = WHOLE, RECOVERED, LOSS_STATED, REFUSED = "whole", "whole after `recover`", "loss stated", "not started"

both_resources = pytest.mark.parametrize("resource", [MEMORY, DESCRIPTORS], ids=["memory", "descriptors"])


def is_whole(report):
    return bool(report) and report.counts == TOUR and report["complete"] and (
        report["dropped"], report["kept_lost"], len(report["marks"]), len(report["gauges"])) == (0, 0, 2, 1)


def check_loss(report, errors):
    """What is there is right, and what is not is accounted for."""
    if report:
        assert "stray write" not in report.notes
        assert sum(report.counts.values()) <= sum(TOUR.values())
    if report and "not recording" not in errors:  # else a child cannot know what its parent had open
        assert all("(other)" in path for path, count in report.counts.items() if count > TOUR.get(path, 0))
    if re.search("not recording|missing|is lost|only a normal exit saves", errors + (report.notes if report else "")):
        return
    assert report, "no profile, and no word of it"
    assert sum(report.counts.values()) + report["dropped"] >= sum(TOUR.values())
    assert report["dropped"] or report["kept_lost"] or "no memory for the name" in errors


def judge(rig, done, role):
    if role == COMMAND and done.status in NOT_STARTED:
        assert done.out == "" and rig.board.pid[PROGRAM] == 0 and done.errors.startswith("lapse: cannot")
        return REFUSED
    assert (done.status, done.out) == (STATUS, DONE)
    assert not re.search(r"^lapse: *$|''| $", done.errors, re.MULTILINE), "a message lost its words"
    if role == COMMAND:
        assert "Notes" in done.errors or "lapse: cannot" in done.errors, "no report, and no word of it"
    rescued = re.search(r"is in '?(/\S+\.lapse)", done.errors)
    file = rescued[1] if rescued else "out.lapse"
    report = rig.report_if_any(file)
    if is_whole(report):
        return WHOLE
    if "lapse recover" in done.errors:
        rig.recover()
        report = rig.report_if_any(file)
        if is_whole(report):
            return RECOVERED
    check_loss(report, done.errors)
    return LOSS_STATED


def sweep(rig, title, resource, trial):
    """`trial` takes the first and the last request to refuse, and gives the outcome."""
    assert trial(FOREVER, FOREVER) == WHOLE
    requests, outcomes = rig.board.requests, collections.Counter()
    assert requests >= 5
    cases = [(first, last) for first in range(1, requests + 1) for last in (first, FOREVER)]
    for first, last in cases if LONG else chance(title).sample(cases, min(SAMPLE, len(cases))):
        print(f"refusing {first} to {last}")
        outcomes[trial(first, last)] += 1
    tabulate("2-refusals", {"in": title, "requests for": "memory" if resource == MEMORY else "descriptors",
                            "requests": requests, **{outcome: outcomes[outcome] for outcome in OUTCOMES}})


@both_resources
@pytest.mark.parametrize("way, role, title", [
    (Lab.alone, PROGRAM, "the program, with `LAPSE_OUT`"), (Lab.launched, PROGRAM, "the program, under `lapse run`"),
    (Lab.launched, COMMAND, "the launcher")], ids=["alone", "program", "launcher"])
def test_a_refusal_leaves_the_program_unharmed_and_no_loss_unsaid(rig, way, role, title, resource):
    command = [word for word in rig.command(way, "tour") if role == PROGRAM or word != "-q"]

    def trial(first, last):
        rig.tidy()
        rig.set(refused_role=role, resource=resource, first_refused=first, last_refused=last, aimed_stage=DRAINING,
                aimed_role=PROGRAM if way is Lab.alone else COMMAND)
        done = rig.run(command, env=TRACE)
        print(done.errors[-600:])
        return judge(rig, done, role)

    sweep(rig, title, resource, trial)


@both_resources
def test_a_recovery_that_fails_says_so_and_can_be_repeated(rig, resource):
    rig.set(aimed_role=COMMAND, aimed_stage=SEALING, aimed_entry=1, delay_ns=1, victim=COMMAND, signal=signal.SIGKILL)
    rig.run(rig.command(Lab.launched, "tour"), env=TRACE)
    left = {path: path.read_bytes() for path in rig.lab.folder.iterdir()}
    for segment in rig.lab.segments():
        left[segment] = segment.rename(rig.lab.shared / segment.name)

    def trial(first, last):
        rig.tidy()
        for path, content in left.items():
            path.write_bytes(content) if path == rig.output else path.hardlink_to(content)
        rig.set(refused_role=COMMAND, resource=resource, first_refused=first, last_refused=last)
        done = rig.run([rig.lab.lapse, "recover"])
        assert done.status in (0, 1) and (done.status == 0 or done.errors.startswith("lapse: cannot")), done
        if done.status == 1:
            rig.recover()
        assert is_whole(rig.report_if_any()), done
        return RECOVERED if done.status else WHOLE

    sweep(rig, "`lapse recover`", resource, trial)
