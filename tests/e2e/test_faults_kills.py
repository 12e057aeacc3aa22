"""kill -9 at random moments. The program's own count of finished spans is the witness."""

import collections
import os
import signal

import pytest

from fault_rig import (BOTH, COMMAND, DONE, DRAINING, IN_SPANS, LONG, PROGRAM, READING, SEALING, STARTING,  # noqa: F401
                       STATUS, TRACE, WAITING, chance, log_uniform, rig_fixture, tabulate)
from harness import Lab, both_ways

KILLS = 250 if LONG else 40
STAGES = {STARTING: "at start", IN_SPANS: "mid-span", DRAINING: "draining", SEALING: "sealing", WAITING: "idle"}
DELAYS_NS = {STARTING: (50_000, 4_000_000), IN_SPANS: (5_000, 1_000_000), DRAINING: (5_000, 600_000),
             SEALING: (10_000, 3_000_000)}


def watcher(way, victim, stage):
    """Who enters the stage. Under the launcher, a program that is killed alone has only its exit in place of a seal."""
    if way is Lab.alone or stage == IN_SPANS or (victim == PROGRAM and stage != DRAINING):
        return PROGRAM
    return COMMAND


def stage_struck(board):
    return board.struck_stage or (DRAINING if board.draining[board.victim] else board.stage[board.victim])


def check_ending(board, done, way, victim):
    """Returns whether the kill came in time."""
    if victim == COMMAND and done.status == -signal.SIGKILL:
        assert done.out == (DONE if board.pid[PROGRAM] else "")
        assert done.orphans.get(board.pid[PROGRAM], STATUS) == STATUS
    elif done.status != -signal.SIGKILL:
        assert (done.status, done.out) == (STATUS, DONE)
    assert done.errors == ""
    return done.status == -signal.SIGKILL


def kill_a_recovery(rig, numbers):
    """Returns whether the kill came in time."""
    rig.aim_at_command(READING, signal.SIGKILL, log_uniform(numbers, *DELAYS_NS[SEALING]))
    return rig.run([rig.lab.lapse, "recover"]).status == -signal.SIGKILL


def check_profile(rig, traced):
    """Returns whether there is one."""
    finished = list(rig.board.finished)
    if not any(finished) and not (rig.output.exists() and rig.output.stat().st_size):
        return False
    report = rig.lab.report()
    assert report["complete"] and report["dropped"] == 0
    for worker, count in enumerate(finished):
        # The kill may come between a span's end and its count.
        assert report.counts.get(f"work/step {worker}", 0) - count in (0, 1)
    assert all(0 <= row["self_ns"] <= row["total_ns"] for row in report["spans"])
    if traced:
        assert report["kept_lost"] == 0 and sum(finished) <= report["kept"] <= sum(report.counts.values())
    return True


@pytest.mark.parametrize("way, victim, title", [
    (Lab.alone, PROGRAM, "the program, with `LAPSE_OUT`"), (Lab.launched, PROGRAM, "the program, under `lapse run`"),
    (Lab.launched, COMMAND, "the launcher"), (Lab.launched, BOTH, "both at once")],
    ids=["alone", "program", "launcher", "both"])
def test_after_a_kill_at_any_moment_the_profile_opens_and_holds_every_finished_span(rig, way, victim, title):
    numbers, struck, spans, profiles, recoveries = chance(title), collections.Counter(), 0, 0, 0
    for _ in range(20 * KILLS):
        if struck.total() == KILLS:
            break
        stage = min(DELAYS_NS, key=lambda stage: struck[stage])
        traced = stage == DRAINING or numbers.random() < 0.5
        # The last goes past the threads that keep a row, so that the kill meets their memory being reused.
        load = numbers.choice([("steps", 1, 4), ("steps", 4, 4), *[("churns", 260, 30)] * (stage == IN_SPANS)])
        aim = dict(aimed_role=watcher(way, victim, stage), aimed_stage=stage, victim=victim, signal=signal.SIGKILL,
                   aimed_entry=numbers.randint(1, 2) if stage == DRAINING else 1,
                   delay_ns=log_uniform(numbers, *DELAYS_NS[stage]))
        print(aim, load, f"{traced=}")
        rig.tidy()
        rig.set(**aim)
        done = rig.run(rig.command(way, *load), env=TRACE if traced else {})
        if not check_ending(rig.board, done, way, victim):
            continue
        struck[stage_struck(rig.board)] += 1
        if way is Lab.alone or victim != PROGRAM:
            recoveries += numbers.random() < 0.5 and kill_a_recovery(rig, numbers)
            assert rig.recover().stderr == ""
        profiles += check_profile(rig, traced)
        spans += sum(rig.board.finished)
        assert set(os.listdir(rig.lab.folder)) <= {"out.lapse"}
        assert all(segment.stat().st_size == 0 for segment in rig.lab.segments())
    assert struck.total() == KILLS and all(struck[stage] >= KILLS // 10 for stage in DELAYS_NS), struck
    tabulate("1-kills", {"killed": title, "kills": KILLS, **{name: struck[stage] for stage, name in STAGES.items()},
                         "then `recover` too": recoveries, "profiles": profiles,
                         "spans checked": spans})


def test_a_kill_among_sampled_spans_leaves_their_count_exact(rig):
    numbers, sampled = chance("budget"), 0
    for _ in range(KILLS // 5):
        rig.tidy()
        rig.set(aimed_role=PROGRAM, aimed_stage=IN_SPANS, aimed_entry=1, victim=PROGRAM, signal=signal.SIGKILL,
                delay_ns=numbers.randint(20_000_000, 100_000_000))
        done = rig.run(rig.command(Lab.launched, "steps", 1, 1_000_000), env={"LAPSE_BUDGET": "2%"})
        assert check_ending(rig.board, done, Lab.launched, PROGRAM) and check_profile(rig, traced=False)
        step = rig.lab.report().span("work/step 0")
        sampled += step["timed"] < step["count"]
    assert sampled > 0


@both_ways
@pytest.mark.parametrize("bytes_written", [1, 24, 30, 5000, -24, -1])
def test_what_a_killed_writer_left_half_written_does_not_spoil_the_profile(rig, way, bytes_written):
    """The kills above seldom land inside the write itself."""
    rig.set(aimed_role=PROGRAM if way is Lab.alone else COMMAND, aimed_stage=DRAINING, aimed_entry=2, delay_ns=1,
            victim=PROGRAM if way is Lab.alone else BOTH, signal=signal.SIGKILL)
    assert rig.run(rig.command(way, "steps", 1, 4), env=TRACE).status == -signal.SIGKILL
    drained = rig.output.read_bytes()
    rig.output.write_bytes(drained + drained[:bytes_written])
    rig.recover()
    assert check_profile(rig, traced=True)
