"""Programs in C and C++."""

from program import ROUNDS, TRAIL_LENGTH, Function, Leaf, Program, Type, indent

PRELUDE = f"""\
#include <stdbool.h>
#include <stdio.h>
#define APART __attribute__((noinline))
#define WITHIN static inline __attribute__((always_inline))
static volatile long trail[{TRAIL_LENGTH}], length;
static volatile unsigned long state = 1;
WITHIN long stir(void) {{
    unsigned long next = state = state * 6364136223846793005 + 1442695040888963407;
    return next ^ next >> 29;
}}
WITHIN long same(long number) {{ return number; }}
WITHIN void put(long tag, long value) {{
    trail[length] = tag, trail[length + 1] = value;
    length = length + 2;
}}
WITHIN long bits(double value) {{ long word; __builtin_memcpy(&word, &value, 8); return word; }}
APART long draw(void) {{ return stir(); }}
APART void note(long tag, long value) {{ put(tag, value); }}
APART void escape(const volatile void *at) {{ __asm__ volatile("" : : "r"(at) : "memory"); }}
APART __attribute__((cold)) void seldom(void) {{ stir(); }}
enum colour {{ RED = -2, GREEN, BLUE, BLACK }};
"""

# Each changes how the prologue makes the frame.
FRAMES = [
    "char aligned[64] __attribute__((aligned(32))); escape(aligned);",
    "char wide[200] __attribute__((aligned(128))); escape(wide);",
    "char large[70000]; escape(large);",
    "escape(__builtin_alloca(16 + (draw() & 63)));",
]


def cast(name: str, bits: int = 0) -> Type:
    return Type(name, lambda number: f"({name}){number}", is_integer=True, bits=bits)


def floating(name: str) -> Type:
    return Type(name, lambda number: f"({name})({number} % 99999) / 8", [Leaf(is_float=True)])


class C(Program):
    suffix = "c"
    forms = ["plain"] * 5 + ["variadic", "pointer"]
    literal = "({0}){{{1}}}"

    def make_scalars(self) -> list[Type]:
        narrow = ["signed char", "unsigned char", "short", "unsigned short", "unsigned"]
        return (
            [cast(name) for name in narrow + ["unsigned long"]]
            + [cast("int", 32), cast("long", 64)] * 3
            + [floating(name) for name in ["float", "double", "double", "long double"]]
            + [
                Type("bool", lambda number: f"(bool)({number} & 1)", is_integer=True),
                Type("enum colour", lambda n: f"(enum colour)(({n} & 3) - 2)", is_integer=True),
            ]
        )

    def make_record(self) -> Type:
        name, members = self.fresh("S"), self.pick_members()
        fields, leaves = [], []
        for index, member in enumerate(members):
            width = f" : {self.random.randrange(3, 30)}" if member.bits and self.chance(0.2) else ""
            fields.append(f"{member.name} m{index}{width};")
            leaves += [leaf.within(f"{{}}.m{index}", f"{{}}->m{index}") for leaf in member.leaves]
        packed = "__attribute__((packed)) " if self.chance(0.1) else ""
        self.declarations.append(f"typedef struct {packed}{name} {{ {' '.join(fields)} }} {name};")
        return Type(
            name,
            lambda number: self.literal.format(name, ", ".join(m.make(number) for m in members)),
            leaves,
        )

    def make_others(self) -> list[Type]:
        wide = Type("__int128", lambda number: f"(__int128){number}", [])
        return [wide] + [
            Type(
                f"const {type.name} *",
                type.make,
                [leaf.within("(*{})", "{}[0]") for leaf in type.leaves],
                target=type,
                passed="&{}",
            )
            for type in self.random.sample(self.values, 5)
        ]

    def declare(self, name: str, type: Type, value: str) -> str:
        return f"{type.name} {name} = {value};"

    def note(self, tag: int, value: str, is_float: bool, is_inline: bool) -> str:
        return f"{'put' if is_inline else 'note'}({tag}, {'bits' if is_float else ''}({value}));"

    def call(self, function: Function, arguments: list[str]) -> str:
        if function.form == "variadic":
            arguments = arguments + ["1.5", "7"]
        name = f"to_{function.name}" if function.form == "pointer" else function.name
        return f"{name}({', '.join(arguments)})"

    def body(self, function: Function) -> str:
        lines = self.note_entry(function)
        if not function.is_leaf:
            lines += [frame for frame in FRAMES if self.chance(0.17)]
            used = [each for each in function.parameters if each.is_used]
            lines += [f"escape(&{each.name});" for each in used if self.chance(0.2)]
            lines += self.inner_call(function)
            if self.chance(0.3):
                ending = " ".join(self.ending(function))
                lines.append(f"if (!(draw() & 3)) {{ seldom(); {ending} }}")
        if self.chance(0.2):  # The rest may then get its frame only after this test.
            lines.insert(0, self.early_exit(function))
        return "{\n" + indent(lines + self.ending(function)) + "}\n"

    def early_exit(self, function: Function) -> str:
        was_leaf, function.is_leaf = function.is_leaf, True
        lines = self.note_entry(function) + self.ending(function)
        function.is_leaf = was_leaf
        return f"if (stir() & 1) {{ {' '.join(lines)} }}"

    def signature(self, function: Function, name: str) -> str:
        listed = [f"{each.type.name} {each.name}" for each in function.parameters]
        listed += ["..."] * (function.form == "variadic")
        return f"{function.result.name if function.result else 'void'} {name}({', '.join(listed)})"

    def define(self, function: Function) -> str:
        text = "APART " if function.is_exported else "static APART "
        text += f"{self.signature(function, function.name)}\n{self.body(function)}"
        if function.form == "pointer":
            text += f"__typeof__({function.name}) *volatile to_{function.name} = {function.name};\n"
        return text

    def whole(self, definitions: list[str], calls: list[str]) -> str:
        main = [
            f"for (int round = 0; round < {ROUNDS}; round++)",
            "    calls();",
            "for (long i = 0; i < length; i += 2)",
            '    printf("%ld %ld\\n", trail[i], trail[i + 1]);',
            "return 0;",
        ]
        return "\n".join(
            [PRELUDE, *self.declarations, *definitions]
            + [f"APART void calls(void)\n{{\n{indent(calls)}}}"]
            + [f"int main(void)\n{{\n{indent(main)}}}\n"]
        )


class Cxx(C):
    suffix = "cc"
    forms = C.forms[3:] + ["method", "virtual", "constructor", "pack", "pack", "packed constructor"]
    literal = "{0}{{{1}}}"

    def make_record(self) -> Type:
        """Some have a destructor or a base, which changes how they are passed."""
        if self.chance(0.7):
            return super().make_record()
        name, member = self.fresh("S"), self.random.choice(self.scalars)
        extra = self.random.choice(
            [
                f"~{name}() {{ escape(0); }}",
                f"{name}(const {name} &other) : m0(other.m0) {{}}",
                f"{name}(const {name} &) = default;",
                "virtual void act() {}",
            ]
        )
        self.declarations.append(
            f"struct {name}_base {{}};\nstruct {name} : {name}_base "
            f"{{ {member.name} m0; {name}({member.name} m) : m0(m) {{}} {extra} }};"
        )
        leaves = [leaf.within("{}.m0", "{}->m0") for leaf in member.leaves]
        return Type(name, lambda number: f"{name}({member.make(number)})", leaves)

    def make_others(self) -> list[Type]:
        self.declarations.append("struct Empty {};\nstruct Root { int id = 1; };")
        return (
            super().make_others()
            + [Type("Empty", lambda _: "Empty()", [])]
            + [
                Type(
                    f"const {type.name} &",
                    type.make,
                    [leaf.within("{}", "{}[0]") for leaf in type.leaves],
                    target=type,
                )
                for type in self.random.sample(self.values, 3)
            ]
        )

    def shape(self, function: Function) -> None:
        name = function.name
        if "constructor" in function.form:
            function.result = function.tail = None
        function.has_receiver = function.form not in C.forms + ["pack"]
        if function.has_receiver:
            function.pattern = f"space::K{name}::{'K' * ('constructor' in function.form)}{name}"
        if "pack" in function.form:
            for index, each in enumerate(function.parameters[1:]):
                each.spellings = [f"{pack}_{index}" if index else pack for pack in ["rest", "pack"]]

    def call(self, function: Function, arguments: list[str]) -> str:
        name, listed = function.name, ", ".join(arguments)
        types = ", ".join(each.type.name for each in function.parameters[1:])
        return {
            "method": f"object_{name}->{name}({listed})",
            "virtual": f"object_{name}->{name}({listed})",
            "constructor": f"(void)space::K{name}({listed})",
            "packed constructor": f"(void)space::K{name}<{types}>({listed})",
            "pack": f"{name}<{types}>({listed})",
        }.get(function.form) or super().call(function, arguments)

    def define(self, function: Function) -> str:
        if function.form in C.forms:
            return super().define(function)
        name, body = function.name, self.body(function)
        head, template = self.signature(function, name), ""
        if "pack" in function.form:
            first, *rest = function.parameters
            template = "template <class... A> "
            head = f"{head[: head.index('(')]}({first.type.name} {first.name}, A... rest)"
            names = [
                f"auto &{each.name} = pick<{index}>(rest...);"
                for index, each in enumerate(rest)
                if each.is_used
            ]
            body = "{\n" + indent(names) + body[2:]
        if function.form == "pack":
            return f"{template}{'' if function.is_exported else 'static '}APART {head}\n{body}"
        if "constructor" in function.form:
            head = f"K{name}{head[head.index('(') :]}"
        virtual = "virtual " * (function.form == "virtual")
        # With a virtual base a constructor has two forms, of which one has a hidden parameter.
        base = " : virtual Root" * self.chance(0.4)
        text = f"{template}struct K{name}{base} {{\n{virtual}APART {head}\n{body}}};"
        text = f"namespace space {{ {text} }}\n"
        if "constructor" in function.form:
            return text
        return text + f"space::K{name} the_{name}, *volatile object_{name} = &the_{name};\n"

    def whole(self, definitions: list[str], calls: list[str]) -> str:
        self.declarations.append(
            "template <int N, class T, class... A> WITHIN auto &pick(T &first, A &...rest)\n"
            "{ if constexpr (N == 0) return first; else return pick<N - 1>(rest...); }"
        )
        return super().whole(definitions, calls)
