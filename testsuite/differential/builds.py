"""The matrix of compilers, linkers and options."""

import os
import re
import shutil
from dataclasses import dataclass
from itertools import product
from random import Random

from language_c import C, Cxx
from language_go import Go
from language_rust import Rust
from program import Program

LINKERS = ["bfd", "gold", "lld", "mold"]
LEVELS = ["0", "1", "2", "3", "s"]
# "symbols" has no debuginfo, and "stripped" no symbol table either.
VARIANTS = ["plain", "lto", "sections", "symbols", "stripped"]

# Each build of C or C++ draws some of these, which change prologues or the debuginfo.
C_EXTRAS = [
    "-pg -mfentry",
    "-pg",
    "-fstack-protector-all",
    "-fstack-clash-protection",
    "-fcf-protection",
    "-fno-omit-frame-pointer",
    "-fomit-frame-pointer",
    "-mstackrealign",
    "-mno-red-zone",
    "-fpatchable-function-entry=5",
    "-finstrument-functions",
    "-gdwarf-4",
    "-fPIC",
    "-fno-pie -no-pie",
]
GCC_EXTRAS = ["-fno-var-tracking", "-gno-record-gcc-switches"]
RUST_EXTRAS = ["-Cforce-frame-pointers=yes", "-Cpanic=abort", "-Ccodegen-units=1"]


@dataclass
class Build:
    name: str  # Its parts, joined by commas.
    language: type[Program]
    compiler: str
    missing: str  # What this machine lacks for it, if anything.
    parts: list[str]

    @property
    def has_debuginfo(self) -> bool:
        return not {"symbols", "stripped"} & set(self.parts)

    @property
    def is_optimised(self) -> bool:
        return "O0" not in self.parts

    def command(self, random: Random) -> list[str]:
        """It makes ./program from program.SUFFIX."""
        flags = {Rust: self.rust_flags, Go: self.go_flags}.get(self.language, self.c_flags)(random)
        return [self.compiler, *flags, "-o", "program", f"program.{self.language.suffix}"]

    def c_flags(self, random: Random) -> list[str]:
        _, compiler, linker, level, variant = self.parts
        extras = C_EXTRAS + GCC_EXTRAS * ("gcc" in compiler)
        drawn = " ".join(random.sample(extras, 2))
        if "-pg" in drawn:  # It needs a frame pointer.
            drawn = drawn.replace("-fomit-frame-pointer", "")
        flags = f"-w -{level} -fuse-ld={linker} {drawn}"
        if self.language is Cxx:
            flags += " -std=c++17" + " -Wno-c++11-narrowing" * ("clang" in compiler)
        variants: dict[str, list[str]] = {
            "plain": ["-g"],
            "lto": ["-g", "-flto"],
            "sections": ["-g", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"],
            "symbols": [],
            # A clone would have no name, so the compiler must not be free to make one.
            "stripped": ["-s", "-rdynamic", "-fPIC", "-fsemantic-interposition"],
        }
        return flags.split() + variants[variant]

    def rust_flags(self, random: Random) -> list[str]:
        _, _, mangling, linker, level, variant = self.parts
        flags = [f"-Copt-level={level[1]}", f"-Clink-arg=-fuse-ld={linker}", "--edition=2021"]
        flags += ["-Csymbol-mangling-version=v0"] * (mangling == "v0")
        flags.append(random.choice(RUST_EXTRAS))
        return flags + {
            "plain": ["-g"],
            "lto": ["-g", "-Clto"],
            "symbols": ["-Cstrip=none"],
        }[variant]

    def go_flags(self, _: Random) -> list[str]:
        flags = ["build", f"-buildmode={self.parts[2]}"]
        flags += ["-gcflags=-N -l"] * (not self.is_optimised)
        return flags + ["-ldflags=-s -w"] * (not self.has_debuginfo)


def find_compiler(name: str, language: type[Program]) -> tuple[str, str]:
    """The command, and what is missing. "current-gcc" is the one that $CURRENT_GCC names."""
    variable = name.upper().replace("-", "_")
    command = os.environ.get(variable, "") if name.startswith("current-") else name
    if not command:
        return "", f"a command in {variable}"
    if language is Cxx:
        command = re.sub(r"gcc(?=[^/]*$)", "g++", re.sub(r"clang(?=[^/]*$)", "clang++", command))
    return command, "" if shutil.which(command) else command


def matrix() -> list[Build]:
    levels = [f"O{level}" for level in LEVELS]
    c_axes = [["gcc", "current-gcc", "clang", "current-clang"], LINKERS, levels, VARIANTS]
    rust_variants = ["plain", "lto", "symbols"]
    axes: dict[type[Program], list[list[str]]] = {
        C: c_axes,
        Cxx: c_axes,
        Rust: [["rustc", "current-rustc"], ["legacy", "v0"], LINKERS, levels, rust_variants],
        Go: [["go", "current-go"], ["exe", "pie"], ["O0", "O2"], ["plain", "stripped"]],
    }
    builds = []
    for language, own in axes.items():
        for choice in product(*own):
            parts = [language.suffix, *choice]
            if "gcc" in choice[0] and {"lld", "lto"} <= set(parts):
                continue  # lld cannot load gcc's plugin.
            compiler, missing = find_compiler(choice[0], language)
            for linker in set(parts) & set(LINKERS):
                missing = missing or ("" if shutil.which(f"ld.{linker}") else f"ld.{linker}")
            builds.append(Build(",".join(parts), language, compiler, missing, parts))
    return builds
