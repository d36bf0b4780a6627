"""Writes the script for a program. Each line that it prints is a key and its numbers."""

from dataclasses import dataclass, field

from builds import Build
from language_c import C
from program import Function, Leaf, Program, tag_of

UNAVAILABLE = 0x5EED_0FF5_1DE5_0001


@dataclass
class Reading:
    tag: str
    expression: str
    is_certain: bool = False  # Nothing that the compiler may do excuses its absence.


@dataclass
class Script:
    text: str = ""
    lines: dict[str, list[Reading]] = field(default_factory=dict)

    def add_probe(self, point: str, key: str, readings: list[Reading], more: str = "") -> None:
        self.lines[key] = readings
        listed = "".join(f",\n    {each.expression}" for each in readings)
        # What a caller did not record is an error at run time, and takes the whole line with it.
        self.text += (
            f'probe {point} {{\n  try {{ printf("{key}{" %d" * len(readings)}\\n"{listed}) }}\n'
            f'  catch {{ println("{key}{f" {UNAVAILABLE}" * len(readings)}") }}\n{more}}}\n'
        )


def read(spellings: list[str], leaf: Leaf) -> str:
    expression = str(UNAVAILABLE)
    for name in spellings:
        expression = f"@choose_defined({leaf.script.format('$' + name)}, {expression})"
    return expression


def by_debuginfo(function: Function, keeps_all: bool) -> tuple[list[Reading], list[Reading]]:
    """What to read at the entry, and at the return."""
    arguments = [
        Reading(tag_of(function, each.name, leaf), read(each.spellings, leaf), keeps_all)
        for each in function.parameters
        for leaf in each.type.leaves
    ]
    results = [
        Reading(tag_of(function, "return", leaf), read(["return"], leaf), keeps_all)
        for leaf in (function.result.leaves if function.result else [])
    ]
    saved = [Reading(each.tag, f"@entry({each.expression})", keeps_all) for each in arguments[-1:]]
    return arguments, results + saved


def by_convention(function: Function) -> tuple[list[Reading], list[Reading]]:
    readers = {32: "int", 64: "long"}
    arguments, results = [], []
    if function.result and function.result.bits:
        reader = "int_returnval" if function.result.bits == 32 else "returnval"
        results.append(Reading(f"{function.name}.return", f"{reader}()", True))
    if function.result and not function.result.is_integer:
        return [], []  # A hidden argument may come first.
    for position, each in enumerate(function.parameters, 1):
        if not each.type.is_integer:
            break
        if each.type.bits and each.is_used:
            expression = f"{readers[each.type.bits]}_arg({position})"
            arguments.append(Reading(f"{function.name}.{each.name}", expression, True))
    return arguments, results


def write_script(program: Program, build: Build) -> Script:
    script = Script()
    is_c = isinstance(program, C)
    for function in program.functions:
        name, shown = function.name, ""
        arguments: list[Reading] = []
        results: list[Reading] = []
        is_public = is_c and function.is_exported and function.form in C.forms
        if is_c and "stripped" in build.parts and not is_public:
            continue
        if build.has_debuginfo:
            # Versions of clang differ on where the arguments after an __int128 are.
            is_clear = all(each.type.name != "__int128" for each in function.parameters)
            keeps_all = is_c and is_clear and not build.is_optimised
            arguments, results = by_debuginfo(function, keeps_all)
            shown = f'  println("{name}.parms ", $$parms)\n'
        elif is_public:
            arguments, results = by_convention(function)
        point = f'process.function("{function.pattern}")'
        script.add_probe(point, f"{name}.call", arguments, shown)
        script.add_probe(f"{point}.return", f"{name}.returned", results)
    return script
