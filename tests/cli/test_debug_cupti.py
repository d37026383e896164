"""igt debug on the callbacks of a stand-in for CUPTI; see programs/cupti_debug_cases.cpp."""

import pytest
from debugging import by_argument, debug
from harness import program

SCALE = "void ns::scale<float>(float*, int, float, float2)"
DATA = "0x700000000000 (#1, device memory of 4096 bytes)"


@pytest.fixture
def run(igt):
    def run_script(script):
        words = ("--cupti", program("stand-in-cupti/libcuda.so.1"), program("cupti_debug_cases"))
        folder = str(program("stand-in-cupti"))
        session = debug(igt, script, *words, env={"LD_LIBRARY_PATH": folder})
        assert session.stdout == "done\n"
        return session

    return run_script


def test_calls_inside_a_call_are_stepped_over(run):
    session = run("step;finish;args;step;step;step")
    names = [name for when, name in session.stops() if when == "before"]
    assert names == ["cudaMalloc", "cudaMalloc", "cudaFree", "cudaStreamCreateWithPriority"]
    arguments = by_argument(session.one("arguments")["arguments"])
    assert arguments["size"] == "4096" and arguments["devPtr"].endswith(f"-> {DATA}")


def test_only_errors_of_the_programs_own_calls_stop_it(run):
    session = run("break error;run;args;continue")
    stop = session.one("stop")
    assert (stop["function"], stop["result"]) == ("cudaMemcpy", "cudaErrorInvalidValue")
    assert by_argument(session.one("arguments")["arguments"]) == {
        "dst": "0x700000000010 (16 bytes into #1, device memory of 4096 bytes)",
        "src": "NULL",
        "count": "64",
        "kind": "cudaMemcpyHostToDevice",
    }


def test_each_launch_stops_once_even_where_only_the_driver_names_it(run):
    session = run("break kernel;run;args;continue;continue;args;continue")
    assert [(stop["function"], stop["kernel"]) for stop in session.all("stop")] == [
        ("cudaLaunchKernel", SCALE),
        ("cuLaunchKernel", SCALE),
        ("cuLaunchKernel", "plain"),
    ]
    typed, plain = session.all("arguments")
    assert by_argument(typed["arguments"])["blockDim"] == "{32, 1, 1}"
    assert list(by_argument(typed["kernel_arguments"]).values()) == [DATA, "-3", "0.5", None]
    assert by_argument(plain["kernel_arguments"]) == {
        "0": DATA,
        "1": "0xfffffffd (-3 if an integer)",
    }


def test_structs_are_opened_or_said_not_to_be(run):
    script = "b *ExC;b cudaIpc*;b cudaFromLater;b *Synchronize;run" + ";args;continue" * 4
    configured, handle, later, nothing = run(script).all("arguments")
    assert "dynamicSmemBytes=48, stream=0x5000 (#3, stream)" in configured["arguments"][0]["value"]
    assert handle["arguments"][1]["absent_because"] == "not decoded"
    assert "do not describe cudaFromLater_v99000" in later["arguments_absent_because"]
    assert nothing["arguments"] == []


def test_objects_are_listed_once_and_go_with_their_context(run):
    session = run("b plain;b *Synchronize;run;info a;info s;info m;continue;info a")
    before, after = (each["objects"] for each in session.all("allocations"))
    assert ([(row["call"], row["bytes"]) for row in before], after) == ([("cudaMalloc", 4096)], [])
    assert session.one("streams")["objects"][0]["detail"] == "non-blocking, priority -1"
    assert session.one("modules")["objects"][0]["detail"] == "kernels.cubin"


def test_profile_without_counters_gives_the_time_and_the_reason(run):
    profiles = run("break kernel;run" + ";profile;continue" * 3).all("profile")
    assert [(each["kernel"], each["duration_ns"]) for each in profiles] == [
        (SCALE, 5000),
        (SCALE, 5000),
        ("plain", 5000),
    ]
    assert all("12.6" in each["metrics_absent_because"] for each in profiles)
