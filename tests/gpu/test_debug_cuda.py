"""igt debug on CUDA programs. A failure prints the whole session."""

import importlib.util
import sys
from pathlib import Path

import pytest
from debugging import Driven, by_argument, debug
from harness import PATIENCE_SECONDS, line_of, program, values

SOURCE = Path(__file__).parent / "programs" / "cuda_debug_cases.cu"
SCALE = "void ns::scale<float>(float*, int, float)"
COUNT = 1 << 24


def case(name):
    return program("cuda_debug_cases"), name


@pytest.mark.usefixtures("each_cupti")
@pytest.mark.quick
def test_stops_before_each_launch_with_its_arguments_and_stack(igt):
    session = debug(igt, "break scale;run;args;bt;c;c;c", *case("launches"))
    stops = [(stop["function"], stop["kernel"]) for stop in session.all("stop")]
    assert (stops, session.stdout) == ([("cudaLaunchKernel", SCALE)] * 3, "7\n")
    shown = session.one("arguments")
    call = by_argument(shown["arguments"])
    assert (call["gridDim"], call["blockDim"]) == ("{65536, 1, 1}", "{256, 1, 1}")
    data, *numbers = by_argument(shown["kernel_arguments"]).values()
    assert f"device memory of {4 * COUNT} bytes" in data and numbers == [str(COUNT), "2"]
    places = [
        (frame.get("function"), frame.get("line")) for frame in session.one("stack")["frames"]
    ]
    assert ("launches", line_of(SOURCE, "the first launch")) in places


@pytest.mark.usefixtures("each_cupti")
def test_stops_at_a_launch_that_is_the_first_call(igt):
    session = debug(igt, "break scale;run;args;continue", *case("first_call"))
    assert session.one("stop")["kernel"] == SCALE


def test_steps_from_call_to_call_and_shows_outputs(igt):
    script = "break cudaMalloc;run;finish;args;step;step;break cudaMemcpy;continue;args"
    session = debug(igt, script, *case("launches"))
    names = [name for when, name in session.stops() if when == "before"]
    assert names[:2] == ["cudaMalloc", "cudaMemset"] and names[-1] == "cudaMemcpy"
    assert session.all("stop")[1]["result"] == "cudaSuccess"
    allocation, copy = (by_argument(each["arguments"]) for each in session.all("arguments"))
    assert f"device memory of {4 * COUNT} bytes" in allocation["devPtr"]
    assert (copy["count"], copy["kind"]) == ("4", "cudaMemcpyDeviceToHost")


def test_configured_and_driver_launches_are_decoded(igt):
    session = debug(igt, "break kernel;run;args;continue;args;continue", *case("other_launches"))
    configured, plain = session.all("arguments")
    assert "gridDim={2, 3, 1}" in by_argument(configured["arguments"])["config"]
    assert by_argument(configured["kernel_arguments"])["2"] == "0.5"
    assert (plain["function"], plain["kernel"], session.stdout) == (
        "cuLaunchKernel",
        "plain",
        "9\n",
    )
    assert by_argument(plain["kernel_arguments"])["1"] == "0x9 (9 if an integer)"


def test_stops_after_errors_and_leaves_them_for_the_program(igt):
    session = debug(igt, "break error;run;args;continue;continue", *case("errors"))
    assert session.stops() == [("after", "cudaLaunchKernel"), ("after", "cudaMalloc")]
    launch, allocation = session.all("stop")
    assert (launch["kernel"], allocation["result"]) == (SCALE, "cudaErrorMemoryAllocation")
    assert session.stdout == "1\n2\n"


def test_lists_live_objects_until_the_device_is_reset(igt):
    script = "break cudaDeviceSynchronize;run;info a;info s;info m;continue;info a"
    session = debug(igt, script, *case("objects"))
    before, after = (each["objects"] for each in session.all("allocations"))
    assert [(row["call"], row["kind"], row["bytes"]) for row in before] == [
        ("cudaMalloc", "device memory", 1000),
        ("cudaMallocManaged", "managed memory", 3000),
        ("cudaMallocHost", "pinned memory", 4000),
        ("cuMemAlloc", "device memory", 5000),
    ]
    assert [row["detail"] for row in session.one("streams")["objects"]] == ["non-blocking"]
    assert "cuModuleLoadData" in [row["call"] for row in session.one("modules")["objects"]]
    assert after == []


@pytest.mark.alone
@pytest.mark.usefixtures("counters")
@pytest.mark.quick
def test_profile_measures_each_launch_by_itself(igt):
    session = debug(igt, "break scale;run;profile;continue;profile;continue", *case("launches"))
    whole, part = (values(each["page"], "exact") for each in session.all("profile"))
    print(whole, part)
    first, second = (each["duration_ns"] for each in session.all("profile"))
    assert first > second > 0 and whole["dram_utilization"] > 2 * part["dram_utilization"]
    assert "Verdict" in session.stderr and session.stdout == "7\n"


@pytest.mark.alone
@pytest.mark.usefixtures("counters")
def test_profile_works_while_other_threads_are_stopped(igt):
    with Driven(igt, *case("threads")) as driven:
        driven.say("break scale;run")
        driven.wait_for_stopped(4)
        driven.say("profile;continue all")
        session = driven.finish()
    assert session.one("profile")["page"]["metrics"] and session.stdout == "4\n"


def test_profile_with_refused_counters_gives_the_time_and_the_cause(igt):
    words = ("--cupti", program("librefusing_cupti.so"), *case("launches"))
    profile = debug(igt, "break scale;run;profile", *words, env={"REFUSAL": "35"}).one("profile")
    assert profile["duration_ns"] > 0 and "ERR_NVGPUCTRPERM" in profile["metrics_absent_because"]


def test_a_captured_launch_stops_and_cannot_be_profiled(igt):
    session = debug(igt, "break scale;run;args;profile;continue", *case("captured"), errors=1)
    assert "captured into a graph" in session.one("error")["message"]
    assert (len(session.stops()), session.stdout) == (1, "1\n")


def test_paused_threads_run_on_when_igt_is_killed(igt):
    with Driven(igt, *case("threads")) as driven:
        driven.say("break scale;run")
        driven.wait_for_stopped(4)
        driven.process.kill()
        assert driven.process.communicate(timeout=PATIENCE_SECONDS)[0] == "4\n"


@pytest.mark.alone
@pytest.mark.usefixtures("counters")
@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
def test_pytorch_kernel_has_python_frames_and_a_page(igt):
    code = "import torch\nx = torch.ones(1 << 22, device='cuda')\nprint(int(x.cos().sum()) > 0)"
    script = "break error;tbreak *cos_kernel*;run;args;bt;info a;profile;continue"
    session = debug(igt, script, sys.executable, "-c", code)
    assert any(frame.get("python") for frame in session.one("stack")["frames"])
    assert session.one("allocations")["objects"] and session.one("profile")["page"]["metrics"]
    assert (len(session.stops()), session.stdout) == (2, "True\n")
