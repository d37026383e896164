"""igt mem calls a CUDA program clean only where it checked all of it."""

import shutil
import sys
from pathlib import Path

import pytest
from findings import brief, line_with, of_case, places
from harness import needs, program

PROGRAMS = Path(__file__).parent / "programs"
POOLS = (sys.executable, PROGRAMS / "pool_cases.py")
WRITE, COPY, LATE = "out_of_bounds_write", "out_of_bounds_copy", "use_after_free"
CHECKS = ["exact", "inline", "guard"]

OF_CALLS = {
    "node_copies_too_much": (COPY, 0, 4000),
    "node_is_updated_to_too_much": (COPY, 0, 4000),
    "node_fills_too_much": ("out_of_bounds_memset", 0, 4000),
    "node_fills_freed": (LATE, 8, 4000),
    "array_takes_too_much": (COPY, 0, 4000),
    "value_is_written_after": ("out_of_bounds_access", 4000, 4000),
    "prefetch_too_much": ("out_of_bounds_access", 0, 4000),
    "batch_copies_too_much": (COPY, 0, 4000),
    "batch_of_boxes_copies_too_much": (COPY, 0, 4000),
}

PARENT_AND_CHILD = """#include <cstdlib>
__global__ void child(int* data, int at) {
  __shared__ volatile int tile[1000];
  tile[900] = 1;
  data[at] = tile[900];
}
__global__ void parent(int* data, int at) { child<<<1, 1>>>(data, at); }
int main(int, char** words) {
  int* data;
  cudaMalloc(&data, 4000);
  parent<<<1, 1>>>(data, std::atoi(words[1]));
  return cudaFree(data);
}"""


def line_of(comment):
    return line_with(PROGRAMS / "mem_stops.cu", f"// {comment}\n")


@pytest.fixture
def cases(igt):
    igt.env["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.05"
    return program("cuda_mem_cases")


@pytest.mark.quick
@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("case", ["stop_by_assert", "exit_before_assert"])
def test_a_failed_assert_is_an_error_with_its_kernel_and_line(igt, cases, check, case):
    run = igt.mem("--check", check, cases, case, status=1)
    [error] = run.report["errors"]
    assert (run.report["verdict"], error["kind"]) == ("errors", "device_assert")
    assert (error["kernel"], error["thread"]) == ("asserts", [2, 0, 0])
    assert (Path(error["file"]).name, error["line"]) == line_of("asserts")
    assert error["assertion"] == "threadIdx.x != 2 || value == 0"
    assert of_case([error], case)
    assert run.stdout == igt.bare(cases, case).stdout


@pytest.mark.parametrize(
    ("case", "kind", "kernel"),
    [
        pytest.param("stop_by_trap", "trap", "traps", marks=pytest.mark.quick),
        ("stop_by_trap_in_graph", "trap", "traps"),
        ("stop_by_assert_in_graph", "device_assert", "asserts"),
    ],
)
def test_exact_names_the_kernel_and_line_that_stopped(igt, cases, case, kind, kernel):
    [error] = igt.mem(cases, case, status=1).report["errors"]
    assert (error["kind"], error["kernel"], error.get("other_suspects")) == (kind, kernel, None)
    assert line_of(kernel) in places(error["device_stack"])


@pytest.mark.quick
@pytest.mark.parametrize(
    ("case", "kernel", "size"), [("stop_by_stray", "strays", 4096), ("stop_by_trap", "traps", None)]
)
def test_guard_names_the_kernel_that_stopped_with_no_core_dump(igt, cases, case, kernel, size):
    run = igt.mem("--check=guard", cases, case, status=1)
    [error] = run.report["errors"]
    assert (error["kernel"], brief(error)[2]) == (kernel, size)
    assert run.stdout.startswith("cudaError")
    assert "coredump" not in run.stderr


@pytest.mark.parametrize("check", CHECKS)
def test_a_kernel_that_the_program_does_not_wait_for_is_checked(igt, cases, check):
    [error] = igt.mem("--check", check, cases, "exit_before_overrun", status=1).report["errors"]
    assert brief(error) == (WRITE, 4000, 4000)


@pytest.mark.quick
def test_a_fault_in_a_graph_is_put_down_to_its_own_kernel(igt, cases):
    [error] = igt.mem(cases, "overrun_amid_a_graph", status=1).report["errors"]
    assert (error["kernel"], brief(error)) == ("strays", (WRITE, 4000, 4000))
    assert line_of("strays") in places(error["device_stack"])


@pytest.mark.parametrize("case", ["overrun_of_managed_variable", "overrun_of_registered_memory"])
def test_an_overrun_of_memory_with_no_red_zone_is_found(igt, cases, case):
    [error] = igt.mem(cases, case, status=1).report["errors"]
    assert brief(error) == (WRITE, 400, 400)


def test_a_pool_does_not_count_what_igt_keeps_in_quarantine(igt, cases):
    assert igt.mem(cases, "ask_what_a_pool_holds").stdout == "0\n"


@needs("torch", "cupy")
@pytest.mark.usefixtures("cases")
def test_an_overrun_of_a_graphs_input_tensor_is_found(igt):
    [error] = igt.mem(*POOLS, "torch_graph_overrun", status=1).report["errors"]
    assert (error["kernel"], brief(error)) == ("fill", (WRITE, 508, 508))


@needs("torch", "cupy")
@pytest.mark.parametrize("case", ["torch_graph_temporary_overrun", "torch_forked_graph_overrun"])
@pytest.mark.usefixtures("cases")
def test_an_overrun_is_found_where_a_graph_reuses_the_memory(igt, case):
    [error] = igt.mem(*POOLS, case, status=1).report["errors"]
    assert (error["kernel"], brief(error), error["count"]) == ("fill", (WRITE, 128, 128), 1)


@needs("torch", "cupy")
@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.usefixtures("cases")
def test_a_tensor_that_is_reused_while_another_stream_needs_it(igt, check):
    [error] = igt.mem("--check", check, *POOLS, "torch_stream_race", status=1).report["errors"]
    assert (error["kernel"], brief(error)) == ("fill", (LATE, 0, 512))
    assert igt.mem("--check", check, *POOLS, "torch_streams").report["verdict"] == "clean"


@pytest.mark.parametrize(
    ("check", "case", "expected"),
    [
        pytest.param("exact", "free_races_with_kernel", (LATE, 0, 400), marks=pytest.mark.quick),
        ("guard", "free_races_with_kernel", (LATE, 0, 400)),
        ("exact", "use_after_free_node", (LATE, 0, 400)),
        ("guard", "use_after_free_node", (LATE, 0, 400)),
        ("exact", "use_after_graph_that_frees", (LATE, 0, 400)),
        pytest.param(
            "exact",
            "overrun_of_graphs_allocation",
            (WRITE, 4 << 20, 4 << 20),
            marks=pytest.mark.quick,
        ),
    ],
)
def test_a_fault_that_lies_in_the_order_of_work_is_found(igt, cases, check, case, expected):
    [error] = igt.mem("--check", check, cases, case, status=1).report["errors"]
    assert (error["kernel"], brief(error)) == ("stores", expected)


@pytest.mark.parametrize("check", CHECKS)
def test_the_same_work_in_the_right_order_is_clean(igt, cases, check):
    names = ("correct_free_after_event", "correct_reuse_in_graph", "correct_use_after_graph")
    run = igt.mem("--check", check, cases, *names)
    assert (run.report["verdict"], run.stdout) == ("clean", igt.bare(cases, *names).stdout)


@pytest.mark.parametrize("check", CHECKS)
def test_a_pool_with_a_size_limit_holds_as_much_as_without_igt(igt, cases, check):
    run = igt.mem("--check", check, cases, "correct_full_pool", status=0)
    assert run.stdout == igt.bare(cases, "correct_full_pool").stdout


def test_what_a_graph_allocates_counts_toward_the_peak(igt):
    [peak] = igt.mem(program("cuda_cases"), "graph-memory", status=0).report["peaks"]
    assert peak["bytes"] == 256 << 20


# Only an inline check tells the static array from the second launch's dynamic memory after it.
@pytest.mark.parametrize(("options", "count"), [(["--no-inline"], 1), ([], 2)])
def test_each_kernel_of_a_graph_is_held_to_its_own_shared_memory(igt, cases, options, count):
    run = igt.mem(*options, cases, "overrun_of_shared_memory_in_graph", status=1)
    [error] = run.report["errors"]
    assert (brief(error), error["count"]) == ((WRITE, 144, 128), count)


def test_a_copy_that_the_runtime_refuses_is_found(igt, cases):
    [error] = igt.mem(cases, "copy_too_much_to_symbol", status=1).report["errors"]
    assert (error["kind"], error["call"], error["size_bytes"]) == (COPY, "cudaMemcpyToSymbol", 404)


@needs("torch", "triton")
def test_training_by_graphs_is_clean(igt):
    run = igt.mem(*POOLS, "torch_graphs", status=0)
    assert (run.stdout, run.report["verdict"]) == ("True\n", "clean")


def test_guard_tells_a_use_after_free_with_no_core_dump(igt, cases):
    [error] = igt.mem("--check=guard", cases, "read_freed", status=1).report["errors"]
    assert (error["kind"], error["allocation"]["bytes"]) == (LATE, 4000)


def test_an_overrun_is_found_among_70_000_allocations(igt, cases):
    [error] = igt.mem(cases, "overrun_among_many", status=1).report["errors"]
    assert brief(error) == (WRITE, 400, 400)


def test_a_graph_that_a_kernel_launches_is_checked_or_gets_no_verdict(igt, cases):
    case = "overrun_in_graph_that_a_kernel_launches"
    report = igt.mem(cases, case, status=125).report
    assert (report["verdict"], len(report["no_verdict_because"])) == ("none", 1)
    [error] = igt.mem("--check=guard", cases, case, status=1).report["errors"]
    assert brief(error) == (WRITE, 4000, 4000)
    report = igt.prof(cases, case).report
    assert (report["complete"], report["losses"]) == (False, {"untraced_graphs": 1})


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_a_kernel_that_a_kernel_launches_is_checked(igt):
    (igt.folder / "nested.cu").write_text(PARENT_AND_CHILD)
    igt.bare("nvcc", "-rdc=true", "-arch=native", "nested.cu", "-o", "nested", check=True)
    assert igt.mem("./nested", 999, status=0).report["verdict"] == "clean"
    [error] = igt.mem("./nested", 1000, status=1).report["errors"]
    assert brief(error) == (WRITE, 4000, 4000)


@pytest.mark.quick
@pytest.mark.parametrize("check", CHECKS)
def test_each_way_to_copy_is_checked_and_ends_as_without_igt(igt, cases, check):
    built = cases.read_bytes()  # batches came with CUDA 12.8
    names = [name for name in OF_CALLS if name.encode() in built]
    run = igt.mem("--check", check, cases, *names, "correct_attachment", status=1)
    errors = run.report["errors"]
    found = {name: [brief(each) for each in of_case(errors, name)] for name in names}
    assert (found, len(errors)) == ({name: [OF_CALLS[name]] for name in names}, len(names))
    assert run.stdout == igt.bare(cases, *names, "correct_attachment").stdout


def test_a_graph_that_copies_into_freed_memory_is_found(igt, cases):
    [error] = igt.mem(cases, "graph_outlives_its_memory", status=1).report["errors"]
    assert brief(error) == (LATE, 0, 4000)


@pytest.mark.parametrize(
    ("check", "case"),
    [
        pytest.param("exact", "cupy_overrun", marks=[needs("cupy"), pytest.mark.quick]),
        pytest.param("guard", "cupy_overrun", marks=needs("cupy")),
        pytest.param("exact", "xla_overrun", marks=[needs("cupy", "jax"), pytest.mark.quick]),
    ],
)
@pytest.mark.usefixtures("cases")
def test_an_overrun_inside_a_pool_is_found(igt, check, case):
    run = igt.mem("--check", check, *POOLS, case, status=1)
    [error] = run.report["errors"]
    assert (error["kernel"], error["kind"], error["allocation"]["bytes"]) == ("fill", WRITE, 512)
    assert (run.stdout, run.report["leaks"]) == ("128.0\n", [])


@pytest.mark.parametrize(
    ("check", "case"),
    [
        pytest.param("exact", "cupy_correct", marks=[needs("cupy"), pytest.mark.quick]),
        pytest.param("guard", "cupy_correct", marks=needs("cupy")),
        pytest.param("exact", "numba_correct", marks=needs("numba")),
        pytest.param("exact", "flax_step", marks=[needs("flax", "optax"), pytest.mark.quick]),
        pytest.param("guard", "flax_step", marks=needs("flax", "optax")),
    ],
)
@pytest.mark.usefixtures("cases")
def test_a_correct_program_is_clean_and_its_pool_is_no_leak(igt, check, case):
    run = igt.mem("--check", check, "--leak-check=full", *POOLS, case, status=0)
    assert (run.report["verdict"], run.report["totals"]["launches"] > 0) == ("clean", True)
    assert run.stdout == ("True\n" if case == "flax_step" else igt.bare(*POOLS, case).stdout)


@needs("cupy")
def test_a_python_programs_own_leaks_are_still_leaks(igt):
    leaks = igt.mem("--leak-check=full", *POOLS, "own_leak", status=1).report["leaks"]
    assert [leak["bytes"] for leak in leaks] == [1002, 1001]


@needs("jax")
@pytest.mark.usefixtures("cases")
def test_a_pool_that_igt_cannot_see_into_gets_no_verdict(igt):
    run = igt.mem(*POOLS, "xla_pool", env={"XLA_PYTHON_CLIENT_ALLOCATOR": "bfc"}, status=125)
    assert "pool of XLA" in run.report["no_verdict_because"][0]


@needs("jax")
@pytest.mark.usefixtures("cases")
def test_the_peak_of_xla_is_its_pool(igt):
    profile = igt.prof(*POOLS, "xla_pool")
    [device] = profile.report["devices"]
    assert device["peak_memory_bytes"] == pytest.approx(int(profile.stdout), rel=0.02)
