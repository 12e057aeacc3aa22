"""`lapse top`, in a pipe and on a real terminal."""

import os
import pathlib
import re
import shlex
import signal
import subprocess
import tempfile
import unicodedata

import pytest

from harness import Lab, both_ways, read_line, wait_until

US, MS = 1000, 1000_000
NS_IN = {"ns": 1, "us": US, "ms": MS, "s": 1000 * MS}
HEADING = re.compile(r"  (span|thread: its open spans|command)$")


class Puppet:
    """A program that records what it is told to."""

    def __init__(self, lab, way=Lab.launched):
        self.process = lab.start(*way(lab, lab.scenario, "puppet"))
        self.pid = self.process.program

    def tell(self, verb, name="", count=1, ns=0):
        self.process.stdin.write(f"{verb} {count} {ns} {name}\n".encode(errors="surrogateescape"))
        assert read_line(self.process) == "done\n"

    def add(self, name, count=1, ns=US):
        self.tell("add", name, count, ns)


def table(text):
    """The rows as dicts by heading. The name keeps its indent, and its remark is apart."""
    lines = text.splitlines()
    (at,) = [at for at, line in enumerate(lines) if HEADING.search(line.rstrip())]
    *columns, name = re.finditer(r"\S+( \S+)*", lines[at])
    starts = [0] + [column.end() for column in columns]
    rows = []
    for line in lines[at + 1:]:
        if not line.strip():
            break
        row = {column[0]: line[start:column.end()].strip() for start, column in zip(starts, columns)}
        row["name"], _, remark = line[name.start():].rstrip().partition(" [")
        rows.append({**row, "remark": remark.rstrip("]")})
    return rows


def names(text):
    return [row["name"] for row in table(text)]


def row_of(text, name):
    (row,) = [row for row in table(text) if row["name"].strip() == name]
    return row


def about(cell, ns):
    number, unit = cell.split()
    return float(number) * NS_IN[unit] == pytest.approx(ns, rel=0.02)


def percent(cell):
    return float(cell.strip("<%"))


def columns_of(text):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def once(lab, *options):
    return lab.run(lab.lapse, "top", "--count", "1", *options).stdout


def start_batch(lab, *options):
    top = subprocess.Popen([lab.lapse, "top", *options], env=lab.env, start_new_session=True, bufsize=0,
                           stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    lab.started.append(top)
    return top


def read_frame(top):
    frame = ""
    while (line := read_line(top)) not in ("\n", ""):
        frame += line
    return frame


class Terminal:
    """A tmux of its own. It reads only when asked to, so each interval holds just what the test did."""

    def __init__(self, lab, socket):
        self.lab, self.socket = lab, socket

    def tmux(self, *words):
        return self.lab.run("tmux", "-u", "-S", self.socket, "-f", "/dev/null", *words,
                            env={"SHELL": "/bin/sh", "LC_ALL": "C.UTF-8"}).stdout

    def start(self, *options, env=(), size=(160, 24), interval="3600"):
        top = shlex.join(["env", "-u", "LC_ALL", *env, str(self.lab.lapse), "top", "-d", interval, *map(str, options)])
        script = (f"stty -g >modes; echo earlier text; sh -c 'echo $$ >pid; exec \"$@\" 2>errors' - {top}; "
                  "status=$?; stty -g >>modes; echo status $status; exec cat")
        self.tmux("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), script)

    def text(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def shows(self, condition):
        """Waits for text or a condition, and for the painting to end."""
        seen = [""]

        def settled():
            seen.append(self.text())
            holds = condition in seen[-1] if isinstance(condition, str) else condition(seen[-1])
            return holds and seen[-1] == seen[-2]

        try:
            wait_until(settled)
        except AssertionError:
            pytest.fail(f"never saw {condition} in:\n{seen[-1]}")
        return seen[-1]

    def lists(self, *expected):
        return self.shows(lambda text: any(map(HEADING.search, text.splitlines())) and names(text) == list(expected))

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", str(columns), "-y", str(lines))

    def errors(self):
        return (self.lab.folder / "errors").read_text()

    def quit(self):
        self.press("q")
        self.shows("status 0")
        assert self.errors() == ""


@pytest.fixture
def terminal(lab):
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        made = Terminal(lab, pathlib.Path(folder, "tmux"))
        yield made
        made.tmux("kill-server")


@pytest.fixture
def puppet(lab):
    return Puppet(lab)


def grow_tree(puppet):
    puppet.tell("begin", "frame")
    puppet.add("often", 50, 1000 * MS)
    puppet.add("seldom", 1, 9000 * MS)
    puppet.tell("end")


# ---- Figures ----


def test_percentiles_and_misses_are_of_the_last_interval(puppet, terminal):
    puppet.add("slot", 1000, 7 * MS)
    terminal.start(puppet.pid)
    terminal.shows("1,000 in all")
    puppet.add("slot", 980, 100 * US)
    puppet.add("slot", 17, 400 * US)
    puppet.add("slot", 3, 900 * US)
    terminal.press("Space")
    row = row_of(terminal.shows("3 in this interval, 1,003 in all"), "slot")
    assert (row["count"], row["missed"], row["in all"], row["mean"]) == ("1,000", "3", "1,003", "108 us")
    assert about(row["p50"], 100 * US) and about(row["p99"], 400 * US) and about(row["max"], 900 * US)

    terminal.press("2")
    text = terminal.shows("deadline")
    assert names(text) == ["slot"] and text.count("Worst    slot took 7.00 ms") == 3
    row = row_of(text, "slot")
    assert (row["missed"], row["deadline"], row["worst"]) == ("3", "500 us", "7.00 ms")
    assert percent(row["of all"]) == pytest.approx(50.15, abs=0.06)

    terminal.press("1", "w")
    row = row_of(terminal.shows(lambda text: "the whole run" in text and "mean" in text), "slot")
    assert (row["count"], row["missed"], row["max"]) == ("2,000", "1,003", "7.00 ms")

    terminal.press("w", "Space")
    row = row_of(terminal.shows("0 in this interval, 1,003 in all"), "slot")
    assert (row["count"], row["per s"], row["p99"], row["max"]) == ("0", "0", "", "")
    terminal.quit()


def test_a_rate_is_the_count_over_the_interval_shown(puppet, terminal):
    terminal.start(puppet.pid)
    terminal.shows("the whole run")
    puppet.add("step", 100)
    terminal.press("Space")
    text = terminal.shows("the last")
    rate = row_of(text, "step")["per s"]
    assert about(re.search(r"the last (\S+ \S+)", text)[1], 100e9 / float(rate.replace("k", "e3")))


def test_figures_that_go_down_start_afresh(lab, puppet, terminal):
    puppet.add("slot", 5, 600 * US)
    (segment,) = lab.segments()
    with open(segment, "r+b", buffering=0) as memory:
        early = memory.read(1 << 20)
        puppet.add("slot", 1000, 700 * US)
        terminal.start(puppet.pid)
        terminal.shows("1,005 in all")
        os.pwrite(memory.fileno(), early, 0)
    terminal.press("Space")
    row = row_of(terminal.shows("5 in this interval, 5 in all"), "slot")
    assert (row["count"], row["max"]) == ("5", "600 us")


def test_spans_count_once_as_threads_end_and_share_a_row(lab, puppet, terminal):
    puppet.tell("threads", "job", 270, US)
    terminal.start(puppet.pid)
    terminal.shows("270")
    puppet.tell("threads", "job", 7, 3 * US)
    terminal.press("Space")
    row = row_of(terminal.shows("the last"), "job")
    assert (row["count"], row["mean"]) == ("7", "3.00 us")


def test_an_open_span_fills_the_interval_but_has_no_duration_until_it_ends(puppet, terminal):
    puppet.tell("begin", "slot")
    terminal.start(puppet.pid)
    terminal.shows("the whole run")
    terminal.press("Space")
    row = row_of(terminal.shows("the last"), "slot")
    assert 0 < percent(row["total"]) <= 100
    assert (row["count"], row["p50"], row["missed"]) == ("0", "", "0")
    assert row["remark"].startswith("overdue, open ")

    puppet.tell("end")
    terminal.press("Space")
    row = row_of(terminal.shows("1 in this interval"), "slot")
    assert percent(row["total"]) <= 100
    assert (row["count"], row["remark"], row["max"]) == ("1", "", row["mean"])


def test_threads_show_where_they_are_and_waiting_is_not_busy(puppet, terminal):
    puppet.tell("begin", "serve")
    puppet.tell("begin", "idle")
    terminal.start("--view", "threads", puppet.pid)
    terminal.shows("the whole run")
    terminal.press("Space")
    (row,) = table(terminal.shows("the last"))
    assert (row["name"], row["tid"]) == ("puppet: serve > idle", str(puppet.pid))
    assert percent(row["busy"]) <= 0.1 < percent(row["wait"]) <= 100

    puppet.tell("end")
    terminal.press("Space")
    terminal.lists("puppet: serve")
    terminal.press("Space")
    (row,) = table(terminal.shows(lambda text: percent(table(text)[0]["wait"]) <= 0.1))
    assert 0.1 < percent(row["busy"]) <= 100


# ---- Plain text ----


@both_ways
def test_frames_add_up_to_the_run_with_its_children_and_end_with_it(lab, way):
    puppet = Puppet(lab, way)
    puppet.add("step", 3)
    top = start_batch(lab, "--interval", "20ms")
    frames = [read_frame(top)]
    stranger = Puppet(lab)
    stranger.add("step", 500)
    puppet.add("step", 40)
    puppet.tell("child", "step", 200, US)
    while "2 processes" not in frames[-1]:
        frames.append(read_frame(top))
    puppet.add("step", 1)
    lab.finish(puppet.process)
    out, errors = lab.finish(top)
    frames += out.split("\n\n")[:-1]
    assert "the whole run" in frames[0] and all("the last" in frame for frame in frames[1:])
    assert sum(int(row_of(frame, "step")["count"]) for frame in frames) == 244
    assert "running" not in frames[-1] and errors == ""
    assert "\x1b" not in out and all(line.isprintable() for line in out.splitlines())


def test_a_killed_program_ends_the_batch_with_its_last_figures(lab):
    puppet = Puppet(lab, Lab.alone)
    puppet.add("step", 9)
    top = start_batch(lab, "--whole", "-d", "20ms", str(puppet.pid))
    read_frame(top)
    os.kill(puppet.pid, signal.SIGKILL)
    last = lab.finish(top)[0].split("\n\n")[-2]
    assert "ended or killed after" in last
    assert row_of(last, "step")["count"] == "9"


def test_a_scripts_id_stands_for_each_program_that_it_runs(lab):
    script = lab.start(*lab.launched("sh", "-c", '"$0" puppet; exec "$0" puppet </dev/null', lab.scenario))
    top = start_batch(lab, "-d", "20ms", str(script.pid))
    assert f"{script.program}, running" in read_frame(top)
    lab.finish(script)
    assert "running" not in lab.finish(top)[0].split("\n\n")[-2]


def test_options_sort_filter_flatten_and_count(lab, puppet):
    grow_tree(puppet)
    assert names(once(lab)) == ["frame", "  often", "  seldom", "setup"]
    assert names(once(lab, "--sort", "max", "--filter", "frame")) == ["frame", "  seldom", "  often"]
    assert names(once(lab, "--flat", "--sort", "name", "--filter", "SE*")) == ["seldom", "setup"]
    assert "No span matches the filter" in once(lab, "--filter", "nothing")
    assert "No span with a deadline has run" in once(lab, "--view", "misses")
    assert lab.run(lab.lapse, "top", "-n", "3", "-d", "0.01").stdout.count("Program") == 3


def test_several_programs_are_listed_and_none_is_chosen(lab):
    first, second = Puppet(lab), Puppet(lab)
    second.tell("child", "step")
    done = lab.run(lab.lapse, "top")
    rows = table(done.stdout)
    assert [row["pid"] for row in rows[:3]] == [str(first.pid), "", str(second.pid)]
    assert [row["remark"] for row in rows] == ["", "2 processes", "", ""]
    assert "lapse top PID" in done.stderr
    assert lab.run(lab.lapse, "top", "--list").stderr == ""
    assert names(once(lab, str(first.pid))) == ["setup"]


def test_a_closed_pipe_ends_it_at_once_and_quietly(lab, puppet):
    top = start_batch(lab, "--interval", "3600")
    read_frame(top)
    top.stdout.close()
    assert top.wait(60) == 0
    assert top.stderr.read() == b""


def test_a_full_disk_is_an_error(lab, puppet):
    assert "No space left" in lab.run("sh", "-c", '"$0" top >/dev/full', lab.lapse, status=1).stderr


def test_a_stopped_program_can_be_read_and_a_stopped_reader_holds_up_nothing(lab, puppet):
    top = start_batch(lab, "-d", "10ms")
    read_frame(top)
    top.send_signal(signal.SIGSTOP)
    puppet.add("step", 100_000)
    os.kill(puppet.pid, signal.SIGSTOP)
    assert row_of(once(lab), "step")["count"] == "100,000"
    os.kill(puppet.pid, signal.SIGCONT)
    lab.finish(puppet.process)
    assert lab.report().counts["step"] == 100_000


@pytest.mark.parametrize("words, status, message", [
    ([], 1, "start one with: lapse run"),
    (["2147483647"], 1, "there is no process 2147483647"),
    (["radio"], 2, "the process id is 'radio'"),
    (["1", "2"], 2, "takes one process id"),
    (["--interval", "0"], 2, "from 10 ms to a day"),
    (["--interval", "soon"], 2, "a time such as"),
    (["--count", "0"], 2, "a whole number"),
    (["--sort", "speed"], 2, "p99, max or name"),
    (["--view", "tree"], 2, "spans, misses or threads"),
    (["--bacth"], 2, "did you mean --batch?"),
])
def test_a_mistake_names_its_cure(lab, words, status, message):
    done = lab.run(lab.lapse, "top", *words, status=status, start_new_session=True)
    assert message in done.stderr and done.stdout == ""


def test_help_has_examples(lab):
    assert "Examples:\n  lapse top\n" in lab.run(lab.lapse, "top", "--help").stdout


# ---- The screen ----


def test_keys_sort_fold_filter_and_help(puppet, terminal):
    grow_tree(puppet)
    terminal.start()
    terminal.lists("frame", "  often", "  seldom", "setup")
    terminal.press("Left")
    assert table(terminal.lists("+ frame", "setup"))[0]["remark"] == "2 folded"
    terminal.press("Right", "/", "f", "r", "x", "BSpace", "Enter", "S", "S")
    assert "Filter: fr " in terminal.lists("frame", "  seldom", "  often")
    terminal.press("Escape")
    terminal.shows("/ filter")
    terminal.press("s", "t")
    terminal.lists("frame", "often", "seldom", "setup")
    terminal.press("t", "-")
    terminal.lists("+ frame", "setup")
    terminal.press("?")
    terminal.shows("fold or unfold all")
    terminal.press("q", "+")
    terminal.lists("frame", "  often", "  seldom", "setup")
    terminal.quit()


def test_the_cursor_and_folds_stay_with_their_rows_as_the_order_changes(puppet, terminal):
    grow_tree(puppet)
    puppet.add("a")
    terminal.start("--sort", "name")
    terminal.lists("a", "frame", "  often", "  seldom", "setup")
    terminal.press("Down", "Enter")
    terminal.lists("a", "+ frame", "setup")
    puppet.add("b")
    terminal.press("Space")
    terminal.lists("a", "b", "+ frame", "setup")
    terminal.press("Enter")
    terminal.lists("a", "b", "frame", "  often", "  seldom", "setup")


def test_a_long_list_scrolls_and_survives_any_size(puppet, terminal):
    for number in range(40):
        puppet.add(f"row{number:02}")
    terminal.start("--sort", "name", size=(100, 15))
    assert "row09" in terminal.shows("1-10 of 41")
    terminal.press("NPage", "NPage")
    assert "row20" in terminal.shows("12-21 of 41")
    terminal.press("End")
    assert "setup" in terminal.shows("32-41 of 41")
    terminal.resize(40, 8)
    text = terminal.shows("38-41 of 41")
    assert "max" in text and "mean" not in text and "setup" in text
    for columns, lines in (2, 1), (7, 2):
        terminal.resize(columns, lines)
        terminal.press("2", "3", "?", "q", "1")
        terminal.shows(lambda text: text.startswith("Program"[:columns - 1]))
    terminal.resize(160, 50)
    assert len(table(terminal.shows(lambda text: "mean" in text and "q quit" in text))) == 41
    terminal.quit()


def test_names_keep_in_line_and_cannot_reach_the_terminal(lab, puppet, terminal):
    puppet.add("1 \x1b[2J\x07\x02\udcff")
    puppet.add("2 " + "解码" * 40 + "é")
    puppet.add("_ZN5radio7DecoderISt6vectorIfSaIfEEE14decode_symbolsEv")
    assert "1 \\x1b[2J\\x07\\x02\\xff" in once(lab)
    terminal.start("--sort", "name", size=(100, 24))
    text = terminal.shows("q quit")
    escaped, wide, long, _ = names(text)
    assert escaped.startswith("1 \\x1b") and "Program" in text
    assert re.fullmatch(r"2 解码.*\.\.\..*解码é", wide) and re.fullmatch(r"radio::.*\.\.\..*symbols\(\)", long)
    assert all(98 <= columns_of(line) <= 100 for line in text.splitlines() if wide in line or long in line)
    terminal.press("/", "码", "Enter")
    terminal.lists(wide)


@pytest.mark.parametrize("env, coloured", [([], True), (["NO_COLOR=1"], False)])
def test_a_miss_stands_out_even_when_folded_away(puppet, terminal, env, coloured):
    puppet.add("calm")
    puppet.tell("begin", "frame")
    puppet.add("slot", 1, MS)
    puppet.tell("end")
    terminal.start("--sort", "name", env=env)
    terminal.shows("slot")
    terminal.press("-")
    terminal.lists("calm", "+ frame", "setup")
    text = terminal.text("-e")
    alert = r"\x1b\[31m" if coloured else r"\x1b\[(\d;)*4m"
    assert re.search(alert + r"(\x1b\[\d+m)*\+ frame", text)
    assert not re.search(alert + r"(\x1b\[\d+m)*setup", text)
    assert bool(re.search(r"\x1b\[[34][0-7]m", text)) == coloured


def test_a_program_is_picked_from_the_list(lab, terminal):
    first, second = Puppet(lab), Puppet(lab)
    second.add("only in the second")
    terminal.start()
    assert [row["pid"] for row in table(terminal.shows("Enter watch"))] == [str(first.pid), str(second.pid)]
    terminal.press("Down", "Enter")
    terminal.shows("only in the second")
    terminal.press("l", "Up", "Enter")
    assert names(terminal.shows(f"{first.pid}, running")) == ["setup"]
    terminal.quit()


def test_it_waits_for_a_program_and_keeps_its_figures_when_it_is_killed(lab, terminal):
    terminal.start(interval="50ms")
    terminal.shows("No program of yours is recording")
    puppet = Puppet(lab)
    terminal.shows(f"{puppet.pid}, running")
    puppet.add("step", 12)
    lab.kill(puppet.process)
    text = terminal.shows(lambda text: "killed" in text and "the whole run" in text)
    assert row_of(text, "step")["count"] == "12"
    terminal.quit()


@pytest.mark.parametrize("ending, status", [(None, 0), (signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_the_terminal_is_restored(lab, puppet, terminal, ending, status):
    terminal.start()
    assert "earlier text" not in terminal.shows("q quit")
    if ending:
        os.kill(int((lab.folder / "pid").read_text()), ending)
    else:
        terminal.press("q")
    text = terminal.shows(f"status {status}")
    assert "earlier text" in text and "q quit" not in text
    before, after = (lab.folder / "modes").read_text().split()
    assert before == after
    assert terminal.tmux("display-message", "-p", "#{cursor_flag} #{alternate_on}") == "1 0\n"


@pytest.mark.parametrize("env", [["-u", "TERM"], ["TERM=dumb"], ["TERM=unheard-of"]], ids=["none", "dumb", "unknown"])
def test_a_terminal_that_cannot_show_a_screen_gets_plain_text(lab, puppet, terminal, env):
    terminal.start(env=env, interval="100ms")
    terminal.shows("setup")
    lab.finish(puppet.process)
    assert "exited with status 0" in terminal.shows("\nstatus 0")
    (note,) = terminal.errors().splitlines()
    assert "so here is plain text" in note
