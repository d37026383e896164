"""igt debug on OpenCL programs."""

import csv
import fcntl
import io
import os
import pty
import random
import re
import select
import signal
import sys
import termios
import time

import pytest
from debugging import Driven, by_argument, debug
from harness import (
    PATIENCE_SECONDS,
    PROGRAMS,
    line_of,
    parse_report,
    program,
    steps,
    warned,
)

SOURCE = PROGRAMS / "opencl_debug_cases.cpp"
LAUNCH = "clEnqueueNDRangeKernel"


def case(name):
    return program("opencl_debug_cases"), name


def test_stops_before_a_kernel_and_shows_its_arguments_and_stack(igt, hook):
    session = debug(igt, "break scale;run;args;bt", hook, *case("scale"))
    stop = session.one("stop")
    assert (stop["when"], stop["function"], stop["kernel"]) == ("before", LAUNCH, "scale")
    shown = session.one("arguments")
    call = by_argument(shown["arguments"])
    assert (call["work_dim"], call["global_work_offset"]) == ("2", "NULL")
    assert (call["global_work_size"], call["local_work_size"]) == ("{64, 2}", "{16, 1}")
    assert call["kernel"].endswith("(scale)") and "queue" in call["command_queue"]
    kernel = by_argument(shown["kernel_arguments"])
    assert "buffer of 4096 bytes" in kernel.pop("data")
    assert kernel == {
        "by": "2.5",
        "skip": "-7",
        "pair": "{0.1, 4}",
        "tile": "256 bytes of local memory",
        "big": str(1 << 40),
    }
    places = [(frame["function"], frame.get("line")) for frame in session.one("stack")["frames"]]
    assert ("scale", line_of(SOURCE, "the launch of scale")) in places
    assert places[-1][0] == "main"


def test_every_call_of_many_programs_has_its_arguments_named(igt):
    seen = set()
    for name in ("transfers", "memory", "failures", "image", "map", "user-event", "shared-memory"):
        command = (program("opencl_cases"), name)
        calls = igt.prof("--trace=api", *command).report["api"]
        count = sum(row["calls"] for row in calls)
        script = "break call;run" + ";args;finish;args;continue" * count
        session = debug(igt, script, *command)
        assert session.stdout == igt.bare(*command).stdout
        for shown in session.all("arguments"):
            assert shown["arguments"] and all(row["value"] for row in shown["arguments"]), shown
            assert "<unreadable>" not in str(shown)
            seen.add(shown["function"])
    assert len(seen) > 25


def test_finish_shows_the_result_flags_and_outputs(igt):
    script = "tbreak clCreateBuffer;run;finish;result;args;tb clGetDeviceIDs;c"
    session = debug(igt, script, *case("scale"))
    result = session.one("result")
    assert (result["result"], result["failed"]) == ("CL_SUCCESS", False)
    assert "buffer of 4096 bytes" in result["returned"]
    arguments = by_argument(session.one("arguments")["arguments"])
    assert (arguments["flags"], arguments["size"]) == ("CL_MEM_COPY_HOST_PTR", "4096")
    assert arguments["errcode_ret"].endswith("-> 0")


def test_step_goes_call_by_call_from_the_first(igt):
    session = debug(igt, "step;step;step 2;finish;step", *steps("alpha=1"))
    assert session.stops() == [
        ("before", "clGetPlatformIDs"),
        ("before", "clGetDeviceIDs"),
        ("before", "clCreateCommandQueue"),
        ("after", "clCreateCommandQueue"),
        ("before", "clCreateBuffer"),
    ]
    passed = [event["function"] for event in session.all("result")]
    assert passed == ["clGetPlatformIDs", "clGetDeviceIDs", "clCreateContext"]


def test_stops_after_each_error_with_its_name_and_the_build_log(igt):
    command = (program("opencl_cases"), "failures")
    session = debug(igt, "break error;run" + ";continue" * 7, *command)
    assert [(stop["function"], stop["result"]) for stop in session.all("stop")] == [
        *[(LAUNCH, "CL_INVALID_WORK_GROUP_SIZE")] * 3,
        ("clEnqueueTask", "CL_INVALID_KERNEL_ARGS"),
        (LAUNCH, "CL_INVALID_COMMAND_QUEUE"),
        ("clCreateBuffer", "CL_INVALID_BUFFER_SIZE"),
        ("clBuildProgram", "CL_BUILD_PROGRAM_FAILURE"),
    ]
    assert "oops" in session.all("stop")[-1]["build_log"]
    assert session.stdout == igt.bare(*command).stdout
    only = debug(igt, "break error clCreate*;run;continue", *command)
    assert only.stops() == [("after", "clCreateBuffer")]


def test_unset_arguments_and_wild_pointers_are_shown_as_such(igt):
    session = debug(igt, "break error;run;args;c;args", *case("unset"), "wild")
    unset, wild = session.all("arguments")
    assert [row.get("absent_because") for row in unset["kernel_arguments"]] == [None] + [
        "not set"
    ] * 5
    assert by_argument(wild["arguments"])["global_work_size"] == "0x18 <unreadable>"
    assert session.stdout == "-52\n-36\n"


def test_lists_the_objects_that_are_alive(igt):
    script = "break kernel;run;info allocations;info streams;info modules;args"
    session = debug(igt, script, *case("objects"))
    allocations = session.one("allocations")["objects"]
    sizes = [(row["kind"], row["bytes"]) for row in allocations]
    assert sizes == [("buffer", 4096), ("buffer", 1000), ("SVM", 512)]
    assert allocations[2]["caller"]["line"] == line_of(SOURCE, "auto* shared")
    queues = [row["detail"].split(",")[0] for row in session.one("streams")["objects"]]
    assert queues == ["in order", "out of order"]
    built, unbuilt = (row["detail"] for row in session.one("modules")["objects"])
    assert ("alpha" in built, unbuilt) == (True, "not built")
    [pointer] = session.one("arguments")["kernel_arguments"]
    assert f"128 bytes into #{allocations[2]['number']}, SVM of 512 bytes" in pointer["value"]


def test_profile_times_only_the_launch_that_was_about_to_run(igt):
    script = "break spin;run;profile;continue;profile;continue;profile"
    session = debug(igt, script, *steps("spin=1 spin=100000000 spin=1 count"))
    _, long, short = session.all("profile")
    assert long["duration_ns"] > 20_000_000 and long["duration_ns"] > 5 * short["duration_ns"] > 0
    assert (long["page"]["calls"], long["page"]["total_ns"]) == (1, long["duration_ns"])
    assert long["metrics_absent_because"] == "OpenCL offers no hardware counters"
    assert "(1 1 1) work-groups of (1 1 1) work-items" in session.stderr


def test_profile_of_a_launch_that_fails_or_cannot_run_says_why(igt):
    failed = debug(igt, "break kernel;run;profile", *case("unset")).one("profile")
    assert failed["absent_because"] == "the launch failed" and "duration_ns" not in failed
    gated = debug(igt, "break kernel;run;profile 1;step", *case("gated"))
    assert "has not finished" in gated.one("profile")["absent_because"]
    assert (gated.stops()[-1], gated.stdout) == (("before", "clSetUserEventStatus"), "1\n")


def test_breakpoints_can_be_ignored_disabled_and_deleted(igt):
    script = "b alpha;b beta;b clFinnish;ignore 1 3;run;disable 1;c;enable;delete 2;c;c;i b"
    session = debug(igt, script, *steps("alpha=6 beta=3 alpha=1"))
    assert [stop["kernel"] for stop in session.all("stop")] == ["alpha", "beta", "alpha"]
    hits = {row["number"]: row["hits"] for row in session.one("breakpoints")["list"]}
    assert hits == {1: 5, 3: 0}
    assert warned(session.report, "Breakpoint 3, before clFinnish, matched nothing")


def test_program_keeps_its_input_output_errno_and_status(igt):
    script = f"{' '.join(map(str, case('scale')))}; cat; exit 7"
    session = debug(igt, "break clFlush;run;args", "sh", "-c", script, status=7, input="typed\n")
    assert (session.stdout, session.report["exit_status"]) == ("errno kept\ntyped\n", 7)
    assert session.stops() == [("before", "clFlush")]


def test_a_program_that_closes_its_descriptors_still_stops(igt):
    assert debug(igt, "break clFlush;run", *case("closing")).stops() == [("before", "clFlush")]


def test_forked_children_stop_and_each_is_shown_in_turn(igt):
    session = debug(igt, "break beta;run" + ";continue" * 6, *steps("workers=3"))
    pids = [stop["pid"] for stop in session.all("stop")]
    assert sorted(map(pids.count, set(pids))) == [1, 2, 3]


def test_threads_stop_at_once_and_can_be_turned_to(igt):
    with Driven(igt, *steps("threads=4 count")) as driven:
        driven.say("break beta;run")
        driven.wait_for_stopped(4)
        driven.say("thread 3;profile;thread 9;delete;continue")
        session = driven.finish()
    assert (session.status, session.stdout) == (0, "400\n")
    assert [stop["thread"] for stop in session.all("stop")] == [1, 3, 3]
    assert len({row["tid"] for row in session.all("threads")[-1]["threads"]}) == 4
    assert session.one("profile")["page"]["calls"] == 1
    assert "thread 9 is not stopped" in session.one("error")["message"]


def test_a_step_that_waits_for_a_stopped_thread_turns_to_that_one(igt):
    session = debug(igt, "break clFlush;run;step;continue", *case("joined"))
    assert session.stops() == [("before", "clFlush")] * 2


@pytest.mark.parametrize("stops", ["break beta;run", "break beta;run;finish"])
def test_paused_threads_of_each_process_run_on_when_igt_is_killed(igt, stops):
    each = " ".join(steps("threads=3 count"))
    with Driven(igt, "sh", "-c", f"{each} & {each}; wait; echo end") as driven:
        driven.say(stops, until="Breakpoint 1, ")
        driven.wait_for_stopped(5)
        driven.process.kill()
        assert driven.process.communicate(timeout=PATIENCE_SECONDS)[0] == "300\n300\nend\n"


@pytest.mark.parametrize("seed", range(4))
def test_program_runs_on_when_igt_is_killed_at_any_moment(igt, seed):
    with Driven(igt, *steps("threads=3 count")) as driven:
        driven.say("break call;run" + ";step;args;info allocations;c" * 1500, until="Breakpoint 1,")
        time.sleep(random.Random(seed).uniform(0, 1))
        driven.process.kill()
        assert driven.process.communicate(timeout=PATIENCE_SECONDS)[0] == "300\n"


def test_sigterm_reaches_a_paused_program(igt):
    with Driven(igt, *steps("alpha=1 wait")) as driven:
        driven.say("break alpha;run", until="Breakpoint 1, ")
        driven.process.terminate()
        assert driven.process.wait(PATIENCE_SECONDS) == 128 + signal.SIGTERM


def test_quit_and_the_end_of_a_script_let_it_run_and_kill_does_not(igt):
    command = steps("alpha=3 count")
    assert debug(igt, "break alpha;run;quit;continue", *command).stdout == "3\n"
    assert debug(igt, "break alpha", *command).stdout == "3\n"
    assert debug(igt, "break alpha;run;kill", *command, status=137).stdout == ""
    unstarted = debug(igt, "quit", *command)
    assert unstarted.stdout == "" and "exit_status" not in unstarted.report


def test_commands_out_of_place_say_what_to_do_and_the_script_goes_on(igt):
    script = "args;delete 4;b clCreateKernel;run;run;result;profile;finish;finish;d;c;bt"
    session = debug(igt, script, *steps("alpha=1"), errors=7)
    assert [error["message"].removeprefix("-e: ") for error in session.all("error")] == [
        "the program has not started",
        "there is no breakpoint 4",
        "the program is running already",
        "this call has not run yet",
        "no kernel is about to run",
        "this call has returned",
        "the program has ended",
    ]


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        ("-e run", 125, "no program"),
        ("-e contniue echo", 125, "Did you mean continue?"),
        ("-e break echo", 125, "needs a name"),
        ("-x bad.txt echo", 125, "bad.txt:3: info needs a topic"),
        ("-x missing echo", 125, "cannot read 'missing'"),
        ("-x . echo", 125, "cannot read '.'"),
        ("-e run -o a.igt echo", 125, "writes no trace"),
        ("-x good.txt -o good.txt echo", 125, "good.txt"),
        ("echo", 125, "no terminal"),
        ("-e run no-such-program", 127, "not on PATH"),
        ("-e run ./good.txt", 126, "chmod"),
    ],
)
def test_bad_usage_is_refused_before_the_program_runs(igt, words, status, text):
    (igt.folder / "bad.txt").write_text("# a comment\nrun\ninfo\n")
    (igt.folder / "good.txt").write_text("run\n")
    done = igt.run("debug", *words.split(), start_new_session=True)
    assert (done.returncode, done.stdout) == (status, "")
    assert text in done.stderr


def test_each_format_has_the_session(igt):
    words = ("debug", "-x", "-", "-o", "s.txt", "-o", "s.csv", "--format=json")
    done = igt.run(*words, *steps("alpha=1 count"), input="break alpha\nrun\nargs")
    events = [event["event"] for event in parse_report(done.stdout)["events"]]
    assert events == ["breakpoint", "stop", "arguments", "end"]
    rows = csv.DictReader(io.StringIO((igt.folder / "s.csv").read_text()))
    assert [row["event"] for row in rows if row["section"] == "events"] == events
    text = (igt.folder / "s.txt").read_text()
    assert "(igt) args\n" in text and re.search(r"global_work_size .* \{1\}", text)
    assert "\n1\n" in done.stderr


def test_python_frames_are_in_the_stack(igt):
    pytest.importorskip("pyopencl")
    script = PROGRAMS / "pyopencl_sum.py"
    session = debug(igt, "break kernel  # a comment;run;bt", sys.executable, script)
    frames = session.one("stack")["frames"]
    assert session.one("stop")["caller"]["file"] == str(script) and "<module> at " in session.stderr
    sites = igt.prof("--stacks", sys.executable, script).report["launch_sites"]
    assert {row["file"] for row in sites} == {str(script)}
    assert any(frame.get("python") and frame["file"] == str(script) for frame in frames)


class Terminal:
    def __init__(self, igt, *words):
        self.screen, device = pty.openpty()
        self.process = igt.start(
            *("debug", *words),
            **dict.fromkeys(("stdin", "stdout", "stderr"), device),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(device)
        self.unread = ""

    def type(self, keys, until):
        os.write(self.screen, keys.encode())
        while not (found := re.search(until, self.unread, re.S)):
            assert select.select([self.screen], [], [], PATIENCE_SECONDS)[0], self.unread
            self.unread += os.read(self.screen, 4096).decode(errors="replace")
        self.unread = self.unread[found.end() :]


@pytest.fixture
def terminal(igt):
    started = []
    yield lambda *words: started.append(Terminal(igt, *words)) or started[-1]
    for each in started:
        if each.process.poll() is None:
            os.killpg(each.process.pid, signal.SIGKILL)
        each.process.wait()
        os.close(each.screen)


def test_ctrl_c_stops_at_the_next_call_and_the_program_keeps_the_terminal(terminal):
    user = terminal(*steps("alpha=1 count wait beta=2 count exit=3"))
    user.type("", r"\(igt\) ")
    user.type("hlep\n", r"Did you mean help.*\(igt\) ")
    user.type("run\n", r"\n1\r\n")
    user.type("\x03", "Stopping at the next call")
    user.type("for the program\n", rf"before {LAUNCH} of beta.*\(igt\) ")
    user.type("step\n", rf"returned: CL_SUCCESS.*before {LAUNCH}.*\(igt\) ")
    user.type("\n", r"before clEnqueueReadBuffer.*\(igt\) ")
    user.type("\x04", r"\n3\r\n")
    assert user.process.wait(PATIENCE_SECONDS) == 3


def test_the_prompt_has_editing_and_history(terminal):
    user = terminal(*steps("alpha=1 exit=3"))
    user.type("", r"\(igt\) ")
    user.type("lep\x01h\n", r"'hlep'.*Did you mean help.*\(igt\) ")  # Ctrl-A goes to the start
    user.type("\x1b[A\x7f\x7f\x7fél\n", r"'hél'.*\(igt\) ")  # the line before, changed
    user.type("rubbish", "rubbish")
    user.type("\x03", r"\(igt\) ")
    user.type("run\n", "status 3")
    user.type("quit\n", "")
    assert user.process.wait(PATIENCE_SECONDS) == 3
    assert termios.tcgetattr(user.screen)[3] & termios.ICANON


def test_ctrl_c_twice_gives_the_prompt_and_after_quit_ends_the_program(terminal):
    user = terminal("-e", "run", "-i", *steps("count sleep=600000"))
    user.type("", r"\n0\r\n")
    user.type("\x03", "Stopping at the next call")
    user.type("\x03", r"is running.*\(igt\) ")
    user.type("quit\n", "runs on")
    user.type("\x03", "ended with status 143")
    assert user.process.wait(PATIENCE_SECONDS) == 128 + signal.SIGTERM
