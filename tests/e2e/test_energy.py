"""`lapse run --energy`, on a made-up powercap tree and a stand-in NVML."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from energy_rig import RANGE_UJ, Powercap, Puppet, about, joules_of, one_package, stand_in, variables
from harness import SOURCE, need_root, wait_until
from test_job import Job

NOTHING = {"LAPSE_POWERCAP_DIR": "none", "CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture
def rapl(lab):
    return one_package(lab)


@pytest.fixture
def puppet(lab, rapl):
    return Puppet(lab, variables(rapl))


def spend(puppet, rapl, name, joules):
    puppet("push", name)
    rapl.draw(joules)
    puppet("pop")


def sleeper(lab, env, seconds=0.3):
    lab.run(lab.lapse, "run", "-q", "--energy", "-o", "out.lapse", "sleep", str(seconds), env=env)
    return lab.report()


def test_each_span_and_phase_gets_what_was_drawn_while_it_ran(lab, rapl, puppet):
    rapl.draw(1)
    puppet("phase", "setup")
    spend(puppet, rapl, "read", 2)
    puppet("phase", "steps")
    puppet("push", "solve")
    rapl.draw(4)
    for _ in range(2):
        spend(puppet, rapl, "kernel", 8)
    puppet("pop")
    puppet("phase", "setup")
    spend(puppet, rapl, "kernel", 32)
    report = puppet.finish()
    energy = report["energy"]
    assert (energy["joules"], energy["cpu_joules"], energy["gpu_joules"], energy["gap"]) == (55, 55, None, False)
    assert energy["outside_joules"] == pytest.approx(1, abs=0.5)
    assert energy["mean_watts"] == pytest.approx(55e9 / energy["watched_ns"])
    assert joules_of(energy["spans"]) == about({"read": 2, "solve": 20, "solve/kernel": 16, "kernel": 32})
    assert joules_of(energy["sites"], "self_joules") == about({"read": 2, "solve": 4, "kernel": 48})
    assert joules_of(energy["phases"]) == about({"setup": 34, "steps": 20})
    assert joules_of(energy["spans"], "mean_watts")["solve"] == about(20e9 / report.span("solve")["total_ns"])
    text = lab.text()
    assert re.search(r"^Energy\n 55 J in ", text, re.M) and re.search(r" 20 J +36\.\d% +(4|3\.9\d) J .* solve", text)
    assert re.search(r" 34 J .* setup", lab.text("--by", "phase"))


def test_power_is_a_gauge_whose_area_is_the_energy(lab, rapl, puppet):
    for joules in 1, 2, 3:
        spend(puppet, rapl, "step", joules)
    report = puppet.finish()
    (sensor,), (gauge,) = report["energy"]["sensors"], report["gauges"]
    assert (gauge["name"], gauge["unit"], gauge["min"]) == (sensor["gauge"], "W", 0)
    assert gauge["mean"] == pytest.approx(sensor["mean_watts"])
    areas = [after["value"] * (after["at_ns"] - before["at_ns"]) / 1e9
             for before, after in zip(gauge["samples"], gauge["samples"][1:])]
    assert [area for area in areas if area] == pytest.approx([1, 2, 3])
    assert "power of package-0" in lab.run(lab.lapse, "export", "-f", "chrome", "-o", "-", "out.lapse").stdout


def test_every_field_is_documented(rapl, puppet):
    puppet("phase", "all")
    spend(puppet, rapl, "work", 1)
    energy = puppet.finish()["energy"]
    fields = set(energy).union(*(energy[rows][0] for rows in ("sensors", "spans", "sites", "phases")))
    assert fields - set(re.findall(r"`(\w+)`", (SOURCE / "docs/energy.md").read_text())) == set()


def test_each_joule_counts_once_over_sockets_nested_domains_and_a_second_tree(lab):
    zones = {"intel-rapl:0": ("package-1", 100), "intel-rapl:0:0": ("dram", 10), "intel-rapl:0:1": ("core", 70),
             "intel-rapl:1": ("psys", 400), "intel-rapl:2": ("package-0", 200), "intel-rapl:2:0": ("uncore", 5),
             "intel-rapl:2:1": ("dram", 20), "intel-rapl-mmio:0": ("package-0", 201)}
    rapl = Powercap(lab.folder / "powercap")
    for entry, (name, _) in zones.items():
        rapl.zone(entry, name)
    puppet = Puppet(lab, variables(rapl))
    for entry, (_, joules) in zones.items():
        rapl.add(joules, entry)
    energy = puppet.finish()["energy"]
    assert energy["joules"] == 330
    assert {row["name"]: (row["joules"], row["counted"]) for row in energy["sensors"]} == {
        "package-0": (200, True), "package-0/dram": (20, True), "package-0/uncore": (5, False),
        "package-1": (100, True), "package-1/dram": (10, True), "package-1/core": (70, False), "psys": (400, False)}


def test_a_counter_may_wrap_many_times(lab):
    rapl = one_package(lab, range_uj=3_000_000)
    puppet = Puppet(lab, variables(rapl))
    for _ in range(5):
        rapl.draw(2)
    energy = puppet.finish()["energy"]
    assert (energy["joules"], energy["gap"]) == (10, False)


def test_a_wrap_with_no_range_file_is_a_stated_gap(lab):
    rapl = one_package(lab, start_uj=RANGE_UJ - 5_000_000, range_uj=None)
    puppet = Puppet(lab, variables(rapl))
    for name in "before", "during", "after":
        spend(puppet, rapl, name, 3)
    report = puppet.finish()
    assert report["energy"]["joules"] == 6 and report["energy"]["sensors"][0]["gap_ns"] > 0
    assert joules_of(report["energy"]["spans"]) == {"before": about(3), "during": None, "after": about(3)}
    assert joules_of(report["energy"]["spans"], "gap") == {"before": False, "during": True, "after": False}
    assert "has a gap of" in report.notes and "at least 6 J" in lab.text()


def test_threads_that_run_at_once_share_equally_and_a_parent_holds_both(rapl, puppet):
    puppet("push", "region")
    puppet("start", "worker")
    spend(puppet, rapl, "main", 10)
    puppet("join")
    spend(puppet, rapl, "main", 1)
    puppet("pop")
    assert joules_of(puppet.finish()["energy"]["spans"]) == about({"region": 11, "region/main": 6, "region/worker": 5})


def test_recursion_counts_once(rapl, puppet):
    puppet("push", "walk")
    rapl.draw(1)
    spend(puppet, rapl, "walk", 2)
    puppet("pop")
    assert joules_of(puppet.finish()["energy"]["sites"]) == about({"walk": 3})


def test_async_spans_show_what_was_drawn_meanwhile_even_if_they_arrive_late(rapl, puppet):
    puppet("push", "host")
    puppet("begin", "request")
    began = puppet("time")
    rapl.draw(7)
    ended = puppet("end")
    rapl.draw(100)
    puppet("add", "kernel", began, ended)
    puppet("pop")
    energy = puppet.finish()["energy"]
    assert joules_of(energy["spans"]) == about({"host": 107, "host/request": 7, "host/kernel": 7})
    assert joules_of(energy["spans"], "async") == {"host": False, "host/request": True, "host/kernel": True}


def test_spans_too_short_for_the_sensor_are_marked(lab, rapl, puppet):
    puppet("push", "long")
    puppet("repeat", "tiny", 10000)
    for _ in range(3):
        rapl.draw(1)
    puppet("pop")
    assert joules_of(puppet.finish()["energy"]["sites"], "too_short") == {"long": False, "tiny": True}
    assert "tiny [short]" in lab.text()


def test_a_token_has_the_mean_of_its_steps_and_of_the_waits_for_the_device(lab, rapl, puppet):
    for kind, tokens, on_host, on_device in ("prefill", 100, 4, 16), ("decode", 2, 1, 3), ("decode", 2, 1, 5):
        puppet("step", kind, tokens)
        rapl.draw(on_host)
        puppet("wait")
        rapl.draw(on_device)
        puppet("ready")
    rapl.draw(1)
    energy = puppet.finish()["energy"]
    assert energy["joules_per_token"] == about(2.5)
    assert [(row["kind"], row["tokens"], row["joules_per_token"]) for row in energy["steps"]] == [
        ("prefill", 100, about(0.2)), ("decode", 4, about(2.5))]
    assert re.search(r"a token took \d+ mJ in prefill steps \(the mean of 100\); 2\.\d+ J in decode", lab.text())


def test_a_reset_forgets_the_energy_of_spans_with_their_times(rapl, puppet):
    spend(puppet, rapl, "step", 5)
    puppet("reset")
    spend(puppet, rapl, "step", 2)
    energy = puppet.finish()["energy"]
    assert (energy["joules"], joules_of(energy["spans"])) == (7, about({"step": 2}))


def test_a_killed_program_keeps_the_energy_of_its_open_spans(lab, rapl, puppet):
    puppet("push", "last")
    rapl.draw(9)
    lab.kill(puppet.process)
    assert joules_of(lab.report()["energy"]["spans"]) == about({"last": 9})


def test_a_child_that_ends_early_keeps_its_energy(lab, rapl):
    puppet = Puppet(lab, variables(rapl), through=["sh", "-c", '"$0"; exec cat'])
    spend(puppet, rapl, "child", 3)
    os.kill(puppet.process.program, signal.SIGKILL)
    wait_until(lambda: not os.path.exists(f"/proc/{puppet.process.program}"))
    rapl.draw(4)
    energy = puppet.finish()["energy"]
    assert (energy["joules"], joules_of(energy["spans"])) == (7, about({"child": 3}))


def test_a_checkpoint_has_the_energy_so_far_and_does_not_add_to_the_profile(lab, rapl):
    puppet = Puppet(lab, variables(rapl), "--checkpoint", "50ms")
    spend(puppet, rapl, "step", 3)
    wait_until(lambda: list(lab.folder.glob("*.checkpoint-*")) and lab.report()["energy"]["joules"] == 3)
    shutil.copy(next(lab.folder.glob("*.checkpoint-*")), lab.folder / "early.lapse")
    spend(puppet, rapl, "step", 4)
    puppet.finish()
    for first, second in ("early.lapse", "out.lapse"), ("out.lapse", "early.lapse"):
        energy = lab.report(first, file=second)["energy"]
        assert (energy["joules"], joules_of(energy["spans"])) == (7, about({"step": 7}))


def test_launchers_on_one_host_count_it_once_and_share_it(lab):
    trees = [one_package(lab, name) for name in ("tree-a", "tree-b", "tree-c")]
    first, second = (Puppet(lab, variables(tree), output=f"{name}.lapse") for tree, name in zip(trees, "ab"))
    first("push", "a")
    second("push", "b")
    trees[1].settle()
    trees[0].draw(12)
    trees[1].draw(12)
    trees[0].settle()
    first.finish(), second.finish()
    later = Puppet(lab, variables(trees[2]), output="c.lapse")
    spend(later, trees[2], "c", 5)
    later.finish()
    lab.run(lab.lapse, "merge", "-o", "out.lapse", "c.lapse", "b.lapse", "a.lapse", "a.lapse")
    energy = lab.report()["energy"]
    assert (energy["joules"], energy["gap"], len(energy["sensors"])) == (17, False, 1)
    assert joules_of(energy["spans"]) == about({"a": 6, "b": 6, "c": 5})


def test_hosts_add_up(lab):
    private = ["unshare", "--map-root-user", "--uts"]
    if subprocess.run([*private, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system allows no private host names")
    trees = [one_package(lab, name) for name in "ab"]
    puppets = [Puppet(lab, variables(tree), output=f"{name}.lapse",
                      before=[*private, "sh", "-c", f'hostname node-{name} && exec "$@"', "sh"])
               for tree, name in zip(trees, "ab")]
    for puppet, tree in zip(puppets, trees):
        spend(puppet, tree, "work", 4)
    for puppet in puppets:
        puppet.finish()
    report = lab.report("a.lapse", file="b.lapse")
    assert (report["energy"]["joules"], joules_of(report["energy"]["spans"])) == (8, about({"work": 8}))
    assert [gauge["name"] for gauge in report["gauges"]] == [f"power of package-0 on node-{name}" for name in "ab"]


@pytest.mark.parametrize("mpi, way", [("openmpi", "plain"), ("openmpi", "enclosed"), ("mpich", "unfinalized")])
def test_the_ranks_of_a_job_count_their_host_once(lab, mpi, way):
    job = Job(lab, mpi)
    done = subprocess.run([*job.mpirun, "-n", "3", *job.rank(way, "--energy-period", "10ms")], cwd=lab.folder,
                          env={**lab.env, **stand_in(lab, "p")}, capture_output=True, text=True, timeout=240)
    wait_until((lab.folder / "out.lapse").exists)
    lab.run(lab.lapse, "merge", "-o", "again.lapse", "out.lapse")
    for report in lab.report(), lab.report(file="again.lapse"):
        energy = report["energy"]
        assert len(report["ranks"]) == 3 and len(energy["sensors"]) == 1
        if way == "unfinalized" and "Energy is from only" in report.notes:
            continue  # mpirun killed a launcher
        assert energy["mean_watts"] == about(100) and "Energy is from only" not in report.notes, done.stderr
        assert 0 < sum(row["self_joules"] for row in energy["spans"]) <= energy["joules"] * 1.001


def test_a_rank_that_measured_no_energy_is_named(lab):
    job = Job(lab, "mpich")
    job.run(1, *job.rank("plain", "-q", "--energy"), ":", "-n", "1", *job.rank("plain", "-q"), env=stand_in(lab, "p"))
    assert "Energy is from only 1 of 2 ranks" in lab.report().notes


def test_a_rank_that_cannot_reach_the_jobs_file_leaves_its_energy_for_merge(lab):
    job = Job(lab, "mpich")
    done = job.run(2, *job.rank("plain", "-q", "--energy", "-o", "job-%p.lapse"), env=stand_in(lab, "p"))
    (left,) = lab.folder.glob("*.energy-1")
    assert f"{left.name}' to it with lapse merge" in done.stderr
    lab.run(lab.lapse, "merge", "-o", "out.lapse", *lab.folder.glob("job-*"))
    assert lab.report()["energy"]["mean_watts"] == about(100) and "Energy is from only" not in lab.report().notes


def test_with_no_sensor_it_says_so_and_gives_no_figure(lab):
    done = lab.run(lab.lapse, "run", "--energy", "-o", "out.lapse", lab.scenario, "names", "work", env=NOTHING)
    assert "none has no RAPL zone" in done.stderr and "Energy\n not measured" in done.stderr
    assert not re.search(r"\d [mu]?[JW]\b", done.stderr)
    report = lab.report()
    assert (report["energy"]["joules"], report["energy"]["mean_watts"], report["gauges"]) == (None, None, [])
    assert joules_of(report["energy"]["spans"]) == {"work": None}
    assert "No GPU's energy is measured" in report.notes


def test_a_counter_that_stands_still_is_no_zero(lab, rapl):
    report = sleeper(lab, variables(rapl), 0.1)
    assert report["energy"]["joules"] is None and "never moved" in report.notes


def test_without_the_option_nothing_is_measured(lab, rapl):
    assert lab.record(lab.scenario, "names", "work", env=variables(rapl))["energy"] is None
    assert "Energy" not in lab.text()


def test_a_counter_that_only_root_may_read_is_named_with_its_cure(lab, rapl):
    need_root()
    (rapl.root / "intel-rapl:0/energy_uj").chmod(0o400)
    os.chown(rapl.root / "intel-rapl:0/energy_uj", 1, 1)
    plain_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    done = lab.run(*plain_user, lab.lapse, "run", "-q", "--energy", "-o", "out.lapse", "true", env=variables(rapl))
    assert "only root may read" in done.stderr and f"sudo chmod a+r {rapl.root}/" in done.stderr
    assert lab.report()["energy"]["joules"] is None
    assert "only root may read" in lab.run(*plain_user, lab.lapse, "doctor", env=variables(rapl)).stdout


def test_doctor_lists_the_sensors(lab, rapl):
    env = {**stand_in(lab, "c"), "LAPSE_POWERCAP_DIR": str(rapl.root)}
    assert re.search(r"^ok +energy +package-0, GPU-a0010203$", lab.run(lab.lapse, "doctor", env=env).stdout, re.M)


@pytest.mark.parametrize("period", ["0", "20", "500us", "1 min", "fast"])
def test_an_impossible_period_is_refused(lab, period):
    done = lab.run(lab.lapse, "run", "--energy-period", period, "true", status=2)
    assert f"--energy-period is '{period}', but must be a time with a unit, from 1ms to 10s" in done.stderr


def test_each_gpu_is_read_in_the_best_way_that_it_allows(lab):
    report = sleeper(lab, stand_in(lab, "cpan"), 0.6)
    counter, power, averaged = report["energy"]["sensors"]
    assert [row["source"] for row in (counter, power, averaged)] == ["counter", "power", "averaged power"]
    assert (power["mean_watts"], averaged["mean_watts"]) == about((200, 300)) and 50 < counter["mean_watts"] < 200
    assert report["energy"]["gpu_joules"] == about(counter["joules"] + power["joules"] + averaged["joules"])
    assert report["energy"]["resolution_ns"] >= 10**9
    assert "GPU-a1010203 has no energy counter" in report.notes and "GPU-a3010203 is not measured" in report.notes
    assert all(gauge["samples"] for gauge in report["gauges"])
    lab.run(lab.lapse, "export", "-f", "perfetto", "out.lapse")


def test_a_known_wave_of_power_is_found_in_the_gauge(lab):
    (gauge,) = sleeper(lab, {**stand_in(lab, "c"), "STAND_IN_WAVE_MS": "500"}, 1.6)["gauges"]
    watts = [sample["value"] for sample in gauge["samples"]]
    assert any(90 < value < 110 for value in watts) and any(270 < value < 330 for value in watts)


@pytest.mark.parametrize("visible, names", [
    ("0", ["GPU-a2010203"]),  # CUDA's first is NVML's last
    ("GPU-a1, GPU-A0010203-0405", ["GPU-a0010203", "GPU-a1010203"]),
    ("-1", []), ("", [])])
def test_only_the_gpus_that_the_program_sees_are_counted(lab, visible, names):
    report = sleeper(lab, {**stand_in(lab, "ppp"), "CUDA_VISIBLE_DEVICES": visible}, 0.01)
    assert [row["name"] for row in report["energy"]["sensors"]] == names
    assert ("hides them all" in report.notes) == (names == [])


def test_gpus_that_cannot_be_told_apart_are_all_counted_with_a_note(lab):
    report = sleeper(lab, {**stand_in(lab, "pp"), "CUDA_VISIBLE_DEVICES": "0", "STAND_IN_NO_CUDA": "1"}, 0.01)
    assert len(report["energy"]["sensors"]) == 2 and "Every GPU's energy is counted" in report.notes


def test_nvml_without_a_driver_is_named(lab):
    assert "NVML says 'Driver Not Loaded'" in sleeper(lab, stand_in(lab, ""), 0).notes
