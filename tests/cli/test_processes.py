"""Whole process trees, and the ways in which a process can end well."""

import shlex
import subprocess

import pytest
from harness import BUILD, PROGRAMS, ROOT, calls, steps, warned, write_script
from sanitizers import unsanitized

# This PoCL device has no threads of its own, so it still works in the child of a fork.
FORKABLE = {"POCL_DEVICES": "basic"}
forks_among_threads = unsanitized("a fork can leave its allocator locked", ["address"])


def shell(text):
    return shlex.join(steps(text))


def kernels_by_process(report):
    return sorted(process["kernels"] for process in report["processes"])


def test_child_and_grandchild_behind_a_script_are_recorded_apart(igt, hook):
    write_script(igt.folder / "inner", f"{shell('beta=5')}\ntrue")
    write_script(igt.folder / "outer", f"{shell('alpha=3')} &\n./inner\nwait")
    report = igt.prof(hook, "./outer").report
    assert calls(report["kernels"]) == {"alpha": 3, "beta": 5}
    commands = {process["command"].split()[-1]: process for process in report["processes"]}
    assert (commands["alpha=3"]["kernels"], commands["beta=5"]["kernels"]) == (3, 5)
    assert commands["alpha=3"]["parent_pid"] != commands["beta=5"]["parent_pid"]
    assert report["complete"]


@forks_among_threads
def test_fork_after_collection_began_doubles_nothing(igt, hook):
    report = igt.prof(hook, *steps("alpha=7 workers=2 alpha=3"), env=FORKABLE).report
    assert calls(report["kernels"]) == {"alpha": 10, "beta": 3}
    assert kernels_by_process(report) == [1, 2, 10]
    assert report["complete"]


@forks_among_threads
def test_fork_while_another_thread_launches_does_not_hang(igt, hook):
    report = igt.prof(hook, *steps("alpha=1 busy-forks=40")).report
    assert calls(report["kernels"]) == {"alpha": 2001}
    assert calls(report["ranges"]) == {"child": 40}
    assert report["complete"]


@forks_among_threads
def test_256_workers_at_once_lose_nothing(igt):
    report = igt.prof(*steps("beta=1 workers=256"), env=FORKABLE).report
    assert kernels_by_process(report) == [1, *range(1, 257)]
    assert calls(report["kernels"]) == {"beta": 1 + sum(range(257))}
    assert report["losses"] == {}


@pytest.mark.parametrize("way", ["exit=0", "_exit", "quick_exit", "exec true"])
def test_no_way_of_leaving_loses_finished_kernels(igt, hook, way):
    report = igt.prof(hook, *steps(f"alpha=5 {way}")).report
    assert calls(report["kernels"]) == {"alpha": 5}
    assert [process["ending"] for process in report["processes"]] == ["clean"]
    assert report["complete"]


def test_both_programs_of_an_exec_are_recorded(igt):
    report = igt.prof(*steps("alpha=5 exec"), *steps("beta=3")).report
    assert kernels_by_process(report) == [3, 5]
    assert len({process["pid"] for process in report["processes"]}) == 1
    assert report["complete"]


def test_recording_goes_on_after_a_failed_exec(igt):
    report = igt.prof(*steps("alpha=5 failed-exec beta=3 _exit")).report
    assert calls(report["kernels"]) == {"alpha": 5, "beta": 3}
    assert report["complete"]


def start_with_daemon(background, *options):
    """The program ends, and leaves behind a process that has run alpha and waits to run beta."""
    daemon = shell("alpha=2 ready wait beta=3 count")
    script = f"exec 3<&0; mkfifo ready; {daemon} <&3 >ready & exec 4<ready; head -n1 <&4; cat <&4 &"
    run = background(*options, "sh", "-c", script)
    return run, run.ready()


def test_survivor_is_named_and_left_running(background):
    run, daemon = start_with_daemon(background)
    profile = run.finish()
    assert profile.status == 0
    assert profile.stdout == "5\n"
    assert warned(profile.report, f"{daemon} (")
    assert warned(profile.report, "--wait all")
    assert [process["ending"] for process in profile.report["processes"]] == ["survived"]
    assert not profile.report["complete"]


def test_wait_all_records_until_the_last_descendant_ends(background):
    run, _ = start_with_daemon(background, "--wait=all")
    run.wait_until_saved(kernels=2)
    with pytest.raises(subprocess.TimeoutExpired):
        run.process.wait(1)
    run.go_on()
    report = run.finish().report
    assert calls(report["kernels"]) == {"alpha": 2, "beta": 3}
    assert report["complete"]


def test_interrupt_ends_the_wait_for_descendants(background):
    run, daemon = start_with_daemon(background, "--wait=all")
    run.wait_until_saved(kernels=2)
    run.process.terminate()
    assert warned(run.finish().report, f"{daemon} (")


def test_program_that_never_touches_a_gpu_is_told_the_usual_causes(igt):
    profile = igt.prof("true")
    assert "never used CUDA or OpenCL" in profile.stderr
    assert warned(profile.report, "fell back to the CPU")
    assert profile.report["complete"]


def test_program_gets_the_descriptors_and_signals_it_would_without_igt(igt):
    for command in (["ls", "/proc/self/fd"], ["grep", "^Sig[BI]", "/proc/self/status"]):
        assert igt.prof(*command).stdout == igt.bare(*command).stdout


@unsanitized("its runtime must be preloaded first")
def test_users_own_preloaded_library_is_kept(igt):
    profile = igt.prof("cat", "/proc/self/maps", env={"LD_PRELOAD": "libresolv.so.2"})
    assert "/libresolv" in profile.stdout


def test_environment_stays_out_of_the_outputs(igt):
    profile = igt.prof(*steps("alpha=1"), env={"TOKEN": "hunter2"})
    assert "hunter2" not in str(igt.report(profile.trace)) + str(igt.events(profile.trace))
    assert b"hunter2" not in profile.trace.read_bytes()


def test_program_built_with_address_sanitizer_runs(igt):
    link = [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ligt-api"]
    igt.bare("cc", "-fsanitize=address", PROGRAMS / "api_user.c", *link, "-o", "checked")
    if igt.bare("sh", "-c", "./checked").returncode != 0:
        pytest.skip("AddressSanitizer does not work here")
    assert calls(igt.prof("./checked").report["ranges"]) == {"outer": 1, "inner": 3}
