"""Calls many small functions, of its own and of the standard library, and times that."""

import ast
import difflib
import inspect
import time


def fibonacci(number: int) -> int:
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def work(source: str) -> None:
    fibonacci(25)
    rewritten = ast.unparse(ast.parse(source))
    list(difflib.unified_diff(source.splitlines(), rewritten.splitlines()))


def main() -> None:
    source = inspect.getsource(difflib)
    start = time.perf_counter_ns()
    for _ in range(4):
        work(source)
    print("nanoseconds:", time.perf_counter_ns() - start)


main()
