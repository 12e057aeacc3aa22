"""Disks, folders, descriptors, clocks and readers that fail while the program runs.
test_shared_memory.py has the full and the missing tmpfs, and test_trace.py the disk that fills with a trace."""

import contextlib
import fcntl
import http.client
import os
import resource
import shutil
import signal

import pytest

from fault_rig import (DONE, DRAINING, LONG, READING, STATUS, TRACE, chance,  # noqa: F401
                       log_uniform, resume, rig_fixture, tabulate, wait_until_stopped)
from harness import Lab, both_ways, need_root, read_line, wait_until

STOPS = 40 if LONG else 4
YEAR_S = 365 * 24 * 3600


def steps(count):
    return {"work": 1, "work/step 0": count}


def finish(rig, process):
    """Lets the program go on to its usual end, and gives what lapse said."""
    out, errors = rig.lab.finish(process, STATUS)
    assert out == DONE
    return errors


def waits_and_saves_in(rig, way, folder):
    return [str(word).replace("out.lapse", f"{folder}/out.lapse") for word in rig.command(way, "waits", 10, 5)]


def limit_descriptors(count):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))


# ---- Disks and folders ----


@both_ways
@pytest.mark.parametrize("traced", [{}, TRACE], ids=["figures", "traced"])
@pytest.mark.parametrize("mishap, cause", [
    ("cat /dev/zero >disk/filler 2>/dev/null", "No space left"), ("rm -r disk/runs", "No such file"),
    ("mount --bind -o ro disk/runs disk/runs", "Read-only")], ids=["full", "vanished", "read_only"])
def test_an_output_that_fails_mid_run_is_named_and_the_profile_can_be_saved_elsewhere(rig, way, mishap, cause, traced):
    lab = rig.lab
    (lab.folder / "disk").mkdir()
    command = waits_and_saves_in(rig, way, "disk/runs")
    # The mishap comes from inside the private mounts, once the program is ready.
    script = f'mkdir disk/runs; {{ read line; {mishap}; echo; }} | "$@"'
    errors = finish(rig, lab.start(*lab.on_small_tmpfs("disk", "256k", "sh", "-c", script, "sh", *command), env=traced))
    assert cause in errors and "lapse recover -o FILE" in errors
    rig.recover("-o", "out.lapse")
    report = lab.report()
    assert (report.counts, report["complete"], report["exit_status"], lab.segments()) == (steps(15), True, STATUS, [])


@both_ways
def test_a_trace_whose_file_is_deleted_mid_run_counts_what_went_with_it(rig, way):
    process = rig.start(way, "waits", 50000, 5, env=TRACE)
    wait_until(lambda: rig.output.exists() and rig.output.stat().st_size > 0)
    rig.output.unlink()
    assert finish(rig, process) == ""
    report = rig.lab.report()
    assert report.counts == steps(50005) and report["kept"] + report["kept_lost"] == 50006
    assert report["kept_lost"] == 0 or "kept spans were lost" in report.notes


@both_ways
def test_with_both_folders_gone_the_profile_goes_to_the_temporary_one(rig, way):
    lab = rig.lab
    (lab.folder / "runs").mkdir()
    process = lab.start(*waits_and_saves_in(rig, way, "runs"))
    shutil.rmtree(lab.folder / "runs")
    shutil.rmtree(lab.segments()[0].parent)
    errors = finish(rig, process)
    (rescued,) = lab.folder.glob("rescued-*.lapse")
    assert str(rescued) in errors and lab.report(file=rescued).counts == steps(15)


@both_ways
@pytest.mark.parametrize("mishap, cause", [("mount -o remount,ro /dev", "No such file"), (
    "mkdir /dev/shm && mount -o remount,ro /dev", "Read-only")], ids=["missing", "read_only"])
def test_without_dev_shm_the_profile_is_still_written(rig, way, mishap, cause):
    lab = rig.lab
    del lab.env["LAPSE_SHM_DIR"]
    command = ["sh", "-c", f'{mishap} && exec "$@"', "sh", *rig.command(way, "waits", 10, 5)]
    (line,) = finish(rig, lab.start(*lab.on_small_tmpfs("/dev", "64k", *command))).splitlines()
    assert "'/dev/shm'" in line and cause in line and lab.report().counts == steps(15)


# ---- Descriptors ----


@both_ways
@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_standard_streams_change_nothing(rig, way, closing):
    done = rig.run(["sh", "-c", f'exec "$@" {closing}', "sh", *rig.command(way, "steps", 1, 1)], env=TRACE)
    assert (done.status, done.out, done.errors) == (STATUS, "" if ">&-" in closing.split() else DONE, "")
    assert rig.lab.report().counts == steps(4001)


@both_ways
def test_a_thread_that_writes_to_a_closed_stream_never_reaches_a_file_of_lapse(rig, way):
    for _ in range(50 if LONG else 10):
        rig.set()
        assert rig.run(rig.command(way, "babbles", 10)).status == STATUS
        report = rig.lab.report()
        assert report["complete"] and report.counts == {"step 0": 10}


@both_ways
def test_a_program_that_has_used_up_its_descriptors_keeps_its_profile(rig, way):
    done = rig.run(rig.command(way, "hoards", 10, 5), preexec_fn=limit_descriptors(64))
    assert (done.status, done.out) == (STATUS, DONE)
    if way is Lab.alone:
        assert "Too many open files" in done.errors and "lapse recover" in done.errors
        rig.recover()
    else:
        assert done.errors == ""
    assert rig.lab.report().counts == {"step 0": 15}


def test_root_saves_through_the_descriptor_that_it_holds(rig):
    need_root()
    assert rig.run(rig.command(Lab.alone, "hoards", 10, 5), preexec_fn=limit_descriptors(1024)).status == STATUS
    assert (rig.lab.report().counts, rig.lab.segments()) == ({"step 0": 15}, [])


@pytest.mark.parametrize("limit", [16, 40])
def test_a_launcher_with_fewer_descriptors_than_processes_saves_them_all(rig, limit):
    done = rig.run(rig.command(Lab.launched, "crowd", 100), preexec_fn=limit_descriptors(limit))
    assert (done.status, done.out, done.errors) == (STATUS, DONE, "")
    report = rig.lab.report()
    assert (report.counts, len(report["processes"]), rig.lab.segments()) == (steps(100), 101, [])


# ---- The wall clock ----


@both_ways
@pytest.mark.parametrize("step_s", [-3600, 20 * YEAR_S, -20 * YEAR_S])
def test_a_wall_clock_that_is_stepped_inside_a_span_changes_no_time(rig, way, step_s):
    process = rig.start(way, "waits", 10, 5, env={**TRACE, "LAPSE_CHECKPOINT": "100ms"})
    assert rig.board.calendar_reads > 0
    rig.board.calendar_step_s = step_s
    assert finish(rig, process) == ""
    report = rig.lab.report()
    assert (report.counts, report["kept"]) == (steps(15), 16) and "jumped" not in report.notes
    assert 0 < report.span("work")["total_ns"] <= report["wall_ns"] < 600e9


@pytest.mark.parametrize("step_s", [-3600, 20 * YEAR_S])
def test_a_program_that_starts_after_a_step_keeps_its_place_in_the_run(rig, step_s):
    script = '"$0" waits 10 0; "$0" steps 1 0'
    process = rig.lab.start(*rig.lab.launched("sh", "-c", script, rig.subject), env=rig.env)
    rig.board.calendar_step_s = step_s
    assert rig.lab.finish(process, STATUS) == (2 * DONE, "")
    report = rig.lab.report()
    first, second = (process["start_unix_ns"] - report["start_unix_ns"] for process in report["processes"])
    assert 0 < first < second < report["wall_ns"] < 600e9
    assert report["processes"][0]["pid"] == process.program


# ---- Stopped readers ----


@contextlib.contextmanager
def reading(rig, words):
    reader = rig.spawn([rig.lab.lapse, *words])
    with contextlib.ExitStack() as stack:
        if words[0] == "serve":
            address = reader.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            connection = http.client.HTTPConnection("127.0.0.1", int(address.split(":")[2].strip("/")))
            stack.callback(connection.close)
            connection.request("GET", "/metrics")
        yield reader
    reader.terminate()
    resume(reader)
    assert rig.finish(reader).status in (0, -signal.SIGTERM)


@pytest.mark.parametrize("words", [["top", "--interval", "100ms"], ["serve", "--port", "0"], ["ctl", "snapshot", "now"],
                                   ["ctl", "on", "work"], ["recover"]], ids=lambda words: "_".join(words[:2]))
def test_a_reader_that_is_stopped_at_any_moment_holds_nobody_up(rig, words):
    if words[0] in ("top", "serve") and not list(rig.lab.build.glob(f"lib*/**/lapse-{words[0]}")):
        pytest.skip(f"lapse {words[0]} was not built")
    numbers, stops = chance(words), 0
    for _ in range(20 * STOPS):
        if stops == STOPS:
            break
        rig.tidy()
        rig.set()
        way = numbers.choice([Lab.launched, Lab.alone])
        process = rig.lab.start(*rig.command(way, "waits", 1000, 20000), env=TRACE)
        rig.aim_at_command(READING, signal.SIGSTOP, log_uniform(numbers, 1000, 1_000_000))
        with reading(rig, words) as reader:
            stops += wait_until_stopped(reader)
            assert finish(rig, process) == ""
            report = rig.lab.report()
            assert (report.counts, report["kept"], rig.lab.segments()) == (steps(21000), 21001, [])
    assert stops == STOPS
    tabulate("4-stops", {"stopped": f"`lapse {' '.join(words[:2] if words[0] == 'ctl' else words[:1])}`",
                         "times": stops, "kept spans lost, all counted": 0})


def test_a_launcher_that_is_stopped_while_it_drains_costs_only_kept_spans_and_counts_them(rig):
    numbers, lost = chance("drain"), 0
    for _ in range(STOPS):
        rig.tidy()
        rig.set()
        rig.aim_at_command(DRAINING, signal.SIGSTOP, log_uniform(numbers, 1000, 500_000))
        process = rig.start(Lab.launched, "waits", 5000, 100000, env={**TRACE, "LAPSE_TRACE_BUFFER": "128K"})
        assert wait_until_stopped(process)
        process.stdin.write(b"\n")
        assert read_line(process) == DONE
        resume(process)
        assert rig.lab.finish(process, STATUS) == ("", "")
        report = rig.lab.report()
        assert report.counts == steps(105000) and report["complete"] and "kept spans were lost" in report.notes
        assert report["kept"] + report["kept_lost"] == 105001
        lost += report["kept_lost"]
    tabulate("4-stops", {"stopped": "`lapse run`, draining", "times": STOPS, "kept spans lost, all counted": lost})


@pytest.mark.parametrize("number, children", [(signal.SIGKILL, 10), (signal.SIGSTOP, 2200)], ids=["killed", "stopped"])
def test_children_that_no_launcher_collects_are_saved_by_the_program(rig, number, children):
    if number == signal.SIGSTOP and not LONG:
        pytest.skip("it is slow; scripts/faults runs it")
    lab = rig.lab
    process = lab.start(*lab.launched("sh", "-c", 'echo ready $$; read line; "$0" many_children "$1"; echo done',
                                      lab.scenario, str(children)))
    process.send_signal(number)
    assert wait_until_stopped(process) == (number == signal.SIGSTOP)
    process.stdin.write(b"\n")
    assert read_line(process) == DONE
    resume(process)
    assert lab.finish(process, 0 if number == signal.SIGSTOP else -number) == ("", "")
    assert (lab.report().counts, lab.segments()) == ({"main": 1, "main/in child": children}, [])


@pytest.mark.parametrize("call", ["write", "rename"])
def test_a_writer_that_is_stopped_with_the_files_lock_does_not_undo_those_that_gave_up_waiting(rig, call):
    """It is stopped just before it adds to the file, or replaces it."""
    process = rig.start(Lab.launched, "waits", 10, 5)
    with open(f"/proc/{process.program}/environ") as file:
        run = dict(setting.split("=", 1) for setting in file.read().split("\0") if setting.startswith("LAPSE_"))
    private = {**run, "LAPSE_SHM_DIR": str(rig.lab.folder / "missing")}  # so that it saves its own profile
    if call == "write":
        rig.lab.run(rig.lab.scenario, "names", "earlier", env=private)
    setattr(rig.board, f"stops_before_{call}", True)
    process.stdin.write(b"\n")
    assert wait_until_stopped(process)
    rig.lab.run(rig.lab.scenario, "names", "meanwhile", env=private)
    resume(process)
    assert finish(rig, process) == ""
    assert rig.lab.report().counts == {**steps(15), "meanwhile": 1, **({"earlier": 1} if call == "write" else {})}


def test_a_full_stderr_that_nobody_reads_does_not_hold_the_program(rig):
    unread, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    done = rig.run(rig.command(Lab.alone, "steps", 1, 0), env={"LAPSE_SHM_DIR": str(rig.lab.folder / "missing")},
                   stderr=writing)
    os.close(unread)
    os.close(writing)
    assert (done.status, done.out, rig.lab.report().counts) == (STATUS, DONE, steps(1))
