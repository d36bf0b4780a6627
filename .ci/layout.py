#!/usr/bin/env python3
"""Checks the layout of the source tree, and prints each offence as `file:line: reason`.

Includes run one way between folders, no folder is too large, only arch/ knows x86-64, and the
runner's files do not call each other in a cycle. The last check reads the objects of a build.
"""

import argparse
import os
import re
import subprocess
import sys
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# For each folder that has subfolders, their order: one may include only those before it. "." is
# the folder's own files, which come last unless they are listed. Neither of "a|b" may include the
# other.
ORDER = {
    "": "include abi runtime support binary translator runner commands",
    "include": "ptap",
    "abi": ". user|kernel",
    "runtime": "host core regex maps stacks library system_calls values user|kernel",
    "runtime/stacks": ". languages",
    "runtime/kernel": "run processes library handlers stepping probes",
    "support": ". proc|install",
    "binary": "elf kernel dwarf unwind values search conventions index",
    "translator": "core syntax regex semantics probes values emit",
    "translator/probes": ". kernel",
    "runner": "link session roster binding joining patch codecache helper ptrace|kernel "
    "front fleet",
    "runner/patch": "code plan object mapping",
    "runner/ptrace": "threads space patching codecache signals syscalls remote events attach",
    "runner/front": "names results views snapshots http output control procfs",
    "commands": "ptap|ptap-ctl|ptap-test",
    "commands/ptap": "module",
}

# The layer of which each folder of arch/NAME/, or of arch/NAME/include/machine/, is a part. Such a
# folder may include all that its layer may, and the whole layer may include its machine/ headers.
MACHINE_LAYERS = {
    "abi": "abi",
    "runtime": "runtime",
    "runtime/user": "runtime/user",
    "runtime/kernel": "runtime/kernel",
    "binary": "binary",
    "translator": "translator",
    "session": "runner/session",
    "patch": "runner/patch",
    "codecache": "runner/codecache",
    "helper": "runner/helper",
    "ptrace": "runner/ptrace",
    "kernel": "runner/kernel",
}

MOST_FILES = 30
WITHOUT_CYCLES = "runner"
NOT_PRODUCT = re.compile(r"testsuite|bench|docs|examples|debian|build.*|autom4te\.cache|\..*")
SOURCE_SUFFIXES = (".c", ".h", ".S")
OTHER_SUFFIXES = (".stp", ".stpm", ".mk")

# Users copy this header into their own programs, so it must hold every architecture's code.
KNOWS_MACHINES = "include/ptap/trace.h"

X86_ONLY_CALLS = """
    _sysctl access alarm arch_prctl chmod chown creat dup2 epoll_create epoll_wait eventfd fork
    futimesat get_thread_area getdents getpgrp inotify_init ioperm iopl lchown link lstat mkdir
    mknod modify_ldt open pause pipe poll readlink rename rmdir select set_thread_area signalfd
    stat symlink sysfs time unlink uselib ustat utime utimes vfork
""".split()


def word(pattern: str) -> str:
    """Matches in either case, alone or as a part of a name that has underscores."""
    return rf"(?i:(?<![a-z0-9])(?:{pattern})(?![a-z0-9]))"


X86_PATTERNS = {
    "the architecture": r"(?i:x86|amd64)|" + word("i386|ia32|x32"),
    "its decoder": r"(?i:zydis|zyan)",
    "a register": word(r"[re](?:[a-d]x|[sd]i|[sbi]p|flags)|r(?:[89]|1[0-5])d?|[xyz]mm\d*|x87")
    + "|"
    + word("gs|[fg]s_?base")
    + r"|regs(?:->|\.)(?:orig_ax|[a-d]x|[sd]i|[bi]p|cs)\b",
    "an instruction": word("int3|endbr(?:64)?|rdtscp?|f?xsave|lahf|sahf|pushfq?|0xcc")
    + "|"
    + word("sse[2-4]|avx[0-9]*")
    + "|(?<!^function )"  # SystemTap has a function cpuid(), which is an old name for cpu().
    + word("cpuid"),
    "a system call": rf"\b(?:SYS|__NR)_(?:{'|'.join(X86_ONLY_CALLS)})\b|\barch_prctl\b",
    # An empty template only hides a value from the compiler.
    "inline assembly": r'\b(?:__asm__|__asm|asm)\b[\w ]*\((?!""\s*[:)])',
    "the page size": r"(?i:page.*\b(?:4096|0x1000)\b|\b(?:4096|0x1000)\b.*page)"
    + r"|(?i:~ ?(?:\(\w+\))?(?:4095|0xfff)[ul]*\b|% 4096\b|& 4095\b)",
}
X86 = {what: re.compile(pattern) for what, pattern in X86_PATTERNS.items()}

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
# A tapset's /** comments */ are the text of its manual page, and documentation may name a machine.
REFERENCE = re.compile(r"^/\*\*.*?\*/", re.DOTALL | re.MULTILINE)
MACHINE_FOLDER = re.compile(r"arch/[^/]+/(?:include/machine/)?(.+)")

Tree = dict[str, list[str]]  # the lines of each file
Graph = dict[str, dict[str, str]]  # for each file, those that it uses, with one symbol of each


class Offence(NamedTuple):
    file: str
    line: int
    reason: str


def read_tree(root: Path) -> Tree:
    return {
        str(path.relative_to(root)): path.read_text(errors="replace").split("\n")
        for top in sorted(root.iterdir())
        if top.is_dir() and not NOT_PRODUCT.fullmatch(top.name)
        for path in sorted(top.rglob("*"))
        if path.suffix in SOURCE_SUFFIXES + OTHER_SUFFIXES
    }


def sources(tree: Tree) -> list[str]:
    return [file for file in tree if file.endswith(SOURCE_SUFFIXES)]


def is_machine_file(file: str) -> bool:
    return file.startswith("arch/")


def rank(parent: str, name: str) -> int | None:
    """Where a subfolder, or ".", stands in its parent's order."""
    order = [*ORDER.get(parent, "").split(), "."]
    return next((index for index, names in enumerate(order) if name in names.split("|")), None)


def layer_of(file: str) -> list[str] | None:
    """The path of the folder that a file counts as a part of, or None if the tables lack it."""
    folder = os.path.dirname(file)
    if machine := MACHINE_FOLDER.fullmatch(folder):
        if machine[1] not in MACHINE_LAYERS:
            return None
        folder = MACHINE_LAYERS[machine[1]]
    parts = folder.split("/")
    is_known = all(rank("/".join(parts[:at]), part) is not None for at, part in enumerate(parts))
    return parts if is_known else None


def may_include(file: str, header: str) -> bool:
    ours, theirs = layer_of(file), layer_of(header)
    if ours is None or theirs is None:
        return True  # check_folders() reports it.
    for at, (our, their) in enumerate(zip([*ours, "."], [*theirs, "."])):
        if our == their:
            continue
        if (our == "." and is_machine_file(file)) or (their == "." and is_machine_file(header)):
            return True
        parent = "/".join(ours[:at])
        return (rank(parent, their) or 0) < (rank(parent, our) or 0)
    return True


def check_folders(tree: Tree) -> Iterator[Offence]:
    counts = Counter(os.path.dirname(file) for file in sources(tree))
    for folder, count in counts.items():
        first = next(file for file in sources(tree) if os.path.dirname(file) == folder)
        if layer_of(first) is None:
            yield Offence(first, 1, f"the folder {folder}/ is not in the tables of .ci/layout.py")
        if count > MOST_FILES:
            yield Offence(first, 1, f"{folder}/ has {count} source files; the most is {MOST_FILES}")


def check_includes(tree: Tree) -> Iterator[Offence]:
    machines = sorted({file.split("/")[1] for file in tree if is_machine_file(file)})
    for file in sources(tree):
        for number, line in enumerate(tree[file], 1):
            if not (include := INCLUDE.match(line)):
                continue
            name = include[1]
            paths = [name, os.path.normpath(os.path.join(os.path.dirname(file), name))]
            by_path = [path for path in paths if path in tree]
            by_machine = [f"arch/{machine}/include/{name}" for machine in machines]
            if not is_machine_file(file) and any(map(is_machine_file, [name, *by_path])):
                yield Offence(file, number, f"includes {name} by its path, not through machine/")
            elif not all(may_include(file, path) for path in by_path + by_machine if path in tree):
                yield Offence(file, number, f"includes {name}, against the order of the folders")


def check_machine_names(tree: Tree) -> Iterator[Offence]:
    for file, lines in tree.items():
        if is_machine_file(file) or file == KNOWS_MACHINES:
            continue
        if X86["the architecture"].search(file):
            yield Offence(file, 1, "is named for x86-64, but lies outside arch/")
        if file.startswith("tapset/"):
            code = REFERENCE.sub(lambda text: "\n" * text[0].count("\n"), "\n".join(lines))
            lines = code.split("\n")
        for number, line in enumerate(lines, 1):
            for what, pattern in X86.items():
                if found := pattern.search(line):
                    yield Offence(file, number, f"names x86-64 outside arch/: {what} ({found[0]})")
                    break


def object_of(build: Path, file: str) -> Path | None:
    """The runtime's objects have a suffix of their own."""
    paths = (build / Path(file).with_suffix(suffix) for suffix in (".o", ".module.o"))
    return next((path for path in paths if path.exists()), None)


def compiled_files(tree: Tree) -> dict[str, list[str]]:
    """By top-level folder. Those of arch/ count with their layer."""
    groups: dict[str, list[str]] = {}
    for file in tree:
        if file.endswith((".c", ".S")):
            groups.setdefault((layer_of(file) or file.split("/"))[0], []).append(file)
    return groups


def read_calls(build: Path, files: list[str]) -> Graph:
    """Taking a function's address, or using a variable, counts as a call."""
    objects = {str(path): file for file in files if (path := object_of(build, file))}
    graph: Graph = {file: {} for file in objects.values()}
    if not objects:
        return graph
    command = ["nm", "--portability", "--print-file-name", "--extern-only", *objects]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    definers, uses = {}, []
    for line in listing.splitlines():
        name, rest = line.rsplit(": ", 1)
        symbol, kind = rest.split()[:2]
        if kind in "Uwv":
            uses.append((objects[name], symbol))
        else:
            definers[symbol] = objects[name]
    for file, symbol in uses:
        if symbol in definers:
            graph[file].setdefault(definers[symbol], symbol)
    return graph


def routes_from(graph: Graph, start: str) -> dict[str, list[str]]:
    """The shortest chain of calls to each file that can be reached: to `start` too, in a cycle."""
    routes: dict[str, list[str]] = {}
    waiting = deque([[start]])
    while waiting:
        route = waiting.popleft()
        for callee in graph[route[-1]]:
            if callee not in routes:
                routes[callee] = [*route, callee]
                waiting.append(routes[callee])
    return routes


def largest_cycle(graph: Graph) -> int:
    """The most files of which each calls every other, directly or not."""
    reached = {file: routes_from(graph, file) for file in graph}
    return max((sum(file in reached[other] for other in reached[file]) for file in graph), default=0)


def is_for_other_machine(build: Path, file: str) -> bool:
    if file == "runner/absent.c":  # It takes the place of the rest, under configure --target.
        return True
    return is_machine_file(file) and not any(build.glob(f"arch/{file.split('/')[1]}/*/*.o"))


def check_cycles(tree: Tree, build: Path) -> Iterator[Offence]:
    files = compiled_files(tree).get(WITHOUT_CYCLES, [])
    files = [file for file in files if not is_for_other_machine(build, file)]
    graph = read_calls(build, files)
    for file in files:
        if file not in graph:
            yield Offence(file, 1, f"has no object in {build}, so its calls cannot be checked")
        elif cycle := routes_from(graph, file).get(file):
            symbol = graph[file][cycle[1]]
            use = re.compile(rf"\b{re.escape(symbol)}\b")
            number = next((at for at, line in enumerate(tree[file], 1) if use.search(line)), 1)
            yield Offence(file, number, f"uses {symbol}, in a call cycle: {' > '.join(cycle)}")


def print_figures(tree: Tree, build: Path) -> None:
    for folder, files in compiled_files(tree).items():
        if graph := read_calls(build, files):
            print(f"largest call cycle in {folder}/: {largest_cycle(graph)} of {len(graph)} files")
    lines = {(offence.file, offence.line) for offence in check_machine_names(tree)}
    files = sorted({file for file, _ in lines})
    print(f"x86-64 outside arch/: {len(lines)} lines in {len(files)} files")
    folder, count = Counter(os.path.dirname(file) for file in sources(tree)).most_common(1)[0]
    print(f"largest folder: {folder}/, with {count} source files")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figures", action="store_true", help="print a summary, and check nothing")
    parser.add_argument("--build", type=Path, help="the build folder (default: build in the tree)")
    parser.add_argument("tree", type=Path, nargs="?", default=Path(__file__).parent.parent)
    arguments = parser.parse_args()
    tree, build = read_tree(arguments.tree), arguments.build or arguments.tree / "build"
    if arguments.figures:
        print_figures(tree, build)
        return 0
    offences = [
        *check_folders(tree),
        *check_includes(tree),
        *check_machine_names(tree),
        *check_cycles(tree, build),
    ]
    for offence in sorted(offences):
        print(f"{offence.file}:{offence.line}: {offence.reason}")
    return 1 if offences else 0


if __name__ == "__main__":
    sys.exit(main())
