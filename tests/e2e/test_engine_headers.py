"""lapse/llm.h and lapse/device.h in each language, and compiled away."""

import re

import pytest

from harness import SOURCE

ENGINE = SOURCE / "tests/programs/engine.c"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror", "-O1", "-I", SOURCE / "include"]
each_compiler = pytest.mark.parametrize("compiler", [
    "gcc -std=c11", "clang -std=c11", "g++ -xc++ -std=c++11",
    "clang++ -xc++ -std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant"])


@pytest.fixture(autouse=True)
def unsanitized(lab):
    lab.skip_if_sanitized("the program is not built with the sanitizer")


def test_the_program_calls_every_function():
    for header in "llm.h", "device.h":
        declared = re.findall(r"^LAPSE_API .*?(lapse_\w+\()", (SOURCE / "include/lapse" / header).read_text(), re.M)
        assert declared and [call for call in declared if call not in ENGINE.read_text()] == []


@each_compiler
def test_they_compile_cleanly_and_work(lab, compiler):
    (library,) = lab.build.glob("lib*/liblapse.so")
    lab.run(*compiler.split(), *STRICT, ENGINE, "-xnone", library, f"-Wl,-rpath,{library.parent}")
    report = lab.record("./a.out")
    (model,), gpu = report["inference"], report["gpu"]
    assert (model["prompt_tokens"], [row["role"] for row in model["prefill"]["by_role"]]) == (5, ["ffn_up"])
    assert (report.span("prefill/gemm")["total_ns"], gpu["devices"][0]["kernel_ns"], gpu["late"]) == (100, 100, 2)


@each_compiler
def test_disabled_they_leave_nothing_and_need_no_library(lab, compiler):
    lab.run(*compiler.split(), *STRICT, "-DLAPSE_DISABLE", ENGINE)
    assert "lapse" not in lab.run("nm", "a.out").stdout
    lab.run("./a.out")
