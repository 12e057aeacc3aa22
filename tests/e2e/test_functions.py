"""Programs built with -finstrument-functions, which are linked to no part of lapse."""

import shutil

import pytest

from harness import SOURCE

PROGRAMS = SOURCE / "tests/functions"
NAMING = "(naming functions)"
SLEPT_NS = 3 * 20_000_000
PLAIN = {
    "plain": 1, "plain/inlined": 3, "plain/inlined/leaf": 3,
    "plain/many_arguments": 1, "plain/many_arguments/inlined": 1, "plain/many_arguments/inlined/leaf": 1,
    "plain/growing": 1, "plain/growing/inlined": 1, "plain/growing/inlined/leaf": 1, "plain/growing/leaf": 1,
    "plain/compare": 1,
}

each_compiler = pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O0", "clang -O2"])


@pytest.fixture
def build(lab, compile_once):
    """Compiles a program, once for all tests."""
    def compiled(compiler="gcc -O2", *options, source="calls.c", name="program"):
        if lab.sanitizer and ("thread" in lab.sanitizer or "clang" in compiler or compiler.endswith("-O0")):
            pytest.skip("only gcc's AddressSanitizer serves a program and a library that it loads later")
        flags = [] if "-finstrument" in compiler else ["-finstrument-functions"]
        flags += [f"-fsanitize={lab.sanitizer}"] if lab.sanitizer else []
        return compile_once(*compiler.split(), "-g", "-D_GNU_SOURCE", *flags, PROGRAMS / source, *options, name=name)

    return compiled


def library(build, source, *options, name):
    return build("gcc -O2", "-shared", "-fPIC", *options, source=source, name=name)


def tree(report):
    return {path: count for path, count in report.counts.items() if not path.endswith(NAMING)}


def clean_tree(report):
    assert (report.notes, report["dropped"]) == ("", 0)
    assert not any(report.stacks.values())
    return tree(report)


def chosen(lab, program, *options, env=None):
    lab.run(lab.lapse, "run", "-q", "-o", "out.lapse", *options, "--", program, "plain", env=env)
    return tree(lab.report())


def line_of(text, source="calls.c"):
    return (PROGRAMS / source).read_text().splitlines().index(text) + 1


@each_compiler
def test_each_call_is_a_span_and_the_program_sees_no_change(lab, build, compiler):
    assert lab.run(*lab.launched(build(compiler), "plain")).stdout == "1 -1\n"  # errno is kept, and there is no child
    report = lab.report()
    leaf = report.site("leaf")

    assert clean_tree(report) == PLAIN
    assert (leaf["category"], leaf["file"]) == ("function", str(PROGRAMS / "calls.c"))
    assert leaf["line"] == line_of("static APART void leaf(void)") + 1


def test_instrumenting_after_inlining_leaves_out_what_was_inlined(lab, build):
    report = lab.record(build("clang -O2 -finstrument-functions-after-inlining"), "plain")

    assert clean_tree(report) == {"plain": 1, "plain/leaf": 3, "plain/many_arguments": 1, "plain/compare": 1,
                                  "plain/many_arguments/leaf": 1, "plain/growing": 1, "plain/growing/leaf": 2}


def test_a_program_at_a_fixed_address_is_named(lab, build):
    assert clean_tree(lab.record(build("gcc -O2", "-no-pie", "-fno-pie"), "plain")) == PLAIN


def test_code_past_the_first_16_mib_is_named_when_it_is_reached(lab, build):
    (lab.folder / "gap.s").write_text('.section .text.startup,"ax"\n.skip 20 << 20\n.section .note.GNU-stack\n')
    report = lab.record(build("gcc -O2", lab.folder / "gap.s"), "plain")

    assert clean_tree(report) == PLAIN
    assert report.site("plain")["line"] == line_of("static void plain(void)") + 1


def test_a_stripped_program_has_offsets_until_its_debug_file_is_found(lab, build):
    (offset,) = [int(line.split()[0], 16) for line in lab.run("nm", build()).stdout.splitlines()
                 if line.endswith(" leaf")]
    lab.run("objcopy", "--only-keep-debug", "--compress-debug-sections", build(), "bare.debug")
    lab.run("objcopy", "--strip-all", "--add-gnu-debuglink=bare.debug", build(), "bare")
    report = lab.record("./bare", "plain")
    assert clean_tree(report) == PLAIN and report.site("leaf")["line"] > 0

    (lab.folder / "bare.debug").unlink()
    report = lab.record("./bare", "plain")
    assert report.site(f"bare+{offset:#x}")["count"] == 6
    assert "Some functions of bare have no symbol" in report.notes
    assert chosen(lab, "./bare", "--include-functions", f"bare+{offset:#x}") == {f"bare+{offset:#x}": 6}


def test_without_the_namer_the_tree_stands_and_a_note_says_why(lab, build):
    libraries = next(lab.build.glob("lib*/**/lapse-names")).parents[1]
    copy = lab.folder / "copy"
    shutil.copytree(libraries, copy / libraries.relative_to(lab.build), symlinks=True,
                    ignore=shutil.ignore_patterns("lapse-*", "CMakeFiles", "*.[ao]"))
    (copy / "bin").mkdir()
    lab.lapse = shutil.copy(lab.lapse, copy / "bin")
    report = lab.record(build(), "plain")

    assert sorted(tree(report).values()) == sorted(PLAIN.values())
    assert "The functions of program are named by their offsets: cannot run lapse-names" in report.notes


def test_libraries_that_take_turns_at_one_address_keep_their_names(lab, build):
    for name in "first", "other":
        shutil.copy(library(build, "plugin.c", f"-DHELPER={name}", name=f"{name}.so"), lab.folder)
    addresses = lab.run(*lab.launched(build(), "plugins", *["./first.so", "./other.so"] * 3)).stdout.split()
    report = lab.report()

    assert addresses[-1] == addresses[-2]
    assert clean_tree(report) == {"plugins": 1, "plugins/entry": 6, "plugins/entry/first": 3, "plugins/entry/other": 3}
    assert report.span(f"plugins/{NAMING}")["count"] == 6


def test_a_linked_library_may_run_code_before_main(lab, build):
    early = library(build, "early.c", "-Wl,-z,now", name="libearly.so")
    report = lab.record(build("gcc -O2", "-Wl,--no-as-needed", early), "plain")

    assert report.counts == {"construct": 1, "construct/leaf": 1, **PLAIN}  # and nothing is named inside a function


def test_static_functions_of_one_name_stay_apart(lab, build):
    report = lab.record(build("gcc -O2", PROGRAMS / "early.c"), "plain")

    assert (report.site("leaf (early.c)")["count"], report.site("leaf (calls.c)")["count"]) == (1, 6)


def test_names_are_there_while_it_runs_and_after_a_kill(lab, build):
    process = lab.start(*lab.launched(build(), "waiting"))
    if next(lab.build.glob("lib*/**/lapse-top"), None):
        assert "await" in lab.run(lab.lapse, "top", "--count=1", str(process.program)).stdout
    lab.kill(process)
    report = lab.report()

    assert list(report.stacks.values()) == [["waiting", "recurse", "await"]]
    assert report.span("waiting/leaf")["count"] == 1


def test_patterns_choose_functions_and_the_rest_fall_to_their_callers(lab, build):
    assert chosen(lab, build(), "--include-functions", "PLAIN, l?af") == {"plain": 1, "plain/leaf": 6}
    assert chosen(lab, build(), "--exclude-functions=*n*", "--exclude-functions", "compare") == {"leaf": 6}
    assert chosen(lab, build(), env={"LAPSE_INCLUDE_FUNCTIONS": "file:calls.c\r",
                                     "LAPSE_EXCLUDE_FUNCTIONS": "*e*"}) == {"plain": 1, "plain/growing": 1}
    assert chosen(lab, build(), "--exclude-functions", "file:program") == {}
    assert chosen(lab, build(), "--include-functions", "calls.c") == {}
    assert "No function that ran fits --include-functions" in lab.report().notes
    refusal = lab.run(lab.lapse, "run", "--exclude-functions", "x" * 5000, "--", "true", status=2).stderr
    assert "--exclude-functions is" in refusal and "shorter than 4,096 bytes" in refusal


@each_compiler
def test_longjmp_ends_the_functions_that_it_leaves_at_once(lab, build, compiler):
    report = lab.record(build(compiler), "jumping")
    left = ["inlined_jumper", "inlined_jumper/recurse", "inlined_jumper/recurse/recurse",
            "inlined_jumper/recurse/recurse/jumper"]

    assert clean_tree(report) == {"jumping": 1, "jumping/roomy": 3, **{f"jumping/{path}": 3 for path in left}}
    assert report.span("jumping")["self_ns"] >= SLEPT_NS


@each_compiler
def test_a_jump_that_calls_no_library_is_found_out_at_the_next_hook(lab, build, compiler):
    left = ["recurse", "recurse/recurse", "recurse/recurse/unseen_jumper"]
    under = {"roomy": 3, "leaf": 2, "jump_and_return": 1, **dict.fromkeys(left, 3),
             **{f"jump_and_return/{path}": 1 for path in left}}

    assert clean_tree(lab.record(build(compiler), "jumping_unseen")) == {
        "jumping_unseen": 1, **{f"jumping_unseen/{path}": count for path, count in under.items()}}


@pytest.mark.parametrize("compiler", ["g++ -O2", "clang++ -O2", "clang++ -O0", "clang++ -O2 -Wl,-z,now -fno-plt"])
def test_an_exception_ends_the_functions_that_it_leaves(lab, build, compiler):
    report = lab.record(build(compiler, source="throwing.cpp"))
    calls = {path.replace("shapes::", "").replace("()", ""): count for path, count in clean_tree(report).items()}
    under = ["", "/after", "/passer", "/passer/guarded", "/passer/guarded/thrower", "/passer/guarded/guard::~guard"]

    assert calls == {"main": 1, "main/run": 1, **{f"main/run/catcher{path}": 3 for path in under},
                     "main/pack<int>(int, char)": 1, "main/pack<>(int, char)": 1,
                     "main/box<int>::operator<(box<int> const&) const": 1}
    assert report.site("shapes::catcher()")["self_ns"] >= SLEPT_NS


def test_a_cpp_function_is_chosen_by_any_spelling(lab, build):
    program = build("g++ -O2", source="throwing.cpp")
    patterns = "shapes::box::operator<, shapes::pack<int>(int, char), shapes::run, _ZN6shapes5afterEv"

    assert chosen(lab, program, "--include-functions", patterns) == {
        "shapes::box<int>::operator<(shapes::box<int> const&) const": 1, "shapes::pack<int>(int, char)": 1,
        "shapes::run()": 1, "shapes::run()/shapes::after()": 3}
    assert chosen(lab, program, "--exclude-functions", "shapes::*") == {"main": 1}


def test_fortran_has_the_names_of_its_source(lab, build):
    assert clean_tree(lab.record(build("gfortran -O1", source="grid.f90"))) == {
        "main": 1, "main/MAIN__": 1, "main/MAIN__/solve": 1, "main/MAIN__/solve/grid::refine": 2}


@each_compiler
def test_recursion_past_every_limit_is_counted_and_comes_back(lab, build, compiler):
    report = lab.record(build(compiler), "deep")

    assert (report.span("deep")["count"], report.span("deep/leaf")["count"], report["dropped"]) == (1, 1, 0)
    assert report.site("recurse")["count"] + report.site("(too deep)")["count"] == 2 * 20001


@each_compiler
def test_threads_end_their_functions_however_they_exit(lab, build, compiler):
    assert clean_tree(lab.record(build(compiler), "threads")) == {
        "threads": 1, "worker": 8, "worker/recurse": 8, "worker/recurse/leaf": 4, "worker/recurse/quit": 4}


@each_compiler
def test_a_signal_handler_is_under_the_function_that_it_interrupts(lab, build, compiler):
    assert clean_tree(lab.record(build(compiler), "signals")) == {
        "signals": 1, "signals/roomy": 2, "signals/interrupted": 4, "signals/interrupted/leaf": 2,
        "signals/interrupted/handler": 4, "signals/interrupted/handler/leaf": 4,
        "signals/interrupted/handler/jumper": 2}


def test_signals_that_land_inside_the_hooks_are_recorded_or_counted(lab, build):
    rounds, signals = map(int, lab.run(*lab.launched(build(), "storm")).stdout.split())
    report = lab.report()
    calls = {path: count for path, count in tree(report).items() if "handler" not in path}

    assert calls == {"storm": 1, "storm/inlined": rounds, "storm/inlined/leaf": rounds, "storm/compare": rounds}
    assert sum(tree(report).values()) - sum(calls.values()) + report["dropped"] == 2 * signals


def test_a_forked_child_goes_on_under_its_parents_functions(lab, build):
    assert clean_tree(lab.record(build(), "forking")) == {
        "forking": 1, "forking/split": 1, "forking/roomy": 1, "forking/leaf": 2}


@each_compiler
def test_a_coroutine_runs_under_whoever_resumes_it(lab, build, compiler):
    lab.skip_if_sanitized("AddressSanitizer does not follow swapcontext")
    calls = clean_tree(lab.record(build(compiler), "switching"))
    nested = ["coroutine" + "/recurse" * depth for depth in range(21)] + ["coroutine" + "/recurse" * 20 + "/yield"]

    assert calls == {
        "switching": 1, "switching/roomy": 2, "switching/resume": 3, "resume": 1,
        **{f"{start}resume/{path}": 1 for start in ("switching/", "") for path in nested},
        "switching/resume/coroutine": 3, "switching/resume/coroutine/recurse": 3,
        "switching/resume/coroutine/recurse/yield": 2, "switching/resume/coroutine/recurse/yield/leaf": 1,
        f"resume/{nested[-1]}/leaf": 1}


def test_setcontext_ends_the_functions_that_it_leaves(lab, build):
    assert clean_tree(lab.record(build(), "resetting")) == {
        "resetting": 1, "resetting/recurse": 2, "resetting/recurse/go_back": 2, "resetting/roomy": 1}


@pytest.mark.parametrize("place", ["program", "library"])
def test_an_instrumented_malloc_is_recorded_and_never_reentered(lab, build, place):
    lab.skip_if_sanitized("the sanitizer has its own malloc")
    allocator = library(build, "allocator.c", "-fno-builtin", name="liballocator.so")
    # libstdc++ allocates in its constructor.
    program = build("gcc -O2", "-fno-builtin", "-Wl,--no-as-needed",
                    PROGRAMS / "allocator.c" if place == "program" else allocator, "-lstdc++")
    calls = clean_tree(lab.record(program, "plain"))

    assert calls.items() >= {**PLAIN, "plain/carve": 1}.items()  # the buffer of stdout
    assert tree(lab.record(program, "threads"))["worker"] == 8


def test_hooks_in_a_library_still_get_every_call(lab, build):
    program = build("gcc -O2", library(build, "own_hooks.c", name="libhooks.so"))

    assert lab.run(*lab.launched(program, "plain")).stdout == "1 -1\n15 in, 15 out\n"
    assert clean_tree(lab.report()) == PLAIN


def test_hooks_in_the_program_keep_their_calls_and_are_named(lab, build):
    program = build("gcc -O2", PROGRAMS / "own_hooks.c")

    assert lab.run(*lab.launched(program, "plain")).stdout == "1 -1\n15 in, 15 out\n"
    assert "program defines __cyg_profile_func_enter itself" in lab.report().notes


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_functions_nest_with_spans_by_hand_openmp_and_mpi(lab, build, compiler):
    lab.skip_if_sanitized("neither MPI nor OpenMP is built with the sanitizer")
    if not (lab.build / "tests/mpi/mpich_calls").exists():
        pytest.skip("lapse was built without MPICH")
    folder = next(lab.build.glob("lib*/**/liblapse.so")).parent
    program = build(compiler, "-fopenmp", f"-I{SOURCE}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-llapse",
                    "-lmpich", source="mixed.c")
    calls = tree(lab.record(program, env={"OMP_WAIT_POLICY": "passive"}))
    region = f"main/solve/scope/solve (mixed.c:{line_of('#pragma omp parallel num_threads(2)', 'mixed.c')})"

    assert calls == {
        "main": 1, "main/MPI_Init": 1, "main/MPI_Finalize": 1, "main/solve": 1, "main/solve/scope": 1,
        "main/solve/scope/(naming a region)": 1, region: 2, f"{region}/barrier": 2, f"{region}/leaf": 2,
        f"{region}/leaf/by hand": 2}


def test_a_program_that_is_not_instrumented_loads_nothing_more(lab):
    loaded = lab.run(*lab.launched("cat", "/proc/self/maps")).stdout

    assert "liblapse-preload.so" in loaded and "liblapse-functions.so" not in loaded and "liblapse.so" not in loaded
