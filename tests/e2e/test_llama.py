"""The real llama.cpp, in its oldest and newest builds, on a small model with random weights."""

import concurrent.futures
import csv
import http.client
import json
import os
import pathlib
import re
import signal
import socket
import subprocess
import sys

import pytest

from harness import SOURCE, wait_until

PROGRAMS = SOURCE / "tests/llama"
LONG_PAUSE_NS = 400_000_000


class Llama:
    def __init__(self, build, folder):
        self.build, self.prefix, self.folder = build, SOURCE / f"build/tools/llama-{build}", folder
        if not (self.prefix / "complete").exists():
            pytest.skip("llama.cpp is not installed; scripts/test gets it from conda-forge if micromamba is at hand")
        self.model = self.make_model("q8_0")
        self.driver = self.compile("driver")

    def make_model(self, kind):
        path = self.folder / f"{kind}.gguf"
        subprocess.run([sys.executable, PROGRAMS / "make_gguf.py", path, "--type", kind], check=True,
                       capture_output=True)
        return path

    def compile(self, name, *options):
        lib = self.prefix / "lib"
        subprocess.run(["gcc", PROGRAMS / "driver.c", "-o", self.folder / name, f"-I{self.prefix}/include", f"-L{lib}",
                        f"-Wl,-rpath,{lib},--allow-shlib-undefined", "-lllama", "-pthread", *options], check=True)
        return self.folder / name

    def command(self, program, *options):
        return [self.prefix / f"bin/llama-{program}", "-m", self.model, *options]


@pytest.fixture(scope="module", params=["5649", "9222"])
def llama(request, tmp_path_factory):
    if request.config.getoption("--sanitizer"):
        pytest.skip("llama.cpp is not built with the sanitizer")
    return Llama(request.param, tmp_path_factory.mktemp("llama"))


def record(lab, *command, operators=False, env=None):
    """Gives the program's output and the one model. Idle threads sleep, since the cores are few."""
    done = lab.run(lab.lapse, "run", "-q", "-o", "out.lapse", *["--llm-ops"] * operators, "--", *command,
                   env={"OMP_WAIT_POLICY": "passive", **(env or {})})
    (model,) = lab.report()["inference"]
    return done, model


def steps(model):
    return {kind: (model[kind]["count"], model[kind]["tokens"])
            for kind in ("prefill", "decode", "mixed", "warm_up", "other") if model[kind]["count"]}


def own_totals(log):
    return tuple(int(re.findall(pattern + r" time = +[\d.]+ ms / +(\d+)", log)[-1])
                 for pattern in ("prompt eval", ": +eval"))


@pytest.mark.parametrize("operators", [False, True])
def test_the_text_is_unchanged_and_the_totals_are_llamas_own(lab, llama, operators):
    command = llama.command("simple", "-n", "12", "a b c")
    done, model = record(lab, *command, operators=operators)
    assert done.stdout == lab.run(*command, env={"OMP_WAIT_POLICY": "passive"}).stdout
    assert (model["prompt_tokens"], model["decode_tokens"]) == own_totals(done.stderr) == (4, 11)
    assert steps(model) == {"prefill": (1, 4), "decode": (11, 11)}
    assert (model["first_token"]["count"], model["between_tokens"]["count"]) == (1, 11)
    assert model["first_token"]["total_ns"] == model["prefill"]["total_ns"]
    assert model["between_tokens"]["total_ns"] > model["decode"]["total_ns"] >= model["decode"]["cpu_ns"] > 0
    assert bool(model["decode"]["operators"]) == operators
    assert lab.report().counts["decode"] == 11


def test_a_text_programs_warm_up_is_set_aside_and_its_prompt_may_come_in_pieces(lab, llama, compile_once):
    program = "cli" if llama.build == "5649" else "completion"
    drain_log = compile_once("gcc", "-shared", "-fPIC", PROGRAMS / "drain_log.c", name="drain_log.so")
    done, model = record(lab, *llama.command(program, "-no-cnv", "-t", "1", "-n", "6", "-b", "32", "--ignore-eos",
                                             "-p", " ".join("a" * 64)), env={"LD_PRELOAD": str(drain_log)})
    assert (model["prompt_tokens"], model["decode_tokens"]) == own_totals(done.stderr) == (65, 5)
    assert model["warm_up"]["count"] > 0 and model["prefill"]["count"] == 3
    assert model["first_token"]["count"] == 1 and model["first_token"]["total_ns"] > model["prefill"]["total_ns"]


def test_llama_bench_is_counted_without_its_warm_up(lab, llama):
    done, model = record(lab, *llama.command("bench", "-t", "1", "-p", "17", "-b", "16", "-n", "70", "-r", "2",
                                             "-o", "json"))
    prompts, generations = json.loads(done.stdout)
    assert steps(model) == {"prefill": (4, 34), "decode": (140, 140), "warm_up": (3, 18)}
    assert model["prefill"]["total_ns"] < model["first_token"]["total_ns"] < sum(prompts["samples_ns"]) * 1.01
    assert model["decode"]["total_ns"] < sum(generations["samples_ns"]) * 1.01
    assert (model["first_token"]["count"], model["between_tokens"]["count"]) == (2, 138)
    assert [(band["from"], band["count"]) for band in model["by_context"]] == [(0, 64), (32, 64), (64, 12)]
    lab.run(lab.lapse, "export", "--format", "token-csv", "out.lapse")
    rows = list(csv.reader((lab.folder / "out.tokens.csv").open()))[1:]
    assert sum(round(float(row[1]) * 1e6) for row in rows[4:]) == model["decode"]["total_ns"]
    assert sum(round(float(row[0]) * 1e6) for row in rows[:4]) == model["prefill"]["cpu_ns"]
    if llama.build == "9222":
        _, model = record(lab, *llama.command("bench", "-t", "1", "-p", "0", "-n", "3", "-r", "2", "--no-warmup"))
        assert steps(model) == {"decode": (6, 6)}


@pytest.mark.parametrize("shared", [False, True])
def test_a_token_for_each_of_several_sequences_is_decode(lab, llama, shared):
    options = ["-pps"] + ["-kvu"] * (llama.build == "9222") if shared else []
    _, model = record(lab, *llama.command("batched-bench", "-t", "1", "-c", "1024", "-npp", "8", "-ntg", "5",
                                          "-npl", "4", *options))
    assert model["warm_up"]["tokens"] == 16 and "mixed" not in steps(model)
    assert model["prompt_tokens"] == (8 if shared else 32)
    assert [(batch["batch"], batch["count"]) for batch in model["by_batch"]][-1] == (4, 5)
    lab.run(lab.lapse, "export", "--format", "batch-csv", "out.lapse")
    decode = model["decode"]
    assert (lab.folder / "batch.csv").read_text().splitlines()[1] == (
        f"4,Decode,{decode['tokens'] / decode['total_ns'] * 1e9:.6f},{decode['cpu_ns'] / decode['total_ns']:.6f}")


class Server:
    def __init__(self, lab, llama):
        self.path = str(lab.shared / "llama.sock")
        command = llama.command("server", "-t", "1", "-np", "2", "-c", "1024", "-b", "32", "--host", self.path)
        self.launcher = subprocess.Popen(lab.launched(*command), cwd=lab.folder, env=lab.env, start_new_session=True,
                                         stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        lab.started.append(self.launcher)
        wait_until(lambda: os.path.exists(self.path) and self.ask("GET", "/health").get("status") == "ok")

    def ask(self, method, route, body=None):
        connection = http.client.HTTPConnection("localhost", timeout=120)
        connection.sock = socket.socket(socket.AF_UNIX)
        with connection.sock:
            try:
                connection.sock.connect(self.path)
            except ConnectionRefusedError:
                return {}
            connection.request(method, route, body and json.dumps(body))
            return json.load(connection.getresponse())

    def complete(self, slot, prompt, tokens):
        return self.ask("POST", "/completion", {"prompt": prompt, "n_predict": tokens, "id_slot": slot,
                                                "temperature": 0, "cache_prompt": True})["timings"]


def test_the_server_is_counted_as_it_counts_itself_live_and_after_a_kill(lab, llama):
    server = Server(lab, llama)
    timings = [server.complete(0, "a b c d e", 6), server.complete(0, "a b c d e", 4)]
    assert timings[1]["prompt_n"] == 1
    with concurrent.futures.ThreadPoolExecutor() as pool:
        timings += pool.map(server.complete, [0, 1], ["f g", " ".join("h" * 64)], [200, 200])
    live = lab.report(file=str(server.launcher.pid))
    screen = lab.run(lab.lapse, "top", "--batch", "--count", "1", str(server.launcher.pid)).stdout
    os.kill(live["processes"][0]["pid"], signal.SIGKILL)
    assert server.launcher.wait() == -signal.SIGKILL
    for (model,) in live["inference"], lab.report()["inference"]:
        assert model["prompt_tokens"] == sum(timing["prompt_n"] for timing in timings)
        assert model["decode_tokens"] == sum(timing["predicted_n"] - 1 for timing in timings) == 406
        assert (model["first_token"]["count"], model["between_tokens"]["count"]) == (4, 406)
    assert "406 decoded, first p50" in screen
    assert sum(step["tokens"] for step in model["latest_steps"] if step["kind"] != "warm_up") == (
        model["prompt_tokens"] + model["decode_tokens"])


def test_contexts_on_two_threads_and_at_reused_addresses_are_kept_apart(lab, llama):
    done, model = record(lab, llama.driver, llama.model, "threads", operators=True)
    assert len(set(done.stdout.split())) == 1
    assert steps(model) == {"prefill": (6, 48), "decode": (60, 60)}
    assert (model["first_token"]["count"], model["between_tokens"]["count"]) == (6, 60)
    (output,) = [row for row in model["decode"]["operators"] if row["role"] == "result_output"]
    assert (output["runs"], output["finished"]) == (60, 120)


def test_a_step_on_the_cpu_does_not_last_until_it_is_read(lab, llama):
    _, model = record(lab, llama.driver, llama.model, "interleaved")
    assert steps(model) == {"prefill": (2, 13), "decode": (8, 8)}
    assert model["between_tokens"]["max_ns"] > LONG_PAUSE_NS
    assert model["prefill"]["total_ns"] <= lab.report().span("prefill")["total_ns"] * 1.01


def test_a_failed_step_is_left_out_and_a_shifted_context_goes_on(lab, llama):
    done, model = record(lab, llama.driver, llama.model, "overflowing")
    assert done.stdout.split()[0] == "1"
    assert steps(model) == {"prefill": (1, 250), "decode": (9, 9)}
    assert model["decode"]["failed"] == 1 and "Steps that failed, and are left out: 1." in lab.text()


def test_a_binding_that_loads_the_library_privately_is_recorded(lab, llama):
    if os.uname().machine != "x86_64":
        pytest.skip("the binding passes structs as x86-64 does")
    command = [sys.executable, PROGRAMS / "binding.py", llama.prefix / "lib/libllama.so", llama.model]
    done, model = record(lab, *command, operators=True)
    assert done.stdout == lab.run(*command).stdout
    assert steps(model) == {"prefill": (2, 6), "decode": (8, 8)}
    assert model["decode"]["cpu_ns"] > 0 and model["decode"]["operators"]


def test_the_programs_own_callback_sees_the_same_nodes(lab, llama):
    done, model = record(lab, llama.driver, llama.model, "watched", operators=True)
    assert done.stdout == lab.run(llama.driver, llama.model, "watched").stdout and done.stdout.split()[1] != "0"
    assert [row["runs"] for row in model["decode"]["by_role"] if row["role"] == "ffn_up"] == [20]


@pytest.mark.parametrize("runtime", ["its own", "libgomp"])
def test_operators_have_roles_layers_shapes_and_waiting(lab, llama, runtime):
    gomp = subprocess.run(["gcc", "-print-file-name=libgomp.so.1"], capture_output=True, text=True).stdout.strip()
    behind_shim = ["sh", "-c", f'LD_PRELOAD=$LD_PRELOAD:{gomp} exec "$@"', "sh"] * (runtime == "libgomp")
    _, model = record(lab, *behind_shim, llama.driver, llama.model, "team", operators=True)
    decode = model["decode"]
    for kind, tokens in ("prefill", 8), ("decode", 1):
        (row,) = [row for row in model[kind]["operators"] if (row["role"], row["layer"]) == ("ffn_up", 0)]
        assert (row["type"], row["backend"]) == ("MUL_MAT", "CPU")
        assert row["shape"] == f"q8_0[64,128] f32[64,{tokens}] -> f32[128,{tokens}]"
        assert (row["runs"], row["threads"], row["finished"]) == (model[kind]["count"], 2, 2 * model[kind]["count"])
    for row in decode["operators"]:
        assert row["blind_runs"] == 0 and row["work_ns"] + row["waited_ns"] == 2 * row["total_ns"]
        assert 0 < row["work_ns"] / 2 <= row["slowest_ns"] <= row["total_ns"]
    assert [row["layer"] for row in decode["by_layer"]] == [0, 1, None]
    totals = {sum(row["total_ns"] for row in decode[rows]) for rows in ("by_type", "by_role", "by_layer", "operators")}
    assert len(totals) == 1 and totals.pop() < decode["cpu_ns"]
    assert ("RMS_NORM+MUL" in [row["type"] for row in decode["by_type"]]) == (llama.build == "9222")
    assert "Operators in decode steps" in lab.text()
    assert set(lab.report().counts) == {"prefill", "decode"}


def test_blas_counts_as_time_on_the_cpu_and_has_a_row_for_each_call(lab, llama):
    _, model = record(lab, *llama.command("bench", "-t", "2", "-p", "64", "-n", "0", "-r", "1"), operators=True)
    assert set(lab.report().counts) == {"prefill", "prefill/BLAS", "warm-up", "warm-up/BLAS"}
    assert lab.report().notes.count("OpenMP is not recorded beside llama.cpp") == 1
    calls = [row for row in model["prefill"]["operators"] if row["backend"] == "BLAS"]
    assert sum(row["runs"] for row in calls) == lab.report().counts["prefill/BLAS"]
    assert {(row["type"], row["threads"], row["waited_ns"]) for row in calls} == {("MUL_MAT", None, None)}
    assert model["prefill"]["cpu_ns"] > sum(row["total_ns"] for row in model["prefill"]["operators"])
    refusal = lab.run(lab.lapse, "export", "--format", "batch-csv", "out.lapse", status=1).stderr
    assert "no decode step" in refusal and not (lab.folder / "batch.csv").exists()


def test_a_step_on_a_device_lasts_until_the_program_waits_for_it(lab, llama):
    drivers = sorted(pathlib.Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if llama.build != "9222" or not drivers:
        pytest.skip("this build has no Vulkan, or mesa-vulkan-drivers is not installed")
    vulkan = {"VK_ICD_FILENAMES": str(drivers[0]), "GGML_VK_VISIBLE_DEVICES": "0"}
    command = [llama.driver, llama.make_model("f16"), "late-wait"]
    done, model = record(lab, *command, operators=True, env=vulkan)
    assert done.stdout == lab.run(*command, env=vulkan).stdout
    assert steps(model) == {"prefill": (3, 24), "decode": (3, 3)}
    log, tree = model["latest_steps"], lab.report()
    assert log[0]["duration_ns"] > LONG_PAUSE_NS > log[0]["cpu_ns"]
    assert model["decode"]["total_ns"] > (tree.span("decode")["total_ns"] +
                                          tree.span("decode on the device")["total_ns"]) * 0.5
    assert model["decode"]["cpu_ns"] < model["decode"]["total_ns"] - tree.span("decode/Vulkan0")["total_ns"] * 0.5
    assert tree.counts["decode on the device"] == 3 and model["prefill"]["unawaited"] == 0
    assert all(a["end_at_ns"] <= b["end_at_ns"] - b["duration_ns"] for a, b in zip(log, log[1:]))
    assert [row["launch"] for row in model["decode"]["by_type"] if row["backend"] == "Vulkan0"] == [True]


def test_the_lines_for_a_static_build_give_the_same_counts(lab, llama):
    (lines,) = re.findall(r"```c\n(.*?)```", (SOURCE / "docs/llama.md").read_text(), re.DOTALL)
    (lab.folder / "added.h").write_text(lines)
    program = llama.compile("annotated", f'-DADDED_LINES="{lab.folder}/added.h"', f"-I{SOURCE}/include",
                            lab.build / "lib/liblapse.a")
    lab.run(lab.lapse, "run", "-q", "-o", "out.lapse", "--no-adapters", "--", program, llama.model, "plain")
    (model,) = lab.report()["inference"]
    assert steps(model) == {"prefill": (1, 8), "decode": (10, 10)} and model["decode"]["cpu_ns"] is None
    assert "time on the CPU" in lab.run(lab.lapse, "export", "-f", "token-csv", "out.lapse", status=1).stderr


def test_a_static_build_is_recognised(lab, llama):
    """conda-forge has no static build, so the program holds the constants of the real library, as one would."""
    lab.run("objcopy", "-O", "binary", "-j", ".rodata", llama.prefix / "lib/libllama.so", "constants")
    (lab.folder / "static.c").write_text('__asm__(".section .rodata; .incbin \\"constants\\"; .text");'
                                         "int main(void) { return 0; }")
    lab.run("gcc", "static.c", "-o", "static")
    (line,) = lab.run(*lab.launched("./static")).stderr.splitlines()
    assert "llama.cpp is linked statically" in line and "llama.cpp is linked statically" in lab.report().notes
    assert "statically into" not in lab.record(llama.driver, llama.model, "plain").notes


def test_an_unknown_version_keeps_what_is_safe_and_says_what_is_off(lab):
    lab.skip_if_sanitized("the program is not built with the sanitizer")
    lab.run("gcc", "-shared", "-fPIC", "-DLIBRARY", PROGRAMS / "stranger.c", "-o", "libllama.so", "-pthread")
    lab.run("gcc", PROGRAMS / "stranger.c", "-o", "stranger", "-L.", "-lllama", "-Wl,-rpath,$ORIGIN")
    done, model = record(lab, "./stranger", operators=True)
    assert done.stdout == "3006\n"
    assert steps(model) == {"other": (3, 0)}
    assert sorted((row["role"], row["layer"], row["shape"], row["runs"], row["blind_runs"], row["waited_ns"])
                  for row in model["other"]["operators"]) == [("mix", layer, "", 3, 3, None) for layer in (0, 1)]
    for cause in "lays out its batches", "lays out its tensors", "hides its barriers", "hides its calls to backends":
        assert cause in lab.report().notes
    assert re.search(r"\? +2 +\? +\? +MIX", lab.text())
