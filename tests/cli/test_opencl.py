"""What igt records of OpenCL, on any driver and through either hook."""

import sys

import pytest
from harness import by_name, calls, program, steps

MIB = 1 << 20
SETUP_BYTES = 4096

PLUGIN_HOST = """
import _ctypes, ctypes, sys, time
for count in (2, 3):
    plugin = ctypes.CDLL(sys.argv[1])
    print(plugin.run_alpha(count))
    _ctypes.dlclose(plugin._handle)
    time.sleep(0.5)  # past the collector's timer
"""


@pytest.fixture
def case(igt, hook):
    """Profiles a case of opencl_cases, which must print what it prints without igt."""

    def run(name):
        bare = igt.bare(program("opencl_cases"), name)
        assert bare.returncode == 0, bare.stderr
        profile = igt.prof(hook, program("opencl_cases"), name)
        assert profile.stdout == bare.stdout
        assert profile.report["losses"] == {}
        assert profile.report["complete"]
        return profile

    return run


@pytest.mark.parametrize(
    ("name", "kernels"),
    [
        ("no-event", {"alpha": 200}),
        ("released-event", {"alpha": 200}),
        ("released-queue", {"alpha": 10, "beta": 10}),
        ("out-of-order", {"alpha": 1, "beta": 100}),
        ("user-event", {"alpha": 1, "beta": 200}),
        ("callback-asks-time", {"alpha": 2}),
        ("callback-launches", {"alpha": 1, "beta": 1}),
        ("callback-takes-lock", {"alpha": 1, "beta": 200}),
    ],
)
def test_every_kernel_is_counted_and_timed(case, name, kernels):
    report = case(name).report
    assert calls(report["kernels"]) == kernels
    assert all(row["total_ns"] > 0 and "untimed_calls" not in row for row in report["kernels"])
    assert calls(report["api"])["clEnqueueNDRangeKernel"] == sum(kernels.values())


def test_program_sees_its_own_queue_flags(case):
    profile = case("flags")
    assert profile.stdout.count("time result -7") == 3  # CL_PROFILING_INFO_NOT_AVAILABLE
    assert calls(profile.report["kernels"]) == {"alpha": 5}


def test_program_sees_its_own_reference_counts(case):
    assert calls(case("reference-counts").report["kernels"]) == {"alpha": 4}


def test_released_buffers_are_freed_as_soon_as_without_igt(case):
    assert case("temporary-buffers").report["totals"]["copies"] == 101


def test_context_is_freed_though_the_program_makes_no_more_calls(case):
    assert case("abandoned-context").stdout == "freed 1\ncounted 0\n"


def test_svm_copies_have_their_direction(case):
    copied = {row["direction"]: row["bytes"] for row in case("shared-memory").report["copies"]}
    assert copied == {"HtoD": 1000, "DtoD": 300, "DtoH": 200 + 4}  # and the final count


def test_map_and_unmap_are_timed_and_are_not_copies(case):
    profile = case("map")
    assert profile.stdout == "counted 42\n"
    transfers = by_name(profile.report["transfers"])
    for name in ("clEnqueueMapBuffer", "clEnqueueUnmapMemObject"):
        row = transfers[name]
        assert (row["kind"], row["calls"], row["bytes"]) == ("map", 1, 1000)
        assert "total_ns" in row
    assert profile.report["totals"]["copy_bytes"] == 4


def test_transfers_have_exact_bytes_and_directions(case):
    report = case("transfers").report
    assert {
        row["name"]: (row["kind"], row.get("direction"), row["calls"], row["bytes"])
        for row in report["transfers"]
    } == {
        "clEnqueueWriteBuffer": ("copy", "HtoD", 3, 3000),
        "clEnqueueCopyBuffer": ("copy", "DtoD", 1, 512),
        "clEnqueueFillBuffer": ("memset", None, 1, 256),
        "clEnqueueReadBufferRect": ("copy", "DtoH", 1, 128),
        "clEnqueueReadBuffer": ("copy", "DtoH", 1, 4),
    }
    directions = {row["direction"]: row for row in report["copies"]}
    assert {key: row["bytes"] for key, row in directions.items()} == {
        "HtoD": 3000,
        "DtoD": 512,
        "DtoH": 132,
    }
    upload = directions["HtoD"]
    assert upload["bytes_per_second"] == pytest.approx(3000e9 / upload["total_ns"], abs=1)
    totals = report["totals"]
    assert (totals["copies"], totals["copy_bytes"], totals["memsets"]) == (6, 3644, 1)


def test_image_transfers_count_bytes_not_pixels(case):
    transfers = by_name(case("image").report["transfers"])
    assert transfers["clEnqueueWriteImage"]["bytes"] == 8 * 4 * 16
    assert transfers["clEnqueueCopyImageToBuffer"]["bytes"] == 8 * 4 * 16


def test_peak_memory_follows_references_and_sub_buffers(case):
    (device,) = case("memory").report["devices"]
    assert device["peak_memory_bytes"] == 3 * MIB + SETUP_BYTES
    assert (device["allocations"], device["peak_memory_method"]) == (9, "exact")


def test_kernels_have_their_grid_block_and_local_memory(igt, case):
    profile = case("shapes")
    alpha, beta, small, large = igt.events(profile.trace, "kernel")
    assert (alpha["grid"], alpha["block"]) == ([4, 3, 5], [8, 4, 2])
    assert (beta["grid"], beta.get("block")) == ([32, 12, 1], None)
    assert (small["grid"], small["block"]) == ([4, 1, 1], [8, 1, 1])
    assert [each.get("dynamic_shared_bytes") for each in (beta, small, large)] == [None, 1024, 4096]
    if "PoCL 5" in profile.report["run"]["versions"]["opencl_platform"]:  # which does not know
        assert "static_shared_bytes" not in small
    else:
        assert 2048 <= small["static_shared_bytes"] == large["static_shared_bytes"] < 3072


def test_failed_launches_keep_their_arguments(igt, case):
    profile = case("failures")
    report = profile.report
    launches = by_name(report["failed_launches"])
    beta = launches["beta"]
    assert (beta["calls"], beta["grid"], beta["block"]) == (2, [2, 4, 1], [128, 128, 1])
    assert beta["error"] in ("CL_INVALID_WORK_GROUP_SIZE", "CL_INVALID_WORK_ITEM_SIZE")
    assert beta["global_size"] == [256, 512, 1]
    for uneven in launches["alpha"], by_name(igt.events(profile.trace, "failed_launch"))["alpha"]:
        assert (uneven["global_size"], uneven["block"]) == ([10, 1, 1], [7, 1, 1])
        assert "grid" not in uneven
    assert launches["spin"]["error"] == "CL_INVALID_KERNEL_ARGS"
    assert launches["spin"]["api"] == "clEnqueueTask"
    unknown = launches["(unknown kernel)"]
    assert (unknown["error"], unknown.get("block")) == ("CL_INVALID_COMMAND_QUEUE", None)
    assert calls(report["kernels"]) == {"alpha": 1}
    assert "Failed launches" in profile.stderr


def test_failed_calls_and_builds_are_named(case):
    report = case("failures").report
    errors = {(row["name"], row["error"]) for row in report["failed_calls"]}
    assert ("clCreateBuffer", "CL_INVALID_BUFFER_SIZE") in errors
    assert ("clBuildProgram", "CL_BUILD_PROGRAM_FAILURE") in errors
    build = by_name(report["api"])["clBuildProgram"]
    assert (build["calls"], build["failures"], build["category"]) == (2, 1, "build")


def test_kernel_times_equal_the_programs_own_event_times(igt, hook):
    profile = igt.prof(hook, program("opencl_cases"), "own-times")
    own = [int(line[3:]) for line in profile.stdout.splitlines() if line.startswith("ns ")]
    assert len(own) == 10
    assert [event["duration_ns"] for event in igt.events(profile.trace, "kernel")] == own
    (spin,) = profile.report["kernels"]
    assert (spin["total_ns"], spin["min_ns"], spin["max_ns"]) == (sum(own), min(own), max(own))
    assert spin["p50_ns"] == pytest.approx(sorted(own)[4], rel=0.05)


def test_work_is_linked_to_the_call_that_launched_it(igt, hook):
    events = igt.events(igt.prof(hook, *steps("alpha=3 threads=4")).trace)
    launches = {e["correlation"]: e for e in events if e.get("name") == "clEnqueueNDRangeKernel"}
    kernels = [event for event in events if event["kind"] == "kernel"]
    assert sorted(kernel["correlation"] for kernel in kernels) == sorted(launches)
    assert len(kernels) == 403
    for kernel in kernels:
        launch = launches[kernel["correlation"]]
        assert (kernel["launched_by"], kernel["thread"]) == (launch["name"], launch["thread"])
    assert len({kernel["thread"] for kernel in kernels}) == 5
    assert len({(kernel["thread"], kernel["stream"]) for kernel in kernels}) == 5
    assert len({kernel["stream"] for kernel in kernels}) == 5


def test_busy_time_is_the_union_of_the_work(igt):
    profile = igt.prof(*steps("threads=4"))
    kernels = igt.events(profile.trace, "kernel")
    (device,) = profile.report["devices"]
    durations = [kernel["duration_ns"] for kernel in kernels]
    assert max(durations) <= device["busy_ns"] <= sum(durations)
    assert device["busy_ns"] + device["idle_ns"] == device["span_ns"]


def test_launches_from_an_exit_handler_are_kept(igt, hook):
    report = igt.prof(hook, *steps("alpha=3 at-exit")).report
    assert calls(report["kernels"]) == {"alpha": 3, "beta": 2}
    assert report["complete"]


def test_program_may_unload_opencl_and_load_it_again(igt, hook):
    profile = igt.prof(hook, sys.executable, "-c", PLUGIN_HOST, program("libopencl_plugin.so"))
    assert profile.stdout == "2\n3\n"
    assert calls(profile.report["kernels"]) == {"alpha": 5}


@pytest.mark.usefixtures("layers")
def test_both_hooks_see_the_same_calls(igt):
    layer, preload = (
        calls(igt.prof("--trace=api", "--opencl-hook", hook, *steps("alpha=3")).report["api"])
        for hook in ("layer", "preload")
    )
    assert layer == preload
    assert (layer["clGetPlatformIDs"], layer["clSetKernelArg"]) == (1, 2)
