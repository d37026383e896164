"""Calls two native libraries in turn, and sleeps. Usage: python_bursts.py BYTES_A_CALL."""

import ctypes
import hashlib
import os
import sys
import time
import zlib

ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(1, ctypes.byref(ctypes.c_void_p()), None)
data = os.urandom(int(sys.argv[1]))
more = data * 10
while time.thread_time() < 0.8:
    zlib.compress(data)  # compresses
    hashlib.sha256(more).digest()  # hashes
    time.sleep(0.001)
