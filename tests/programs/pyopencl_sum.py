"""An ordinary PyOpenCL script. Given a start method, it runs in three worker processes."""

import multiprocessing
import sys

import numpy as np
import pyopencl as cl

SOURCE = "kernel void twice(global int* data) { data[get_global_id(0)] *= 2; }"


def total(launches):
    device = next(device for platform in cl.get_platforms() for device in platform.get_devices())
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    twice = cl.Program(context, SOURCE).build().twice
    numbers = np.arange(1000, dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, numbers.nbytes)
    cl.enqueue_copy(queue, buffer, numbers)
    for _ in range(launches):
        twice(queue, numbers.shape, None, buffer)
    cl.enqueue_copy(queue, numbers, buffer)
    print(numbers.sum(), flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        total(5)
    else:
        start = multiprocessing.get_context(sys.argv[1])
        workers = [start.Process(target=total, args=(launches,)) for launches in (1, 2, 3)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        sys.exit(any(worker.exitcode for worker in workers))
