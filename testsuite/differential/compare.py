"""compare.py SEED PATTERN: tries each build whose name matches the pattern, and prints TAP.

It works in the current folder, and leaves there the files of each build that fails. The seed and a
build's name decide its program and its options.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from builds import Build, matrix
from program import Function, Program
from script import UNAVAILABLE, Script, write_script

# The least share of values that must be available: in any one build, and in all of a language's
# if there are several. Unoptimised C and C++ must have every value.
SEVERAL = 3
FLOORS = {"c": (0.25, 0.75), "cc": (0.25, 0.7), "rs": (0.25, 0.65), "go": (0.5, 0.85)}
WORD = (1 << 64) - 1

Trail = dict[str, list[int]]


@dataclass
class Outcome:
    faults: list[str] = field(default_factory=list)
    asked: int = 0
    given: int = 0

    def compare(self, what: str, expected: list[int], got: list[int], is_certain: bool) -> None:
        self.asked += len(got)
        self.given += len(got) - got.count(UNAVAILABLE)
        for call, (truth, value) in enumerate(zip(expected, got, strict=True), 1):
            if value != truth and (is_certain or value != UNAVAILABLE):
                shown = "unavailable" if value == UNAVAILABLE else hex(value)
                self.faults.append(f"{what} is {shown} in call {call}, and should be {truth:#x}")
                return


def run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


def compare_shown(function: Function, lines: list[list[str]], trail: Trail, to: Outcome) -> None:
    """$$parms lists every parameter that holds anything."""
    rows = [dict(word.partition("=")[::2] for word in line) for line in lines]
    for each in function.parameters:
        tag = f"{function.name}.{each.name}"
        words = [row[name] for row in rows for name in each.spellings if name in row]
        if len(words) != len(rows) and each.type.leaves:
            to.faults.append(f"$$parms lacks {tag}: {' '.join(lines[0])}")
        elif each.type.is_integer:
            got = [UNAVAILABLE if word == "?" else int(word, 16) for word in words]
            to.compare(f"{tag} in $$parms", trail[tag], got, False)


def compare_output(program: Program, script: Script, truth: str, output: str) -> Outcome:
    trail: Trail = defaultdict(list)
    for number, value in map(str.split, truth.splitlines()):
        trail[program.tags[int(number)]].append(int(value) & WORD)
    printed = defaultdict(list)
    for key, *words in map(str.split, output.splitlines()):
        printed[key].append(words)
    outcome = Outcome()
    for key, readings in script.lines.items():
        if len(printed[key]) != len(trail[key]) or not trail[key]:
            outcome.faults.append(f"{key}: {len(printed[key])} hits for {len(trail[key])}")
            continue
        for reading, column in zip(readings, zip(*printed[key])):
            got = [int(word) & WORD for word in column]
            outcome.compare(f"{reading.tag} at {key}", trail[reading.tag], got, reading.is_certain)
    for function in program.functions:
        lines = printed[f"{function.name}.parms"]
        if len(lines) == len(trail[f"{function.name}.call"]):
            compare_shown(function, lines, trail, outcome)
    return outcome


def can_build_at_all(build: Build, command: list[str], folder: Path) -> bool:
    """A compiler may lack the plugin or the library that an option needs."""
    empty = {"rs": "fn main() {}", "go": "package main\nfunc main() {}"}
    folder.mkdir()
    (folder / command[-1]).write_text(empty.get(build.language.suffix, "int main() { return 0; }"))
    return run(command, folder).returncode == 0 and run(["./program"], folder).returncode == 0


def try_build(build: Build, command: list[str], random: Random, folder: Path) -> Outcome | None:
    """None if the tools of this machine cannot make such a build."""
    program = build.language(random)
    (folder / command[-1]).write_text(program.write())
    script = write_script(program, build)
    (folder / "script.stp").write_text(script.text)
    alone = run(command, folder)
    if alone.returncode == 0:
        alone = run(["./program"], folder)
    if alone.returncode:
        fault = f"without ptap, status {alone.returncode}: {alone.stderr[:2000]}"
        return Outcome([fault]) if can_build_at_all(build, command, folder / "empty") else None
    traced = run([os.environ["PTAP"], "-o", "output", "-c", "./program", "script.stp"], folder)
    if traced.returncode:
        return Outcome([f"ptap's status is {traced.returncode}: {traced.stderr[:2000]}"])
    outcome = compare_output(program, script, alone.stdout, (folder / "output").read_text())
    if traced.stdout != alone.stdout:
        outcome.faults.append("the program prints something else when it is traced")
    if outcome.given < outcome.asked * FLOORS[build.language.suffix][0]:
        outcome.faults.append(f"only {outcome.given} of {outcome.asked} values are available")
    return outcome


def report(what: str, faults: list[str]) -> None:
    print(f"{'not ok' if faults else 'ok'} - {what}")
    for line in "\n".join(faults).splitlines():
        print(f"# {line}")
    sys.stdout.flush()


def main(seed: str, pattern: str) -> None:
    builds = [build for build in matrix() if re.fullmatch(pattern, build.name)]
    Random(seed).shuffle(builds)  # A run that is cut short has then seen some of each kind.
    tried, asked, given = Counter[str](), Counter[str](), Counter[str]()
    for build in builds:
        if build.missing:
            report(f"{build.name} # SKIP needs {build.missing}", [])
            continue
        random, folder = Random(f"{seed} {build.name}"), Path(build.name)
        command = build.command(random)
        folder.mkdir()
        outcome = try_build(build, command, random, folder)
        if outcome is None:
            report(f"{build.name} # SKIP no program builds with {shlex.join(command)}", [])
            continue
        if outcome.faults:
            outcome.faults.append(f"built by: {shlex.join(command)}")
            outcome.faults.append(f"to repeat it: SEED={seed} BUILDS={build.name}")
        else:
            shutil.rmtree(folder)
        report(f"{build.name}: {outcome.given} of {outcome.asked} values", outcome.faults)
        if build.has_debuginfo:
            tried[build.language.suffix] += 1
            asked[build.language.suffix] += outcome.asked
            given[build.language.suffix] += outcome.given
    for language in sorted(language for language in asked if tried[language] >= SEVERAL):
        floor = FLOORS[language][1]
        faults = [f"{floor:.0%} must be; SEED={seed}"] * (given[language] < asked[language] * floor)
        report(f"{language}: {given[language]} of {asked[language]} values are available", faults)
    if not builds:
        report("the pattern matches a build", [f"none is named {pattern}"])


if __name__ == "__main__":
    main(*sys.argv[1:])
