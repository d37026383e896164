"""The demo, and programs that were not written for igt."""

import importlib.util
import re
import shutil
import sys

import pytest
from harness import BUILD, PROGRAMS, by_name, calls

DEMO = [BUILD / "bin" / "gaussian_demo", "--backend=opencl", "--size=64", "--iterations=3"]
STAGES = ["rgb_to_gray", "blur_naive", "blur_tiled_rows", "blur_tiled_columns", "downsample"]
PYOPENCL = [sys.executable, PROGRAMS / "pyopencl_sum.py"]

needs_pyopencl = pytest.mark.skipif(not importlib.util.find_spec("pyopencl"), reason="no PyOpenCL")


def test_demo_checks_its_result_and_marks_its_phases(igt):
    profile = igt.prof(*DEMO)
    assert profile.stdout == igt.bare(*DEMO).stdout
    assert profile.stdout.endswith("result OK\n")
    assert calls(profile.report["kernels"]) == dict.fromkeys(STAGES, 3)
    assert {row["name"]: row["kernels"] for row in profile.report["ranges"]} == {
        "upload": 0,
        "iteration": 15,
        "convert": 3,
        "blur naive": 3,
        "blur tiled": 6,
        "downsample": 3,
        "check": 0,
    }
    assert profile.report["warnings"] == []


@pytest.mark.parametrize(
    ("switch", "function", "more_calls"),
    [
        ("--slow=alloc-in-loop", "clCreateBuffer", 3),
        ("--slow=tiny-copies", "clEnqueueWriteBuffer", 63),
        ("--slow=needless-sync", "clFinish", 15),
        ("--fault=bad-launch", "clEnqueueNDRangeKernel", 3),
    ],
)
def test_each_switch_of_the_demo_shows_in_the_report(igt, switch, function, more_calls):
    plain, switched = igt.prof(*DEMO).report, igt.prof(*DEMO, switch).report
    assert calls(switched["api"])[function] - calls(plain["api"])[function] == more_calls
    assert calls(switched["kernels"]) == calls(plain["kernels"])
    assert calls(switched["failed_launches"]) == ({"blur_naive": 3} if "fault" in switch else {})


@pytest.mark.parametrize("size", [2, 37])
def test_demo_is_right_at_sizes_that_fill_no_tile(igt, size):
    assert igt.bare(*DEMO, "--size", size).stdout.endswith("result OK\n")


@pytest.mark.parametrize("option", ["--size=1", "--size", "--slow=everything", "--backend=metal"])
def test_demo_refuses_a_bad_option(igt, option):
    done = igt.bare(*DEMO, option)
    assert done.returncode == 2
    assert "bad option" in done.stderr


@pytest.mark.skipif(not shutil.which("clpeak"), reason="no clpeak")
def test_clpeak_is_profiled_unchanged(igt):
    def without_figures(text):
        return re.sub(r"latency : \S+", "", text)

    command = ["clpeak", "--platform", 0, "--device", 0, "--kernel-latency"]
    profile = igt.prof(*command)
    assert without_figures(profile.stdout) == without_figures(igt.bare(*command).stdout)
    launches = by_name(profile.report["api"])["clEnqueueNDRangeKernel"]
    assert profile.report["totals"]["kernels"] == launches["calls"] > 100
    assert profile.report["complete"]


@needs_pyopencl
def test_pyopencl_script_is_profiled_unchanged(igt, hook):
    profile = igt.prof(hook, *PYOPENCL)
    assert profile.stdout == igt.bare(*PYOPENCL).stdout == f"{32 * sum(range(1000))}\n"
    assert calls(profile.report["kernels"]) == {"twice": 5}
    assert profile.report["totals"]["copy_bytes"] == 8000
    assert profile.report["warnings"] == []


@needs_pyopencl
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_workers_lose_no_kernel(igt, method):
    report = igt.prof(*PYOPENCL, method).report
    assert sorted(process["kernels"] for process in report["processes"]) == [1, 2, 3]
    assert report["complete"]
