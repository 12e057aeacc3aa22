"""The parts of the man page that come from the command's help."""

import re

from interface import Command, Entry, Option


def escaped(text: str) -> str:
    for plain, escape in [("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga")]:
        text = text.replace(plain, escape)
    return r"\&" + text if text.startswith(".") else text


def sentences(text: str) -> list[str]:
    marked = re.sub(r"\\\(ga(.*?)\\\(ga", r"\\fB\1\\fR", escaped(text))
    return re.split(r"(?<=[a-z)]\.) (?=[A-Z])", marked)


def as_typed(term: str) -> str:
    """What is typed as it stands is bold, and what stands for something else is in italics."""
    def styled(word: re.Match[str]) -> str:
        return rf"\f{'I' if word[0].isupper() else 'B'}{escaped(word[0])}\fR"

    return re.sub(r"[-\w]+", styled, term)


def item(term: str, meaning: str) -> list[str]:
    return [".TP", as_typed(term), *sentences(meaning)]


def meaning_of(entry: Entry, options: list[Option]) -> str:
    """Spells out a list of values that the help cuts short."""
    if entry.meaning.endswith("..."):
        (option,) = [option for option in options if f"--{option.name} " in entry.term]
        return entry.meaning[:-3] + ", ".join(word for word in option.choices
                                              if not re.search(rf"\b{word}\b", entry.meaning))
    return entry.meaning


def section(command: Command) -> list[str]:
    lines = [f'.SS "lapse {command.name}"', "\n.br\n".join(map(as_typed, command.usages))]
    for block in command.blocks:
        if isinstance(block, str):
            lines += [".PP", *sentences(block)]
        else:
            lines += [line for entry in block for line in item(entry.term, meaning_of(entry, command.options))]
    return [*lines, ".PP", "Examples:", ".RS 2", ".EX", *map(escaped, command.examples), ".EE", ".RE"]


def variables(run: Command, names: list[str]) -> list[str]:
    lines = []
    for option in run.options:
        name = "LAPSE_" + option.name.upper().replace("-", "_")
        if name in names:
            lines += [".TP", rf"\fB{name}\fR={as_typed(option.value or '1')}", "as " + as_typed(f"--{option.name}")]
    return lines


def parts(commands: list[Command], variable_names: list[str]) -> dict[str, list[str]]:
    (run,) = [command for command in commands if command.name == "run"]
    return {
        "SUMMARIES": [line for command in commands for line in item(command.name, command.summary)],
        "COMMANDS": [line for command in commands for line in section(command)],
        "VARIABLES": variables(run, variable_names),
    }
