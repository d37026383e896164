"""A CUDA process loses nothing, however it is recorded and however it ends."""

import signal

import pytest
from harness import by_name, calls, own_calls, parse_report, warned

# So that each has the counters, as a user's run would.
pytestmark = pytest.mark.alone


@pytest.mark.quick
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGSEGV, signal.SIGKILL])
def test_killed_program_keeps_finished_kernels(igt, cases, number):
    report = igt.prof(cases, "dies", int(number), status=128 + number).report
    assert calls(report["kernels"]) == {"tick": 100}
    assert report["processes"][0]["ending"] == "abrupt"
    assert report["complete"] == (number in (signal.SIGINT, signal.SIGTERM))


@pytest.mark.parametrize("kernel_us", [100, 10_000, 200_000])
def test_program_killed_while_busy_keeps_what_finished_a_second_before(igt, cases, kernel_us):
    profile = igt.prof(cases, "dies-busy", kernel_us, status=128 + signal.SIGKILL)
    assert profile.report["totals"]["kernels"] >= int(profile.stdout)


@pytest.mark.quick
@pytest.mark.usefixtures("each_cupti")
@pytest.mark.parametrize(
    ("case", "kernels"), [("quick-exit", [50]), ("forks", [100]), ("execs", [7, 50])]
)
def test_exit_fork_and_exec_neither_lose_nor_double_kernels(igt, cases, case, kernels):
    report = igt.prof(cases, case, 50).report
    assert sorted(process["kernels"] for process in report["processes"]) == kernels
    assert report["complete"]


def test_kernel_still_running_at_exit_is_counted_without_a_made_up_time(igt, cases):
    report = igt.prof(cases, "never-waits").report
    assert calls(report["kernels"]) == {"tick": 5, "stuck": 1}
    stuck = by_name(report["kernels"])["stuck"]
    if report["complete"]:
        assert stuck["total_ns"] == pytest.approx(1.5e9, rel=0.02)
    else:
        assert (stuck["untimed_calls"], stuck.get("total_ns")) == (1, None)


def test_device_fault_keeps_earlier_kernels_and_names_the_error(igt, cases):
    profile = igt.prof(cases, "faults", status=3)
    assert by_name(profile.report["kernels"])["tick"]["calls"] == 5
    failed = by_name(profile.report["failed_calls"])["cudaDeviceSynchronize"]
    assert failed["error"] == profile.report["failure"]["error"] == profile.stdout.strip()
    assert profile.report["failure"]["kernel"] == "broken"


@pytest.mark.usefixtures("each_cupti")
def test_inject_collects_only_inside_ranges_and_profiler_start(igt, cases):
    report = igt.prof("--inject", "--mode=trace", cases, "marks").report
    assert calls(report["kernels"]) == {"marked": 4}
    assert report["kernels"][0]["max_ns"] == pytest.approx(1.8e9, rel=0.02)
    assert own_calls(report) == {"cudaLaunchKernel": 4}
    assert report["complete"]


def test_export_has_the_work_so_far(igt, cases):
    assert igt.prof(cases, "exports", 20).report["totals"]["kernels"] == 40
    assert parse_report((igt.folder / "so-far.json").read_bytes())["totals"]["kernels"] == 20


def test_delay_and_duration_keep_only_their_window(igt, cases):
    profile = igt.prof("--delay", 6, "--duration", 1, cases, "paced", 180)
    launches = [each for each in igt.events(profile.trace, "api") if "Launch" in each["name"]]
    assert all(6e9 <= launch["start_ns"] <= 7e9 for launch in launches)
    assert 0 < profile.report["totals"]["kernels"] == len(launches) <= 20
    assert profile.report["complete"]


def test_repeat_gives_each_kernel_its_mean(igt, cases):
    spin = by_name(igt.prof("--repeat", 2, cases, "basics").report["repeats"])["spin"]
    assert (spin["runs"], spin["mean_ns"]) == (2, pytest.approx(2_000_000, rel=0.02))


def test_process_without_a_usable_cupti_runs_on_and_igt_fails(igt, cases):
    profile = igt.prof("env", "IGT_SESSION_CUPTI=/dev/null", cases, "basics", status=125)
    assert profile.report["run"]["exit_status"] == 0
    assert warned(profile.report, "no CUPTI fits")


@pytest.mark.quick
def test_doctor_finds_the_driver_and_cupti(igt):
    done = igt.run("doctor", "--format=json")
    report = parse_report(done.stdout)
    checks = {check["name"]: check["status"] for check in report["checks"]}
    assert (done.returncode, checks["cuda_driver"], checks["cupti"]) == (0, "ok", "ok")
    assert report["versions"].keys() == {"igt", "nvidia_driver", "cuda_driver", "cupti"}
