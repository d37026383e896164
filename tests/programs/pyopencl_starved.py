"""A PyOpenCL loop with a slow loader, which prints its pid and by default never ends."""

import itertools
import os
import sys
import time

import pyopencl as cl


def load():
    time.sleep(0.02)  # waits


device = next(device for platform in cl.get_platforms() for device in platform.get_devices())
context = cl.Context([device])
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
fill = cl.Program(context, "kernel void fill(global int* data) { *data = 1; }").build().fill
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
fill(queue, (1,), None, buffer).wait()
print(os.getpid(), flush=True)
for _ in range(int(sys.argv[1])) if sys.argv[1:] else itertools.count():
    load()
    fill(queue, (1,), None, buffer).wait()
