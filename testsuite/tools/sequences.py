"""Compares the system calls that ptap has reported with another tracer's. It prints the first
difference in each thread and fails, or else prints how many calls agreed.

sequences.py strace OURS THEIRS [--threads|--goroutines] [--requests N]
    THEIRS is from another run of the program, so addresses and task ids may differ. --threads and
    --goroutines leave out the calls that depend on scheduling. The first compares only the threads
    that print. The second takes all threads as one, and compares the sequence of each kind of call.
    --requests compares a server's calls only until it gives one answer more than that.
sequences.py perf OURS THEIRS
    THEIRS is the kernel's record of the same run, so every call and every bit must agree.
"""

import argparse
import errno
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

WORD = 2**64
LOWEST_ADDRESS = 0x400000
EXECS = {"execve", "execveat"}
BIRTHS = {"clone", "clone3", "fork", "vfork"}
# How often a program with threads waits, and when it asks for memory.
SCHEDULED = {"futex", "sched_yield", "mmap", "munmap", "mprotect", "madvise", "brk"}
# Go also starts threads and interrupts them as it sees fit, and reads before it polls.
SCHEDULED_BY_GO = BIRTHS | {"nanosleep", "epoll_pwait", "getpid", "gettid", "tgkill", "sigaltstack"}
SCHEDULED_BY_GO |= {"rt_sigreturn", "rt_sigprocmask", "set_robust_list", "rseq"}
RESTART_CODES = range(WORD - 516, WORD - 511)
INJECTED_CODE_ROOM = 256  # at the end of the vDSO

with open("/usr/include/x86_64-linux-gnu/asm/unistd_64.h") as header:
    NAMES = {int(number): name for name, number in re.findall(r"__NR_(\w+) (\d+)", header.read())}
# The kernel forgets the number of this call while it runs.
SIGRETURNS = {-1, *(number for number in NAMES if NAMES[number] == "rt_sigreturn")}


@dataclass
class Call:
    task: int
    name: str
    arguments: list[int]
    result: int | None = None

    def __str__(self) -> str:
        result = "?" if self.result is None else hex(self.result)
        return f"{self.task}: {self.name}({', '.join(map(hex, self.arguments))}) = {result}"

    def has_failed(self, error: int) -> bool:
        return self.result == WORD - error


class Record:
    """Calls in the order of their entries. A signal's handler makes calls within another."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.open: dict[int, list[Call]] = defaultdict(list)

    def enter(self, task: int, number: int, arguments: list[int]) -> None:
        call = Call(task, NAMES.get(number, str(number)), [each % WORD for each in arguments])
        self.calls.append(call)
        if number not in SIGRETURNS:
            self.open[task].append(call)

    def leave(self, task: int, number: int, result: int) -> bool:
        """Returns whether the return has an entry."""
        if not self.open[task] or self.open[task][-1].name != NAMES.get(number, str(number)):
            return False
        self.open[task].pop().result = result % WORD
        return True

    def take_back(self, task: int, number: int) -> None:
        """Forgets the open call, which the kernel is going to start again."""
        if self.open[task] and self.open[task][-1].name == NAMES.get(number, str(number)):
            undone = self.open[task].pop()
            self.calls = [call for call in self.calls if call is not undone]


def read_ours(path: str) -> list[Call]:
    record = Record()
    with open(path) as lines:
        for _, task, number, *rest in sorted(list(map(int, line.split())) for line in lines):
            if len(rest) > 1:
                record.enter(task, number, rest)
            elif not record.leave(task, number, rest[0]) and number not in SIGRETURNS:
                record.calls.append(Call(task, f"a return from {number} with no entry", [], rest[0]))
    return record.calls


def after_exec(calls: list[Call]) -> list[Call]:
    first = next(at for at, call in enumerate(calls) if call.name in EXECS and call.result == 0)
    return calls[first + 1 :]


def read_strace(path: str) -> list[Call]:
    """From strace -f -n -e raw=all."""
    record = Record()
    with open(path) as lines:
        for line in lines:
            start = re.match(r"(\d+) +\[ *(\d+)\] (?:\w+\(([0-9a-fx, ]*)|<\.\.\.)", line)
            if not start:
                continue
            task, number = int(start[1]), int(start[2])
            if start[3] is not None:
                record.enter(task, number, [int(each, 0) for each in re.findall(r"\w+", start[3])])
            if re.search(r" = \S+ ERESTART\w", line):
                record.take_back(task, number)
            elif end := re.search(r" = (?:-1 (E\w+)|(\w+))", line):
                record.leave(task, number, -getattr(errno, end[1]) if end[1] else int(end[2], 0))
    return after_exec(record.calls)


def read_perf(path: str, tasks: set[int]) -> list[Call]:
    """From perf script. It leaves out the calls of ptap's own code, and joins those that the kernel
    or ptap has restarted."""
    record = Record()
    own_code: list[range] = []
    interrupted: dict[tuple[int, str], Call] = {}
    with open(path, errors="replace") as lines:
        for line in lines:
            if mapped := re.search(r"MMAP2 \d+/(\d+): \[(\w+)\((\w+)\) .* (\[vdso|/memfd:ptap )", line):
                end = int(mapped[2], 0) + int(mapped[3], 0)
                start = end - INJECTED_CODE_ROOM if mapped[4] == "[vdso" else int(mapped[2], 0)
                own_code += [range(start, end)] if int(mapped[1]) in tasks else []
            event = re.match(r" *(\d+) .* NR (-?\d+) (?:\((.*)\)|= (\S+)) .*SP:(\w+) +IP:(\w+)", line)
            if not event or int(event[1]) not in tasks:
                continue
            task, number, place = int(event[1]), int(event[2]), (int(event[1]), event[5])
            if any(int(event[6], 0) in code for code in own_code):
                continue
            if event[3] is None:
                call = record.open[task][-1] if record.open[task] else None
                if record.leave(task, number, int(event[4])) and call and is_interruption(call):
                    interrupted[place] = call
                continue
            call = interrupted.pop(place, None)
            if call and NAMES.get(number) in (call.name, "restart_syscall"):
                call.result = None
                record.open[task].append(call)
            elif number >= 0:
                record.enter(task, number, [int(each, 16) for each in event[3].split(", ")])
    return after_exec(record.calls)


def is_interruption(call: Call) -> bool:
    return call.result is not None and call.result in RESTART_CODES or call.has_failed(errno.EINTR)


def by_task(calls: list[Call]) -> dict[int, list[Call]]:
    """The first task, and then each one's children in the order of their births."""
    tasks: dict[int, list[Call]] = defaultdict(list)
    for call in calls:
        tasks[call.task].append(call)

    def family(task: int) -> Iterator[int]:
        yield task
        for call in tasks[task]:
            if call.name in BIRTHS and call.result in tasks:
                yield from family(call.result)

    return {task: tasks[task] for task in [*family(calls[0].task), *tasks]}


def compare(ours: list[Call], theirs: list[Call], agree: Callable[[Call, Call], bool]) -> bool:
    for at, (our, their) in enumerate(zip_longest(ours, theirs)):
        if not our or not their or not agree(our, their):
            for whose, calls in ("ptap's", ours), ("the other's", theirs):
                print(f"{whose}, around call {at}:", *calls[max(at - 2, 0) : at + 3], sep="\n  ")
            return False
    return True


def is_printing(call: Call) -> bool:
    return call.name == "write" and call.arguments[0] == 1


def clock_of(task: int) -> int:
    """The id of a thread's CPU clock."""
    return (~task << 3 | 6) % WORD


def until_answer(calls: list[Call], count: int) -> list[Call]:
    """The calls before the answer that follows the first `count`."""
    accepts = [call for call in calls if call.name.startswith("accept")]
    connections = {call.result for call in accepts}
    answers = [
        at
        for at, call in enumerate(calls)
        if call.name.startswith("write") and call.arguments[0] in connections
    ]
    return calls[: answers[count]]


def compare_runs(ours: list[Call], theirs: list[Call], options: argparse.Namespace) -> int:
    namesakes = set(zip(by_task(ours), by_task(theirs)))
    namesakes |= {(clock_of(our), clock_of(their)) for our, their in namesakes}

    def is_alike(our: int | None, their: int | None) -> bool:
        are_addresses = all(LOWEST_ADDRESS <= (each or 0) < 2**47 for each in (our, their))
        return our == their or are_addresses or (our, their) in namesakes

    def agree(our: Call, their: Call) -> bool:
        values = list(zip(our.arguments, their.arguments))
        results = [(our.result, their.result)] if our.name != "getppid" else []
        # nginx writes its id to a file, and the two ids may differ in length.
        id_sizes = (len(f"{our.task}\n"), len(f"{their.task}\n")) if our.name == "pwrite64" else None
        pairs = [pair for pair in [*values, *results] if pair != id_sizes]
        return our.name == their.name and all(is_alike(*pair) for pair in pairs)

    def is_steady(call: Call) -> bool:
        is_idle = call.result is None or call.has_failed(errno.EAGAIN)
        if options.goroutines and (call.name in SCHEDULED_BY_GO or is_idle):
            return False
        return not (options.threads or options.goroutines) or call.name not in SCHEDULED

    def sequences(calls: list[Call]) -> list[list[Call]]:
        calls = until_answer(calls, options.requests) if options.requests else calls
        whole = list(by_task(calls).values())
        if options.goroutines:
            whole = [sorted(calls, key=lambda call: call.name)]
        if options.threads:
            whole = [each for each in whole if any(map(is_printing, each))]
        return [list(filter(is_steady, each)) for each in whole]

    pairs = list(zip_longest(sequences(ours), sequences(theirs), fillvalue=list[Call]()))
    return all([compare(*pair, agree) for pair in pairs]) * sum(len(our) for our, _ in pairs)


def compare_records(ours: list[Call], path: str) -> int:
    our_tasks = by_task(ours)
    born = {call.result for call in ours if call.name in BIRTHS and call.result}
    their_tasks = by_task(read_perf(path, {*our_tasks, *born}))

    def agree(our: Call, their: Call) -> bool:
        return our == their or our is our_tasks[our.task][-1] and our == replace(their, result=None)

    results = []
    for task in {*our_tasks, *their_tasks}:
        our, their = our_tasks.get(task, []), their_tasks.get(task, [])
        # A task can be killed between its probe and its call, or between the call and its return.
        is_unmade = len(our) == len(their) + 1 and our[-1].result is None
        results.append(compare(our[:-1] if is_unmade else our, their, agree))
    return all(results) * len(ours)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("tracer", choices=["strace", "perf"])
    parser.add_argument("ours")
    parser.add_argument("theirs")
    parser.add_argument("--threads", action="store_true")
    parser.add_argument("--goroutines", action="store_true")
    parser.add_argument("--requests", type=int)
    options = parser.parse_args()
    ours = read_ours(options.ours)
    if options.tracer == "perf":
        agreed = compare_records(ours, options.theirs)
    else:
        agreed = compare_runs(ours, read_strace(options.theirs), options)
    if agreed:
        print(agreed, "calls")
    return not agreed


if __name__ == "__main__":
    sys.exit(main())
