"""A PyOpenCL loop with a slow loader, which prints its pid and never ends."""

import os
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
while True:
    load()
    fill(queue, (1,), None, buffer).wait()
