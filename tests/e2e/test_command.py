"""The command as people type it, and what `lapse run` passes on."""

import os
import re
import shutil

import pytest

from harness import SOURCE, both_ways


def test_run_prints_a_report_on_stderr_and_leaves_a_file_named_after_the_program(lab):
    done = lab.run(lab.lapse, "run", "--", lab.scenario, "steps", "3", status=3)
    assert done.stdout == "done\n"
    for part in ["exited with status 3", " wall, ", " CPU, ", " peak memory", "outside any span", "to measure 11 spans",
                 "Top costs", "lapse report scenario.lapse"]:
        assert part in done.stderr
    report = lab.report(file="scenario.lapse")
    assert report.counts == {"main": 1, "main/step": 10}
    assert (report["ended"], report["exit_status"], report["notes"]) == ("exit", 3, [])


def test_arguments_and_stdin_reach_the_program_untouched(lab):
    done = lab.run(lab.lapse, "run", "-q", "sh", "-c", 'printf "[%s]" "$@"; cat', "sh", "-o", "", "a b", "--",
                   input="in")
    assert (done.stdout, done.stderr) == ("[-o][][a b][--]in", "")


@both_ways
def test_the_program_has_the_descriptors_it_would_have_without_lapse(lab, way):
    assert lab.run(*way(lab, lab.scenario, "lists_descriptors")).stdout == "0\n1\n2\n"


def test_closed_streams_stay_closed_and_spoil_no_profile(lab):
    done = lab.run("sh", "-c", '"$@" <&- 2>&-', "sh", lab.lapse, "run", "-o", "out.lapse", lab.scenario,
                   "lists_descriptors")
    assert done.stdout == "1\n"
    assert lab.report().counts == {"step": 1}


def test_a_program_that_is_not_asked_to_record_leaves_nothing(lab):
    done = lab.run(lab.scenario, "steps")
    assert done.stderr == ""
    assert os.listdir(lab.folder) == os.listdir(lab.shared) == []


def test_a_program_can_start_recording_itself(lab):
    assert lab.run(lab.scenario, "starts_itself", "own-%p.lapse").stdout == "0\n"
    (file,) = lab.folder.glob("own-*.lapse")
    report = lab.report(file=file)
    assert report.counts == {"step": 10}
    assert file.name == f"own-{report['processes'][0]['pid']}.lapse"
    assert lab.run(lab.scenario, "starts_itself", "missing/own.lapse").stdout == "-2\n"


@both_ways
def test_a_second_run_replaces_the_first(lab, way):
    lab.run(*way(lab, lab.scenario, "names", "old"))
    lab.run(*way(lab, lab.scenario, "names", "new"))
    assert lab.report().counts == {"new": 1}
    assert os.listdir(lab.folder) == ["out.lapse"]


def test_an_empty_profile_says_why_it_may_be_empty(lab):
    assert "No spans were recorded. lapse sees MPI" in lab.record("true").notes


@pytest.mark.parametrize("output, cause", [("missing/out.lapse", "No such file"), (".", "Is a directory")])
def test_an_unwritable_output_is_noticed_before_the_program_starts(lab, output, cause):
    done = lab.run(lab.lapse, "run", "-o", output, "--", "touch", "ran", status=125)
    assert cause in done.stderr and "-o FILE" in done.stderr
    assert not (lab.folder / "ran").exists()


@both_ways
def test_a_profile_that_cannot_be_saved_stays_recoverable(lab, way):
    process = lab.start(*way(lab, lab.scenario, "waits"))
    (lab.folder / "out.lapse").unlink(missing_ok=True)
    (lab.folder / "out.lapse").mkdir()
    out, errors = lab.finish(process)
    assert out == "done\n" and "Is a directory" in errors and "lapse recover -o FILE" in errors
    lab.run(lab.lapse, "recover", "-o", "saved.lapse")
    assert lab.report(file="saved.lapse").span("main/step")["count"] == 15


def test_a_full_disk_is_an_error_and_loses_nothing(lab):
    (lab.folder / "disk").mkdir()
    done = lab.run(*lab.on_small_tmpfs("disk", "16k", lab.lapse, "run", "-q", "-o", "disk/out.lapse", lab.scenario,
                                       "many_names", "2000"))
    assert "No space left on device" in done.stderr
    (folder,) = lab.shared.iterdir()
    folder.rename(lab.shared / f"lapse-{os.geteuid()}")  # with its private mounts, it ran as root
    lab.run(lab.lapse, "recover", "-o", "out.lapse")
    assert len(lab.report()["spans"]) == 2000


@pytest.mark.parametrize("words, status, message", [
    (["run", "--", "./absent"], 127, "cannot run './absent': No such file"),
    (["run", "--", "/dev/null"], 126, "Permission denied"),
    (["run"], 2, "run needs a program"),
    (["run", "--ouput", "x", "true"], 2, "did you mean --output?"),
    (["run", "-o", "--", "true"], 2, "--output needs a value"),
    (["run", "--clock", "slow", "true"], 2, "must be auto, ordered, fast or system"),
    (["reprot"], 2, "did you mean 'report'?"),
    (["./solver"], 2, "type: lapse run -- ./solver"),
    (["report"], 2, "report needs a file"),
    (["report", "--depth", "-1", "x"], 2, "--depth is '-1', but must be a whole number"),
    (["report", "--sort=totl", "x"], 2, "must be total, self"),
    (["recover", "1"], 1, "process 1 left nothing to recover"),
])
def test_a_mistake_gets_a_message_that_names_it(lab, words, status, message):
    done = lab.run(lab.lapse, *words, status=status)
    assert message in done.stderr and done.stdout == ""
    assert os.listdir(lab.folder) == []


@both_ways
def test_a_mistyped_variable_is_named(lab, way):
    done = lab.run(*way(lab, lab.scenario, "steps"), env={"LAPSE_CLOK": "fast"})
    assert done.stderr == "lapse: unknown variable LAPSE_CLOK is ignored; did you mean LAPSE_CLOCK?\n"


def test_an_impossible_value_stops_the_launcher_but_never_the_program(lab):
    env = {"LAPSE_CLOCK": "sundial"}
    assert "LAPSE_CLOCK is 'sundial'" in lab.run(*lab.launched("true"), env=env, status=2).stderr
    assert "LAPSE_CLOCK is 'sundial'" in lab.run(*lab.alone(lab.scenario, "steps"), env=env).stderr
    assert lab.report().span("main/step")["count"] == 10


def test_variables_work_as_a_windows_editor_saves_them(lab):
    env = {"LAPSE_CLOCK": "System\r", "LAPSE_QUIET": "Yes\r", "LAPSE_OUT": "out.lapse\r"}
    assert lab.run(lab.lapse, "run", lab.scenario, "steps", env=env).stderr == ""
    assert lab.report()["processes"][0]["clock"] == "system"


def test_every_command_has_help_with_examples(lab):
    commands = re.findall(r"^  ([a-z]+)  ", lab.run(lab.lapse, "--help").stdout, re.M)
    assert {"run", "report", "recover", "doctor"} <= set(commands)
    for command in commands:
        assert "Example" in lab.run(lab.lapse, command, "--help").stdout
    version = re.search(r'LAPSE_VERSION "(.*)"', (SOURCE / "include/lapse/lapse.h").read_text())[1]
    assert lab.run(lab.lapse, "--version").stdout == f"lapse {version}\n"


def test_doctor_passes_a_sound_machine_and_names_each_problem(lab):
    assert "PROBLEM" not in lab.run(lab.lapse, "doctor").stdout
    env = {"LAPSE_SHM_DIR": "/no/such/folder", "KOKKOS_TOOLS_LIBS": "rival.so", "LAPSE_OUTPUT": "x"}
    problems = re.findall("^PROBLEM +(.*)", lab.run(lab.lapse, "doctor", env=env, status=1).stdout, re.M)
    assert [problem.split()[0] for problem in problems] == ["shared", "Kokkos", "variables"]


def test_a_command_without_its_adapters_says_so_and_still_records(lab):
    stray = shutil.copy(lab.lapse, lab.folder)
    done = lab.run(stray, "run", "-q", "-o", "out.lapse", lab.scenario, "steps")
    assert "liblapse-kokkos.so is missing" in done.stderr
    assert lab.report().span("main/step")["count"] == 10
