"""igt kern's verdicts, held to what the GPU does."""

import importlib.util
import sys

import pytest
from harness import PROGRAMS, program
from launch_cases import LAUNCHES, TRITON

# Where the driver stops a launch that breaks each rule, if not in the launch itself.
STOPS_AT = {
    "no-code-for-device": ("cuModuleLoad", "cuModuleGetFunction"),
    "no-dynamic-shared": ("cuCtxSynchronize",),
    "shared-over-limit": ("cuFuncSetAttribute",),
}


@pytest.fixture
def hopper(gpu):
    if gpu["version"] != "sm_90":
        pytest.skip("the launches are for sm_90")


def command_of(launch):
    pointers = 2 if launch.file == TRITON else 1
    shape = (launch.grid, launch.block, launch.cluster or "-", launch.dynamic, int(launch.opt_in))
    return [program("launch_kernel"), launch.path, launch.symbol, pointers, *shape]


@pytest.mark.usefixtures("hopper")
@pytest.mark.parametrize("launch", LAUNCHES, ids=str)
def test_a_launch_fails_where_igt_says_so(igt, launch):
    igt.kern(*launch.words(), status=1 if launch.rule else 0)
    done = igt.bare(*command_of(launch))
    assert done.returncode == 0, done.stderr
    expected = STOPS_AT.get(launch.rule, ("cuLaunchKernelEx",)) if launch.rule else ("ran",)
    assert done.stdout.split()[0] in expected, done.stdout


@pytest.mark.usefixtures("hopper")
@pytest.mark.parametrize("rule", ["too-many-registers", "launch-bounds", "shared-needs-opt-in"])
def test_a_failed_launch_is_explained_from_its_trace(igt, rule):
    launch = next(each for each in LAUNCHES if each.rule == rule)
    trace = igt.prof(*command_of(launch)).trace
    report = igt.kern(launch.path, "--launches", trace, status=1)
    errors = [each for each in report["problems"] if each["severity"] == "error"]
    assert [(each["rule"], each["arch"]) for each in errors] == [(rule, "sm_90")]


@pytest.mark.quick
def test_the_demos_launches_all_pass(igt):
    profile = igt.prof("gaussian_demo", "--size", 256, "--iterations", 1)
    report = igt.kern("gaussian_demo", "--launches", profile.trace)
    assert {row["name"] for row in report["launches"]} == {
        row["name"] for row in profile.report["kernels"]
    }
    assert "fails" not in {row["verdict"] for row in report["launches"]}


@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs Triton")
def test_tritons_cache_is_read(igt):
    cache = igt.folder / "cache"
    igt.env["TRITON_CACHE_DIR"] = str(cache)
    profile = igt.prof(sys.executable, PROGRAMS / "triton_kernels.py")
    theirs = sorted(tuple(map(int, line.split())) for line in profile.stdout.splitlines())
    assert len(theirs) == 2
    assert theirs == sorted(
        (row["block_threads"], row["registers"], row["dynamic_shared_bytes"])
        for row in igt.kern(cache)["kernels"]
    )
    launches = igt.kern(cache, "--launches", profile.trace)["launches"]
    assert [(row["name"], row["verdict"]) for row in launches] == [("square", "ok")] * 2
