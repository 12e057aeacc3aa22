"""The drop-in for libwb's timer, and its two exports. The programs are in tests/wb."""

import json
import os
import random
import re
import shlex
import shutil
import signal
import time
import uuid
from xml.etree import ElementTree

import pytest

from harness import SOURCE, both_ways, read_line

PROGRAMS = SOURCE / "tests/wb"
MACROS = PROGRAMS / "macros.cpp"
INCLUDE = SOURCE / "compat/wb/include"
KINDS = ["Generic", "IO", "GPU", "Copy", "Driver", "CopyAsync", "Compute", "CPUGPUOverlap"]
KEYS = ("idx id session_id mpi_rank stopped kind start_time end_time elapsed_time start_line end_line start_function "
        "end_function start_file end_file parent_id message").split()
PARTS = "True False 2.5 7 text buffer 2x3."
VECTORS = r'{1, 2}{0.5}{"a\\b", "c"}{}'
MACRO_TIMERS = [("Generic", "all", -1), ("Copy", "upload 1024 floats", 0), ("IO", PARTS, 0), ("GPU", VECTORS, 0),
                ("Driver", "", 0), ("CopyAsync", "stream", 4), ("Compute", "kernel", 5),
                ("CPUGPUOverlap", "left running", -1)]


def start(message, kind="Generic"):
    return "start", KINDS.index(kind), message


def stop(message, kind="Generic"):
    return "stop", KINDS.index(kind), message


def timer(message, kind="Generic"):
    return start(message, kind), stop(message, kind)


def puppet(lab, *steps, program="wb_alone"):
    """The command that takes these steps, each a verb or (verb, number, text)."""
    def line(verb, number=0, text=""):
        return f"{verb} {number} {(text if isinstance(text, bytes) else text.encode()).hex()}\n"
    (lab.folder / "steps").write_text("".join(line(step) if isinstance(step, str) else line(*step) for step in steps))
    return [lab.build / "tests/wb" / program, "steps"]


def export(lab, name, file="out.lapse"):
    done = lab.run(lab.lapse, "export", "--format", name, "-o", "-", file)
    assert done.stderr == ""
    return done.stdout


def exported(lab, file="out.lapse"):
    return json.loads(export(lab, "wb-json", file))["timer"]


def fields(records, *keys):
    return [tuple(record[key] for key in keys) if keys[1:] else record[keys[0]] for record in records]


def without_open_times(records):
    """Two dumps end an open timer at different moments."""
    return [{key: value for key, value in record.items() if record["stopped"] or "_time" not in key}
            for record in records]


def record_steps(lab, *steps):
    """Gives the records, which the program and the export must agree on, and what went to stderr."""
    done = lab.run(*lab.launched(*puppet(lab, *steps, "json")))
    records = json.loads(done.stdout)
    assert without_open_times(exported(lab)) == without_open_times(records)
    return records, done.stderr


def xml_nodes(lab, text):
    lab.run("xmllint", "--noout", "-", input=text)
    return [{child.tag: child.text or "" for child in node} for node in ElementTree.fromstring(text).find("elements")]


@both_ways
def test_the_macros_give_each_kind_message_parent_and_place(lab, way):
    before = time.monotonic_ns()
    done = lab.run(*way(lab, lab.build / "tests/wb/wb_macros"))
    after = time.monotonic_ns()
    records = exported(lab)
    assert (done.stdout, done.stderr) == ("", "")
    assert fields(records, "kind", "message", "parent_id") == MACRO_TIMERS
    assert fields(records, "idx", "stopped") == [(index, index < 7) for index in range(8)]
    assert {(uuid.UUID(text).version, str(uuid.UUID(text)) == text) for text in fields(records, "id")} == {(4, True)}
    assert len(set(fields(records, "id"))) == 8
    for record in records:
        assert before < record["start_time"] <= record["end_time"] == record["start_time"] + record["elapsed_time"]
        assert record["end_time"] < after or not record["stopped"]

    upload, source = records[1], MACROS.read_text().splitlines()
    assert fields([upload], "start_function", "end_function") == [("main", "finish_upload")]
    assert "wbTime_start(Copy," in source[upload["start_line"] - 1] and upload["start_file"].endswith("macros.cpp")
    assert "wbTime_stop(Copy," in source[upload["end_line"] - 1] and upload["end_file"] == upload["start_file"]
    assert fields(records[7:], "end_line", "end_file", "end_function") == [(0, "", "")]

    report = lab.report()
    assert {"/".join(row["path"]): (row["kind"], row["count"], row["open"]) for row in report["spans"]} == {
        "all": ("generic", 1, 0), "all/upload 1024 floats": ("copy", 1, 0), f"all/{PARTS}": ("io", 1, 0),
        f"all/{VECTORS}": ("gpu", 1, 0), "all/Driver": ("driver", 1, 0), "all/Driver/stream": ("async_copy", 1, 0),
        "all/Driver/stream/kernel": ("compute", 1, 0), "left running": ("overlap", 0, 1)}
    assert (report.notes, report["dropped"]) == ("", 0)


def test_the_documents_have_libwbs_exact_layout(lab):
    printed = lab.run(*lab.launched(*puppet(lab, *timer("upload", "Copy"), *timer("b"), "json", "xml"))).stdout
    records = exported(lab)
    assert [list(record) for record in records] == [KEYS, KEYS]
    assert fields(records, "session_id", "mpi_rank", "start_file", "end_file", "start_line", "end_line")[0] == (
        "session_id_disabled", 0, "dir/lab.cu", "other.cu", 1, 2)

    items = ",\n".join("{\n" + ",\n".join(f'"{key}":{json.dumps(value)}' for key, value in record.items()) + "\n}"
                       for record in records)
    nodes = "".join("<node>\n" + "".join(f"<{key}>{value}</{key}>\n" for key, value in record.items()
                                         if key != "mpi_rank") + "</node>\n" for record in records)
    nodes = nodes.replace("stopped>", "stoppedQ>").replace("True", "true")
    document = (r"<timer>\n<start_time>(\d+)</start_time>\n<end_time>(\d+)</end_time>\n<elapsed_time>(\d+)"
                r"</elapsed_time>\n<elements>\n" + re.escape(nodes) + "</elements>\n</timer>\n")
    assert export(lab, "wb-json") == f'{{\n"timer":[{items}]\n}}\n'
    assert printed.startswith(f"[{items}]\n")
    for text in printed.removeprefix(f"[{items}]\n"), export(lab, "wb-xml"):
        begin, end, elapsed = map(int, re.fullmatch(document, text).groups())
        assert begin < records[0]["start_time"] and records[1]["end_time"] <= end == begin + elapsed


@pytest.mark.parametrize("seed", range(3))
def test_stops_in_any_order_follow_libwbs_rules(lab, seed):
    chance, steps, expected, running = random.Random(seed), [], [], []
    for line in range(1, 2001):
        if running and chance.random() < 0.49:
            kind, message, *_ = expected[chance.choice(running)]
            message = chance.choice([message, message, ""])
            closed = max(at for at in running if expected[at][0] == kind and message in ("", expected[at][1]))
            running.remove(closed)
            expected[closed][4] = line
            steps.append(stop(message, kind) if message or line % 2 else ("stop_bare", KINDS.index(kind)))
        else:
            kind, message = chance.choice(KINDS[:3]), chance.choice(["", "a", "b", "a long message"])
            expected.append([kind, message, running[-1] if running else -1, line, 0])
            running.append(len(expected) - 1)
            steps.append(start(message, kind) if message or line % 2 else ("start_bare", KINDS.index(kind)))
    records, errors = record_steps(lab, *steps)
    assert fields(records, "kind", "message", "parent_id", "start_line", "end_line") == list(map(tuple, expected))
    report = lab.report()
    assert [sum(row[key] for row in report["spans"]) for key in ("count", "open")] == [len(expected) - len(running),
                                                                                       len(running)]
    assert errors == report.notes == ""


def test_the_documents_are_well_formed_whatever_a_message_holds(lab):
    same = ['say "hi" \\ back\\', "a\nb\r\nc\td", "<a href='x'>&amp;]]><!--", "né 雪 🙂 \u2028 \x7f \x85", "%s %n"]
    control = b"\x00\x01\x08\x0c\x1b[0m\xef\xbf\xbe"
    broken = b"\xff \xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82"
    spelt = broken.decode(errors="backslashreplace")
    every_byte = [bytes([byte]) for byte in range(256)]
    steps = [step for text in [*same, control, broken, *every_byte] for step in timer(text)] + [start("<open>")]

    records, _ = record_steps(lab, *steps)
    assert fields(records, "message")[:-1] == [*same, control.decode(), spelt,
                                               *(byte.decode(errors="backslashreplace") for byte in every_byte)]
    for text in export(lab, "wb-xml"), lab.run(*puppet(lab, *steps, "xml")).stdout:
        nodes = xml_nodes(lab, text)
        assert fields(nodes, "message")[:7] == [*same, r"\x00\x01\x08\x0c\x1b[0m\xef\xbf\xbe", spelt]
        assert fields(nodes[-1:], "stoppedQ", "end_file", "message") == [("false", "", "<open>")]


def test_a_long_message_is_whole_in_the_program_and_cut_between_characters_in_the_export(lab):
    fits, long = "x" * 8136, "xx" + "雪" * 5000
    printed = lab.run(*lab.launched(*puppet(lab, *timer(fits), *timer(long), "json"))).stdout
    assert fields(json.loads(printed), "message", "stopped") == [(fits, True), (long, True)]
    assert fields(exported(lab), "message") == [fits, "xx" + "雪" * 2710 + "..."]


def test_a_kind_out_of_range_is_undefined_and_a_timer_with_no_message_or_place_is_harmless(lab):
    records, errors = record_steps(lab, ("start_bare", 1), stop("named", "GPU"), ("stop_bare", 1))
    assert fields(records, "kind", "message", "start_file", "start_function", "stopped") == [("IO", "", "", "", True)]
    assert "matches no open timer" in errors
    lab.skip_if_sanitized("in C++, such a kind is undefined behaviour")
    assert fields(record_steps(lab, ("start", 8, "a"), ("stop", 8, "a"))[0], "kind", "stopped") == [("Undefined", True)]


@pytest.mark.parametrize("wrong", [stop("Alocating", "GPU"), stop("Allocating", "Copy")])
def test_a_misspelt_stop_is_named_and_its_timer_stays_open_but_is_no_parent(lab, wrong):
    records, errors = record_steps(lab, start("all"), start("Allocating", "GPU"), wrong, *timer("next"), stop("all"))
    assert fields(records, "stopped", "parent_id") == [(True, -1), (False, 0), (True, 0)]
    complaint = (f'wbTime_stop({KINDS[wrong[1]]}, "{wrong[2]}") at other.cu:3 matches no open timer. To stop '
                 'wbTime_start(GPU, "Allocating") at lab.cu:2, give the same kind and message.')
    report = lab.report()
    assert errors == f"lapse: {complaint}\n" and report["notes"] == [complaint]
    assert report.counts == {"all": 1, "all/Allocating": 0, "all/next": 1}


def test_a_misspelt_timer_can_still_be_stopped_and_a_second_stop_costs_the_parent_nothing(lab):
    records, errors = record_steps(lab, start("all"), *timer("a"), stop("a"), stop("stray", "IO"), start("b"),
                                   stop("a"), *timer("c"), stop("b"), stop("all"))
    assert fields(records, "message", "parent_id", "end_line") == [("all", -1, 11), ("a", 0, 3), ("b", 0, 10),
                                                                   ("c", 0, 9)]
    assert [("To stop" in line) for line in errors.splitlines()] == [False, False, True]


def test_a_misspelt_stop_in_a_loop_is_named_once_without_recording(lab):
    errors = lab.run(*puppet(lab, ("misspell", 1000))).stderr
    assert len(errors.splitlines()) == 1 and '"stpe") at puppet.cpp' in errors


def test_inside_libwb_its_settings_give_a_line_for_each_stop_and_timers_work_after_its_exit_handler(lab):
    printed = lab.run(*lab.launched(*puppet(lab, *timer('a "b"', "Copy"), program="wb_in_libwb"))).stdout.splitlines()
    late, first = exported(lab)
    for line, record in (printed[0], first), (printed[-1], late):
        assert line == json.dumps({"data": record, "id": record["id"], "session_id": "session_id_disabled",
                                   "type": "timer"}, sort_keys=True)
    assert json.loads("".join(printed[1:-1])) == [first]
    assert fields([first, late], "message", "mpi_rank") == [('a "b"', 3), ("late", 3)]


def test_the_device_is_waited_for_before_each_clock_read(lab):
    done = lab.run(*lab.launched(*puppet(lab, "launch", start("kernel"), "launch", stop("kernel"), start("open"),
                                         "launch", program="wb_in_libwb")))
    kernel, left = json.loads("".join(done.stdout.splitlines()[1:-1]))
    earlier, timed, last = map(int, done.stderr.split())
    assert earlier <= kernel["start_time"] < timed <= kernel["end_time"] < last <= left["end_time"]
    assert lab.report().span("kernel")["total_ns"] >= 2_000_000


def test_lists_can_be_replaced_and_deleted_with_timers_open(lab):
    done = lab.run(*lab.launched(*puppet(lab, start("early"), "new", *timer("a"), stop("early"), start("lost"),
                                         "delete", "json", *timer("b"), "new", *timer("c"), "json", "delete")))
    assert fields(json.loads(done.stdout.removeprefix("[]\n")), "idx", "message", "parent_id") == [(0, "c", -1)]
    assert fields(exported(lab), "idx", "message", "parent_id", "stopped") == [
        (0, "early", -1, True), (1, "b", -1, True), (0, "a", -1, True), (1, "lost", -1, False), (0, "c", -1, True)]
    assert lab.report().counts == {"early": 1, "early/a": 1, "lost": 0, "b": 1, "c": 1}


def test_threads_have_their_own_parents_and_stop_their_own_timers_first(lab):
    records, errors = record_steps(lab, start("work"), start("handed over"), "thread", start("work"), *timer("inner"),
                                   stop("handed over"), "join", *timer("next"), stop("work"), stop(""))
    assert fields(records, "message", "parent_id", "end_line") == [
        ("work", -1, 11), ("handed over", 0, 7), ("work", -1, 12), ("inner", 2, 6), ("next", 0, 10)]
    report = lab.report()
    assert report.counts == {"work": 2, "work/handed over": 1, "work/inner": 1, "work/next": 1}
    assert errors == report.notes == ""


def test_threads_at_once_lose_nothing(lab):
    records, errors = record_steps(lab, ("crowd", 500))
    assert fields(records, "idx", "stopped") == [(index, True) for index in range(4000)] and errors == ""
    inner = [record for record in records if record["message"] == "inner"]
    assert sorted(fields(inner, "parent_id")) == [record["idx"] for record in records if record["parent_id"] == -1]
    assert lab.report().counts == {"outer": 2000, "outer/inner": 2000}


def test_other_spans_go_under_a_timer_and_are_not_cut_short_by_its_stop(lab):
    record_steps(lab, start("a"), ("push", 0, "call"), *timer("b"), "pop", ("push", 0, "outlasts"), stop("a"), "pop",
                 *timer("c"))
    report = lab.report()
    assert report.counts == {"a": 1, "a/call": 1, "a/call/b": 1, "a/outlasts": 1, "c": 1} and report.notes == ""


def test_timers_that_each_outlast_the_start_of_the_next_make_a_tree_of_bounded_depth(lab):
    steps = [step for index in range(600) for step in (start(str(index + 1)), stop(str(index)))]
    records, _ = record_steps(lab, start("0"), *steps, stop("600"), *timer("after"))
    assert fields(records, "parent_id") == [*range(-1, 600), -1]
    report = lab.report()
    assert max(len(row["path"]) for row in report["spans"]) == 33 and report.counts["after"] == 1


def test_a_forked_child_has_ids_of_its_own_and_leaves_open_timers_to_its_parent(lab):
    lab.record(*puppet(lab, start("all"), "fork", *timer("work"), stop("all")))
    records = exported(lab)
    assert sorted(fields(records, "message", "stopped")) == [("all", True), ("work", True), ("work", True)]
    assert len(set(fields(records, "id"))) == 3


def test_timers_are_in_a_live_report_and_their_records_survive_a_kill_and_a_merge(lab):
    process = lab.start(*lab.launched(*puppet(lab, start("all"), *timer("done"), start("stuck", "GPU"), "wait")))
    assert lab.report(file=str(process.program)).span("all/stuck")["open"] == 1
    assert "as it ends" in lab.run(lab.lapse, "export", "-f", "wb-json", str(process.program), status=1).stderr
    lab.kill(process)
    lab.run(lab.lapse, "merge", "-o", "merged.lapse", "out.lapse")
    for records in exported(lab), exported(lab, "merged.lapse"):
        assert fields(records, "message", "stopped", "parent_id", "start_line") == [
            ("all", False, -1, 1), ("done", True, 0, 2), ("stuck", False, 0, 4)]
        assert records[0]["end_time"] > records[1]["end_time"]


def test_a_hundred_thousand_messages_all_reach_the_export_and_the_report_stays_small(lab):
    lab.skip_if_sanitized("spends its time reading JSON")
    report = lab.record(*puppet(lab, ("number", 100_000)))
    assert fields(exported(lab), "message", "stopped") == [(str(index), True) for index in range(100_000)]
    assert len(report["spans"]) == 4097 and report.span("(other messages)")["count"] == 100_000 - 4096
    assert "over 4,096 messages" in report.notes


def test_the_program_keeps_only_its_latest_stopped_timers_and_says_so(lab):
    lab.skip_if_sanitized("writes 100 MB")
    command = shlex.join(map(str, puppet(lab, start("all"), ("number", 250_010), "json")))
    done = lab.run("sh", "-c", f"{command} | grep idx | sed -n '1,2p;$p'")
    assert done.stdout.split() == ['"idx":0,', '"idx":11,', '"idx":250010,']
    assert "the first 10 wb timers to stop are no longer in memory" in done.stderr


def test_an_export_says_when_there_are_no_timers_or_some_were_lost(lab):
    lab.record(*puppet(lab, ("push", 0, "no timer"), "pop"))
    assert "no wb timers" in lab.run(lab.lapse, "export", "-f", "wb-xml", "out.lapse", status=1).stderr
    assert list(lab.folder.glob("*.xml")) == []

    process = lab.start(*lab.launched(*puppet(lab, "wait", ("number", 2000), "wait")),
                        env={"LAPSE_TRACE_BUFFER": "64K"})
    process.send_signal(signal.SIGSTOP)  # nothing drains the buffer now
    os.waitpid(process.pid, os.WUNTRACED)
    process.stdin.write(b"\n")
    read_line(process)
    process.send_signal(signal.SIGCONT)
    lab.finish(process)
    errors = lab.run(lab.lapse, "export", "-f", "wb-json", "out.lapse").stderr
    assert "were lost while recording" in errors and "wrote out.wb.json" in errors
    assert 0 < len(json.loads((lab.folder / "out.wb.json").read_text())["timer"]) < 2000


def linked(lab):
    (library,) = lab.build.glob("lib*/**/liblapse-wb.so")
    return ["-I", INCLUDE, f"-L{library.parent}", "-Xlinker", f"-rpath={library.parent}", "-llapse-wb"]


def test_alone_two_files_compile_cleanly_share_one_report_at_exit_and_can_assert(lab):
    lab.skip_if_sanitized("compiles a program of its own")
    (lab.folder / "early.cpp").write_text("""
        #include <wb.h>
        __attribute__((constructor)) static void early() {
            wbTime_start(IO, "before main");
            wbTime_stop(IO, getenv("MESSAGE"));
        }""")
    lab.run("clang++", "-std=c++20", "-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Wold-style-cast",
            "-Werror", "-DWB_DEBUG", "-DJSON_OUTPUT", "-DWB_USE_COURSERA", "-DWB_USE_CUDA", "-I",
            PROGRAMS / "cuda", "early.cpp", MACROS, *linked(lab))
    banner, report = lab.run("./a.out", env={"MESSAGE": "before main"}).stdout.split("\n", 1)
    report = json.loads(report)
    assert (banner, report["logger"], report["solution_exists"]) == ("==" + "$" * 34, [], False)
    assert fields(report["timer"], "message") == ["before main", *(message for _, message, _ in MACRO_TIMERS)]
    errors = lab.run("./a.out", env={"MESSAGE": "misspelt"}, status=-signal.SIGABRT).stderr
    assert "matches no open timer" in errors and "Assertion" in errors


def test_each_rank_of_a_job_has_its_records_in_one_export(lab):
    lab.skip_if_sanitized("compiles a program of its own")
    if not shutil.which("mpicxx.mpich") or not list(lab.build.glob("lib*/**/liblapse-mpich.so")):
        pytest.skip("needs MPICH")
    lab.run("mpicxx.mpich", "-DMPICH_SKIP_MPICXX", "-DWB_USE_MPI", "-DJSON_OUTPUT", "-xc++", "-", *linked(lab),
            input="""
        #include <wb.h>
        int main() {
            MPI_Init(nullptr, nullptr);
            wbTime_start(Generic, "all");
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Finalize();
            wbTime_stop(Generic, "all");
        }""")
    printed = lab.run("mpirun.mpich", "-n", "2", *lab.launched("./a.out")).stdout
    records = sorted((json.loads(line)["data"] for line in printed.splitlines()), key=lambda each: each["mpi_rank"])
    assert exported(lab) == records and fields(records, "mpi_rank", "idx") == [(0, 0), (1, 0)]
    assert fields(xml_nodes(lab, export(lab, "wb-xml")), "mpi_rank") == ["0", "1"]
    assert lab.report().counts["all/MPI_Barrier"] == 2


def test_an_installation_works_by_pkg_config_and_cmake_and_has_the_two_files_for_libwb(lab):
    lab.skip_if_sanitized("compiles programs of its own")
    lab.run("cmake", "--install", lab.build, "--prefix", lab.folder / "first place")
    prefix = (lab.folder / "first place").rename(lab.folder / "my tools")
    (description,) = prefix.glob("**/lapse-wb.pc")

    def ask(*options):
        return shlex.split(lab.run("pkg-config", *options, "lapse-wb",
                                   env={"PKG_CONFIG_PATH": str(description.parent)}).stdout)

    (lab.folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user CXX)
        find_package(lapse 0.1 REQUIRED)
        add_executable(user "{MACROS}")
        target_link_libraries(user lapse::wb)
    """)
    lab.run("cmake", "-S", ".", "-B", "user", f"-DCMAKE_PREFIX_PATH={prefix}")
    lab.run("cmake", "--build", "user")
    lab.run("g++", "-DJSON_OUTPUT", MACROS, "-Wl,--as-needed", *ask("--cflags", "--libs"))
    for program in "user/user", "./a.out":
        lab.record(program)
        assert fields(exported(lab), "kind", "message", "parent_id") == MACRO_TIMERS
    (folder,) = ask("--variable=libwb_files")
    assert sorted(path.name for path in lab.folder.joinpath(folder).iterdir()) == ["wbTimer.cpp", "wbTimer.h"]
