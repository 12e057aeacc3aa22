"""A pytest plug-in that runs tests/e2e on the folder that `mirror` makes, and skips what cannot be done there."""

import fnmatch
import os
import pathlib
import re

import pytest

# Each reason, with the tests that it holds for. A test's name is followed by a space and its parameters.
CANNOT = {
    "the cross build has no C++ compiler": [
        "*held_across_co_await*", "*before_main_in_destructors*", "*an_instrumented_malloc*"],
    "the cross build has no LLVM runtime for OpenMP": ["* *libomp*", "*runtime_preloaded_ahead*"],
    "the cross build has no ncurses or libmicrohttpd": ["*every_command_has_help*", "test_top_*"],
    "there is no Python for this processor": ["*reaches_its_own_libgomp*", "*while_its_library_is_being_loaded*"],
    "it looks at a program's file, which is a script here": [
        "*without_its_adapters*", "*a_stripped_program*", "*without_the_namer*", "*patterns_choose_functions*",
        "*without_debug_information*"],
    "qemu numbers the real-time signals differently": ["*a_signal_to_the_group_arrives_once"],
    "qemu ignores MADV_POPULATE_WRITE, so a full tmpfs is a SIGBUS": [
        "*a_full_disk*", "*a_full_tmpfs*", "*the_tmpfs_filled*"],
    "qemu takes page faults of its own": ["*no_span_takes_a_page_fault*"],
    "qemu ignores MADV_WIPEONFORK": ["*a_copied_process* clone*"],
    "qemu ignores MADV_DONTFORK, so a child holds its parent's lock": ["*a_daemon_keeps*"],
    "qemu refuses mremap of size 0, and its stand-in must be able to open the file": ["*drops_root* after_a_span*"],
    "qemu never maps a library at an address that was used before": ["*take_turns_at_one_address*"],
    "qemu's counter steps by 1 us, and DevTools misplaces the spans of no length that this gives": ["*devtools_read*"],
    "it takes minutes under qemu": ["*threads_by_the_hundred_thousand*", "*a_large_export*"],
    "on Arm, lapse misses such a jump if the next call has a large frame": ["*a_jump_that_calls_no_library*"],
}
NATIVE_COMPILERS = ["clang", "clang++", "g++", "gfortran", "mpicc"]


def pytest_collection_modifyitems(items):
    for item in items:
        name = item.name.replace("[", " ").rstrip("]")
        for reason, patterns in CANNOT.items():
            if any(fnmatch.fnmatch(name, pattern) for pattern in patterns):
                item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture(autouse=True)
def under_qemu(request, monkeypatch):
    from harness import Lab

    def run(lab, *command, **options):
        if command[0] in NATIVE_COMPILERS:
            pytest.skip(f"the cross build has no {command[0]}")
        done = run_natively(lab, *command, **options)
        done.stderr = re.sub(r"^qemu: uncaught target signal .*\n", "", done.stderr, flags=re.M)
        return done

    run_natively = Lab.run
    monkeypatch.setattr(Lab, "run", run)
    monkeypatch.setenv("PATH", str(pathlib.Path(request.config.getoption("--build")).resolve() / "tools"), os.pathsep)
