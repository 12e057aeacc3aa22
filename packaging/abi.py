"""Checks what built programs rely on against abi.txt, or writes that file anew.

The ABI is a set of facts, one a line. A break is a fact that no longer holds. abidw reads the types. abidiff is not
used to compare them: once it is told that a struct may grow, it passes any other change to that struct as well.
"""

import argparse
import pathlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from xml.etree import ElementTree

SOURCE = pathlib.Path(__file__).resolve().parents[1]
BASELINE = SOURCE / "packaging/generated/abi.txt"
HEADING = "# Made by scripts/refresh. A line may be added, but after a release none may change or go.\n"

INCLUDE_FOLDERS = ["include", "lib", "compat/time_meas/include", "compat/wb/include"]
# The last two have the tables through which copies of different releases call each other.
HEADERS = ["lapse/lapse.h", "lapse/device.h", "lapse/job.h", "lapse/llm.h", "time_meas.h", "libwb/wbTimer.h",
           "runtime/service.h", "record/device.h"]
TABLES = ["service", "device_calls"]
# Besides those whose first member is their size.
GROWING = ["lapse_impl_calls", "device_calls"]
# Limits and the version may change.
CONSTANT = re.compile(r'^#define (?!LAPSE_VERSION|\w*_MAX_)((?:LAPSE|CPUMEAS|TIMESTAT)_\w+) (\d\w*|".*"|UINT64_MAX)$',
                      re.M)


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


class Types:
    """Spells abidw's types without their typedefs, so that renaming one is no break and redefining one is."""

    def __init__(self, corpus: ElementTree.Element) -> None:
        self.by_id = {node.attrib["id"]: node for node in corpus.iter() if "id" in node.attrib}

    def of(self, user: ElementTree.Element) -> str:
        node = self.by_id[user.attrib["type-id"]]
        if node.tag == "typedef-decl":
            return self.of(node)
        if node.tag == "qualified-type-def":
            return self.of(node) + " const" * ("const" in node.attrib)
        if node.tag == "pointer-type-def":
            return self.of(node) + "*"
        if node.tag == "array-type-def":
            return self.of(node) + "".join(f"[{bound.attrib['length']}]" for bound in node.findall("subrange"))
        if node.tag == "function-type":
            parameters = (self.of(one) if "type-id" in one.attrib else "..." for one in node.findall("parameter"))
            return f"{self.of(node.findall('return')[0])}({', '.join(parameters)})"
        return node.attrib["name"]

    def layout(self, struct: ElementTree.Element) -> Iterator[str]:
        name, members = struct.attrib["name"], struct.findall("data-member")
        for member in members:
            offset = int(member.get("layout-offset-in-bits", 0)) // 8
            yield f"member {name}.{member[0].attrib['name']} at {offset}: {self.of(member[0])}"
        if members and name not in GROWING and members[0][0].attrib["name"] != "size":
            yield f"size {name} = {int(struct.attrib['size-in-bits']) // 8}"


def header_facts(source: pathlib.Path, names: list[str]) -> set[str]:
    """The types of these exported names and all that they lead to, and the constants."""
    options = ["-D_GNU_SOURCE", *(f"-I{source / folder}" for folder in INCLUDE_FOLDERS)]
    with tempfile.TemporaryDirectory() as folder:
        probe, library = pathlib.Path(folder, "probe.c"), pathlib.Path(folder, "probe.so")
        probe.write_text("".join([*(f"#include <{header}>\n" for header in HEADERS),
                                  *(f"struct {table} *table_{table};\n" for table in TABLES),
                                  *(f"__typeof__({name}) *probe_{name};\n" for name in names)]))
        output_of("gcc", *options, "-g", "-shared", "-fPIC", probe, "-o", library)
        corpus = ElementTree.fromstring(output_of("abidw", library))
        macros = output_of("gcc", *options, "-E", "-dM", probe)

    types = Types(corpus)
    facts = {f"constant {name} = {value}" for name, value in CONSTANT.findall(macros)}
    for variable in corpus.findall("abi-instr/var-decl"):
        if variable.attrib["name"].startswith("probe_"):
            facts.add(f"type {variable.attrib['name'].removeprefix('probe_')}: {types.of(variable)[:-1]}")
    for node in corpus.iter():
        if node.get("filepath", "").startswith(str(source)):
            if node.tag in ("class-decl", "union-decl"):
                facts.update(types.layout(node))
            facts.update(f"constant {one.attrib['name']} = {one.attrib['value']}" for one in node.findall("enumerator"))
    return facts


def exports(build: pathlib.Path) -> dict[str, list[str]]:
    """The versioned names that each shared object exports, by the name under which it is loaded."""
    files = [*build.glob("lib*/**/lapse/*.so"), *build.glob("lib*/**/liblapse*.so.?")]
    # An absolute symbol only names a version.
    return {file.name: re.findall(r"^(\S+) [^A] ", output_of("nm", "-D", "--defined-only", "-P", file), re.M)
            for file in files}


def facts_of(source: pathlib.Path, exported: dict[str, list[str]]) -> set[str]:
    linked = [name.split("@")[0] for file, names in exported.items() if not file.endswith(".so") for name in names]
    symbols = {f"export {file} {name}" for file, names in exported.items() for name in names}
    return symbols | header_facts(source, linked)


def is_of_unbuilt_part(fact: str, exported: dict[str, list[str]], build: pathlib.Path) -> bool:
    kind, subject = fact.split()[:2]
    if fact.endswith(" ompt_start_tool"):
        return "LAPSE_OMP_TOOLS_HEADER-NOTFOUND" in (build / "CMakeCache.txt").read_text()
    # A library that programs link to is never optional: if it is gone, its soname has changed.
    return kind == "export" and subject.endswith(".so") and subject not in exported


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path)
    parser.add_argument("--source", type=pathlib.Path, default=SOURCE, help="where the headers are")
    parser.add_argument("--refresh", action="store_true", help="record what was added")
    parser.add_argument("--accept-breaks", action="store_true", help="with --refresh, also forget what broke")
    arguments = parser.parse_args()

    exported = exports(arguments.build)
    if not exported:
        sys.exit(f"{arguments.build} has none of lapse's libraries; build it first")
    promised = set(BASELINE.read_text().splitlines()[1:])
    facts = facts_of(arguments.source.resolve(), exported)
    unchecked = {fact for fact in promised - facts if is_of_unbuilt_part(fact, exported, arguments.build)}
    broken = promised - facts - unchecked
    # These go into other people's programs, where a stray name can replace one of theirs.
    strays = {fact for fact in facts - promised if re.match(r"export \S+ (?!lapse_)", fact)}

    for file in sorted({fact.split()[1] for fact in unchecked}):
        print(f"not checked, since it was not built whole: {file}")
    for fact in sorted(broken):
        print(f"no longer true: {fact}")
    if arguments.refresh and (arguments.accept_breaks or not broken):
        BASELINE.write_text(HEADING + "".join(f"{fact}\n" for fact in sorted(facts | unchecked)))
        return 0
    for fact in sorted(strays):
        print(f"new, and not named lapse_*: {fact}")
    if broken or strays:
        print("If this is meant, run: scripts/refresh" + " --accept-breaks" * bool(broken))
    return 1 if broken or strays else 0


if __name__ == "__main__":
    sys.exit(main())
