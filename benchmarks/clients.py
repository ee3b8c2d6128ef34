"""Servers on the loopback address, and clients of them that take little of the machine."""

import asyncio
import json
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

LOOPBACK = "127.0.0.1"


@contextmanager
def started(*arguments):
    """A Python process that names its HTTP port last. Gives the process and its ports."""
    command = [sys.executable, *map(str, arguments)]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            ports = []
            for line in process.stderr:
                ports += map(int, re.findall(r"127\.0\.0\.1:(\d+)", line))
                if "http://" in line:
                    break
            yield process, *ports
        finally:
            process.terminate()


def serving(path, *flags):
    return started("-m", "rosenblatt", "serve", path, "--port", 0, *flags)


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def post(path, body, kind="application/json"):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def _length(head):
    return int(re.search(rb"content-length: (\d+)", head)[1])


def http_times(port, requests, connections=1):
    """The seconds for each round, in which every connection has one request in flight."""
    sockets = [socket.create_connection((LOOPBACK, port), 30) for _ in range(connections)]
    times = []
    for first in range(0, len(requests) - connections + 1, connections):
        start = time.perf_counter()
        for n, each in enumerate(sockets):
            each.sendall(requests[first + n])
        for each in sockets:
            head, _, body = each.recv(2**16).partition(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), body
            while len(body) < _length(head):
                body += each.recv(2**16)
        times.append(time.perf_counter() - start)
    for each in sockets:
        each.close()
    return times


def check_all(port, files, in_flight=8):
    """Each file through spamd's CHECK, on a connection of its own. Returns the spam found."""
    waiting, spam = [], 0
    for n, file in enumerate([*files, *[None] * in_flight]):
        if file is not None:
            message = file.read_bytes()
            waiting.append(connection := socket.socket())
            connection.connect((LOOPBACK, port))
            connection.sendall(
                b"CHECK SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(message), message)
            )
        if n >= in_flight - 1 and waiting:
            with waiting.pop(0) as connection:
                answer = connection.recv(1_024)
            assert answer.startswith(b"SPAMD/1.1 0"), answer
            spam += b"True" in answer
    return spam


class Conversation:
    """One kept-alive HTTP connection, for asyncio."""

    async def open(self, port):
        self.reader, self.writer = await asyncio.open_connection(LOOPBACK, port)
        return self

    async def ask(self, request):
        self.writer.write(request)
        head = await self.reader.readuntil(b"\r\n\r\n")
        return int(head[9:12]), json.loads(await self.reader.readexactly(_length(head)))
