"""Deadlines, steering, checkpoints and real-time mode, on the real clock and scheduler."""

import os
import shutil
import signal

import pytest

from harness import both_ways, read_line, wait_until


def test_the_stall_in_the_radio_example_is_named(lab):
    report = lab.record("env", "LAPSE_MISSES=32", "LAPSE_DEADLINE=slot=2.5ms", lab.build / "examples/radio", "1500")
    stalls = [miss for miss in report["misses"] if miss["tag"] == 1499]
    if not stalls and len(report["misses"]) == 32:
        pytest.skip("the machine is so busy that 32 other slots were later")
    (stall,) = stalls
    assert stall["cause"] in ("working", "mixed")
    (ldpc,) = [child for child in stall["inside"] if child["path"] == ["slot", "decode", "ldpc"]]
    assert ldpc["excess_ns"] > 2_500_000
    assert stall["cause"] == "mixed" or stall["where"] == ldpc
    assert "tag 1499" in lab.text("--misses")


@pytest.mark.parametrize("way, causes", [
    ("working", {"working", "mixed"}), ("sleeping", {"waiting", "descheduled"}),
    ("preempted", {"preempted", "descheduled"})])
def test_a_miss_tells_working_from_descheduled(lab, way, causes):
    (miss,) = [miss for miss in lab.record(lab.scenario, "late_slot", way)["misses"] if miss["tag"] == 20]
    assert miss["cause"] in causes and miss["where"]["path"] == ["slot", "decode"]
    assert (miss["duration_ns"] - miss["off_cpu_ns"] > 250_000_000) == (way == "working")
    if way == "preempted":
        assert miss["preemptions"] > 0 and "no fault of the code" in lab.text("--misses")


def test_deadlines_come_from_the_command_line_and_a_stranger_is_named(lab):
    done = lab.run(lab.lapse, "run", "-q", "-o", "out.lapse", "--deadline", "STEP=1 ns", "--deadline=stpe=5ms",
                   "--deadline", "main=1 min", lab.scenario, "steps")
    assert done.stderr == "lapse: no span was called 'stpe', so its deadline did nothing\n"
    assert {row["name"]: row["deadline_ns"] for row in lab.report()["deadlines"]} == {"step": 1, "main": 60 * 10**9}


@pytest.mark.parametrize("option, value", [
    ("--deadline", "slot=500"), ("--deadline", "500us"), ("--deadline", "a=5,b=1ms"), ("--misses", "33"),
    ("--trace-buffer", "12"), ("--checkpoint", "soon"), ("--realtime-memory", "9T")])
def test_an_impossible_value_is_refused_with_the_form_to_use(lab, option, value):
    assert f"{option} is '{value}', but must be" in lab.run(lab.lapse, "run", option, value, "true", status=2).stderr


@pytest.mark.parametrize("options, text", [
    ([], "No span has a deadline"), (["--deadline", "step=1s"], "No deadline was missed"),
    (["--deadline", "main=1ns", "--misses", "0"], "the flight recorder was off")])
def test_a_report_with_no_misses_says_why(lab, options, text):
    lab.run(lab.lapse, "run", "-q", "-o", "out.lapse", *options, lab.scenario, "steps")
    assert text in lab.text("--misses")


def test_after_a_crash_the_report_shows_the_last_spans(lab):
    report = lab.record(lab.scenario, "dies", "segfault", status=-signal.SIGSEGV)
    (main,) = [thread for thread in report["threads"] if thread["name"] == "scenario"]
    assert [span["name"] for span in main["last_spans"]] == ["step"] * 16
    assert "Last spans" in lab.text()


class Steered:
    def __init__(self, lab, *command):
        self.lab = lab
        self.process = lab.start(*command, lab.scenario, "frames_on_demand")

    def ctl(self, *words, **options):
        return self.lab.run(self.lab.lapse, "ctl", str(self.process.pid), *words, **options)

    def frames(self):
        """Runs ten more, and gives the counts that a reader then sees."""
        self.process.stdin.write(b"\n")
        assert read_line(self.process) == "ran\n"
        counts = self.lab.report(file=str(self.process.pid)).counts
        return counts.get("main/frame", 0), counts.get("main/frame/fft", 0)


@both_ways
def test_a_running_program_is_read_and_steered_by_its_id(lab, way):
    program = Steered(lab, *way(lab))
    assert program.frames() == (10, 20)
    program.ctl("pause")
    assert program.frames() == (10, 20)
    assert "with recording paused" in lab.text(file=str(program.process.pid))
    program.ctl("Resume")
    program.ctl("off", "F?T")
    assert program.frames() == (20, 20)
    assert program.ctl("snapshot", "middle.lapse").stdout == "middle.lapse\n"
    assert "no site so far is called 'ftt'" in program.ctl("on", "ftt", "fft").stderr
    program.ctl("reset")
    assert lab.report(file=str(program.process.pid)).counts == {"main": 0}
    assert program.frames() == (10, 20)
    assert lab.finish(program.process) == ("", "")
    assert lab.report().counts == {"main": 1, "main/frame": 10, "main/frame/fft": 20}
    assert lab.report(file="middle.lapse").span("main/frame")["count"] == 20


def test_a_program_can_start_paused(lab):
    program = Steered(lab, lab.lapse, "run", "--paused", "-q", "-o", "out.lapse")
    assert program.frames() == (0, 0)
    lab.run(lab.lapse, "ctl", "resume")
    assert program.frames() == (10, 20)


def test_top_follows_a_pause_and_a_reset(lab):
    program = Steered(lab, *lab.launched())
    program.frames()
    program.ctl("reset")
    program.ctl("pause")
    shown = lab.run(lab.lapse, "top", "--count", "1").stdout
    assert "recording paused" in shown and "fft" not in shown


def test_a_forked_child_starts_in_its_parents_state(lab):
    assert lab.record(lab.scenario, "pauses_and_forks").counts == {"in child": 1}


@pytest.mark.parametrize("words, status, message", [
    (["ctl", "pause"], 1, "no program of yours is recording"), (["ctl", "4194000", "pause"], 1, "no process 4194000"),
    (["ctl", "1", "stop"], 2, "must be pause, resume"), (["ctl", "1", "off"], 2, "needs the name of a site"),
    (["ctl", "pause", "1"], 2, "the process id comes before it"), (["report", "4194000"], 1, "no process 4194000")])
def test_steering_nothing_says_what_is_wrong(lab, words, status, message):
    assert message in lab.run(lab.lapse, *words, status=status).stderr


@both_ways
def test_a_checkpoint_outlives_a_wiped_tmpfs(lab, way):
    lab.record(lab.scenario, "names", "an older run")
    process = lab.start(*way(lab, lab.scenario, "waits"), env={"LAPSE_CHECKPOINT": "20ms"})
    wait_until(lambda: "main/waiting" in lab.report().counts)
    os.killpg(process.pid, signal.SIGKILL)
    lab.finish(process, -signal.SIGKILL)
    shutil.rmtree(lab.segments()[0].parent)
    assert "reading its checkpoint" in lab.run(lab.lapse, "report", "out.lapse").stderr
    assert lab.report().counts == {"main": 0, "main/step": 10, "main/waiting": 0}


@both_ways
def test_a_checkpoint_goes_once_the_profile_is_saved(lab, way):
    process = lab.start(*way(lab, lab.scenario, "waits"), env={"LAPSE_CHECKPOINT": "0.02"})
    wait_until(lambda: list(lab.folder.glob("*.checkpoint-*")))
    assert lab.finish(process) == ("done\n", "")
    assert os.listdir(lab.folder) == ["out.lapse"]


def faults(lab, *options, locked=()):
    lab.skip_if_sanitized("a sanitizer takes page faults of its own")
    done = lab.run(lab.lapse, "run", "-q", "-o", "out.lapse", *options, lab.scenario, "faults_in_spans", *locked,
                   env={"LD_BIND_NOW": "1"})
    if "not allowed" in done.stdout:
        pytest.skip("this user may not lock memory or use SCHED_FIFO")
    assert lab.report().span("slot")["count"] == 300000
    return int(done.stdout)


def test_in_real_time_mode_no_span_takes_a_page_fault(lab):
    assert faults(lab) > 100
    # The program's own code may take one or two, as it is first run.
    assert faults(lab, "--realtime") <= 2
    assert faults(lab, "--realtime", "--trace") <= 2
    assert "used up" not in lab.report().notes


def test_real_time_mode_works_under_mlockall_and_sched_fifo(lab):
    assert faults(lab, "--realtime", locked=["locked"]) == 0


def test_real_time_mode_says_when_its_memory_ran_out(lab):
    faults(lab, "--realtime-memory", "256K")
    assert "Real-time mode used up" in lab.report().notes


def test_the_helper_takes_neither_the_priority_nor_the_core_nor_the_descriptors_of_the_program(lab):
    process = lab.start(*lab.alone(lab.scenario, "keeps_in_real_time"))
    if os.sched_getscheduler(process.pid) != os.SCHED_FIFO:
        pytest.skip("this user may not use SCHED_FIFO")
    tasks = f"/proc/{process.pid}/task"

    def helpers():
        return [int(task) for task in os.listdir(tasks) if open(f"{tasks}/{task}/comm").read() == "lapse helper\n"]

    wait_until(helpers)
    (helper,) = helpers()
    assert os.sched_getscheduler(helper) == os.SCHED_OTHER
    assert len(os.sched_getaffinity(0)) == 1 or not os.sched_getaffinity(helper) & os.sched_getaffinity(process.pid)
    assert "2" not in os.listdir(f"{tasks}/{helper}/fd")
    lab.finish(process)
    assert lab.report()["kept"] == 1


def test_the_helper_does_not_keep_a_program_alive_after_its_last_thread(lab):
    lab.skip_if_sanitized("the sanitizers do not follow a main thread that exits first")
    assert lab.run(*lab.alone("LAPSE_TRACE=1", lab.scenario, "main_exits_first")).stdout == "unflushed"
    assert lab.report()["kept"] == 5
