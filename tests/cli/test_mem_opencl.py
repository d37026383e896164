"""What igt mem finds in OpenCL programs. On a GPU, only the faults that red zones show."""

import shutil
import signal
import sys

import pytest
from demo_faults import check_every_fault
from findings import brief, functions, line_with, of_case, places, unchecked
from harness import PROGRAMS, Igt, machine, program

SOURCE = PROGRAMS / "opencl_mem_cases.cpp"

ON_ANY_DEVICE = {
    "write_into_zone": ("out_of_bounds_write", 4000, 4000),
    "write_before": ("out_of_bounds_write", -8, 4000),
    "write_into_page": ("out_of_bounds_write", 4096, 4096),
    "write_through_part": ("out_of_bounds_write", 4000, 4000),
    "write_zone_and_page": ("out_of_bounds_write", 4000, 4000),
    "launch_on_released": ("use_after_free", None, 4000),
    "release_twice": ("double_free", None, 4000),
    "read_released": ("use_after_free", None, 4000),
    "upload_too_much": ("out_of_bounds_copy", 0, 4000),
    "copy_too_far": ("out_of_bounds_copy", 3000, 4000),
    "fill_too_much": ("out_of_bounds_memset", 8, 4000),
    "box_too_tall": ("out_of_bounds_copy", 100, 4000),
    "image_too_wide": ("out_of_bounds_copy", None, 1024),
    "svm_write_into_zone": ("out_of_bounds_write", 4004, 4000),
    "svm_free_twice": ("double_free", 0, 4000),
    "svm_free_inside": ("invalid_free", 16, 4000),
    "svm_copy_too_much": ("out_of_bounds_copy", 0, 4096),
}
WITH_GUARD_PAGES = {
    "read_from_page": ("out_of_bounds_read", 4120, 4096),
    "read_before": ("out_of_bounds_read", -4, 4096),
    "write_far": ("out_of_bounds_write", 400_000, 4096),
    "svm_read_from_page": ("out_of_bounds_read", 4096, 4096),
    "write_past_mapping": ("out_of_bounds_write", 4000, 4000),
    "svm_write_freed": ("use_after_free", 20, 4000),
}
CORRECT = [
    "correct_queries",
    "correct_refusals",
    "correct_contents",
    "correct_early_release",
    "correct_destructor_callback",
    "correct_svm",
    "correct_buffer_over_svm",
    "correct_threads",
]


@pytest.fixture(scope="module")
def cases():
    return program("opencl_mem_cases")


def on_pocl():
    return not any(
        "NVIDIA" in each["name"] for each in machine()["devices"] if each["api"] == "opencl"
    )


needs_pocl = pytest.mark.skipif("not on_pocl()", reason="guard pages need PoCL")


@pytest.fixture(scope="module")
def all_faults(tmp_path_factory, cases):
    names = [*ON_ANY_DEVICE, *(WITH_GUARD_PAGES if on_pocl() else [])]
    report = Igt(tmp_path_factory.mktemp("faults")).mem(cases, *names, status=1).report
    assert len(report["errors"]) == len(names)
    return report


@pytest.mark.parametrize(
    "case", [*ON_ANY_DEVICE, *(pytest.param(each, marks=needs_pocl) for each in WITH_GUARD_PAGES)]
)
def test_each_fault(all_faults, case):
    [error] = of_case(all_faults["errors"], case)
    assert brief(error) == (ON_ANY_DEVICE | WITH_GUARD_PAGES)[case]
    assert case in functions(error["host_stack"])
    assert case in functions(error["allocation"]["stack"])
    assert error["allocation"]["freed"] == (error["kind"] in ("use_after_free", "double_free"))


def test_a_fault_names_its_kernel_and_lines(all_faults):
    [error] = of_case(all_faults["errors"], "write_into_zone")
    assert (error["kernel"], error["found_by"], error["size_bytes"]) == ("put", "red_zone", 4)
    assert line_with(SOURCE, "CASE(write_into_zone)") in places(error["host_stack"])
    [error] = of_case(all_faults["errors"], "release_twice")
    assert "release_twice" in functions(error["allocation"]["freed_stack"])
    assert error["call"] == "clReleaseMemObject"


@needs_pocl
def test_the_line_in_the_kernel(igt, cases):
    advice = "POCL_EXTRA_BUILD_FLAGS='-g -cl-opt-disable'"
    assert advice in igt.mem(cases, "read_from_page").stderr
    run = igt.mem(cases, "read_from_page", env={"POCL_EXTRA_BUILD_FLAGS": "-g -cl-opt-disable"})
    [error] = run.report["errors"]
    assert error["device_stack"][0] == {"function": "fetch", "file": "(OpenCL source)", "line": 5}
    assert error["kernel"] == "get"


@needs_pocl
def test_one_entry_however_many_hit_it(igt, cases):
    report = igt.mem(cases, "many_write", "write_thrice").report
    assert len(of_case(report["errors"], "many_write")) == 1
    [error] = of_case(report["errors"], "write_thrice")
    assert (error["count"], error["count_is_minimum"]) == (3, True)


with_and_without_pages = pytest.mark.parametrize(
    "first",
    [[], pytest.param(["hold_many"], marks=needs_pocl)],
    ids=["few", "past the guard pages"],
)


@with_and_without_pages
def test_a_kernel_that_reads_one_red_zone_and_writes_another(igt, cases, first):
    errors = igt.mem(cases, *first, "copy_over_end", "add_over_end").report["errors"]
    assert [error["kernel"] for error in errors] == ["copy", "add_square"]
    # A byte may keep its value by chance.
    assert all(400 <= error["offset_bytes"] < 408 for error in errors)


@with_and_without_pages
def test_one_kernels_fault_hides_no_others(igt, cases, first):
    [error] = igt.mem("--kernel", "put_too", cases, *first, "write_like_another").report["errors"]
    assert (error["kernel"], error["size_bytes"], error["count"]) == ("put_too", 4, 3)


@needs_pocl
def test_a_program_that_blocks_signals_gets_red_zones(igt, cases):
    report = igt.mem(cases, "block_signals", "write_into_page", status=1).report
    assert [error["found_by"] for error in report["errors"]] == ["red_zone"]


@needs_pocl
@pytest.mark.parametrize("case", ["cancel_a_kernel", "many_in_few_addresses"])
def test_an_unusual_program_is_unchanged(igt, cases, case):
    assert igt.mem(cases, case, status=0).stdout == igt.bare(cases, case).stdout


@with_and_without_pages
def test_a_correct_program_is_unchanged(igt, cases, hook, first):
    bare = igt.bare(cases, *first, *CORRECT)
    assert bare.returncode == 0, bare.stderr
    run = igt.mem(hook, cases, *first, *CORRECT, status=0)
    assert run.stdout == bare.stdout
    assert run.report["errors"] == []
    assert run.report["leaks"] == of_case(run.report["leaks"], "hold_many")
    assert unchecked(run.report, "CL_MEM_USE_HOST_PTR")


@needs_pocl
def test_red_zones_alone_as_on_a_gpu(igt, cases):
    report = igt.mem(cases, "hold_many", *ON_ANY_DEVICE).report
    assert [brief(error) for error in sorted(report["errors"], key=place_in_list)] == list(
        ON_ANY_DEVICE.values()
    )
    assert unchecked(report, "has no guard pages")
    wide = igt.mem("--red-zone", "512K", cases, "hold_many", "write_far").report
    assert [brief(error) for error in wide["errors"]] == [WITH_GUARD_PAGES["write_far"]]


def place_in_list(error):
    return next(i for i, case in enumerate(ON_ANY_DEVICE) if of_case([error], case))


def test_leaks_by_stack(igt, cases):
    names = ["leak_buffers", "leak_by_retaining", "leak_image", "leak_svm"]
    report = igt.mem("--leak-check=full", cases, *names, status=1).report
    assert [(leak["bytes"], leak["count"], leak["memory"]) for leak in report["leaks"]] == [
        (3000, 3, "buffer"),
        (2000, 1, "buffer"),
        (1024, 1, "image"),
        (500, 1, "svm"),
    ]
    assert all(
        name in functions(leak["stack"]) for name, leak in zip(names, report["leaks"], strict=True)
    )
    assert report["totals"]["leaked_bytes"] == 6524


def test_stacks_that_differ_only_far_out_stay_apart(igt, cases):
    leaks = igt.mem(cases, "leak_in_turns").report["leaks"]
    assert [(leak["bytes"], leak["count"]) for leak in leaks] == [(1500, 50), (1000, 50)]
    assert line_with(SOURCE, "leak_some(20)") in places(leaks[1]["stack"])


def test_a_leaked_sub_buffer_adds_no_bytes(igt, cases):
    report = igt.mem(cases, "leak_part").report
    assert [leak["bytes"] for leak in report["leaks"]] == [4096, 128]
    assert report["totals"]["leaked_bytes"] == 4096


def test_who_held_the_peak(igt, cases):
    [peak] = igt.mem(cases, "reach_a_peak", status=0).report["peaks"]
    assert (peak["bytes"], [each["bytes"] for each in peak["holders"]]) == (51_000, [50_000, 1000])
    assert line_with(SOURCE, "large(50'000)") in places(peak["holders"][0]["stack"])


@needs_pocl
def test_a_failed_allocation(igt, cases):
    run = igt.mem(cases, "ask_too_much", status=0)
    [failure] = run.report["failed_allocations"]
    assert (failure["bytes"], failure["error"]) == (1 << 46, "CL_INVALID_BUFFER_SIZE")
    assert [each["bytes"] for each in failure["holders"]] == [failure["held_bytes"]] == [7000]
    assert run.stdout == "-61\n"


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("be_killed", 128 + signal.SIGKILL),
        pytest.param("crash_in_kernel", 128 + signal.SIGSEGV, marks=needs_pocl),
    ],
)
def test_findings_survive_a_crash(igt, cases, ending, status):
    run = igt.mem(cases, "leak_buffers", "write_into_page", ending, status=status)
    report = run.report
    first, *rest = report["errors"]
    assert brief(first) == ON_ANY_DEVICE["write_into_page"]
    assert [(each["kernel"], each["kind"], each["found_by"]) for each in rest] == (
        [("crash", "out_of_bounds_write", "crash")] if ending == "crash_in_kernel" else []
    )
    assert f"The program died: {signal.strsignal(status - 128)}" in run.stderr
    assert (report["complete"], report["leaks"]) == (False, [])
    assert "leaked_bytes" not in report["totals"]
    assert unchecked(report, "crashed or was killed")


@needs_pocl
def test_the_program_keeps_its_own_handler(igt, cases):
    assert len(igt.mem(cases, "crash_into_own_handler", status=42).report["errors"]) == 2


def test_child_processes(igt, cases):
    script = f"'{cases}' release_twice leak_svm & '{cases}' release_twice leak_svm; wait"
    report = igt.mem("sh", "-c", script, status=1).report
    assert [error["count"] for error in report["errors"]] == [2]
    assert [(leak["bytes"], leak["count"]) for leak in report["leaks"]] == [(1000, 2)]
    assert len({peak["pid"] for peak in report["peaks"]}) == report["totals"]["processes"] == 2


def test_the_demo_is_clean(igt):
    report = igt.mem(
        "--target", "gaussian_demo", "--leak-check=full", "--", "--backend=opencl", status=0
    ).report
    assert (report["errors"], report["leaks"], report["warnings"]) == ([], [], [])
    assert (
        report["totals"]["launches"],
        report["totals"]["allocations"],
        report["totals"]["frees"],
    ) == (50, 7, 7)


@needs_pocl
def test_the_demos_faults(igt):
    check_every_fault(igt, "opencl", "kernels.cl")


def test_clpeak_is_clean(igt):
    if not shutil.which("clpeak"):
        pytest.skip("there is no clpeak")
    report = igt.mem(
        "--leak-check=full", "clpeak", "--kernel-latency", "--global-bandwidth", status=0
    ).report
    assert report["totals"]["launches"] > 100


def test_pyopencl_is_clean(igt):
    pytest.importorskip("pyopencl")
    command = [sys.executable, PROGRAMS / "pyopencl_sum.py"]
    run = igt.mem("--leak-check=full", *command, status=0)
    assert run.stdout == igt.bare(*command).stdout
    assert run.report["totals"]["launches"] > 0
