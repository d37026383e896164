"""Attaching, pausing and host stacks, on PyTorch."""

import importlib.util
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import have_done, line_of, parse_report

SOURCE = Path(__file__).parent / "programs" / "torch_running.py"
SCRIPT = (sys.executable, SOURCE)

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


@pytest.mark.parametrize(("workers", "mark"), [(0, "# reads"), (1, "# loads")])
def test_attach_names_the_line_that_starves_the_gpu(igt, running, workers, mark):
    process = running(*SCRIPT, "starved", workers)
    profile = igt.attach(process.pid, "--duration=2", "--cpu", "--ops")
    print(profile.stderr)
    report = profile.report
    # On a shared GPU, the driver's clock drifts by more than a launch takes.
    warnings = [each for each in report["warnings"] if "work_before_launch" not in each]
    assert (report["complete"], warnings) == (True, [])
    line = report["host_in_gaps"][0]
    assert (line["file"], line["line"]) == (str(SOURCE), line_of(SOURCE, mark))
    assert (line["state"], line["idle_pct"] > 50) == ("waiting", True)
    first = report["advice"][0]
    assert (first["rule"], first["evidence"]["line"]) == ("data-loader", line["name"])
    launching = {row["line"] for row in report["launch_sites"]}
    assert {line_of(SOURCE, "# forward"), line_of(SOURCE, "# backward")} <= launching
    assert process.poll() is None


@pytest.mark.quick
@pytest.mark.usefixtures("each_cupti")
def test_each_attachment_has_every_launch_of_its_time(igt, running):
    process = running(*SCRIPT, "serve")
    for count, ending in ((10, signal.SIGINT), (4, signal.SIGKILL), (2000, signal.SIGINT)):
        with igt.start("attach", process.pid, "--format=json") as attached:
            assert "Attached" in attached.stderr.readline()
            have_done(process, count)
            attached.send_signal(ending)
            output = attached.communicate()[0]
        have_done(process, 100)
        if ending == signal.SIGINT:
            report = parse_report(output)
            assert (report["totals"]["kernels"], report["warnings"]) == (count, [])
            assert sum(row.get("graph_calls", 0) for row in report["kernels"]) == count // 2
    assert process.communicate("")[0] == "2315\n"


@pytest.mark.usefixtures("each_cupti")
@pytest.mark.parametrize("mode", ["trace", pytest.param("poll", marks=pytest.mark.alone)])
def test_only_the_time_between_start_and_stop_is_recorded(igt, mode):
    words = ("prof", "--start-paused", f"--mode={mode}", "-o", "r.json", *SCRIPT, "serve")
    with igt.start(*words, stdin=subprocess.PIPE) as run:
        pid = int(run.stdout.readline())
        for _ in range(3):
            have_done(run, 100)
            igt.ctl(pid, "start")
            have_done(run, 10)
            igt.ctl(pid, "stop")
        igt.ctl(pid, "dump")
        assert run.communicate("")[0] == "331\n"
    for report in (parse_report((igt.folder / "r.json").read_bytes()), igt.report("dump1.igt")):
        assert (report["totals"]["kernels"], report["complete"]) == (30, True), report["warnings"]
        assert report["anomalies"] == {}


@pytest.mark.usefixtures("each_cupti")
def test_a_graph_of_several_kernels_survives_one_attachment_after_another(igt, running):
    process = running(*SCRIPT, "busy", "graphed")
    for _ in range(4):
        kernels = igt.attach(process.pid, "--duration=100ms").report["kernels"]
        assert sum(row.get("graph_calls", 0) for row in kernels) > 0
    assert process.communicate("")[0] == "ok\n"


@pytest.mark.usefixtures("each_cupti")
def test_cupti_is_shut_down_and_started_again_under_busy_threads(igt, running):
    process = running(*SCRIPT, "busy")
    for _ in range(4):
        report = igt.attach(process.pid, "--duration=100ms").report
        assert (report["complete"], report["totals"]["kernels"] > 0) == (True, True)
    assert process.communicate("")[0] == "ok\n"


def test_a_capture_that_failed_does_not_keep_igt_attached(igt, running):
    process = running(*SCRIPT, "spoil_captures")
    for _ in range(2):
        with igt.start("attach", process.pid, "--format=json") as attached:
            assert "Attached" in attached.stderr.readline()
            have_done(process, 1)
            attached.send_signal(signal.SIGINT)
            assert parse_report(attached.communicate()[0])["complete"]


def test_operators_agree_with_torch_profiler(igt):
    theirs = json.loads(igt.bare(*SCRIPT, "steps", "profiled").stdout.splitlines()[-1])
    profile = igt.prof("--ops", *SCRIPT, "steps")
    print(profile.stderr)
    ours = {row["name"]: row["launches"] for row in profile.report["operators"]}
    ours["aten::copy_"] -= 4  # the model's parameters, before torch.profiler starts
    assert ours == theirs


def test_mem_names_the_python_line_of_an_allocation(igt):
    report = igt.mem("--stacks", "--check=guard", *SCRIPT, "steps").report
    assert report["errors"] == []
    assert f'"file": "{SOURCE}"' in json.dumps(report)
