"""OpenCL cases that rest on how PoCL behaves."""

import shutil

from harness import BUILD, by_name, calls, program, steps, warned


def test_each_device_is_reported_apart(igt):
    profile = igt.prof(
        *steps("device=0 alpha=3 device=1 beta=5"), env={"POCL_DEVICES": "pthread pthread"}
    )
    devices = profile.report["devices"]
    assert [device["peak_memory_bytes"] for device in devices] == [4096, 4096]
    places = {(event["name"], event["device"]) for event in igt.events(profile.trace, "kernel")}
    assert places == {("alpha", devices[0]["id"]), ("beta", devices[1]["id"])}


def test_processes_on_one_device_share_its_row(igt):
    report = igt.prof(*steps("alpha=1 exec"), *steps("beta=1")).report
    (device,) = report["devices"]
    assert (device["allocations"], device["peak_memory_bytes"]) == (2, 4096)


def test_work_lies_between_its_launch_and_the_wait_for_it(igt):
    events = igt.events(igt.prof(*steps("spin=100000")).trace)
    api = by_name(event for event in events if event["kind"] == "api")
    (kernel,) = (event for event in events if event["kind"] == "kernel")
    wait = api["clEnqueueReadBuffer"]
    assert api["clEnqueueNDRangeKernel"]["start_ns"] <= kernel["start_ns"]
    assert kernel["start_ns"] + kernel["duration_ns"] <= wait["start_ns"] + wait["duration_ns"]


def test_cancelled_command_is_flagged_and_has_no_time(igt, hook):
    profile = igt.prof(hook, program("opencl_cases"), "cancelled")
    report = profile.report
    assert (report["anomalies"], report["losses"]) == ({"failed_commands": 1}, {})
    assert by_name(igt.events(profile.trace, "kernel"))["beta"]["flags"] == ["untimed", "failed"]
    beta = by_name(report["kernels"])["beta"]
    assert beta["untimed_calls"] == 1
    assert "total_ns" not in beta


def test_work_that_never_ran_holds_up_neither_the_exit_nor_later_work(igt, hook):
    report = igt.prof(hook, program("opencl_cases"), "never-started").report
    assert calls(report["kernels"]) == {"alpha": 1}
    assert report["losses"] == {"missing_work": 1}
    assert warned(report, "Wait for the device")


def test_exit_with_work_in_flight_neither_crashes_nor_loses_it(igt, hook):
    env = {"POCL_CACHE_DIR": str(igt.folder / "cache")}
    report = igt.prof(hook, program("opencl_cases"), "leaves-at-once", env=env).report
    assert (calls(report["kernels"]), report["complete"]) == ({"alpha": 5}, True)


def test_exit_does_not_wait_for_long_work_to_end(igt):
    report = igt.prof(program("opencl_cases"), "leaves-a-long-kernel").report
    assert report["losses"]["missing_work"] > 900


def test_preloading_alone_records_where_the_loader_has_no_layers(igt):
    hider = """#define _GNU_SOURCE
    #include <dlfcn.h>
    #include <string.h>
    char* getenv(const char* name) {
      char* (*next)(const char*) = dlsym(RTLD_NEXT, "getenv");
      return strcmp(name, "OPENCL_LAYERS") == 0 ? 0 : next(name);
    }"""
    igt.bare("cc", "-shared", "-fPIC", "-xc", "-", "-o", "hider.so", input=hider, check=True)
    igt.env["LD_PRELOAD"] = str(igt.folder / "hider.so")
    command = steps("alpha=3")
    assert calls(igt.prof("--opencl-hook=preload", *command).report["kernels"]) == {"alpha": 3}
    assert igt.prof("--opencl-hook=layer", *command).report["kernels"] == []


def test_loader_without_layers_is_preloaded_and_a_forced_layer_is_warned_of(igt):
    shutil.copy(BUILD / "lib" / "libigt-api.so", igt.folder / "libOpenCL.so.1")  # any library
    env = {"LD_LIBRARY_PATH": str(igt.folder)}
    assert "libigt-opencl.so" in igt.prof("printenv", "LD_PRELOAD", env=env).stdout
    assert "has no layers" in igt.prof("--opencl-hook=layer", "true", env=env).stderr
    assert "has no layers" not in igt.prof("--opencl-hook=layer", "true").stderr


def test_many_launches_pass_through_the_ring_without_loss(igt):
    report = igt.prof(*steps("alpha=10000 " * 10)).report
    assert calls(report["kernels"]) == {"alpha": 100_000}
    assert report["complete"]
