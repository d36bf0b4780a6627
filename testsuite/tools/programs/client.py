"""client.py COUNT: asks the server at ./socket for /1 to /COUNT, one connection after the other,
checks that each answer is that sum of squares, and kills the server."""

import os
import signal
import socket
import struct
import sys
import time

PATIENCE = 120


def connect() -> socket.socket:
    deadline = time.monotonic() + PATIENCE
    connection = socket.socket(socket.AF_UNIX)
    while connection.connect_ex("socket") and time.monotonic() < deadline:
        time.sleep(0.02)
    connection.settimeout(PATIENCE)
    return connection


def ask(question: int) -> int:
    """Returns the server's process id, once it has closed the connection."""
    with connect() as connection:
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        connection.sendall(f"GET /{question} HTTP/1.0\r\n\r\n".encode())
        answer = connection.makefile().read().split()[-1]
    assert int(answer) == sum(number**2 for number in range(question + 1)), answer
    return int(struct.unpack("3i", peer)[0])


servers = {ask(question) for question in range(1, int(sys.argv[1]) + 1)}
os.kill(servers.pop(), signal.SIGKILL)
