"""What igt records of each kind of CUDA work."""

import os
import signal
import subprocess

import pytest
from harness import by_name, calls, have_done, own_calls, own_warnings, parse_report, program

MIB = 1 << 20
REVERSE = "void shapes::reverse<float, 64>(float*)"

with_each_cupti = pytest.mark.usefixtures("each_cupti")


def whole(profile):
    report = profile.report
    assert (report["complete"], report["losses"], own_warnings(report)) == (True, {}, [])
    return report


@pytest.mark.quick
@pytest.mark.alone
@with_each_cupti
def test_kernels_copies_and_memory_are_exact(igt, cases, gpu):
    profile = igt.prof(cases, "basics")
    report = whole(profile)
    assert calls(report["kernels"]) == {REVERSE: 3, "spin": 1}
    reverse = by_name(report["kernels"])[REVERSE]
    assert (reverse["grid"], reverse["block"]) == ([4, 3, 2], [32, 2, 1])
    assert (reverse["static_shared_bytes"], reverse["dynamic_shared_bytes"]) == (256, 1000)
    assert reverse["registers"] == int(profile.stdout)
    assert by_name(report["kernels"])["spin"]["total_ns"] == pytest.approx(2_000_000, rel=0.02)
    copied = {row["direction"]: row["bytes"] for row in report["copies"]}
    assert copied == {"HtoD": MIB, "DtoH": 2 * MIB, "DtoD": 3 * MIB}
    assert by_name(report["transfers"])["[CUDA memset]"]["bytes"] == 4 * MIB
    [device] = report["devices"]
    assert device["name"] == gpu["name"]
    assert 0 <= device["peak_memory_bytes"] - 12 * MIB < 1024  # tan() has a table on the device


@with_each_cupti
def test_default_calls_are_those_that_launch_copy_allocate_wait_or_switch(igt, cases):
    assert own_calls(igt.prof(cases, "basics").report) == {
        "cudaSetDevice": 1,
        "cudaMalloc": 3,
        "cudaHostAlloc": 1,
        "cudaMemset": 1,
        "cudaMemcpy": 2,
        "cudaMemcpyAsync": 1,
        "cudaLaunchKernel": 4,
        "cudaStreamSynchronize": 1,
        "cudaDeviceSynchronize": 2,
        "cudaFree": 3,
        "cudaFreeHost": 1,
    }


@pytest.mark.quick
@with_each_cupti
def test_work_is_linked_to_its_call_stream_and_ranges(igt, cases):
    profile = igt.prof(cases, "basics")
    events = igt.events(profile.trace)
    work = [event for event in events if event["kind"] in ("kernel", "copy", "memset")]
    assert {(each["name"], each["launched_by"], *each.get("path", [])) for each in work} == {
        (REVERSE, "cudaLaunchKernel", "outer"),
        ("spin", "cudaLaunchKernel", "outer", "内层"),
        ("[CUDA memset]", "cudaMemset"),
        ("[CUDA memcpy HtoD]", "cudaMemcpy"),
        ("[CUDA memcpy DtoD]", "cudaMemcpy"),
        ("[CUDA memcpy DtoH]", "cudaMemcpyAsync"),
    }
    named = by_name(each for each in events if "name" in each)
    assert named[REVERSE]["stream"] == named["cudaStreamSynchronize"]["stream"]
    assert named[REVERSE]["stream"] != named["spin"]["stream"]
    assert named[REVERSE]["context"] == named["spin"]["context"]
    assert named["spin"]["thread"] == named["spin"]["pid"]
    assert named["[CUDA memcpy HtoD]"]["source_memory"] == "pageable"
    assert named["[CUDA memcpy DtoH]"]["target_memory"] == "pinned"
    assert calls(profile.report["marks"]) == {"launched": 1}


@with_each_cupti
def test_driver_api_is_recorded_under_its_own_names(igt, cases):
    profile = igt.prof(cases, "driver")
    made = calls(whole(profile)["api"])
    for name in [
        "cuMemAlloc",
        "cuMemcpyHtoD",
        "cuLaunchKernel",
        "cuStreamSynchronize",
        "cuMemFree",
    ]:
        assert made[name] == 1
    [kernel] = igt.events(profile.trace, "kernel")
    assert (kernel["launched_by"], kernel["grid"]) == ("cuLaunchKernel", [5, 1, 1])


@with_each_cupti
def test_failed_launch_keeps_its_arguments(igt, cases):
    profile = igt.prof(cases, "bad-launches")
    assert profile.stdout == igt.bare(cases, "bad-launches").stdout
    errors = profile.stdout.split()
    report = whole(profile)
    first = by_name(report["failed_launches"]).keys() - {"second"}
    if report["run"]["versions"]["cupti"] != "12.4":  # which may not name a process's first call
        assert first == {"first"}
    keys = ("name", "grid", "block", "dynamic_shared_bytes", "error")
    assert {row["api"]: [row[key] for key in keys] for row in report["failed_launches"]} == {
        "cudaLaunchKernel": [*first, [7, 2, 1], [2048, 1, 1], 0, errors[0]],
        "cudaLaunchKernelExC": ["second", [3, 1, 1], [32, 1, 1], MIB, errors[1]],
        "cuLaunchKernel": ["second", [9, 1, 1], [4096, 1, 1], 0, "CUDA_ERROR_INVALID_VALUE"],
    }
    assert by_name(report["failed_calls"])["cudaMalloc"]["error"] == "cudaErrorMemoryAllocation"
    assert calls(report["kernels"]) == {"first": 1}
    assert "Failed launches" in profile.stderr


@with_each_cupti
def test_unified_memory_migrations_are_recorded(igt, cases):
    report = whole(igt.prof(cases, "managed"))
    moved = {row["direction"]: row["bytes"] for row in report["migrations"]}
    assert moved == {"HtoD": 8 * MIB, "DtoH": 8 * MIB}
    assert report["totals"]["copies"] == 0


@pytest.mark.quick
@with_each_cupti
def test_each_graph_node_appears_by_name_linked_to_its_launch(igt, cases):
    profile = igt.prof(cases, "graph", 5)
    report = whole(profile)
    assert calls(report["kernels"]) == {"first": 5, "second": 10}
    assert report["totals"]["memsets"] == 5
    assert by_name(report["ranges"])["replay"]["kernels"] == 15
    kernels = igt.events(profile.trace, "kernel")
    assert {kernel["launched_by"] for kernel in kernels} == {"cudaGraphLaunch"}
    assert len({kernel["graph_node"] for kernel in kernels}) == 3
    assert len({kernel["correlation"] for kernel in kernels}) == 5


@pytest.mark.alone
def test_graph_kernels_by_the_million_keep_memory_flat(igt, cases):
    profile = igt.prof("--trace", "gpu", cases, "graph-flood", 20)
    report = profile.report
    assert (report["complete"], report["losses"]) == (True, {})
    assert report["totals"]["kernels"] == 20_000_000
    # Over so long a run on a shared GPU, the driver's clock drifts by more than a launch takes.
    assert [each for each in own_warnings(report) if "work_before_launch" not in each] == []
    resident = [int(pages) * os.sysconf("SC_PAGESIZE") for pages in profile.stdout.split()]
    assert max(resident) - resident[1] < 32 * MIB  # held back, the records would take 4 GB


def test_overlap_on_one_stream_counts_once(igt, cases, gpu):
    if int(gpu["version"].removeprefix("sm_")) < 90:
        pytest.skip("kernels on one stream overlap only from sm_90 on")
    profile = igt.prof(cases, "overlap")
    early, late = igt.events(profile.trace, "kernel")
    assert early["stream"] == late["stream"]
    assert late["start_ns"] < early["start_ns"] + early["duration_ns"]
    union_ns = late["start_ns"] + late["duration_ns"] - early["start_ns"]
    assert whole(profile)["devices"][0]["busy_ns"] == union_ns


def test_each_thread_keeps_its_own_ranges(igt, cases):
    report = whole(igt.prof(cases, "threads", 20_000))
    kernels = {row["name"]: row["kernels"] for row in report["ranges"]}
    assert kernels == {f"thread {number}": 20_000 for number in range(8)}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("case", "peak"), [("memory", 64), ("virtual-memory", 96), ("graph-memory", 256)]
)
def test_peak_memory_follows_resets_pools_and_mappings(igt, cases, case, peak):
    [device] = igt.prof(cases, case).report["devices"]
    assert 0 <= device["peak_memory_bytes"] - peak * MIB < 1024  # the module has a table


def test_trace_api_has_every_call_of_the_program_and_no_work(igt, cases):
    report = whole(igt.prof("--trace", "api", cases, "basics"))
    assert calls(report["api"])["cudaFuncGetAttributes"] == 1
    assert calls(report["api"])["cudaLaunchKernel"] == 4
    assert report["kernels"] == report["transfers"] == []


def test_trace_gpu_has_work_in_its_ranges_and_no_calls(igt, cases):
    report = whole(igt.prof("--trace", "gpu", cases, "basics"))
    assert (report["totals"]["kernels"], report["api"]) == (4, [])
    assert by_name(report["ranges"])["outer"]["kernels"] == 4


@pytest.mark.parametrize(
    ("words", "made", "copies"),
    [
        ("cudaMemcpy", {"cudaMemcpy": 2}, 2),
        ("cudaMemcpy*", {"cudaMemcpy": 2, "cudaMemcpyAsync": 1}, 3),
    ],
)
def test_trace_by_name_has_those_calls_and_their_work(igt, cases, words, made, copies):
    report = whole(igt.prof("--trace", words, cases, "basics"))
    assert calls(report["api"]) == made
    assert (report["totals"]["copies"], report["totals"]["kernels"]) == (copies, 0)


def test_demo_uses_cuda(igt):
    profile = igt.prof("gaussian_demo")
    assert "on CUDA" in profile.stdout and "result OK" in profile.stdout
    assert sorted(calls(whole(profile)["kernels"]).values()) == [10] * 5


@pytest.mark.quick
@pytest.mark.alone
@pytest.mark.usefixtures("counters")
def test_local_memory_and_the_limit_of_fp64_are_read(igt, cases):
    kernels = by_name(igt.prof(cases, "resources", 20).report["kernels"])
    assert (kernels["spills"]["local_bytes"], kernels["doubles"]["local_bytes"]) == (1024, 0)
    assert kernels["doubles"]["bound"] == "compute"


def test_a_batch_of_copies_is_not_taken_for_one_copy(igt, cases):
    if b"copies_in_batch" not in cases.read_bytes():
        pytest.skip("it needs CUDA 13")
    report = whole(igt.prof(cases, "batch", 500))
    rows = [row for row in report["transfers"] if row["kind"] == "copy"]
    assert sum(row["bytes"] for row in rows) == 500 * 1024
    assert all("batch" in row["name"] or row["bytes"] == 1024 * row["calls"] for row in rows)


def test_each_pass_of_a_loop_in_a_graph_is_recorded(igt, cases):
    report = igt.prof(cases, "serves-loop", input="\n" * 3).report
    assert report["complete"]
    assert calls(report["kernels"]) == {"bystander": 150, "loops_on": 150}


def check_loop_is_whole_or_lost(report):
    is_whole = calls(report["kernels"]) == {"bystander": 50, "loops_on": 50}
    assert report["losses"] == ({} if is_whole else {"untraced_graphs": 1})


def test_a_loop_that_was_instantiated_before_attaching_is_whole_or_a_loss(igt, cases, running):
    process = running(cases, "serves-loop")
    with igt.start("attach", process.pid, "--format=json") as attached:
        assert "Attached" in attached.stderr.readline()
        have_done(process, "")
        attached.send_signal(signal.SIGINT)
        check_loop_is_whole_or_lost(parse_report(attached.communicate()[0]))


def test_a_program_whose_kernels_launch_graphs_is_not_attached_to(igt, running):
    process = running(program("cuda_mem_cases"), "serve_graph_that_a_kernel_launches")
    have_done(process, "")
    attached = igt.run("attach", process.pid, "--duration=0.5")
    assert (attached.returncode, "kernels launch graphs" in attached.stderr) == (2, True)
    have_done(process, "")


def test_such_a_program_survives_a_pause(igt):
    words = (program("cuda_mem_cases"), "serve_graph_that_a_kernel_launches")
    with igt.start("prof", "--mode=trace", *words, stdin=subprocess.PIPE) as run:
        pid = int(run.stdout.readline())
        for command in ("stop", "start"):
            igt.ctl(pid, command)
            have_done(run, "")
        run.communicate("")
    assert run.returncode == 0


def test_a_loop_that_was_instantiated_in_a_pause_is_whole_or_a_loss(igt, cases):
    words = ("prof", "--start-paused", "-o", "r.json", cases, "serves-loop")
    with igt.start(*words, stdin=subprocess.PIPE) as run:
        igt.ctl(int(run.stdout.readline()), "start")
        have_done(run, "")
        run.communicate("")
    check_loop_is_whole_or_lost(parse_report((igt.folder / "r.json").read_bytes()))
