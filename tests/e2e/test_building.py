"""Compiling against lapse, installing it, and programs that are built in unusual ways."""

import os
import platform
import re
import shlex

import pytest

from harness import SOURCE, need_root

MACROS = SOURCE / "tests/programs/macros.c"
MACRO_SPANS = {"first": 1, "first/second": 1, "first/second/a": 1, "first/second/b": 1, "first/second/named": 2}
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror", "-O2"]
COMPILERS = ["gcc -std=c11", "clang -std=c11", "g++ -xc++ -std=c++11", "g++ -xc++ -std=c++20",
             "clang++ -xc++ -std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant", "clang++ -xc++ -std=c++20"]


def library(lab, name):
    (found,) = lab.build.glob(f"lib*/**/{name}")
    return found


def compile_macros(lab, compiler, *options):
    lab.run(*compiler.split(), *STRICT, "-I", SOURCE / "include", MACROS, "-xnone", *options, "-o", "program")
    return "./program"


def shared(lab):
    folder = library(lab, "liblapse.so").parent
    return [f"-L{folder}", f"-Wl,-rpath,{folder}", "-llapse"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_macros_compile_cleanly_and_work(lab, compiler):
    report = lab.record(compile_macros(lab, compiler, *shared(lab)))
    assert report.counts == MACRO_SPANS
    second = report.span("first/second")
    assert (second["kind"], second["unit"], second["deadline_ns"], second["file"]) == ("io", "rows", 1000, str(MACROS))


@pytest.mark.parametrize("compiler", COMPILERS)
def test_disabled_macros_leave_nothing_and_need_no_library(lab, compiler):
    program = compile_macros(lab, compiler, "-DLAPSE_DISABLE")
    assert "lapse" not in lab.run("nm", program).stdout


@pytest.mark.parametrize("compiler", ["gcc -xc", "g++ -xc++"])
def test_a_name_that_is_no_literal_does_not_compile(lab, compiler):
    command = [*compiler.split(), "-fsyntax-only", "-I", SOURCE / "include", "-"]
    source = "#include <lapse/lapse.h>\nvoid run(const char *name) { %s(name); }"
    lab.run(*command, input=source % "LAPSE_SCOPE_NAMED")
    lab.run(*command, input=source % "LAPSE_SCOPE", status=1)


def test_the_libraries_need_libc_alone_and_export_only_their_own_names(lab):
    needed = re.findall(r"NEEDED +(\S+)", lab.run("objdump", "-p", library(lab, "liblapse.so")).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]
    headers = "".join(header.read_text() for header in (SOURCE / "include/lapse").iterdir())
    declared = set(re.findall(r"^LAPSE_API .*?(lapse_\w+)\(", headers, re.M))
    for option, name in [("--dynamic", "liblapse.so"), ("--extern-only", "liblapse.a")]:
        symbols = lab.run("nm", option, "--defined-only", library(lab, name)).stdout
        assert set(re.findall(r" [B-Z] (\w+)", symbols)) == declared | {"lapse_impl_active"}


def test_the_fortran_module_has_the_whole_api(lab):
    done = lab.run(lab.programs / "fortran_module")
    assert done.stdout.split() == ["1", "250", "1", "7"] and "Top costs" in done.stderr
    for file in ("module.lapse", "saved.lapse"):
        report = lab.report(file=file)
        assert report.counts == dict.fromkeys(
            ["main", "main/solve", "main/padded", "main/request", "main/request/read", "main/request/reply"], 1)
        assert (report["labels"], report["notes"], list(report.stacks)) == ({"key": "padded"}, ["A note."], ["fortran"])
        assert [phase["name"] for phase in report["phases"]] == ["first"]
        assert (report["gauges"][0]["last"], report.span("main/padded")["work"]) == (2.5, 3)


@pytest.mark.parametrize("example, path, count", [
    ("heat", "step/diffuse", 300), ("pool", "batch/sort", 40), ("jacobi", "solve/sweep", 200)])
def test_the_examples_work(lab, example, path, count):
    assert lab.record(lab.build / "examples" / example).span(path)["count"] == count


def test_an_installation_works_from_any_prefix_even_after_a_move(lab):
    prefix = lab.folder / "my tools"
    lab.run("cmake", "--install", lab.build, "--prefix", lab.folder / "first place")
    (lab.folder / "first place").rename(prefix)
    lab.lapse = prefix / "bin/lapse"
    assert "PROBLEM" not in lab.run(lab.lapse, "doctor").stdout
    assert lab.record(lab.programs / "kokkos_features").span("round/fill")["count"] == 2

    (description,) = prefix.glob("**/lapse.pc")
    flags = lab.run("pkg-config", "--cflags", "--libs", "lapse", env={"PKG_CONFIG_PATH": str(description.parent)})
    lab.run("gcc", MACROS, *shlex.split(flags.stdout), "-o", "by_pkg_config")
    assert lab.record("./by_pkg_config").counts == MACRO_SPANS

    (lab.folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user C Fortran)
        find_package(lapse 0.1 REQUIRED)
        foreach(library lapse static)
            add_executable(with_${{library}} "{MACROS}")
            target_link_libraries(with_${{library}} lapse::${{library}})
        endforeach()
        add_executable(jacobi "{SOURCE}/examples/jacobi.f90")
        target_link_libraries(jacobi lapse::fortran)
    """)
    lab.run("cmake", "-S", ".", "-B", "user", f"-DCMAKE_PREFIX_PATH={prefix}")
    lab.run("cmake", "--build", "user")
    assert lab.record("user/with_lapse").counts == lab.record("user/with_static").counts == MACRO_SPANS
    assert lab.record("user/jacobi").span("solve/sweep")["count"] == 200


def test_a_program_built_with_gccs_asan_runs_and_has_a_profile(lab):
    assert lab.record(compile_macros(lab, "gcc", "-fsanitize=address", *shared(lab))).counts == MACRO_SPANS


def test_a_fully_static_program_records_with_the_static_library(lab):
    assert lab.record(compile_macros(lab, "gcc", "-static", library(lab, "liblapse.a"))).counts == MACRO_SPANS


@pytest.mark.parametrize("option, cause", [("-static", "statically linked"), ("-m32", "32-bit")])
def test_a_program_that_cannot_take_an_adapter_runs_and_the_report_names_the_cause(lab, option, cause):
    if option == "-m32" and platform.machine() != "x86_64":
        pytest.skip("32-bit programs are built on x86 only")
    lab.run("gcc", option, "-xc", "-", input="int main(void) { return 4; }")
    (line,) = lab.run(*lab.launched("./a.out"), status=4).stderr.splitlines()
    assert cause in line and cause in lab.report().notes


def test_a_setuid_program_ignores_the_variables_and_the_report_says_so(lab):
    need_root()
    if os.statvfs(lab.folder).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    program = lab.folder / compile_macros(lab, "gcc", library(lab, "liblapse.a"))
    os.chown(program, 65534, 65534)
    program.chmod(0o4755)
    lab.shared.chmod(0o1777)
    assert lab.run(program, env={"LAPSE_OUT": str(lab.shared / "planted")}).stderr == ""
    assert os.listdir(lab.shared) == []
    assert "setuid" in lab.run(*lab.launched(program)).stderr
    assert lab.report().counts == {}
