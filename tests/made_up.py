"""Made-up traces in PyTorch's format, from a small model of a host and a device. Times are in
microseconds, and none was measured."""

import contextlib
import json
import sqlite3

CALL, LATENCY, QUEUED = 4, 6, 1
DEVICE = {"id": 0, "name": "Made-up GPU", "numSms": 100, "computeMajor": 9, "computeMinor": 0}


def event(category, name, start, length, pid=7, tid=7, **arguments):
    fields = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid}
    return fields | {"ts": start, "dur": length, "args": arguments}


def kernel(name, start, length, stream=1, device=0, **arguments):
    where = {"device": device, "stream": stream}
    return event("kernel", name, start, length, device, stream, **where, **arguments)


def save(path, events, device=DEVICE):
    path.write_text(json.dumps({"deviceProperties": [device], "traceEvents": events}))
    return path


def database(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


class Program:
    def __init__(self):
        self.now = 1000
        self.free = {}  # when each stream is
        self.events = []

    def think(self, length):
        self.now += length

    def call(self, name, length=CALL):
        link = len(self.events) + 1
        self.events.append(event("cuda_runtime", name, self.now, length, correlation=link))
        self.now += length
        return link

    def _start(self, stream, length, after=0):
        start = max(self.now + LATENCY, self.free.get(stream, 0) + QUEUED, after + QUEUED)
        self.free[stream] = start + length
        return start

    def launch(self, name, length, stream=1, device=0, blocks=1000, after=0):
        start = self._start(stream, length, after)
        shape = {"grid": [blocks, 1, 1], "block": [128, 1, 1]}
        link = self.call("cudaLaunchKernel")
        self.events.append(kernel(name, start, length, stream, device, correlation=link, **shape))

    def copy(self, direction, size, length, memory="Pinned", stream=1, blocking=True):
        start = self._start(stream, length)
        if blocking:
            link = self.call("cudaMemcpy", start + length + 2 - self.now)
        else:
            link = self.call("cudaMemcpyAsync")
        ends = f"{memory} -> Device" if direction == "HtoD" else f"Device -> {memory}"
        details = {"device": 0, "stream": stream, "correlation": link, "bytes": size}
        self.events.append(
            event("gpu_memcpy", f"Memcpy {direction} ({ends})", start, length, **details)
        )

    def wait(self, name="cudaDeviceSynchronize", length=3):
        self.call(name, max([self.now, *self.free.values()]) - self.now + length)

    def mark(self, name, start):
        self.events.append(event("user_annotation", name, start, self.now - start))

    def save(self, path, **options):
        self.wait()
        return save(path, self.events, **options)
