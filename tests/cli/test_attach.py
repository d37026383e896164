"""igt attach, on programs that igt did not start."""

import importlib.util
import os
import random
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import (
    PATIENCE_SECONDS,
    PROGRAMS,
    calls,
    have_done,
    line_of,
    parse_report,
    program,
    steps,
    wait_until,
    warned,
)

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="igt attaches on x86-64")


def record(igt, process, words, *options, ending=signal.SIGINT):
    """Attaches for as long as the process takes for those steps."""
    with igt.start("attach", process.pid, "--format=json", *options) as attached:
        line = attached.stderr.readline()
        assert "Attached" in line, line + attached.stderr.read()
        have_done(process, words)
        attached.send_signal(ending)
        output = attached.communicate()[0]
    return parse_report(output) if attached.returncode == 0 else None


def test_each_attachment_records_just_its_own_time(igt, running):
    process = running(*steps("timed alpha=1 ready serve"))
    for count in (3, 4, 5):
        report = record(igt, process, f"beta={count}", "--stacks")
        assert (calls(report["kernels"]), report["warnings"]) == ({"beta": count}, [])
        assert report["kernels"][0]["min_ns"] > 0
        assert (report["complete"], report["run"]["attached"]) == (True, True)
        assert report["run"]["argv"] == process.args
        assert sum(row["launches"] for row in report["launch_sites"]) == count + 1
        have_done(process, "alpha=10")
    assert calls(igt.report("report3.igt")["kernels"]) == {"beta": 5}
    assert process.communicate("count")[0] == "43\n"


def test_a_queue_with_no_timing_gives_counts_and_says_why(igt, running):
    process = running(*steps("alpha=1 ready serve"))
    report = record(igt, process, "beta=3")
    assert report["kernels"][0]["untimed_calls"] == 3
    assert "total_ns" not in report["kernels"][0]
    assert warned(report, "CL_QUEUE_PROFILING_ENABLE")
    assert "total_ns" in record(igt, process, "threads=1")["kernels"][0]


def test_a_busy_program_survives_cycles_and_a_killed_igt(igt, running):
    process = running(program("opencl_busy"))
    delays = random.Random(9)
    for _ in range(40):
        with igt.start("attach", process.pid, "--no-save", "--cpu") as attached:
            time.sleep(delays.uniform(0, 0.04))
            attached.kill()
    for options in ([], ["--stacks"], ["--cpu"]):
        report = igt.attach(process.pid, "--duration=0.2", *options).report
        assert report["complete"], report["warnings"]
        assert report["totals"]["kernels"] > 0
    assert process.communicate("")[0] == "ok\n"


def test_a_wait_is_not_broken_off_by_killing_igt_as_it_stops_the_thread(igt, running):
    process = running(program("opencl_busy"), "only-epoll")
    with open(f"/proc/{process.pid}/status", "rb", buffering=0) as status:
        for _ in range(60):
            with igt.start("attach", process.pid, "--no-save", start_new_session=True) as attached:
                give_up = time.monotonic() + 0.1
                while b"TracerPid:\t0" in os.pread(status.fileno(), 400, 0):
                    if time.monotonic() > give_up:
                        break
                os.killpg(attached.pid, signal.SIGKILL)
    assert process.communicate("")[0] == "ok\n"


def test_the_program_is_whole_after_igt_is_killed_while_it_records(igt, running):
    process = running(*steps("timed alpha=1 ready serve"))
    record(igt, process, "beta=3", ending=signal.SIGKILL)
    have_done(process, "beta=60000")  # more than the ring holds
    assert calls(record(igt, process, "alpha=2")["kernels"]) == {"alpha": 2}
    assert process.communicate("count")[0] == "60006\n"


def test_an_igt_that_stood_still_says_that_the_recording_ended(igt, running):
    process = running(*steps("timed alpha=1 ready serve"))
    with igt.start("attach", process.pid, "--format=json") as attached:
        assert "Attached" in attached.stderr.readline()
        attached.send_signal(signal.SIGSTOP)
        wait_until(lambda: "igt-ring" not in Path(f"/proc/{process.pid}/maps").read_text())
        attached.send_signal(signal.SIGCONT)
        report = parse_report(attached.communicate(timeout=PATIENCE_SECONDS)[0])
    assert not report["complete"]
    assert warned(report, "stopped recording early")
    assert calls(record(igt, process, "alpha=2")["kernels"]) == {"alpha": 2}


def test_an_igt_that_is_only_held_up_keeps_its_recording(igt, running):
    process = running(*steps("timed alpha=1 ready serve"))
    reading, writing = os.pipe()
    options = ("--live", "--no-save", "--format=json")
    with igt.start("attach", process.pid, *options, stderr=writing) as attached:
        assert b"Attached" in os.read(reading, 4096)
        # The next table finds the pipe full, and igt waits there.
        filler = subprocess.Popen(["yes"], stdout=writing)
        os.close(writing)
        time.sleep(8)
        filler.kill()
        filler.wait()
        have_done(process, "beta=3")
        attached.send_signal(signal.SIGTERM)
        with open(reading, "rb") as pipe:
            pipe.read()
        report = parse_report(attached.stdout.read())
    assert report["complete"], report["warnings"]
    assert calls(report["kernels"]) == {"beta": 3}


def test_the_duration_is_kept_to(igt, running):
    process = running(program("opencl_busy"))
    shortest = min(
        igt.attach(process.pid, "--duration=50ms").report["run"]["duration_ns"] for _ in range(4)
    )
    assert 50_000_000 <= shortest < 150_000_000


def test_a_transfer_that_is_half_done_is_not_cut_short(igt, running):
    pytest.importorskip("pyopencl")
    near, far = socket.socketpair()
    script = f"""import os, socket, pyopencl
pyopencl.create_some_context(False); print(os.getpid(), flush=True)
print(len(socket.socket(fileno={far.fileno()}).recv(100, socket.MSG_WAITALL)))"""
    with near, far:
        near.send(bytes(10))
        process = running(sys.executable, "-c", script, pass_fds=[far.fileno()])
        igt.attach(process.pid, "--duration=50ms")
        near.send(bytes(90))
        assert process.communicate()[0] == "100\n"


def test_it_ends_with_the_process(igt, running):
    process = running(*steps("timed alpha=1 ready serve"))
    with igt.start("attach", process.pid, "--format=json") as attached:
        attached.stderr.readline()
        assert "another igt is attached" in igt.refusal("attach", process.pid)
        process.communicate("beta=2 exit=7")
        report = parse_report(attached.communicate()[0])
    assert (process.returncode, attached.returncode) == (7, 0)
    assert (calls(report["kernels"]), report["complete"]) == ({"beta": 2}, True)


def test_ctl_works_on_an_attachment(igt, running):
    process = running(*steps("timed alpha=1 ready serve"))
    with igt.start("attach", process.pid, "--start-paused", "--keep-last=1min") as attached:
        attached.stderr.readline()
        have_done(process, "alpha=2")
        assert igt.ctl(process.pid, "start")["recordings"][0]["attached"]
        have_done(process, "beta=2")
        igt.ctl(process.pid, "dump")
        attached.terminate()
        attached.communicate()
    assert calls(igt.report("dump1.igt")["kernels"]) == {"beta": 2}


@pytest.mark.skipif(not importlib.util.find_spec("pyopencl"), reason="no PyOpenCL")
def test_the_python_line_that_starves_the_device_is_named(igt, running):
    script = PROGRAMS / "pyopencl_starved.py"
    process = running(sys.executable, script)
    profile = igt.attach(process.pid, "--duration=1", "--cpu")
    assert profile.report["host_in_gaps"][0]["line"] == line_of(script, "# waits")
    assert (
        f"the host waits at load (pyopencl_starved.py:{line_of(script, '# waits')})"
        in profile.stderr
    )


def test_functions_that_are_looked_up_at_run_time_are_said_to_be_missing(igt, running):
    process = running(sys.executable, PROGRAMS / "python_starved.py", 9999)
    assert warned(igt.attach(process.pid, "--duration=0.1").report, "OpenCL is not traced")


def test_list_names_the_candidates_and_their_obstacles(igt, running, background):
    process = running(*steps("alpha=1 ready wait"))
    launched = background(*steps("alpha=1 ready wait")).ready()
    listed = parse_report(igt.run("attach", "--list", "--format=json").stdout)["processes"]
    rows = {row["pid"]: row for row in listed}
    assert (rows[process.pid]["can_attach"], "opencl" in rows[process.pid]["apis"]) == (True, True)
    assert rows[launched]["obstacle"] == "igt started it"
    assert f"igt ctl {launched} start" in igt.refusal("attach", launched)


def test_wrong_processes_are_refused_and_left_alone(igt, running):
    process = running(*steps("alpha=1 ready wait count"))
    thread = max(int(path.name) for path in Path(f"/proc/{process.pid}/task").iterdir())
    assert f"thread of process {process.pid}" in igt.refusal("attach", thread)
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    assert "kill -CONT" in igt.refusal("attach", process.pid)
    process.send_signal(signal.SIGCONT)
    assert process.communicate("\n")[0] == "1\n"
    assert "no such process" in igt.refusal("attach", process.pid)
    plain = running("sh", "-c", "echo $$; read line")
    assert "neither CUDA nor OpenCL" in igt.refusal("attach", plain.pid)
    assert "not the id" in igt.refusal("attach", "python")
    assert "--list" in igt.refusal("attach")
    assert list(igt.folder.iterdir()) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs a second user")
def test_foreign_and_private_processes_are_explained(running, as_nobody):
    foreign = running(*steps("alpha=1 ready wait"))
    assert "belongs to root" in as_nobody("attach", foreign.pid).stderr
    hide = "import ctypes, os; ctypes.CDLL(None).prctl(4, 0); print(os.getpid(), flush=1); input()"
    private = running(sys.executable, "-c", hide, user="nobody", cwd="/", stderr=subprocess.DEVNULL)
    error = as_nobody("attach", private.pid).stderr
    assert "ptrace is not allowed" in error
    assert "sudo" in error
