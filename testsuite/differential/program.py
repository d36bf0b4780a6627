"""What the generated programs of all languages have in common.

A program leaves a trail: pairs of a tag and a number, which it prints when it ends. The tag "f03"
is a call of that function, "f03.a1.m0" a member of its second argument, and "f03.r" its result.
The script prints the same tags, so the two can be compared tag by tag.
"""

from dataclasses import dataclass, field
from random import Random
from typing import Callable

FUNCTIONS = 14
ROUNDS = 3
TRAIL_LENGTH = 1 << 18


@dataclass
class Leaf:
    """A number within a value. In `source` and `script`, {} stands for the value."""

    source: str = "{}"
    script: str = "{}"
    is_float: bool = False

    def within(self, source: str, script: str) -> "Leaf":
        return Leaf(self.source.format(source), self.script.format(script), self.is_float)


@dataclass
class Type:
    name: str
    make: Callable[[str], str]  # An expression of this type, from one for a random 64-bit number.
    leaves: list[Leaf] = field(default_factory=lambda: [Leaf()])
    is_integer: bool = False
    bits: int = 0  # Of a signed integer that int_arg() or long_arg() reads.
    target: "Type | None" = None  # The caller makes one of these, and passes it as `passed` says.
    passed: str = "{}"


@dataclass
class Parameter:
    name: str
    type: Type
    is_used: bool  # If not, the compiler may drop it, and the caller notes it.
    constant: int | None  # What every caller passes, so that the compiler may build it in.
    spellings: list[str]  # Its names in a script, of which one must do.


@dataclass
class Function:
    name: str
    parameters: list[Parameter]
    result: Type | None
    pattern: str
    form: str = "plain"  # A method, a template and so on, as the language has them.
    is_exported: bool = False
    is_leaf: bool = False  # It calls nothing, so it may need no frame.
    is_result_used: bool = True
    tail: "Function | None" = None  # It ends by calling this one. Its caller notes the result.
    has_receiver: bool = False


def tag_of(function: Function, name: str, leaf: Leaf) -> str:
    return f"{function.name}.{leaf.script.format(name)}"


class Program:
    """A subclass fills in the syntax of one language."""

    suffix = ""
    forms = ["plain"]

    def __init__(self, random: Random) -> None:
        self.random = random
        self.tags: list[str] = []
        self.functions: list[Function] = []
        self.declarations: list[str] = []
        self.serial = 0
        self.scalars = self.make_scalars()
        self.values = list(self.scalars)
        for _ in range(7):
            self.values.append(self.make_record())
        self.records = self.values[len(self.scalars) :]
        self.others = self.make_others()

    def make_scalars(self) -> list[Type]:
        raise NotImplementedError

    def make_record(self) -> Type:
        raise NotImplementedError

    def make_others(self) -> list[Type]:
        """Types that are only for parameters, such as pointers."""
        raise NotImplementedError

    def declare(self, name: str, type: Type, value: str) -> str:
        raise NotImplementedError

    def note(self, tag: int, value: str, is_float: bool, is_inline: bool) -> str:
        raise NotImplementedError

    def call(self, function: Function, arguments: list[str]) -> str:
        raise NotImplementedError

    def define(self, function: Function) -> str:
        raise NotImplementedError

    def whole(self, definitions: list[str], calls: list[str]) -> str:
        raise NotImplementedError

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def fresh(self, prefix: str) -> str:
        self.serial += 1
        return f"{prefix}{self.serial}"

    def pick_members(self) -> list[Type]:
        small = [type for type in self.values if len(type.leaves) <= 2]
        return self.random.choices(small, k=self.random.choice([1, 2, 2, 2, 3, 3, 5]))

    def tag_number(self, tag: str) -> int:
        if tag not in self.tags:
            self.tags.append(tag)
        return self.tags.index(tag)

    def note_value(
        self, function: Function, name: str, type: Type, value: str, is_inline: bool = False
    ) -> list[str]:
        return [
            self.note(
                self.tag_number(tag_of(function, name, leaf)),
                leaf.source.format(value),
                leaf.is_float,
                is_inline,
            )
            for leaf in type.leaves
        ]

    def note_event(self, function: Function, event: str, is_inline: bool) -> str:
        return self.note(self.tag_number(f"{function.name}.{event}"), "0", False, is_inline)

    def note_entry(self, function: Function) -> list[str]:
        lines = [self.note_event(function, "call", function.is_leaf)]
        for each in self.random.sample(function.parameters, len(function.parameters)):
            value = each.name
            # The debuginfo may describe the sum from the first instruction on. If that is a
            # constant, nothing tells it from the argument.
            if each.is_used and each.type.bits and each.constant is None and self.chance(0.3):
                lines.insert(0, f"{each.name} += 5;")
                value = f"({each.name} - 5)"
            if each.is_used:
                lines += self.note_value(function, each.name, each.type, value, function.is_leaf)
            elif each.type.bits and not function.is_leaf and "pack" not in function.form:
                lines.append(f"{each.name} = {each.type.make('draw()')};")
                lines += self.note_value(function, "overwritten", each.type, each.name)
        return lines

    def prepare_call(self, function: Function) -> tuple[list[str], str]:
        """The statements that make the arguments, and the call."""
        lines, notes, arguments = [], [], []
        for each in function.parameters:
            name, made = self.fresh("v"), each.type.target or each.type
            number = "draw()" if each.constant is None else f"same({each.constant})"
            lines.append(self.declare(name, made, made.make(number)))
            arguments.append(each.type.passed.format(name))
            if not each.is_used:
                notes += self.note_value(function, each.name, each.type, f"({arguments[-1]})")
        return lines + notes, self.call(function, arguments)

    def whole_call(self, function: Function) -> list[str]:
        lines, call = self.prepare_call(function)
        if not function.result or not (function.is_result_used or function.tail):
            return lines + [call + ";"]
        name = self.fresh("v")
        lines.append(self.declare(name, function.result, call))
        # Noting what was received keeps the compiler from dropping the result.
        what = "return" if function.tail else "received"
        return lines + self.note_value(function, what, function.result, name)

    def inner_call(self, function: Function) -> list[str]:
        """Perhaps a call of an earlier function."""
        if function.is_leaf or not self.functions or self.chance(0.7):
            return []
        return self.whole_call(self.random.choice(self.functions))

    def ending(self, function: Function) -> list[str]:
        lines = [self.note_event(function, "returned", function.is_leaf)]
        if function.tail:
            before, call = self.prepare_call(function.tail)
            return lines + before + [f"return {call};"]
        if not function.result:
            return lines + ["return;"]
        name = self.fresh("v")
        lines.append(self.declare(name, function.result, function.result.make("stir()")))
        lines += self.note_value(function, "return", function.result, name, function.is_leaf)
        return lines + [f"return {name};"]

    def can_be_tail(self, function: Function) -> bool:
        return function.result is not None and not function.tail

    def shape(self, function: Function) -> None:
        """Makes a function fit its form."""

    def make_function(self) -> Function:
        name = f"f{len(self.functions):02}"
        parameters = []
        for index in range(self.random.choice([1, 2, 2, 3, 3, 4, 5, 8, 11])):
            types = self.random.choice([self.scalars] * 4 + [self.records, self.others])
            constant = self.random.randrange(1, 1 << 30) if self.chance(0.15) else None
            own = f"a{index}"
            type = self.random.choice(types)
            # If the function does not read what lies in memory, the caller need not even store it.
            is_used = type not in self.scalars or self.chance(0.85)
            constant = constant if type in self.scalars else None
            parameters.append(Parameter(own, type, is_used, constant, [own]))
        result = self.random.choice(self.random.choice([self.scalars, self.records]))
        function = Function(name, parameters, result if self.chance(0.85) else None, name)
        function.form = self.random.choice(self.forms) if self.functions else "plain"
        function.is_exported = self.chance(0.5) or not self.functions
        function.is_leaf = self.chance(0.3)
        function.is_result_used = self.chance(0.8)
        tails = [each for each in self.functions if self.can_be_tail(each)]
        if tails and not function.is_leaf and self.chance(0.25):
            function.tail = self.random.choice(tails)
            function.result = function.tail.result
        self.shape(function)
        return function

    def write(self) -> str:
        definitions, calls = [], []
        for _ in range(FUNCTIONS):
            function = self.make_function()
            definitions.append(self.define(function))
            self.functions.append(function)
            for _ in range(self.random.choice([1, 2])):
                calls += self.whole_call(function)
        return self.whole(definitions, calls)


def indent(lines: list[str]) -> str:
    return "".join(f"    {line}\n" for line in lines)
