"""Programs in Rust."""

from program import ROUNDS, TRAIL_LENGTH, Function, Leaf, Program, Type, indent

PRELUDE = f"""\
#![allow(warnings)]
use std::ptr::{{addr_of_mut, read_volatile, write_volatile}};
static mut TRAIL: [i64; {TRAIL_LENGTH}] = [0; {TRAIL_LENGTH}];
static mut LENGTH: usize = 0;
static mut STATE: u64 = 1;
#[inline(always)] fn stir() -> i64 {{ unsafe {{
    let next = STATE.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    write_volatile(addr_of_mut!(STATE), next);
    (next ^ next >> 29) as i64
}} }}
#[inline(always)] fn same(number: i64) -> i64 {{ number }}
#[inline(always)] fn put(tag: i64, value: i64) {{ unsafe {{
    write_volatile((addr_of_mut!(TRAIL) as *mut [i64; 2]).add(LENGTH), [tag, value]);
    LENGTH += 1;
}} }}
#[inline(never)] fn draw() -> i64 {{ stir() }}
#[inline(never)] fn note(tag: i64, value: i64) {{ put(tag, value) }}
#[inline(never)] fn escape<T>(value: &T) {{ unsafe {{ read_volatile(&(value as *const T)); }} }}
#[repr(align(64))] struct Aligned([u8; 64]);
struct Object(i64);
"""

FRAMES = ["escape(&Aligned([stir() as u8; 64]));", "escape(&[stir() as u8; 70000]);"]


def cast(name: str) -> Type:
    bits = {"i32": 32, "i64": 64}.get(name, 0)
    return Type(name, lambda number: f"({number} as {name})", is_integer=True, bits=bits)


def floating(name: str) -> Type:
    return Type(name, lambda number: f"(({number} % 99999) as {name} / 8.0)", [Leaf(is_float=True)])


class Rust(Program):
    suffix = "rs"
    forms = ["plain"] * 3 + ["method", "generic", "extern"]

    def make_scalars(self) -> list[Type]:
        return (
            [cast(name) for name in "i8 u8 i16 u16 i32 i32 u32 i64 i64 u64 usize".split()]
            + [floating("f32"), floating("f64")]
            + [Type("bool", lambda number: f"({number} & 1 == 1)", is_integer=True)]
        )

    def make_record(self) -> Type:
        members = self.pick_members()
        form = self.random.choice(["struct", "struct", "C struct", "tuple", "option"])
        if form == "option":
            some = members[0]
            leaves = [leaf.within("{}.unwrap()", "{}->Some->__0") for leaf in some.leaves]
            return Type(f"Option<{some.name}>", lambda n: f"Some({some.make(n)})", leaves)
        leaves = [
            leaf.within(f"{{}}.{index}", f"{{}}->__{index}")
            for index, member in enumerate(members)
            for leaf in member.leaves
        ]
        listed = "(" + "".join(f"{member.name}, " for member in members) + ")"
        name = "" if form == "tuple" else self.fresh("S")
        if name:
            layout = "#[repr(C)] " * (form == "C struct")
            self.declarations.append(f"#[derive(Clone, Copy)] {layout}struct {name}{listed};")
        return Type(
            name or listed,
            lambda number: f"{name}({''.join(m.make(number) + ', ' for m in members)})",
            leaves,
        )

    def make_others(self) -> list[Type]:
        array = Type("[i32; 3]", lambda number: f"[1, {number} as i32, 3]")
        leaves = [Leaf("{}[1]", "{}[1]"), Leaf("{}.len()", "{}->length")]
        return [
            Type("&[i32]", array.make, leaves, target=array, passed="&{}[..]"),
            Type("&str", lambda n: f'&"abcdefgh"[({n} & 7) as usize..]', leaves[1:]),
            Type("()", lambda _: "()", []),
            Type("i128", lambda number: f"({number} as i128)", []),
        ] + [
            Type(
                f"&{type.name}",
                type.make,
                [leaf.within("(*{})", "{}[0]") for leaf in type.leaves],
                target=type,
                passed="&{}",
            )
            for type in self.random.sample(self.values, 3)
        ]

    def shape(self, function: Function) -> None:
        function.has_receiver = function.form == "method"
        function.pattern = f"program::{'Object::' * function.has_receiver}{function.name}"

    def declare(self, name: str, type: Type, value: str) -> str:
        return f"let {name}: {type.name} = {value};"

    def note(self, tag: int, value: str, is_float: bool, is_inline: bool) -> str:
        number = f"({value} as f64).to_bits()" if is_float else value
        return f"{'put' if is_inline else 'note'}({tag}, {number} as i64);"

    def call(self, function: Function, arguments: list[str]) -> str:
        form = {"method": "Object(draw()).{}", "generic": "{}::<u8>"}.get(function.form, "{}")
        return f"{form.format(function.name)}({', '.join(arguments)})"

    def define(self, function: Function) -> str:
        lines = self.note_entry(function)
        if not function.is_leaf:
            lines += [frame for frame in FRAMES if self.chance(0.2)]
            used = [each for each in function.parameters if each.is_used]
            lines += [f"escape(&{each.name});" for each in used if self.chance(0.2)]
            lines += self.inner_call(function)
        listed = ["&self"] * function.has_receiver
        listed += [f"mut {each.name}: {each.type.name}" for each in function.parameters]
        text = "#[inline(never)] " + 'extern "C" ' * (function.form == "extern")
        text += f"fn {function.name}{'<T>' * (function.form == 'generic')}({', '.join(listed)})"
        text += f" -> {function.result.name}" if function.result else ""
        text += f" {{\n{indent(lines + self.ending(function))}}}\n"
        return f"impl Object {{ {text} }}" if function.has_receiver else text

    def whole(self, definitions: list[str], calls: list[str]) -> str:
        main = [
            f"for _ in 0..{ROUNDS} {{ calls() }}",
            'unsafe { for i in 0..LENGTH { println!("{} {}", TRAIL[2 * i], TRAIL[2 * i + 1]) } }',
        ]
        return "\n".join(
            [PRELUDE, *self.declarations, *definitions]
            + [f"#[inline(never)] fn calls() {{\n{indent(calls)}}}"]
            + [f"fn main() {{\n{indent(main)}}}\n"]
        )
