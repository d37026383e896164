"""The checks that igt mem writes into a kernel's PTX."""

import functools
import re
import shutil
import sys
from pathlib import Path

import pytest
from findings import brief, functions, line_with, methods, of_case, places, unchecked
from harness import Igt, needs, program

PROGRAMS = Path(__file__).parent / "programs"
COMPILED = PROGRAMS / "compiled_cases.py"
READ, WRITE, LATE = "out_of_bounds_read", "out_of_bounds_write", "use_after_free"
CHECKS = [pytest.param(each, marks=pytest.mark.xdist_group(each)) for each in ("exact", "inline")]

# Each with its kind, its offset, its allocation's size, and its kernel.
FAULTS = {
    "walk_past_end": (READ, 4004, 4004, "walk_on"),
    "cooperative_after": (WRITE, 4000, 4000, "store_together"),
    "cluster_after": (WRITE, 128, 128, "store_in_other_block"),
    "built_graph_after": (WRITE, 4000, 4000, "store_at"),
    "node_updated_to_after": (WRITE, 4000, 4000, "store_at"),
    "graph_updated_to_after": (WRITE, 4000, 4000, "store_at"),
    "graph_memory_freed": (LATE, 8, 4000, "store_at"),
    "shared_neighbour": (WRITE, 128, 128, "store_in_first_tile"),
    "local_after": (WRITE, 32, 32, "store_in_local"),
    "read_constant_after": (READ, 64, 64, "load_constant"),
    "read_matrix_after": (READ, 128, 128, "load_matrix"),
}
JUMPS = {
    "jump_to_neighbour": "store_at",
    "jump_from_struct": "store_in_view",
    "jump_from_table": "store_by_table",
    "jump_in_graph": "store_at",
}
CORRECT = [
    "correct_module_variables",
    "correct_rounding",
    "correct_attributes",
    "correct_full_cooperation",
    "correct_odd_pointers",
    "correct_slabs",
    "correct_byte_atomics",
    "correct_calls",
    "correct_threads",
    "correct_view_of_graph",
]

APART = {
    "main.cu": """#include <cstdio>
#include <cstdlib>
extern __device__ int calls;
__device__ void put(int* data, int at);
__global__ void kernel(int* data, int at) { put(data, at); printf("%d\\n", calls); }
int main(int, char** words) {
  int* data;
  cudaMalloc(&data, 4000);
  for (int i = 0; i < 2; ++i) kernel<<<1, 1>>>(data, std::atoi(words[1]));
  return cudaFree(data);
}""",
    "put.cu": """__device__ int calls = 40;
__device__ void put(int* data, int at) {
  data[at] = ++calls;
}""",
}


def line_of(comment):
    return line_with(PROGRAMS / "mem_inline_faults.cu", f"// {comment}\n")


@pytest.fixture
def cases():
    return program("cuda_mem_cases")


@functools.cache
def run_all(folder, check):
    (folder / f"inline-{check}").mkdir()
    command = ["--check", check, program("cuda_mem_cases"), *JUMPS, *FAULTS]
    return Igt(folder / f"inline-{check}").mem(*command, status=1)


@pytest.fixture
def all_faults(tmp_path_factory):
    return functools.partial(run_all, tmp_path_factory.getbasetemp())


@pytest.mark.quick
@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("case", FAULTS)
def test_it_finds_and_skips(all_faults, check, case):
    [error] = of_case(all_faults(check).report["errors"], case)
    assert (brief(error), error["skipped"]) == (FAULTS[case][:3], True)
    assert line_of(FAULTS[case][3]) in places(error["device_stack"])


@pytest.mark.quick
@pytest.mark.parametrize("check", CHECKS)
def test_a_jump_into_a_live_neighbour_is_found_and_leaves_that_whole(all_faults, check):
    run = all_faults(check)
    for case, kernel in JUMPS.items():
        [error] = of_case(run.report["errors"], case)
        assert (error["kind"], error["allocation"]["bytes"]) == (WRITE, 4000)
        assert abs(error["offset_bytes"]) > 4000
        assert line_of(kernel) in places(error["device_stack"])
    assert run.stdout.count("the neighbour has 0\n") == len(JUMPS)
    assert "cudaError" not in run.stdout
    assert set(methods(run.report).values()) == {"inline"}


@pytest.mark.quick
@pytest.mark.parametrize(("check", "other"), [("exact", "sanitizer"), ("inline", "red_zones")])
def test_a_correct_program_sees_no_difference(igt, cases, check, other):
    bare = igt.bare(cases, *CORRECT, check=True)
    for _ in ("cold", "cached"):
        run = igt.mem("--check", check, cases, *CORRECT, status=0)
        assert run.stdout == bare.stdout
        others = {name: how for name, how in methods(run.report).items() if how != "inline"}
        assert others == {"call_by_pointer": other, "recurse": other}
    assert "through a pointer" in run.stderr


def test_the_sanitizer_api_allows_an_atomic_on_the_last_byte_too(igt, cases):
    igt.mem("--no-inline", cases, "correct_byte_atomics", status=0)


def test_a_wild_index_and_a_pointer_of_the_host_are_skipped(igt, cases):
    run = igt.mem(cases, "far_index", "pointer_of_host", status=1)
    errors = run.report["errors"]
    assert "cudaError" not in run.stdout
    assert {each["allocation"]["memory"] for each in of_case(errors, "far_index")} == {"device"}
    # Some systems let kernels use the host's memory.
    assert of_case(errors, "pointer_of_host") or unchecked(run.report, "ordinary memory")


@pytest.mark.parametrize("check", ["exact", "inline"])
def test_a_kernel_may_wait_for_one_that_is_not_loaded_yet(igt, cases, check):
    run = igt.mem("--check", check, cases, "correct_kernels_that_wait", status=0)
    assert run.stdout == "cudaSuccess\n1\n"


def test_a_kernel_that_waits_on_a_skipped_access_is_stopped(igt, cases):
    run = igt.mem(cases, "read_without_end", status=1)
    assert [brief(error) for error in run.report["errors"]] == [(READ, 4000, 4000)]
    assert run.stdout.startswith("cudaError")


def test_a_damaged_cache_is_made_again(igt, cases):
    igt.mem(cases, "walk_past_end", status=1)
    [kept] = Path(igt.env["XDG_CACHE_HOME"], "igt", "kernels").glob("*.kernel")
    whole = kept.read_bytes()
    kept.write_bytes(whole[:-100])
    assert methods(igt.mem(cases, "walk_past_end", status=1).report) == {"walk_on": "inline"}
    assert kept.read_bytes() == whole


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("options", ["-rdc=true", "-rdc=true -G"])
def test_separate_compilation(igt, options):
    for name, text in APART.items():
        (igt.folder / name).write_text(text)
    igt.bare("nvcc", *options.split(), "-lineinfo", "-arch=sm_90", *APART, check=True)
    assert igt.mem("./a.out", 999, status=0).stdout == "41\n42\n"
    run = igt.mem("./a.out", 1000, status=1)
    [error] = run.report["errors"]
    assert (brief(error), methods(run.report)) == ((WRITE, 4000, 4000), {"kernel": "inline"})
    assert places(error["device_stack"]) == [("put.cu", 3), ("main.cu", 5)]


@pytest.mark.parametrize(
    ("case", "kind", "has_line"),
    [
        pytest.param("with_triton", WRITE, True, marks=[needs("triton"), pytest.mark.quick]),
        pytest.param("with_inductor", READ, False, marks=needs("triton")),
        pytest.param("with_cupy", WRITE, False, marks=[needs("cupy"), pytest.mark.quick]),
        pytest.param("with_numba", WRITE, False, marks=needs("numba")),
        pytest.param("with_xla", None, False, marks=needs("jax")),
    ],
)
def test_the_ptx_of_a_framework_is_found_though_it_has_cached_the_kernel(igt, case, kind, has_line):
    for name in ("TRITON", "TORCHINDUCTOR", "CUPY", "NUMBA", "JAX_COMPILATION"):
        igt.env[f"{name}_CACHE_DIR"] = str(igt.folder / "own" / name)
    igt.env["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.05"
    bare = igt.bare(sys.executable, COMPILED, case, check=True)
    run = igt.mem(sys.executable, COMPILED, case, status=0)
    assert run.stdout == bare.stdout
    # These come ready-made with PyTorch and CuPy.
    compiled = {k: v for k, v in methods(run.report).items() if not re.search("at::|cub::", k)}
    assert set(compiled.values()) == {"inline"}, run.report["kernels"]
    files = [each for each in (igt.folder / "own").rglob("*") if each.is_file()]
    assert not [each for each in files if b"igt_judge" in each.read_bytes()]
    if kind:
        [error] = igt.mem(sys.executable, COMPILED, case, "overrun", status=1).report["errors"]
        assert error["kind"] == kind
        assert case in functions(error["host_stack"])
        assert not has_line or line_with(COMPILED, f"# {case}\n") in places(error["device_stack"])


@pytest.mark.quick
@pytest.mark.parametrize("options", [[], ["--no-inline"], ["--check", "guard"]])
def test_an_error_has_the_time_of_its_launch(igt, cases, options):
    [error] = igt.mem("-o", "run.igt", *options, cases, "late_overrun").report["errors"]
    [second] = igt.query(
        "run.igt", "SELECT min(start_ns) AS ns FROM memory_events WHERE bytes = 4321"
    )
    assert 0 < error["time_ns"] < second["ns"]
