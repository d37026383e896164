"""igt ctl, and the flight recorder that it dumps."""

import os
import signal
import subprocess
import sys
import time

import pytest
from harness import IGT, calls, have_done, steps, wait_until, warned

SECOND = 1_000_000_000


@pytest.fixture
def serving(background):
    def start(*options, first="alpha=1"):
        run = background(*options, *steps(f"{first} ready serve"))
        run.program = run.ready()
        return run

    return start


def finish(run):
    run.process.stdin.write("exit=0\n")
    run.process.stdin.flush()
    return run.finish()


def dumps_in(igt):
    return sorted(igt.folder.glob("dump-*.igt"))


def wait_for_dump(igt, run):
    line = run.process.stderr.readline()
    assert "Wrote" in line, line
    return igt.report(line.split()[2].rstrip(","))


def test_only_what_is_launched_between_start_and_stop_is_recorded(igt, serving, hook):
    run = serving(hook, "--start-paused")
    for pid in (run.program, run.pid, run.program):
        assert igt.ctl(pid, "start")["recordings"][0]["state"] == "recording"
        run.do("beta=3")
        assert igt.ctl(pid, "stop")["recordings"][0]["state"] == "paused"
        run.do("alpha=5")
    profile = finish(run)
    report = profile.report
    assert (calls(report["kernels"]), report["complete"]) == ({"beta": 9}, True)
    assert report["run"]["pauses"] == 4
    assert f"igt ctl {run.program} start" in profile.stderr
    assert igt.report(profile.trace)["devices"] == report["devices"]


def test_a_pause_is_not_idle_time(igt, serving):
    run = serving("--start-paused", first="alpha=1 beta=1")
    for _ in range(2):
        igt.ctl(run.pid, "start")
        run.do("beta=3")
        igt.ctl(run.pid, "stop")
        time.sleep(1)
    report = finish(run).report
    [device] = report["devices"]
    assert report["run"]["paused_ns"] > 2 * SECOND
    assert device["span_ns"] == report["device_time"][0]["span_ns"] < SECOND
    assert device["peak_memory_absent_because"] == "recording was paused"


def test_a_run_that_never_starts_says_so(igt):
    assert warned(igt.prof("--start-paused", *steps("alpha=3")).report, "igt ctl PID start")


def test_children_follow_and_stand_for_their_recording(igt, background):
    run = background(
        "--start-paused", "sh", "-c", " ".join(steps("alpha=1 ready serve")) + "; true"
    )
    child = run.ready()
    igt.ctl(child, "start")
    run.do("beta=2")
    assert calls(finish(run).report["kernels"]) == {"beta": 2}


def test_list_shows_each_recording(igt, serving):
    first = serving("--start-paused")
    words = ("prof", "--no-save", "--keep-last=5s", *steps("ready serve"))
    with igt.start(*words, stdin=subprocess.PIPE) as second:
        second.stdout.readline()
        listed = {row["igt_pid"]: row for row in igt.ctl("list")["recordings"]}
        second.communicate("")
    assert (listed[first.pid]["pid"], listed[first.pid]["state"]) == (first.program, "paused")
    assert (listed[second.pid]["keep_last"], listed[second.pid]["state"]) == ("5s", "recording")
    assert str(first.program) in igt.run("ctl", "list").stdout


def test_a_dump_is_whole_and_the_recording_goes_on(igt, serving):
    run = serving()
    run.do("begin=open beta=2")
    assert igt.ctl(run.program, "dump")["file"] == "dump1.igt"
    run.do("beta=3 end")
    igt.ctl(run.program, "dump", "-o", "later.igt")
    first, later = igt.report("dump1.igt"), igt.report("later.igt")
    assert (calls(first["kernels"]), first["complete"]) == ({"alpha": 1, "beta": 2}, True)
    assert first["ranges"][0]["kernels"] == 2
    assert "igt ctl" in first["run"]["dumped_because"]
    assert (
        calls(later["kernels"]) == calls(finish(run).report["kernels"]) == {"alpha": 1, "beta": 5}
    )


def test_a_dump_that_fails_leaves_the_old_file(igt):
    (igt.folder / "old.igt").write_text("old")
    with igt.start("prof", "--no-save", *steps("alpha=1 ready wait"), stdin=subprocess.PIPE) as run:
        pid = int(run.stdout.readline())
        assert "--keep-last" in igt.refusal("ctl", pid, "dump", "-o", "old.igt")
        assert "--keep-last" in igt.refusal("ctl", pid, "dump")
        run.communicate()
    assert {path.name: path.read_text() for path in igt.folder.iterdir()} == {"old.igt": "old"}


def test_a_dump_never_replaces_the_trace_that_is_being_saved(igt, serving):
    run = serving()
    assert "being written" in igt.refusal("ctl", run.pid, "dump", "-o", run.trace)
    assert calls(igt.report(finish(run).trace)["kernels"]) == {"alpha": 1}


@pytest.mark.parametrize("paused", [True, False])
def test_the_program_runs_on_when_igt_is_killed(igt, serving, paused):
    run = serving("--start-paused")
    paused or igt.ctl(run.pid, "start")
    os.kill(run.pid, signal.SIGKILL)
    run.process.wait()
    have_done(run.process, "beta=20000")
    assert run.process.communicate("count")[0] == "20001\n"


def test_wrong_pids_are_told_apart(igt):
    dead = subprocess.Popen(["true"])
    wait_until(lambda: "it has ended" in igt.refusal("ctl", dead.pid, "start"))
    dead.wait()
    assert "no such process" in igt.refusal("ctl", dead.pid, "stop")
    assert "igt attach" in igt.refusal("ctl", os.getpid(), "dump")
    assert "not the id" in igt.refusal("ctl", "python", "start")
    assert "start, stop or dump" in igt.refusal("ctl", "1")
    assert list(igt.folder.iterdir()) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs a second user")
def test_another_user_is_kept_out(igt, serving, as_nobody):
    run = serving("--start-paused")
    refused = as_nobody("ctl", run.program, "start")
    assert refused.returncode == 2
    assert "belongs to root" in refused.stderr
    assert str(run.program) not in as_nobody("ctl", "list").stdout
    by_hand = (
        "import socket; s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET);"
        f"s.connect('\\0igt-ctl-{run.pid}'); s.send(b's'); assert s.recv(99) == b''"
    )
    done = igt.bare(sys.executable, "-c", by_hand, user="nobody", cwd="/")
    assert done.returncode == 0 or "Errno 104" in done.stderr or "Errno 32" in done.stderr
    states = {row["igt_pid"]: row["state"] for row in igt.ctl("list")["recordings"]}
    assert states[run.pid] == "paused"


def test_keep_last_holds_the_recent_past_and_nothing_on_disk(igt, serving):
    run = serving("--keep-last=1s", "--stacks", first="begin=all alpha=50")
    run.do("sleep=2500 beta=7")
    assert run.trace.stat().st_size == 0
    igt.ctl(run.pid, "dump", "-o", "recent.igt")
    for report in (igt.report("recent.igt"), finish(run).report):
        assert (calls(report["kernels"]), report["complete"]) == ({"beta": 7}, True)
        assert SECOND <= report["run"]["duration_ns"] < 2.5 * SECOND
        assert [(row["name"], row["kernels"]) for row in report["ranges"]] == [("all", 7)]
        assert sum(row["launches"] for row in report["launch_sites"]) == 8
        assert "recent past" in report["devices"][0]["peak_memory_absent_because"]


def test_keep_last_holds_a_size(igt):
    profile = igt.prof("--keep-last=1M", *steps("alpha=50000 " * 20 + "beta=5"))
    kept = calls(profile.report["kernels"])
    assert kept["beta"] == 5
    assert 10_000 < kept["alpha"] < 750_000
    assert profile.trace.stat().st_size < 2 << 20


def test_a_crash_leaves_the_last_moments(igt):
    report = igt.prof("--keep-last=9", *steps("alpha=4 sleep=600 crash"), status=139).report
    assert calls(report["kernels"]) == {"alpha": 4}
    assert report["run"]["dumped_because"] == "signal 11 ended the program"


def test_a_child_that_crashes_makes_a_dump(igt, background):
    child = " ".join(steps("alpha=4 sleep=600 crash"))
    run = background("--keep-last=9", "sh", "-c", f"exec 2>&1; {child}; read line")
    report = wait_for_dump(igt, run)
    assert calls(report["kernels"]) == {"alpha": 4}
    assert "crashed" in report["run"]["dumped_because"]


def test_a_slow_range_makes_one_dump_even_before_it_ends(igt, serving):
    run = serving("--keep-last=2s", "--dump-slow=st*=700ms", "--dump-slow=other=1ms")
    run.do("begin=step beta=1 end begin=load sleep=900 end begin=step beta=1")
    report = wait_for_dump(igt, run)
    assert "'step' had been open for" in report["run"]["dumped_because"]
    assert calls(report["ranges"]) == {"step": 2, "load": 1}
    run.do("end sleep=1500")
    assert warned(finish(run).report, "no range is named 'other'")
    assert len(dumps_in(igt)) == 1


def test_a_stall_before_the_pattern_is_known_is_found_too(igt):
    iteration = "alpha=2 beta=1 "
    igt.prof(
        "--keep-last=9s",
        "--dump-slow=500ms",
        *steps(iteration * 5 + "sleep=700 " + iteration * 40 + "sleep=900"),
    )
    assert len(dumps_in(igt)) == 1


def test_an_idle_window_is_not_taken_for_a_program_with_no_gpu(igt):
    report = igt.prof("--keep-last=1s", *steps("alpha=1 sleep=2500")).report
    assert warned(report, "in the time that --keep-last kept")


def test_a_slow_iteration_is_found_from_the_kernels(igt, serving):
    run = serving("--keep-last=9s", "--dump-slow=1s", first="alpha=1 beta=1")
    iteration = "alpha=2 beta=1 "
    run.do(iteration * 100 + "sleep=600")
    assert dumps_in(igt) == []
    run.do(iteration * 3 + "sleep=1200 " + iteration * 3 + "sleep=0")
    assert wait_for_dump(igt, run)["run"]["dumped_because"].startswith("an iteration took 1.")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--keep-last=1ms", "1s or more"),
        ("--keep-last=1K", "from 1M"),
        ("--keep-last=soon", "not a time"),
        ("--dump-slow=1s", "--keep-last 30s"),
        ("--keep-last=9 --repeat=2", "one long run"),
    ],
)
def test_bad_options_are_refused(igt, options, words):
    done = igt.bare(IGT, "prof", *options.split(), "true")
    assert (done.returncode, words in done.stderr) == (125, True), done.stderr
