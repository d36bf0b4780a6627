"""Prints the nanoseconds of a call of getppid(), and of a walk by traceback, 20 frames deep."""

import os
import sys
import time
import traceback

CALLS = 100_000


def measure() -> None:
    start = time.thread_time_ns()
    for _ in range(CALLS):
        os.getppid()
    middle = time.thread_time_ns()
    for _ in range(CALLS // 10):
        list(traceback.walk_stack(sys._getframe()))
    print("getppid", (middle - start) / CALLS)
    print("traceback", (time.thread_time_ns() - middle) / (CALLS // 10))


def descend(depth: int) -> None:
    if depth:
        descend(depth - 1)
    else:
        measure()


descend(17)
