"""What one span executes, from the macro to the shared library and back. A count does not depend on the load."""

import collections
import platform
import re

import pytest

from harness import SOURCE

PROGRAMS = SOURCE / "tests/instructions"
FAST, ORDERED = "--clock fast", "--clock ordered"

Tally = collections.namedtuple("Tally", "instructions reads fences locks system_calls")

# A subject is a function in spans.c. A ceiling is about a tenth above the count with gcc 12, for other versions' sake.
CASES = {
    # name: (subject, options of `lapse run` or None for no launcher, ceiling, reads of the counter, fences)
    "not recording": ("scope", None, 8, 0, 0),
    "fast": ("scope", FAST, 175, 2, 0),
    "ordered": ("scope", ORDERED, 185, 2, 2),
    "begin and end": ("begin_end", FAST, 167, 2, 0),
    "next": ("next", FAST, 125, 1, 0),
    "sampled": ("scope", "--budget 1%", 72, 0, 0),
    "traced": ("scope", f"{FAST} --trace", 207, 2, 0),
    "run-time name": ("named", FAST, 300, 2, 0),  # libc chooses its string functions by the CPU
    "function": ("instrumented", FAST, 255, 2, 0),
    "callback": ("instrumented_from_outside", FAST, 294, 2, 0),
    "excluded function": ("instrumented", f"{FAST} --exclude-functions instrumented", 94, 0, 0),
}


@pytest.fixture
def count(lab, compile_once):
    """Gives the commonest tally of a subject's calls: a few also close a bin, or meet a review."""
    lab.skip_if_sanitized("a sanitizer adds instructions")
    settings = dict(re.findall(r"^(\w+):\w+=(.*)", (lab.build / "CMakeCache.txt").read_text(), re.MULTILINE))
    compiler = settings["CMAKE_C_COMPILER"]
    if (platform.machine() != "x86_64" or "Free Software Foundation" not in lab.run(compiler, "--version").stdout
            or settings["CMAKE_BUILD_TYPE"] not in ("Release", "RelWithDebInfo")):
        pytest.skip("the ceilings are for an optimised build by gcc on x86-64")

    def program(*options):
        libraries = next(lab.build.glob("lib*/**/liblapse.so")).parent
        return compile_once(compiler, "-O2", "-D_GNU_SOURCE", "-rdynamic", *options, f"-I{SOURCE}/include",
                            PROGRAMS / "spans.c", PROGRAMS / "stepper.c", f"-L{libraries}", f"-Wl,-rpath,{libraries}",
                            "-llapse", "-ldl", name="spans")

    def counted(subject, options):
        instrumenting = ("-finstrument-functions", "-finstrument-functions-exclude-file-list=stepper.c,intrin.h")
        launcher = [] if options is None else [lab.lapse, "run", "-q", "-o", "out.lapse", *options.split(), "--"]
        lines = lab.run(*launcher, program(*instrumenting if "instrumented" in subject else ()), subject).stdout
        if launcher and lab.report()["processes"][0]["clock"] == "system":
            pytest.skip("the kernel does not trust this CPU's counter, so spans use the system clock")
        return Tally(*map(int, collections.Counter(lines.splitlines()).most_common(1)[0][0].split()))

    return counted


def test_the_stepper_sees_each_kind_of_instruction(count):
    tally = count("one_of_each", None)
    assert tally[1:] == (3, 1, 3, 1)
    assert 10 <= tally.instructions <= 12  # with or without the nop and an endbr64


@pytest.mark.parametrize("name", CASES)
def test_a_span_stays_under_its_ceiling(count, name):
    subject, options, ceiling, reads, fences = CASES[name]
    tally = count(subject, options)
    print(f"{name}: {tally.instructions} instructions")

    assert tally[1:] == (reads, fences, 0, 0), (
        f"'{name}' must have {reads} reads of the counter, {fences} fences, no locked instruction and no system call, "
        f"but has {tally}. Move what is new to the slow path.")
    assert tally.instructions <= ceiling, (
        f"'{name}' takes {tally.instructions} instructions, and its ceiling is {ceiling}. Move what is new to the slow "
        "path; or, if `bench/run spans` shows that it costs no time, raise the ceiling in CASES. "
        "`pytest -s` shows every count.")
