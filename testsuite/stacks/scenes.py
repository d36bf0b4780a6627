"""Calls getppid() in many kinds of frame, and writes each stack as `traceback` has it."""

import asyncio
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from typing import Any

expected = open("expected", "w", encoding="utf-8", buffering=1)


def note() -> Any:
    frames = traceback.walk_stack(sys._getframe(1))
    names = (f"{each.f_code.co_qualname} at {each.f_code.co_filename}:{line}" for each, line in frames)
    print(*names, sep="|", file=expected)
    return os.getppid


def leaf() -> int:
    return int(note()())


class Shop:
    size = leaf()

    def __init__(self) -> None:
        leaf()

    @property
    def price(self) -> int:
        return sorted([1], key=lambda _: leaf())[0]

    def __getitem__(self, index: int) -> int:
        return leaf()


def numbers(depth: int) -> Iterator[int]:
    yield leaf()
    if depth:
        yield from numbers(depth - 1)


async def serve(depth: int) -> int:
    await asyncio.sleep(0)
    return await serve(depth - 1) if depth else leaf()


def descend(depth: int) -> int:
    return descend(depth - 1) if depth else leaf()


def recover() -> None:
    try:
        raise KeyError(
            leaf(),
            # A call's line is not always its statement's.
            leaf(),
        )
    except KeyError:
        leaf()
    finally:
        leaf()


def define(name: str, file: str, body: str) -> None:
    """The code is freed at once, so the next takes its addresses."""
    names: dict[str, Any] = {"leaf": leaf}
    exec(compile(f"def {name}():\n{body}\n", file, "exec"), names)
    names.pop(name)()


def in_thread() -> None:
    """Each new thread takes the last one's stack, and so its id."""
    thread = threading.Thread(target=descend, args=(2,))
    thread.start()
    thread.join()


for turn in range(40):  # enough for the interpreter to specialize these
    Shop().price + Shop()[0] + sum(numbers(2)) + [leaf() for _ in range(1)][0]
    define(f"made{turn % 7}", "same.py", " leaf()")
    define("same", f"file{turn % 7}.py", " leaf()")
    define("same", "same.py", "\n" * (turn % 3) + " leaf()")
    in_thread()
for name in "größe", "価格", "𠮷":
    define(name, f"/{name}.py", " leaf()")
define("long", "long.py", " x = 1\n" * 3000 + "\n" * 70000 + " for x in 1, 2:\n  leaf()")
asyncio.run(serve(3))
descend(150)
recover()
signal.signal(signal.SIGUSR1, lambda number, frame: leaf())
signal.raise_signal(signal.SIGUSR1)
if os.fork() == 0:
    in_thread()
    os._exit(leaf() & 0)
os.wait()
sys.setprofile(lambda frame, event, argument: None)
descend(1)
