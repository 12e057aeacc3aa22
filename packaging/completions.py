"""The tables in the completions for each shell. The code that uses them is in templates/."""

import re
import shlex

from interface import Command, Option


def bash(commands: list[Command]) -> dict[str, list[str]]:
    subcommands, values = [], []
    for command in commands:
        options = " ".join(f"--{option.name}" for option in command.options)
        actions = f" actions='{' '.join(action.term for action in command.actions)}'" * bool(command.actions)
        subcommands.append(f"{command.name}) operands={command.operands} options='{options}'{actions} ;;")
        for option in command.options:
            if option.value:
                patterns = " | ".join(f"{command.name}:{spelling}" for spelling in option.spellings)
                values.append(f"{patterns}) values='{'PATH' if option.takes_path else ' '.join(option.choices)}' ;;")
    return {"NAMES": [f"local names='{' '.join(command.name for command in commands)}'"],
            "COMMANDS": subcommands, "VALUES": values}


def zsh_option(option: Option) -> list[str]:
    def plain(text: str) -> str:
        return re.sub(r"[][:\\]", r"\\\g<0>", text)

    action = "_files" if option.takes_path else f"({' '.join(option.choices)})" if option.choices else " "
    value = f":{plain(option.value)}:{action}" * bool(option.value)
    # Any option may be given again.
    return [shlex.quote(f"*{spelling}{('=' if spelling[1] == '-' else '+') * bool(value)}[{plain(option.gist)}]{value}")
            for spelling in option.spellings]


def zsh(commands: list[Command]) -> dict[str, list[str]]:
    lines = []
    for command in commands:
        lines += [f"{command.name})", f"    operands={command.operands}", "    specs=("]
        lines += [f"        {spec}" for option in command.options for spec in zsh_option(option)] + ["    )"]
        if command.actions:
            described = (shlex.quote(f"{action.term}:{action.meaning}") for action in command.actions)
            lines += ["    actions=(", *(f"        {action}" for action in described), "    )"]
        lines.append("    ;;")
    return {"NAMES": [shlex.quote(f"{command.name}:{command.summary}") for command in commands], "COMMANDS": lines}


def fish(commands: list[Command]) -> dict[str, list[str]]:
    lines = []
    for command in commands:
        complete = f"complete -c lapse -n '__lapse_takes_options {command.name}'"
        lines += ["", f"complete -c lapse -n __lapse_needs_command -a {command.name} -d {shlex.quote(command.summary)}"]
        for option in command.options:
            value = " -r -F" if option.takes_path else " -x" * bool(option.value)
            choices = f" -a '{' '.join(option.choices)}'" * bool(option.choices)
            letter = f" -s {option.letter}" * bool(option.letter)
            lines.append(f"{complete}{letter} -l {option.name}{value}{choices} -d {shlex.quote(option.gist)}")
        if command.operands != "nothing":
            lines.append(f"complete -c lapse -n '__lapse_in {command.name}' -a '(__lapse_{command.operands})'")
        lines += [f"complete -c lapse -n __lapse_needs_action -a {action.term} -d {shlex.quote(action.meaning)}"
                  for action in command.actions]
    (run,) = [command for command in commands if command.operands == "program"]
    valued = " ".join(spelling for option in run.options if option.value for spelling in option.spellings)
    return {"VALUED": [f"set -l valued {valued}"], "COMMANDS": lines}
