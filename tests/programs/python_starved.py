"""A loop with a slow loader, on OpenCL through ctypes so that any CPython can run it.

Usage: python_starved.py ROUNDS [overflow]. It prints its pid first.
"""

import ctypes
import os
import sys
import threading
import time
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

SOURCE = b"kernel void fill(global int* data) { data[get_global_id(0)] = 1; }"
cl = ctypes.CDLL("libOpenCL.so.1")


def create(name, *arguments):
    function = getattr(cl, name)
    function.restype = c_void_p
    return c_void_p(function(*arguments, None))


def set_up():
    platform, device = c_void_p(), c_void_p()
    cl.clGetPlatformIDs(1, byref(platform), None)
    cl.clGetDeviceIDs(platform, c_uint64(0xFFFFFFFF), 1, byref(device), None)
    context = create("clCreateContext", None, 1, byref(device), None, None)
    program = create("clCreateProgramWithSource", context, 1, byref(c_char_p(SOURCE)), None)
    cl.clBuildProgram(program, 1, byref(device), None, None, None)
    kernel = create("clCreateKernel", program, b"fill")
    buffer = create("clCreateBuffer", context, c_uint64(1), c_size_t(64), None)
    cl.clSetKernelArg(kernel, 0, c_size_t(8), byref(buffer))
    return create("clCreateCommandQueue", context, device, c_uint64(2)), kernel


def batches(count):
    for _ in range(count):
        time.sleep(0.02)  # waits
        end = time.monotonic() + 0.01
        while time.monotonic() < end:
            sum(range(2000))  # computes
        yield byref(c_size_t(17 if "overflow" in sys.argv else 16))


def étape(queue, kernel, size):
    cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, size, None, 0, None, None)  # launches
    cl.clFinish(queue)


def train(queue, kernel):
    for size in batches(int(sys.argv[1])):
        étape(queue, kernel, size)  # steps


worker = threading.Thread(target=train, args=set_up())
print(os.getpid(), flush=True)
worker.start()
worker.join()
