"""Programs in Go. They import next to nothing, so that an empty build cache costs little."""

from program import ROUNDS, TRAIL_LENGTH, Function, Leaf, Program, Type, indent

PRELUDE = f"""\
package main

import ("syscall"; "unsafe")

var trail [{TRAIL_LENGTH}]int64
var length int
var state uint64 = 1
var escaped interface{{}}
type Object struct{{ n int64 }}

func stir() int64 {{
    state = state*6364136223846793005 + 1442695040888963407
    return int64(state ^ state>>29)
}}
func same(number int64) int64 {{ return number }}
func bits(value float64) int64 {{ return *(*int64)(unsafe.Pointer(&value)) }}
func truth(value bool) int64 {{ if value {{ return 1 }}; return 0 }}
func put(tag, value int64) {{
    trail[length&{TRAIL_LENGTH - 1}], trail[(length+1)&{TRAIL_LENGTH - 1}] = tag, value
    length += 2
}}
//go:noinline
func draw() int64 {{ return stir() }}
//go:noinline
func note(tag, value int64) {{ put(tag, value) }}
//go:noinline
func touch(bytes []byte) {{ bytes[0]++ }}
func digits(number uint64) string {{
    if number < 10 {{ return string(rune('0' + number)) }}
    return digits(number/10) + digits(number%10)
}}
"""

FRAMES = [
    "var large [70000]byte; touch(large[:])",
    "defer touch([]byte{0})",
    "for i := 0; i < 2; i++ { defer touch([]byte{0}) }",
]


def cast(name: str) -> Type:
    bits = {"int32": 32, "int": 64}.get(name, 0)
    return Type(name, lambda number: f"{name}({number})", is_integer=True, bits=bits)


def floating(name: str) -> Type:
    return Type(name, lambda number: f"{name}({number}%99999)/8", [Leaf(is_float=True)])


class Go(Program):
    suffix = "go"
    forms = ["plain"] * 3 + ["method", "value method"]

    def make_scalars(self) -> list[Type]:
        names = "int8 uint8 int16 uint16 int32 uint32 int int int64 uint64".split()
        truth = Type("bool", lambda n: f"{n}&1 == 1", [Leaf("truth({})")], is_integer=True)
        return [cast(name) for name in names] + [floating("float32"), floating("float64"), truth]

    def make_record(self) -> Type:
        members = self.pick_members()
        if self.chance(0.2):
            members = members[:1] * self.random.choice([1, 2])
            name, step = f"[{len(members)}]{members[0].name}", ("{{}}[{}]", "{{}}[{}]")
        else:
            name, step = self.fresh("S"), ("{{}}.m{}", "{{}}->m{}")
            fields = "; ".join(f"m{index} {member.name}" for index, member in enumerate(members))
            self.declarations.append(f"type {name} struct {{ {fields} }}")
        leaves = [
            leaf.within(step[0].format(index), step[1].format(index))
            for index, member in enumerate(members)
            for leaf in member.leaves
        ]
        return Type(name, lambda n: f"{name}{{{', '.join(m.make(n) for m in members)}}}", leaves)

    def make_others(self) -> list[Type]:
        leaves = [Leaf("{}[1]", "{}[1]"), Leaf("len({})", "{}->len")]
        return [
            Type("[]int32", lambda number: f"[]int32{{1, int32({number}), 3}}", leaves),
            Type("string", lambda number: f'"abcdefghij"[{number}&7:]', leaves),
            Type("interface{}", lambda number: number, []),
            Type("struct{}", lambda _: "struct{}{}", []),
            Type("complex128", lambda number: f"complex(float64({number}), 1)", []),
        ] + [
            Type(
                f"*{type.name}",
                type.make,
                [leaf.within("(*{})", "{}[0]") for leaf in type.leaves],
                target=type,
                passed="&{}",
            )
            for type in self.random.sample(self.values, 3)
        ]

    def shape(self, function: Function) -> None:
        function.has_receiver = function.form != "plain"
        receiver = {"method": "(*Object).", "value method": "Object."}.get(function.form, "")
        function.pattern = f"main.{receiver}{function.name}"

    def declare(self, name: str, type: Type, value: str) -> str:
        return f"var {name} {type.name} = {value}"

    def note(self, tag: int, value: str, is_float: bool, is_inline: bool) -> str:
        number = f"bits(float64({value}))" if is_float else f"int64({value})"
        return f"{'put' if is_inline else 'note'}({tag}, {number})"

    def call(self, function: Function, arguments: list[str]) -> str:
        receiver = "(&Object{draw()})." * function.has_receiver
        return f"{receiver}{function.name}({', '.join(arguments)})"

    def define(self, function: Function) -> str:
        lines = self.note_entry(function)
        if not function.is_leaf:
            lines += [frame for frame in FRAMES if self.chance(0.2)]
            used = [each for each in function.parameters if each.is_used]
            lines += [f"escaped = &{each.name}" for each in used if self.chance(0.1)]
            lines += self.inner_call(function)
        receiver = {"method": "(o *Object) ", "value method": "(o Object) "}.get(function.form, "")
        listed = ", ".join(f"{each.name} {each.type.name}" for each in function.parameters)
        result = function.result.name if function.result else ""
        body = indent(lines + self.ending(function))
        return f"//go:noinline\nfunc {receiver}{function.name}({listed}) {result} {{\n{body}}}\n"

    def whole(self, definitions: list[str], calls: list[str]) -> str:
        main = [
            "done := make(chan bool)",
            f"for round := 0; round < {ROUNDS}; round++ {{",
            "    go func() { calls(); done <- true }() // Each has a new stack, which must grow.",
            "    <-done",
            "}",
            "for i := 0; i < length; i += 2 {",
            '    line := digits(uint64(trail[i])) + " " + digits(uint64(trail[i+1])) + "\\n"',
            "    syscall.Write(1, []byte(line))",
            "}",
        ]
        return "\n".join(
            [PRELUDE, *self.declarations, *definitions]
            + [f"func calls() {{\n{indent(calls)}}}", f"func main() {{\n{indent(main)}}}\n"]
        )
