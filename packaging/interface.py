"""Learns the subcommands, their options and the options' values from the command itself."""

import dataclasses
import pathlib
import re
import subprocess

ENTRY = re.compile(r"  (\S+(?: \S+)*)  +(.*)")
# The values that may be one of a few words. If they are, the command lists them when it is given another.
WORD_VALUES = ["MODE", "KEY", "GROUP", "VIEW", "FIGURE", "UNIT", "NAME"]
# What a subcommand checks before it comes to the option that is being tried.
PREREQUISITES = {("export", "table"): ["--format", "csv"], ("export", "time-unit"): ["--format", "kokkos-csv"]}


@dataclasses.dataclass
class Entry:
    """A row of a list in the help."""
    term: str
    meaning: str

    @property
    def gist(self) -> str:
        return re.split(r"; |\. | \(default", self.meaning)[0]


@dataclasses.dataclass
class Option:
    name: str
    letter: str
    value: str
    gist: str
    choices: list[str]

    @property
    def spellings(self) -> list[str]:
        return [f"-{self.letter}"] * bool(self.letter) + [f"--{self.name}"]

    @property
    def takes_path(self) -> bool:
        return self.value in ("FILE", "PATH")


@dataclasses.dataclass
class Command:
    name: str
    summary: str
    usages: list[str]
    blocks: list[str | list[Entry]]  # paragraphs and lists, in order
    examples: list[str]
    options: list[Option]
    actions: list[Entry]

    @property
    def operands(self) -> str:
        """What the words after the options are: program, action, profile, pid or nothing."""
        rest = re.sub(r"\[-[^]]*\]", "", self.usages[0])
        kinds = [("PROGRAM", "program"), ("ACTION", "action"), ("FILE|BASE", "profile"), ("PID", "pid")]
        return next((kind for pattern, kind in kinds if re.search(pattern, rest)), "nothing")


def run(lapse: pathlib.Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    # With none of the user's LAPSE_* variables.
    return subprocess.run([lapse, *arguments], env={"LC_ALL": "C"}, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True)


def read_entries(lines: list[str]) -> list[Entry]:
    entries: list[Entry] = []
    for line in lines:
        if match := ENTRY.fullmatch(line):
            entries.append(Entry(match[1], match[2]))
        elif line.startswith("   ") and entries:
            entries[-1].meaning += " " + line.strip()
        else:
            raise ValueError(f"this line of the help needs two spaces between a term and its meaning: {line}")
    return entries


def read_choices(lapse: pathlib.Path, command: str, option: str) -> list[str]:
    # The operand is never looked at, and will do as a program, a file or a process id.
    complaint = run(lapse, command, *PREREQUISITES.get((command, option), []), f"--{option}", "?", "1").stderr
    listed = re.search(rf"--{option} is '\?', but must be (.*)", complaint)
    if not listed:
        raise ValueError(f"lapse {command} --{option} does not list its values, but says: {complaint}")
    return re.split(", | or ", listed[1])


def read_options(lapse: pathlib.Path, command: str, entry: Entry) -> list[Option]:
    return [Option(name, letter, value, entry.gist, read_choices(lapse, command, name) if value in WORD_VALUES else [])
            for letter, name, value in re.findall(r"(?:-(\w), )?--([\w-]+)(?: ([^-\s]\S*))?", entry.term)]


def read_command(lapse: pathlib.Path, name: str, summary: str) -> Command:
    done = run(lapse, name, "--help")
    if done.returncode != 0:
        raise ValueError(f"this takes a build with every subcommand: {done.stderr}")
    usage, *paragraphs = done.stdout.split("\n\n")
    command = Command(name, summary, re.findall("lapse .*", usage), [], [], [], [])
    for lines in map(str.splitlines, paragraphs):
        if lines[0].startswith("Example"):
            command.examples = [line[2:] for line in lines[1:]]
            continue
        if prose := [line for line in lines if not line.startswith(" ")]:
            command.blocks.append(" ".join(prose))
        if entries := read_entries(lines[len(prose):]):
            command.blocks.append(entries)
        for entry in entries:
            if entry.term.startswith("-"):
                command.options += read_options(lapse, name, entry)
            elif command.operands == "action":
                command.actions += [Entry(word, entry.gist) for word in re.findall("[a-z]+", entry.term)]
    command.options.append(Option("help", "h", "", "show the options, with examples", []))
    return command


def read_commands(lapse: pathlib.Path) -> list[Command]:
    listed = re.findall(r"^  ([a-z]+)  +(.*)", run(lapse, "--help").stdout, re.M)
    return [read_command(lapse, name, summary) for name, summary in listed]
