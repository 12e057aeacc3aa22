"""Writes the man page and the completions from the templates and a built command.

The results are committed, since a build may have no Python, no way to run the command, or not every subcommand.
"""

import argparse
import pathlib
import re

import completions
import interface
import man_page

HERE = pathlib.Path(__file__).resolve().parent


def filled(name: str, parts: dict[str, list[str]]) -> str:
    def indented(slot: re.Match[str]) -> str:
        return "\n".join(slot[1] + line for line in parts[slot[2]])

    template = (HERE / "templates" / name).read_text()
    notice = f"Made by scripts/refresh from packaging/templates/{name} and the command's help."
    return re.sub(r"^( *)@([A-Z]+)@$", indented, template.replace("@NOTICE@", notice), flags=re.M)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lapse", type=pathlib.Path)
    parser.add_argument("--into", type=pathlib.Path, default=HERE / "generated")
    arguments = parser.parse_args()

    commands = interface.read_commands(arguments.lapse)
    variables = re.findall(r'"(LAPSE_\w+)"', (HERE.parent / "lib/runtime/variables.h").read_text())
    files = {"lapse.1": man_page.parts(commands, variables), "lapse.bash": completions.bash(commands),
             "lapse.zsh": completions.zsh(commands), "lapse.fish": completions.fish(commands)}
    for name, parts in files.items():
        (arguments.into / name).write_text(filled(name, parts))


if __name__ == "__main__":
    main()
