"""The exported symbols and the ABI are as recorded, and the check of that can fail."""

import shutil
import sys

import pytest

from harness import SOURCE


@pytest.fixture(autouse=True)
def tools(lab):
    lab.skip_if_sanitized("a sanitizer adds symbols of its own")
    if not shutil.which("abidw"):
        pytest.skip("needs abigail-tools")


def check(lab, build, *options, status=0):
    done = lab.run("sh", "-c", '"$@" >&2', "sh", sys.executable, "-B", SOURCE / "packaging/abi.py", build, *options,
                   status=status)
    return [line for line in done.stderr.splitlines() if not line.startswith("not checked")]


def with_edits(lab, *edits):
    """The option that checks a copy of the headers, with each (file, old, new) made."""
    copy = lab.folder / "source"
    for folder in ("include", "lib", "compat"):
        shutil.copytree(SOURCE / folder, copy / folder, ignore=shutil.ignore_patterns("*.c"))
    for file, old, new in edits:
        text = (copy / file).read_text()
        assert old in text
        (copy / file).write_text(text.replace(old, new, 1))
    return f"--source={copy}"


def test_nothing_that_was_promised_is_broken(lab):
    assert check(lab, lab.build) == []


MAIN = "include/lapse/lapse.h"
GROWTH = [
    (MAIN, "} lapse_site_options;", "uint64_t more; } lapse_site_options;"),
    (MAIN, "} lapse_kind;", ", LAPSE_MORE } lapse_kind;"),
    (MAIN, "#define LAPSE_KEEP", "#define LAPSE_NEW_FLAG 1024U\n#define LAPSE_KEEP"),
    ("include/lapse/macros.h", "};\n\n/* NULL while", "void (*more)(void); };\n\n/* NULL while"),
]
BREAKS = {
    "type lapse_tag": (MAIN, "lapse_tag(uint64_t", "lapse_tag(uint32_t"),
    "member lapse_site_options.line": (MAIN, "uint32_t line;", "float line;"),
    "member lapse_start_options.flags": (MAIN, "const char *output;", "const char *output, *inserted;"),
    "size lapse_bin": (MAIN, "} lapse_bin;", "uint64_t more; } lapse_bin;"),
    "constant LAPSE_WAIT": (MAIN, "    LAPSE_WAIT", "    LAPSE_INSERTED, LAPSE_WAIT"),
    "constant LAPSE_TRACE": (MAIN, "LAPSE_TRACE 2U", "LAPSE_TRACE 64U"),
    "member lapse_impl_calls.work": ("include/lapse/macros.h", "void (*work)", "void (*inserted)(void), (*work)"),
    "member service.pause": ("lib/runtime/service.h", "(*pause)(bool paused)", "(*pause)(void)"),
    "member time_stats.trials": ("compat/time_meas/include/time_meas.h", "int trials;", "short trials;"),
}


def test_additions_pass(lab):
    assert check(lab, lab.build, with_edits(lab, *GROWTH)) == []


def test_each_kind_of_break_is_named_even_in_a_struct_that_also_grew(lab):
    said = "\n".join(check(lab, lab.build, with_edits(lab, *GROWTH, *BREAKS.values()), status=1))
    assert [fact for fact in BREAKS if f"no longer true: {fact}" not in said] == []


def test_a_lost_symbol_a_stray_one_and_a_new_soname_fail(lab):
    (libraries,) = [file.parent for file in lab.build.glob("lib*/**/liblapse.so")]
    copy = lab.folder / "build/lib"
    (copy / "lapse").mkdir(parents=True)
    shutil.copy(lab.build / "CMakeCache.txt", copy.parent)
    for library in libraries.glob("liblapse*.so.?"):
        (copy / library.name.replace("wb.so.0", "wb.so.1")).symlink_to(library)
    lab.run("gcc", "-shared", "-xc", "-", "-o", copy / "lapse/liblapse-llama.so", input="int helper, lapse_more;")
    said = check(lab, copy.parent, status=1)
    assert [line for line in said if "llama" in line] == ["no longer true: export liblapse-llama.so lapse_llama_attach",
                                                          "new, and not named lapse_*: export liblapse-llama.so helper"]
    assert "no longer true: export liblapse-wb.so.0 _timer@@LAPSE_WB_0.1" in said
