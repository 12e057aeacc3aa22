"""The drop-in for OpenAirInterface's time_meas.h. The programs are in tests/compat."""

import platform
import re
import shlex

import pytest

from harness import SOURCE, both_ways

PROGRAMS = SOURCE / "tests/compat"
INCLUDE = SOURCE / "compat/time_meas/include"
SPELLINGS = [PROGRAMS / "spellings.c", PROGRAMS / "later_flag.c"]
SPELLING_SPANS = {"(direct) (spellings.c)": 1, "next++ (spellings.c)": 1, "by address": 1}

# As print_meas gives them. In a log the name's column is five narrower.
SHORT_HEADING = ("                          Name                 Mean           Trials                 Max"
                 "  CPU_F_GHz 2.000000")
SHORT_ROW = "                        decode:           12.500 us;             400;          31.000 us;"
LONG_HEADING = ("                          Name                      Total              Average/Frame"
                "                Trials       CPU_F_GHz 2.000000")
LONG_ROW = "                        decode:            5.000 ms (25.00%);          12.500 us ( 2.50%);             400;"


def scenario(lab, *arguments):
    return [lab.build / "tests/compat/time_meas_scenario", *arguments]


def counts(report):
    """Runs by name, with the line numbers left out of the names of places."""
    found = {}
    for name, count in report.counts.items():
        name = re.sub(r":\d+\)$", ")", name)
        found[name] = found.get(name, 0) + count
    return found


def recorded(lab, *arguments):
    return counts(lab.record(*scenario(lab, *arguments)))


def library_folder(lab):
    (found,) = lab.build.glob("lib*/**/liblapse-time-meas.so")
    return found.parent


def linked(lab):
    return [f"-I{INCLUDE}", f"-L{library_folder(lab)}", f"-Wl,-rpath,{library_folder(lab)}", "-llapse-time-meas"]


# ---- The fields. These scenarios check their own claim. ----

CLAIMS = [
    "fields_follow_each_stop", "nothing_happens_with_the_flag_off", "a_second_start_only_moves_the_start",
    "a_stop_with_no_open_run_counts_nothing", "an_open_run_does_not_lower_the_mean",
    "the_worst_case_is_never_forgotten", "trials_do_not_overflow_and_the_mean_survives",
    "tick_fields_are_64_bits_wide", "the_mean_keeps_its_fraction", "copy_and_merge_keep_the_squares",
    "a_reset_zeroes_the_first_seven_fields_only", "a_full_log_is_never_overrun", "enable_and_disable_are_obeyed",
    "the_table_may_be_made_and_ended_in_any_order"]


@pytest.mark.parametrize("claim", CLAIMS)
def test_recording_or_not(lab, claim):
    for command in (scenario(lab, claim), lab.alone(*scenario(lab, claim))):
        done = lab.run(*command)
        assert done.stdout + done.stderr == ""


def assert_calibrated(lab, command):
    waited_ns, inner_ns, fields_ns, outer_ns = map(float, lab.run(*lab.alone(*command)).stdout.split())
    assert waited_ns < 0.9e9
    assert 0.99 * inner_ns < fields_ns < 1.01 * outer_ns
    assert lab.report().span("sleep")["total_ns"] == pytest.approx(fields_ns, rel=0.01)


def test_calibration_is_short_survives_signals_and_gives_the_unit_of_the_fields(lab):
    assert_calibrated(lab, scenario(lab, "calibrates"))


def test_another_thread_may_print_and_reset_running_counters(lab):
    found = recorded(lab, "printed_and_reset_while_running")
    assert found.pop("kept") == 60000 and sum(found.values()) <= 20000


# ---- The printers ----

def test_rows_are_exact_and_each_form_has_its_own_heading(lab):
    done = lab.run(*scenario(lab, "prints_each_form"))
    assert done.stderr.splitlines() == [SHORT_HEADING, SHORT_ROW, SHORT_ROW, LONG_HEADING, LONG_ROW,
                                        SHORT_HEADING, SHORT_ROW]
    assert done.stdout == "         12.501 us, diff_now       25002.000 \n"


def test_the_short_heading_stands_over_the_columns_that_it_names():
    for word, figure in [("Name", "decode"), ("Mean", "12.500 us"), ("Trials", "400"), ("Max", "31.000 us")]:
        assert SHORT_HEADING.index(word) + len(word) == SHORT_ROW.index(figure) + len(figure)


def test_racing_printers_give_one_heading_and_it_comes_first(lab):
    assert lab.run(*scenario(lab, "prints_on_two_threads")).stderr.splitlines() == [SHORT_HEADING] + 100 * [SHORT_ROW]


def test_the_long_form_survives_a_subframe_with_no_trials(lab):
    row = LONG_ROW.replace("25.00", " 0.00").replace("2.50%", "0.00%")
    assert lab.run(*scenario(lab, "prints_shares_of_nothing")).stderr.splitlines() == [LONG_HEADING, row]


def test_a_log_ignores_the_flag_and_has_its_heading_each_time_it_is_rewritten(lab):
    page = [SHORT_HEADING[5:], SHORT_ROW[5:], "between", SHORT_ROW[5:], LONG_HEADING[5:], LONG_ROW[5:]]
    assert lab.run(*scenario(lab, "rewrites_a_log")).stdout.splitlines() == 2 * page


def test_print_meas_now_calibrates_and_names_the_counter(lab):
    done = lab.run(*lab.alone(*scenario(lab, "prints_now_first")))
    assert re.fullmatch(r" *\d+\.\d{3} us, diff_now +\d+\.000 \n", done.stdout)
    assert lab.report().counts == {"now": 2}


# ---- Counters in the profile ----

NAMED_LATE = {"first": 200, "second": 1, "never_printed (identity.c)": 3}


@both_ways
def test_a_counter_has_the_name_of_its_place_until_it_is_printed(lab, way):
    lab.run(*way(lab, *scenario(lab, "names_late")))
    assert counts(lab.report()) == NAMED_LATE
    assert lab.report().site("first")["file"].endswith("/tests/compat/identity.c")


def test_names_are_in_shared_memory_while_the_program_runs(lab):
    lab.kill(lab.start(*lab.launched(*scenario(lab, "names_late"))))
    assert counts(lab.report()) == NAMED_LATE


def test_garbage_in_the_added_fields_is_never_believed(lab):
    assert recorded(lab, "resets_garbage") == {"other": 1, "reset": 60, "zeroed by hand": 600}


def test_counters_that_follow_each_other_at_one_address_and_place_stay_apart(lab):
    names = [f"counter {number}" for number in range(40)]
    assert recorded(lab, "reuses_an_address", "-", *names, "-", *15 * "a", *15 * "b") == {
        "slot (identity.c)": 2, **dict.fromkeys(names, 1), "a": 15, "b": 15}


def test_a_counter_that_is_printed_and_reset_for_ever_keeps_one_row(lab):
    assert recorded(lab, "is_reset_for_ever") == {"periodic": 40002}


def test_runs_that_were_wrongly_taken_for_one_counter_are_not_shown_under_its_name(lab):
    report = lab.record(*scenario(lab, "reuses_an_address", *16 * "a", *3 * "b"))
    assert report.counts == {"a": 15, "a (mixed with other counters)": 2, "b": 2}
    assert "'a' and 'b'" in report.notes


def test_a_struct_filled_by_hand_does_not_take_over_the_runs_of_the_last_at_its_address(lab):
    assert recorded(lab, "reuses_a_slot_by_hand") == {"slot (identity.c)": 3, "zeroed by hand": 5}


def test_a_copy_names_its_original_but_runs_on_its_own(lab):
    assert recorded(lab, "copies") == {
        "returned first": 1, "returned second": 2, "original": 4, "copy": 8, "by copy_meas": 16}


def test_a_sum_does_not_give_its_name_to_one_of_its_parts(lab):
    assert recorded(lab, "adds_up") == {"part (identity.c)": 2, "other (identity.c)": 3}


def test_jobs_that_are_filled_by_hand_and_merged_have_percentiles(lab):
    jobs = lab.record(*scenario(lab, "merges_jobs")).span("jobs")
    assert jobs["count"] == 100
    assert [jobs["p50_ns"], jobs["p90_ns"], jobs["max_ns"]] == pytest.approx([50e6, 90e6, 100e6], rel=0.03)


def test_a_place_with_too_many_counters_loses_no_runs_and_leaves_rows_for_others(lab):
    report = lab.record(*scenario(lab, "has_too_many_counters"))
    assert counts(report) == {"early": 1, "crowd[index] (identity.c)": 69999, "elsewhere": 1}
    assert "too many time_meas counters" in report.notes


def test_a_counter_joins_the_profile_when_recording_starts(lab):
    lab.run(*scenario(lab, "starts_recording_late"))
    assert lab.report().counts == {"late": 2}


# ---- Registered counters ----

def test_every_message_counts_from_the_moment_of_init_and_needs_no_printing(lab):
    assert recorded(lab, "sends") == {"sent": 10000}


@pytest.mark.parametrize("name", ["decode", "100%s%n", 1000 * "long"], ids=["plain", "format", "long"])
def test_display_gives_the_mean_for_any_name_and_ignores_unknown_ids(lab, name):
    first, idle = f"{name}:          12.500 us |", "idle:           0.000 us |"
    assert lab.run(*scenario(lab, "displays", name)).stdout.splitlines() == [first, idle, idle, first]


@pytest.mark.parametrize("setting, size, complaint", [
    ("", 100, ""), ("5000", 5000, ""),
    ("lots", 100, "lapse: TIME_MEAS_MAX_CPUMEASUR must be a number from 1 to 65536; using 100\n")])
def test_racing_threads_fill_the_table_exactly(lab, setting, size, complaint):
    done = lab.run(*lab.alone(*scenario(lab, "fills_the_table")), env={"TIME_MEAS_MAX_CPUMEASUR": setting})
    assert (int(done.stdout), done.stderr, lab.report().counts) == (size, complaint, {"many": size})


# ---- Building ----

@pytest.mark.parametrize("compiler", [
    "gcc -std=c11 -O2", "clang -std=c11 -DLONG_PATH", "g++ -xc++ -std=c++11 -O2 -DLONG_PATH",
    "clang++ -xc++ -std=c++20 -Wold-style-cast -Wzero-as-null-pointer-constant"])
def test_each_spelling_compiles_cleanly_and_both_flags_are_one(lab, compiler):
    lab.skip_if_sanitized("compiles a program of its own")
    lab.run(*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror", *SPELLINGS,
            *linked(lab))
    assert counts(lab.record("./a.out")) == SPELLING_SPANS


def test_a_caller_may_define_the_flag_shadow_the_rate_and_turn_the_macro_off(lab):
    lab.skip_if_sanitized("compiles a program of its own")
    lab.run("gcc", "-DLAPSE_TIME_MEAS_NO_PLACES", "-xc", "-", *linked(lab), input="""
        #include "time_meas.h"
        void start_meas(time_stats_t *);
        int opp_enabled;
        int main(void) {
            double cpu_freq_GHz = get_cpu_freq_GHz();
            time_stats_t t = {0};
            cpumeas(CPUMEAS_ENABLE);
            start_meas(&t);
            stop_meas(&t);
            return cpu_freq_GHz <= 0;
        }""")
    assert lab.record("./a.out").counts == {"time_meas counter 1": 1}


def test_the_library_exports_only_what_its_header_declares_and_starts_no_thread(lab):
    lab.skip_if_sanitized("a sanitizer adds names")
    library, header = library_folder(lab) / "liblapse-time-meas.so", (INCLUDE / "time_meas.h").read_text()
    declared = set(re.findall(r"^(?:extern )?LAPSE_TIME_MEAS_API .*?(\w+)[(;]", header, re.M)) - {"lapse_now_ns"}
    symbols = lab.run("nm", "--dynamic", library).stdout
    assert set(re.findall(r"\w [B-Z] (\w+)", symbols)) == declared | {"cpu_meas_enabled"}
    assert not re.search("pthread_create|sched|abort", symbols)


def test_an_installation_works_by_pkg_config_and_cmake_after_a_move(lab):
    lab.skip_if_sanitized("compiles programs of its own")
    prefix = lab.folder / "my tools"
    lab.run("cmake", "--install", lab.build, "--prefix", lab.folder / "first place")
    (lab.folder / "first place").rename(prefix)

    (description,) = prefix.glob("**/lapse-time-meas.pc")
    flags = lab.run("pkg-config", "--cflags", "--libs", "lapse-time-meas",
                    env={"PKG_CONFIG_PATH": str(description.parent)})
    lab.run("gcc", "-DLONG_PATH", *SPELLINGS, "-Wl,--as-needed", *shlex.split(flags.stdout))
    assert counts(lab.record("./a.out")) == SPELLING_SPANS

    (lab.folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user C)
        find_package(lapse 0.1 REQUIRED)
        add_executable(user "{SPELLINGS[0]}" "{SPELLINGS[1]}")
        target_link_libraries(user lapse::time_meas)
    """)
    lab.run("cmake", "-S", ".", "-B", "user", f"-DCMAKE_PREFIX_PATH={prefix}")
    lab.run("cmake", "--build", "user")
    assert counts(lab.record("user/user")) == SPELLING_SPANS


def test_the_arm_build_works_under_an_emulator(lab):
    folder = lab.build.parent / "aarch64/tests/compat"
    if platform.machine() == "aarch64" or not (folder / "time_meas_scenario").exists():
        pytest.skip("needs the aarch64 preset, built on another CPU")
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    assert_calibrated(lab, [*emulator, folder / "time_meas_scenario", "calibrates"])
    lab.run(*emulator, folder / "time_meas_scenario", "tick_fields_are_64_bits_wide")
    lab.run(*lab.alone(*emulator, folder / "time_meas_spellings"))
    assert counts(lab.report()) == SPELLING_SPANS
