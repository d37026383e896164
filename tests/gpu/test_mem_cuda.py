"""What igt mem finds in CUDA programs, with each of its checks."""

import functools
import importlib.util
import sys
from pathlib import Path

import pytest
from demo_faults import DEMO, check_every_fault
from findings import brief, functions, line_with, of_case, places, unchecked
from harness import BUILD, Igt, program

PROGRAMS = Path(__file__).parent / "programs"
READ, WRITE, LATE = "out_of_bounds_read", "out_of_bounds_write", "use_after_free"
COPY, MISALIGNED = "out_of_bounds_copy", "misaligned_access"
CHECKS = ["exact", "no-inline", "inline", "guard"]
OF_EACH_ACCESS = CHECKS[:3]

# Each with its kind, its offset, its allocation's size, and the comment on its line.
SEEN_BY_BOTH = {
    "write_after": (WRITE, 4000, 4000, "put"),
    "write_before": (WRITE, -4, 4000, "put"),
    "byte_after": (WRITE, 1001, 1001, "put"),
    "atomic_after": (WRITE, 4000, 4000, "add_one"),
    "in_called_function": (WRITE, 4000, 4000, "inlined"),
    "generic_after": (WRITE, 4000, 4000, "put_either"),
    "through_pointer": (WRITE, 4008, 4000, "put_through"),
    "managed_after": (WRITE, 4000, 4000, "put"),
    "pitched_after": (WRITE, 4096, 4096, "put"),
    "pooled_after": (WRITE, 4000, 4000, "put"),
    "in_graph": (WRITE, 4000, 4000, "put"),
}
SEEN_BY_EXACT = SEEN_BY_BOTH | {
    "read_after": (READ, 4004, 4000, "get"),
    "read_before": (READ, -12, 4000, "get"),
    "vector_across_end": (READ, 4000, 4008, "get_four"),
    "async_copy_after": (READ, 4000, 4000, "copy_in"),
    "write_into_neighbour": (WRITE, 4096, 4096, "put"),
    "write_freed": (LATE, 8, 4000, "put"),
    "read_freed": (LATE, 8, 4000, "get"),
    "pooled_freed": (LATE, 8, 4000, "put"),
    "pinned_after": (WRITE, 4000, 4000, "put"),
    "variable_after": (WRITE, 408, 400, "put_in_table"),
    "block_after": (WRITE, 400, 400, "put"),
    "block_freed": (LATE, 8, 400, "get"),
    "shared_after": (WRITE, 112, 112, "put_shared"),
    "generic_shared_after": (WRITE, 112, 112, "put_either"),
    "shared_before": (WRITE, -4, 112, "put_shared"),
    "dynamic_shared_after": (READ, 100, 100, "get_dynamic"),
    "heap_after": (WRITE, 100, 100, "use_heap"),
    "heap_freed": (LATE, 8, 100, "use_heap"),
}
OF_THE_HOST = {
    "free_twice": ("double_free", 0, 4000),
    "free_inside": ("invalid_free", 16, 4000),
    "free_host_memory": ("invalid_free", None, None),
    "upload_too_much": (COPY, 0, 4000),
    "download_too_far": (COPY, 8, 4000),
    "memset_too_much": ("out_of_bounds_memset", 0, 4000),
    "rows_too_many": (COPY, 0, 4000),
    "upload_to_freed": (LATE, 8, 4000),
    "array_too_wide": (COPY, None, 1024),
    "texture_too_long": ("out_of_bounds_access", 0, 4000),
}
# These may stop the GPU, so each has a process to itself.
STOPPING = {
    ("no-inline", "misaligned"): (MISALIGNED, 2, 4000, "get"),
    ("no-inline", "shared_misaligned"): (MISALIGNED, 2, 100, "get_dynamic"),
    ("no-inline", "shared_far"): (WRITE, 400_000, 112, "put_shared"),
    ("no-inline", "write_null"): (WRITE, None, None, "put"),
    ("no-inline", "read_far"): (READ, 1 << 31, 4000, "get"),
    ("no-inline", "mapping_after"): (WRITE, 2 << 20, 2 << 20, "put"),
    ("no-inline", "unmapped"): (LATE, 8, 2 << 20, "get"),
    ("no-inline", "heap_freed_twice"): ("double_free", 0, 100, "free"),
    ("guard", "read_from_page"): (READ, None, 4096, "get"),
    ("guard", "write_into_page"): (WRITE, None, 4096, "put"),
    ("guard", "read_freed"): (LATE, None, 4000, "get"),
    ("guard", "misaligned"): (MISALIGNED, None, 4000, "get"),
}
CORRECT = [
    "correct_variables",
    "correct_shared",
    "correct_heap",
    "correct_graph",
    "correct_texture",
    "correct_host_and_mapped",
    "correct_streams",
    "correct_queries",
    "share_with_child",
    "correct_reset",
]

# So that one worker makes each shared run.
together = pytest.mark.xdist_group


def options_for(check):
    return ["--no-inline"] if check == "no-inline" else ["--check", check]


def line_of(comment):
    return line_with(PROGRAMS / "mem_faults.cu", f"// {comment}\n")


@pytest.fixture
def cases():
    return program("cuda_mem_cases")


def is_seen(check, case):
    """Only the Sanitizer API follows malloc in kernels."""
    return check != "inline" or not case.startswith("heap_")


@functools.cache
def run_all(folder, check):
    faults = SEEN_BY_BOTH if check == "guard" else SEEN_BY_EXACT
    faults = [each for each in faults if is_seen(check, each)]
    others = ["many_threads", "heap_leak", "leak_each_kind", "ask_too_much", "leak_into_reset"]
    (folder / check).mkdir()
    command = [*options_for(check), program("cuda_mem_cases"), *faults, *OF_THE_HOST, *others]
    report = Igt(folder / check).mem(*command, status=1).report
    assert report["run"]["check"] == check.replace("no-inline", "exact")
    return report


@pytest.fixture
def all_faults(tmp_path_factory):
    return functools.partial(run_all, tmp_path_factory.getbasetemp())


@pytest.mark.quick
@pytest.mark.parametrize(
    ("check", "case"),
    [
        pytest.param(check, case, marks=together(check))
        for check in OF_EACH_ACCESS
        for case in SEEN_BY_EXACT
        if is_seen(check, case)
    ],
)
def test_a_check_of_each_access_finds(all_faults, check, case):
    [error] = of_case(all_faults(check)["errors"], case)
    assert brief(error) == SEEN_BY_EXACT[case][:3]
    assert line_of(SEEN_BY_EXACT[case][3]) in places(error["device_stack"])
    assert (error["found_by"], error["block"], error["thread"]) == ("patch", [0, 0, 0], [0, 0, 0])


@pytest.mark.parametrize("check", [pytest.param(each, marks=together(each)) for each in CHECKS[:2]])
def test_exact_says_all_of_a_fault(all_faults, check):
    errors = all_faults(check)["errors"]
    [error] = of_case(errors, "many_threads")
    assert (error["count"], error["count_is_minimum"], error["size_bytes"]) == (24, False, 4)
    assert (error["kernel"], error["block"]) == ("void put<int>(int*, long)", [3, 0, 0])
    assert error["offset_bytes"] == 4 * (768 + error["thread"][0])
    assert error["ptx_line"] > 0 if check == "exact" else error["instruction_offset"] % 16 == 0
    [error] = of_case(errors, "in_called_function")
    assert places(error["device_stack"]) == [
        line_of(each) for each in ("inlined", "called", "caller")
    ]
    assert [error["count"] for error in of_case(errors, "in_graph")] == [2]
    [error] = of_case(errors, "write_freed")
    assert "write_freed" in functions(error["allocation"]["freed_stack"])
    [error] = of_case(errors, "heap_after")
    assert line_of("malloc") in places(error["allocation"]["stack"])


@pytest.mark.quick
@together("guard")
@pytest.mark.parametrize("case", SEEN_BY_BOTH)
def test_guard_finds(all_faults, case):
    [error] = of_case(all_faults("guard")["errors"], case)
    assert (brief(error), error["found_by"]) == (SEEN_BY_BOTH[case][:3], "red_zone")
    assert case in functions(error["host_stack"])
    assert not any("stub" in each for each in functions(error["host_stack"]))
    assert error["kernel"]
    assert unchecked(all_faults("guard"), "With --check guard")


EACH_SHARED_RUN = [pytest.param(check, marks=together(check)) for check in CHECKS]


@pytest.mark.parametrize("check", EACH_SHARED_RUN)
@pytest.mark.parametrize("case", OF_THE_HOST)
def test_faults_of_the_host(all_faults, check, case):
    [error] = of_case(all_faults(check)["errors"], case)
    assert brief(error) == OF_THE_HOST[case]
    assert Path(error["file"]).name in ("mem_host_faults.cu", "mem_cases.h")
    assert error["call"].startswith("cuda")


@pytest.mark.parametrize("check", EACH_SHARED_RUN)
def test_leaks_and_a_failure(all_faults, check):
    report = all_faults(check)
    assert {
        leak["memory"]: leak["bytes"] for leak in of_case(report["leaks"], "leak_each_kind")
    } == {
        "device": 1001,
        "managed": 1002,
        "pooled": 1003,
        "pinned": 1004,
        "pitched": 1536,
        "array": 4096,
        "physical": 2 << 20,
    }
    assert [leak["bytes"] for leak in of_case(report["leaks"], "leak_into_reset")] == [2000]
    in_kernels = [
        (leak["bytes"], leak["count"])
        for leak in report["leaks"]
        if leak["memory"] == "kernel_heap"
    ]
    assert in_kernels == ([(300, 3)] if report["run"]["check"] == "exact" else [])
    assert len(report["leaks"]) == 8 + len(in_kernels)
    [failure] = report["failed_allocations"]
    assert (failure["bytes"], failure["error"]) == (1 << 42, "CUDA_ERROR_OUT_OF_MEMORY")


@pytest.mark.parametrize(("check", "case"), STOPPING)
def test_a_fault_that_stops_the_gpu(igt, cases, check, case):
    run = igt.mem(*options_for(check), "--core-dump", cases, case, status=1)
    [error] = run.report["errors"]
    assert brief(error) == STOPPING[check, case][:3], run.stderr
    assert line_of(STOPPING[check, case][3]) in places(error["device_stack"])
    assert run.report["leaks"] == []
    assert "cudaError" in run.stdout


@pytest.mark.quick
def test_inline_checks_skip_what_would_stop_the_gpu(igt, cases):
    faults = {
        case: fault
        for (check, case), fault in STOPPING.items()
        if check == "no-inline" and is_seen("inline", case)
    }
    run = igt.mem(cases, *faults, status=1)
    assert run.stdout == "cudaSuccess\n" * len(faults)
    for case, fault in faults.items():
        [error] = of_case(run.report["errors"], case)
        assert (brief(error), error["skipped"]) == (fault[:3], True)
        assert line_of(fault[3]) in places(error["device_stack"])


@pytest.mark.parametrize(
    ("case", "kernel"), [("read_from_page", "get"), ("write_into_page", "put")]
)
def test_guard_pages_need_no_core_dump(igt, cases, case, kernel):
    run = igt.mem("--check", "guard", cases, case, status=1)
    [error] = run.report["errors"]
    assert error["kind"] == "out_of_bounds_access"
    assert kernel in error["kernel"]
    assert of_case([error], case)
    assert unchecked(run.report, "--core-dump")
    assert run.stdout == "cudaErrorIllegalAddress\n"
    assert "coredump" not in run.stderr


@pytest.mark.quick
@pytest.mark.parametrize("check", CHECKS)
def test_a_correct_program_is_unchanged(igt, cases, check):
    bare = igt.bare(cases, *CORRECT)
    assert bare.returncode == 0, bare.stderr
    run = igt.mem(*options_for(check), "--leak-check=full", cases, *CORRECT, status=0)
    assert run.stdout == bare.stdout
    assert len(unchecked(run.report, "such as IPC")) == 1
    assert run.report["totals"]["processes"] == 2


@pytest.mark.parametrize("check", CHECKS[:2])
def test_threads_that_fault_apart_come_together_again(igt, cases, check):
    reads = 64 * sum((thread + i) % 3 == 0 for thread in range(256) for i in range(thread % 5))
    run = igt.mem(*options_for(check), cases, "read_in_branches", status=1)
    assert run.stdout == f"cudaSuccess\n{reads}\n"
    assert [(error["kind"], error["count"]) for error in run.report["errors"]] == [(READ, reads)]


def test_guard_finds_a_copy_of_one_red_zone_over_another(igt, cases):
    [error] = igt.mem("--check=guard", cases, "copy_after", status=1).report["errors"]
    assert (error["kind"], error["offset_bytes"] // 4) == (WRITE, 1000)


@pytest.mark.parametrize("check", CHECKS[:2])
def test_no_shared_leaves_out_only_that(igt, cases, check):
    report = igt.mem(*options_for(check), "--no-shared", cases, "shared_after", "read_after").report
    assert [error["kernel"] for error in report["errors"]] == ["get(int const*, long)"]
    assert unchecked(report, "--no-shared")


def test_kernel_narrows_the_check(igt, cases):
    report = igt.mem("--kernel", "^get", cases, "write_after", "read_after").report
    assert [error["kind"] for error in report["errors"]] == [READ]


@pytest.mark.parametrize("check", CHECKS)
def test_the_demo_is_clean(igt, check):
    demo = ["--target", "gaussian_demo", "--leak-check=full", "--", "--size", 512]
    report = igt.mem(*options_for(check), *demo, status=0).report
    assert (report["totals"]["launches"], report["totals"]["allocations"]) == (50, 6)
    assert (
        line_with(DEMO / "cuda_device.cu", "cudaMalloc")
        == places(report["peaks"][0]["holders"][0]["stack"])[0]
    )


def test_the_demos_faults(igt):
    check_every_fault(igt, "cuda", "cuda_device.cu")


@pytest.mark.quick
@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs PyTorch with Triton")
@pytest.mark.parametrize("check", CHECKS)
def test_pytorch(igt, check):
    """cuBLAS, cuFFT, Triton and a training step are clean, and only the overrun is found."""
    script = PROGRAMS / "torch_mem_cases.py"
    run = igt.mem(
        *options_for(check),
        "--leak-check=full",
        sys.executable,
        script,
        "correct",
        "run_out",
        "overrun",
        status=1,
    )
    assert run.stdout.endswith("1001.0, 4004.0]\nout of memory\n0.0\n")
    errors = run.report["errors"]
    assert {(error["kernel"], error["allocation"]["memory"]) for error in errors} == {
        ("add_one", "tensor")
    }
    [write] = [error for error in errors if error["kind"] == WRITE]
    assert (write["allocation"]["bytes"], write["offset_bytes"] // 8) == (512, 512 // 8)
    assert check == "guard" or write["offset_bytes"] in (512, 516)
    assert check == "guard" or line_with(script, "# add_one") in places(write["device_stack"])
    assert run.report["leaks"] == []
    assert run.report["totals"]["cached_bytes"] > 0
    assert [each["bytes"] for each in run.report["failed_allocations"]] == [1 << 40]


@pytest.mark.quick
@pytest.mark.parametrize("fault", ["overrun", "use-after-free", "leak"])
def test_the_trace_gives_the_report_again(igt, fault):
    live = igt.mem("-o", "run.igt", "--leak-check=full", "gaussian_demo", "--fault", fault).report
    assert live["verdict"] == "errors" and igt.report("run.igt") == live


def test_driver_hooks_see_the_modules_that_the_runtime_loads(igt):
    spy = {"LD_PRELOAD": str(program("libmodule_spy.so"))}
    done = igt.bare(BUILD / "bin" / "gaussian_demo", env=spy)
    assert "on CUDA" in done.stdout and "result OK" in done.stdout
    assert "spy: cuLibraryLoadData" in done.stderr or "spy: cuModuleLoad" in done.stderr
