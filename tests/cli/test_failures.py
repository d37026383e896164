"""A crash or a hang names its kernel, and the work before it is kept."""

import json
import shlex
import signal
import sys
from pathlib import Path

import pytest
from harness import IGT, SHARED_TRACES, calls, steps, warned


@pytest.fixture
def stored(igt):
    def report(name, *options):
        path = SHARED_TRACES.parent / "jobs" / "traces" / f"{name}.igt"
        if not path.exists():
            pytest.skip("../shared is not here")
        return igt.report(*options, path)

    return report


@pytest.mark.parametrize(
    ("name", "kind", "kernel"),
    [
        ("crash-triton", "fault", "gather_rows"),
        ("crash-embed", "assert", "vectorized_gather_kernel"),
    ],
)
def test_a_stored_trace_of_a_fault_names_its_kernel(stored, name, kind, kernel):
    failure = stored(name)["failure"]
    assert (failure["kind"], kernel in failure["kernel"]) == (kind, True)


def test_a_fault_that_took_earlier_times_with_it_lists_the_other_suspects(stored):
    assert len(stored("crash-triton")["failure"]["other_suspects"]) == 5
    assert "other_suspects" not in stored("crash-embed")["failure"]


def test_a_kernel_in_an_anonymous_namespace_is_named_in_the_heading(igt, stored):
    name = stored("crash-embed")["failure"]["kernel"]
    igt.run("export", SHARED_TRACES.parent / "jobs/traces/crash-embed.igt", "-o", "run.csv")
    file = igt.folder / "run.csv"
    file.write_text(file.read_text().replace(name, "(anonymous namespace)::lookup(int, int)"))
    [heading] = [x for x in igt.run("report", file).stdout.splitlines() if "Failure:" in x]
    assert heading.endswith("lookup")


def test_the_gate_gives_a_trace_of_a_fault_no_verdict(igt, stored):
    stored("crash-embed")
    trace = SHARED_TRACES.parent / "jobs/traces/crash-embed.igt"
    assert "failed on the GPU (assert)" in igt.diff(trace, trace, status=2)["no_verdict_because"]


@pytest.mark.parametrize("name", ["flax", "llm", "train", "tune"])
def test_a_stored_trace_of_a_sound_run_has_no_failure(stored, name):
    assert "failure" not in stored(name)


def test_memory_that_is_made_and_then_mapped_counts_once(stored):
    [device] = stored("expandable")["devices"]
    reserved_by_pytorch, allocated_beside_it = 1782, 128
    assert device["peak_memory_bytes"] >> 20 == reserved_by_pytorch + allocated_beside_it


def test_a_timeout_names_the_kernel_that_was_running(igt):
    endless = steps("alpha=5 spin=1 endless")
    igt.prof(*steps("spin=1 alpha=1"))  # so that the time goes to running, and not to compiling
    run = igt.prof("--timeout=4", *endless, status=None)
    failure = run.report["failure"]
    assert (failure["kind"], failure["kernel"]) == ("hang", "spin")
    assert failure["stalled_ns"] > 1e9
    assert calls(run.report["kernels"])["alpha"] == 5
    assert "spin was still running" in run.stderr
    assert igt.report(run.trace)["failure"] == failure


@pytest.mark.parametrize(
    ("failure", "advised"),
    [
        ({"kernel": "spin"}, True),
        ({"kernel": "(a kernel in a graph)", "other_suspects": ["spin"]}, False),
        ({"kernel": "(a host function)"}, False),
        ({"kernel": "spin", "stack": [{"name": "start_thread", "kind": "native"}]}, False),
    ],
)
def test_stacks_are_advised_only_where_they_would_name_a_line(igt, failure, advised):
    report = igt.prof(*steps("alpha=1")).report | {"failure": {"kind": "hang", **failure}}
    (igt.folder / "hung.json").write_text(json.dumps(report))
    text = igt.run("report", "hung.json").stdout
    assert ("Failure:" in text, "--stacks" in text) == (True, advised)


def test_stacks_are_not_advised_where_they_were_taken(igt):
    igt.prof(*steps("spin=1"))
    text = igt.prof("--stacks", "--timeout=4", *steps("spin=1 endless"), status=None).stderr
    assert ("spin was still running" in text, "Record with --stacks" in text) == (True, False)


def is_alive(pid):
    status = Path(f"/proc/{int(pid)}/stat")
    return status.exists() and status.read_text().rpartition(") ")[2][0] != "Z"


def test_a_timeout_ends_the_workers_and_keeps_their_work(igt):
    igt.prof(*steps("alpha=1"))
    worker = shlex.join(steps("ready alpha=5 sleep=60000"))
    run = igt.prof("--timeout=4", "sh", "-c", f"{worker} & (setsid {worker} &); wait", status=143)
    assert [is_alive(pid) for pid in run.stdout.split()] == [False, False]
    assert (calls(run.report["kernels"]), run.report["losses"]) == ({"alpha": 10}, {})
    assert not warned(run.report, "Still running")


def test_a_timeout_kills_a_worker_that_will_not_end(igt):
    script = "(trap '' TERM; exec sleep 60) & echo $!; wait"
    run = igt.prof("--timeout=1", "sh", "-c", script, status=143)
    assert (is_alive(run.stdout), run.report["losses"]) == (False, {})


def test_a_timeout_ends_the_wait_for_all(igt):
    run = igt.prof("--timeout=1", "--wait=all", "sh", "-c", "sleep 600 & echo $!")
    assert (is_alive(run.stdout), warned(run.report, "at its timeout")) == (False, True)


def test_a_timeout_lets_the_program_tidy_up_in_each_run(igt):
    script = "trap 'sleep 0.3 && echo tidy; exit 0' TERM; sleep 60 & wait"
    assert igt.prof("--timeout=1", "--repeat=2", "sh", "-c", script).stdout == "tidy\ntidy\n"


def test_a_timeout_spares_what_igt_inherited_from_its_shell(igt):
    lasting = "sh -c 'sleep 3; echo spared'"
    script = f"{lasting} & (sleep 0.5; ({lasting} &)) & exec {IGT} prof --timeout=1.5 sleep 60"
    done = igt.bare("sh", "-c", script)
    assert (done.returncode, done.stdout) == (143, "spared\nspared\n")


def test_an_idle_program_that_is_ended_is_no_hang(igt):
    run = igt.prof("--timeout=3", *steps("alpha=5 sleep=60000"), status=None)
    assert "failure" not in run.report


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_the_last_work_before_an_ending_signal_is_kept(igt, hook, number):
    run = igt.prof(hook, *steps(f"alpha=5 raise={int(number)}"), status=None)
    assert run.report["run"]["exit_status"] == 128 + number
    assert (calls(run.report["kernels"]), run.report["losses"]) == ({"alpha": 5}, {})


POOL = """
import multiprocessing, numpy, pyopencl as cl
def work(_):
    queue = cl.CommandQueue(cl.create_some_context(False))
    kernel = cl.Program(queue.context, "kernel void k(int n) {}").build().k
    for _ in range(7): kernel(queue, (1,), None, numpy.int32(0)).wait()
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(work, range(2), 1)
"""


def test_the_workers_that_a_pool_terminates_keep_their_work(igt):
    pytest.importorskip("pyopencl")
    report = igt.prof(sys.executable, "-c", POOL).report
    assert (calls(report["kernels"]), report["losses"]) == ({"k": 14}, {})


def test_a_program_never_sees_igts_signal_handler(igt):
    command = steps("alpha=1 handlers")
    assert igt.prof(*command).stdout == igt.bare(*command).stdout
