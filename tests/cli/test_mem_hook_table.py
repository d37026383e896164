"""igt mem hooks every function of cuda.h that can write memory from the host."""

import re
import subprocess

import pytest
from harness import BUILD

WRITES = re.compile(
    r"cu(Memcpy|Memset|MemBatchDecompress|MemDiscard|MemPrefetch|StreamWriteValue|StreamBatchMemOp"
    r"|Graph(Add|Exec|)(Memcpy|Memset|BatchMemOp|)Node(SetParams|_v\d|$))"
)


def output_of(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, check=True, **options).stdout


@pytest.mark.parametrize("streams", [[], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]])
def test_every_function_that_copies_or_fills_is_hooked(streams):
    cache = (BUILD / "CMakeCache.txt").read_text()
    include = re.search(r"^IGT_CUDA_INCLUDE:PATH=(/.*)", cache, re.M)
    if not include or not re.search(r"^IGT_NVCC:FILEPATH=/", cache, re.M):
        pytest.skip("igt mem was built without CUDA")
    header = output_of("cc", "-E", *streams, f"-I{include[1]}", "-", input="#include <cuda.h>")
    wanted = set(filter(WRITES.match, re.findall(r"CUresult\s+(cu\w+)\s*\(", header)))
    library = BUILD / "lib" / "igt" / "libigt-mem.so"
    hooked = set(output_of("nm", "-D", "--defined-only", "-j", library).split())
    assert len(wanted) > 50
    assert wanted - hooked == set()
