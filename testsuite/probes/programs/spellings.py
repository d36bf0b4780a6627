"""spellings.py PTAP FILE SEED COUNT: asks ptap for functions of FILE by the names that nm -C, gdb
and ptap itself give them, and prints each name that finds too few or too many.

It tries every function that has "shop", "shapes" or "main." in its name if COUNT is negative, and
a sample of abs(COUNT) others.

spellings.py PTAP FILE: reads lines "PATTERN => ...", and prints each with what the pattern finds."""
import bisect
import random
import re
import subprocess
import sys
from collections import defaultdict

ptap, path = sys.argv[1:3]
Places = defaultdict[str, set[int]]


def output(*command: str, given: str = "") -> list[str]:
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.splitlines()


def symbols(*flags: str) -> list[tuple[int, str]]:
    """The functions that have a size, in the table's order. Go's linker has marks of one byte."""
    lines = output("nm", "--quiet", "-pS", *flags, path) or output("nm", "-pSD", *flags, path)
    found = (re.fullmatch(r"(\w{16}) \w{16} [tTW] (?!go:textfips)(.*)", line) for line in lines)
    return [(int(each[1], 16), each[2]) for each in found if each]


mangled, demangled = symbols(), symbols("-C")
starts = sorted({address for address, _ in mangled})


def resolve(names: list[str]) -> list[tuple[str, str, int]]:
    """Each site as the name that was asked for, the name that ptap lists, and its function."""
    quoted = {re.sub(r'(["\\])', r"\\\1", name): name for name in names}
    script = "".join(f'probe process("{path}").function("{each}").call? {{ next }}\n' for each in quoted)
    text = r'"((?:[^"\\]|\\.)*)"'
    site = re.compile(rf"\.function\({text}\).*? pc=(\w+) .*?\.function\({text}\)")
    lines = output(ptap, "-w", "-p2", "-c", "true", "-", given=script + "probe begin { next }")
    return [
        (quoted[each[3]], re.sub(r"\\(.)", r"\1", each[1]), starts[bisect.bisect(starts, pc) - 1])
        for each in map(site.search, lines)
        if each and (pc := int(each[2], 16)) >= starts[0]
    ]


def gdb_names(addresses: set[int]) -> list[tuple[int, str]]:
    """Those that a backtrace would show."""
    with open("addresses.gdb", "w") as commands:
        commands.writelines(f"p/a {address}\n" for address in addresses)
    lines = output("gdb", "-nx", "-batch", "-iex", "set auto-load off", "-x", commands.name, path)
    found = (re.fullmatch(r"\$\d+ = (0x\w+) <(.*)>", line) for line in lines)
    return [(int(each[1], 16), each[2]) for each in found if each]


def branch_targets(start: int) -> set[int]:
    """Where the function's own calls and jumps lead, by objdump. One through the PLT leads to the
    function of that name."""
    end = [*starts, start + 4096][bisect.bisect(starts, start)]
    lines = output("objdump", "-d", f"--start-address={start}", f"--stop-address={end}", path)
    branches = [each for line in lines if (each := re.search(r"(?:call|jmp) +(\w+) <([^@>]*)", line))]
    names = {each[2] for each in branches}
    return {int(each[1], 16) for each in branches} | {at for at, name in mangled if name.split("@")[0] in names}


def function_of(name: str) -> str:
    """The same for all copies that a compiler makes of one function, and for all its versions."""
    return re.split(r" \[clone |\.(?:isra|constprop|part|llvm)\.\d|\.cold|@[^\"']*$", name)[0]


if len(sys.argv) == 3:
    patterns = [line.split(" =>")[0] for line in sys.stdin]
    sites = resolve(patterns)
    for pattern in patterns:
        places = {address for name, _, address in sites if name == pattern}
        names = sorted({name for address, name in demangled if address in places})
        print(f"{pattern} => {' | '.join(names)}".rstrip())
    sys.exit()

seed, count = int(sys.argv[3]), int(sys.argv[4])

# No call enters a function's later parts, and Go's wrappers only pass a call on.
plain = {name for _, name in mangled}
inner = {address for address, name in mangled
         if re.search(r"\.cold|\.part\.\d", name) or (name.endswith(".abi0") and name[:-5] in plain)}
entries = [address for address in starts if address not in inner]
chosen = set(random.Random(seed).sample(entries, min(abs(count), len(entries))))
if count < 0:
    chosen |= {address for address, name in demangled if re.search(r"shop|shapes|^main\.", name)}
chosen -= inner

listed = [(address, name) for _, name, address in resolve(["*"])]
namers = {"nm": mangled, "nm -C": demangled, "gdb": gdb_names(chosen), "ptap -l": listed,
          "probefunc()": [(address, function_of(name)) for address, name in listed]}
wanted: Places = defaultdict(set)
given_by = {}
for who, namer in namers.items():
    for address, name in namer:
        if address in chosen:
            wanted[name].add(address)
            given_by[name] = who

# One word fits in every scope, unless it has "::" before it.
asked = {re.sub(r"^(\w+)(?=@|$)", r"::\1", name): name for name in wanted}
found: Places = defaultdict(set)
for name, _, address in resolve(list(asked)):
    found[asked[name]].add(address)

# A name may find whatever anybody calls by that name.
allowed: Places = defaultdict(set)
for namer in [*namers.values(), gdb_names(set().union(*found.values()) - chosen)]:
    for address, name in namer:
        allowed[function_of(name)].add(address)
# A thunk that does the work itself is an entry of its function.
for address, name in demangled:
    function = re.sub(r"^(non-)?virtual thunk to ", "", function_of(name))
    for other, spelling in mangled if function != function_of(name) else []:
        if other in allowed[function]:
            allowed[function_of(spelling)].add(address)
    allowed[function].add(address)
unread = {address for address, name in demangled if name.startswith("_Z")}
operators = {address for address, name in demangled if "::operator()" in name}
for name, addresses in wanted.items():
    missed, extra = addresses - found[name], found[name] - allowed[function_of(name)]
    # A variant that passes each call on to another gives way to that one.
    missed = {address for address in missed if not branch_targets(address) & (addresses | found[name]) - {address}}
    if name.startswith("operator()"):  # gdb leaves out the scopes of gcc's lambdas.
        extra -= operators
    if given_by[name] == "probefunc()":  # A constrained template's symbol is read without arguments.
        extra -= unread
    if missed or extra:
        print(f"{given_by[name]}: {name}: misses {[*map(hex, missed)]}, adds {[*map(hex, extra)]}")
print(f"tried {len(wanted)} names of {len(chosen)} functions")
