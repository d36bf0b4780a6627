"""GET /N gives the sum of the squares up to N, and /served how many such requests there have been.
Each of them calls Py_GetCopyright once."""
import ctypes
import http.server
import json
import socketserver
import zlib

served = 0


def answer(question: int) -> int:
    global served
    served += 1
    ctypes.pythonapi.Py_GetCopyright()
    squares = [number * number for number in range(1, question + 1)]
    return int(sum(json.loads(zlib.decompress(zlib.compress(json.dumps(squares).encode())))))


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        path = self.path[1:]
        body = b"%d\n" % (served if path == "served" else answer(int(path)))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


socketserver.ThreadingUnixStreamServer("socket", Handler).serve_forever()
