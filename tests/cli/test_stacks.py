"""--stacks, --ops and --cpu: who launched the work, and what the host did in the gaps."""

import os
import re
import sys
from pathlib import Path

import pytest
from harness import IGT, PROGRAMS, ROOT, by_name, line_of, parse_report, program, steps, warned

NATIVE, SCRIPT = PROGRAMS / "opencl_starved.cpp", PROGRAMS / "python_starved.py"
MS = 1_000_000

PYENV = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser() / "versions"
PYTHONS = [sys.executable, *sorted(PYENV.glob("3.[89].*/bin/python"))]
PYTHONS += sorted(PYENV.glob("3.1[0-5].*[0-9]/bin/python"))
PYTHONS += ROOT.glob(".deps/python3.15/bin/python")


def by_function(rows):
    """The largest row of each."""
    return {row.get("function"): row for row in reversed(rows)}


def folded(igt, trace, *options):
    done = igt.run("export", "--format=folded", trace, *options)
    assert done.returncode == 0, done.stderr
    pairs = (line.rsplit(" ", 1) for line in done.stdout.splitlines())
    return {stack: int(time) for stack, time in pairs}


def test_each_launch_has_its_stack_and_all_gpu_time_is_in_the_tree(igt, hook):
    profile = igt.prof(hook, "--stacks", program("opencl_starved"), 4)
    report = profile.report
    assert profile.stdout == "12\n"
    assert "GPU time by launching line" in profile.stderr
    gpu_ns = report["totals"]["kernel_ns"] + report["totals"]["copy_ns"]
    [root] = [
        node
        for node in report["stacks"]
        if "parent" not in node
        and node["launches"] > 1
        and node["function"] == "main"
        and node["line"] == line_of(NATIVE, "train(setup);")
    ]
    assert (root["launches"], root["gpu_ns"]) == (12, report["totals"]["kernel_ns"])
    assert sum(row["gpu_ns"] for row in report["launch_sites"]) == gpu_ns
    stacks = folded(igt, profile.trace)
    assert sum(stacks.values()) == gpu_ns
    pattern = r"main \(opencl_starved.cpp:\d+\);train \(.*\);launch_many \(.*\);launch \(.*\);alpha"
    [alpha] = [time for stack, time in stacks.items() if re.fullmatch(pattern, stack)]
    assert alpha == by_name(report["kernels"])["alpha"]["total_ns"]


def test_operators_take_their_names_from_their_schemas(igt):
    profile = igt.prof("--ops", program("opencl_starved"), 3)
    [operator] = profile.report["operators"]
    assert (operator["name"], operator["launches"]) == ("aten::add_", 3)
    assert [work["name"] for work in operator["work"]] == ["beta"]
    assert re.search(r"aten::add_\n.*  beta\n", profile.stderr)
    assert warned(igt.prof("--ops", *steps("alpha=1")).report, "no PyTorch operator")
    assert warned(igt.report("--ops", igt.prof(*steps("alpha=1")).trace), "--ops needs the stacks")


@pytest.mark.parametrize("perf", [True, False])
def test_idle_time_goes_to_the_lines_that_wait_and_compute(igt, perf):
    before = [] if perf else [sys.executable, PROGRAMS / "without_perf.py"]
    done = igt.bare(*before, IGT, "prof", "--cpu", "-o", "r.json", program("opencl_starved"), 30)
    assert (done.returncode, done.stdout) == (0, "90\n"), done.stderr
    report = parse_report((igt.folder / "r.json").read_bytes())
    assert perf or warned(report, "sampled by a timer")
    lines = by_function(report["host_in_gaps"])
    load, prepare = lines["load_batch"], lines["prepare_batch"]
    assert (load["line"], load["state"]) == (line_of(NATIVE, "// waits"), "waiting")
    assert "sleep" in load["mostly_in"]
    assert load["idle_ns"] > 29 * 20 * MS * 0.8
    assert prepare["state"] == "running"
    assert prepare["idle_ns"] > 29 * 10 * MS * 0.4
    idle_ns = report["devices"][0]["idle_ns"]
    assert 0.9 * idle_ns < sum(row["idle_ns"] for row in report["host_in_gaps"]) <= idle_ns
    assert "load_batch" in {gap["host"].get("function") for gap in report["longest_gaps"]}
    starving = [row for row in report["advice"] if row["rule"] == "host-starves-gpu"]
    assert starving[0]["evidence"]["line"] == load["line"]


def test_a_sleeping_stack_is_whole_though_its_frame_pointer_is_not_shown(igt):
    trace = igt.prof("--cpu", program("opencl_starved"), 10).trace
    sleeping = [stack for stack in folded(igt, trace) if "load_batch" in stack and "sleep" in stack]
    assert sleeping
    assert all(re.match(r"main \([^;]*\);load_batch", stack) for stack in sleeping)
    on_cpu = folded(igt, trace, "--weight=cpu")
    assert sum(time for stack, time in on_cpu.items() if "load_batch" in stack) < 100 * MS


@pytest.mark.parametrize("python", PYTHONS, ids=lambda path: Path(path).parent.parent.name)
def test_python_lines_are_named_in_launches_and_in_samples(igt, python):
    profile = igt.prof("--cpu", "--stacks", python, SCRIPT, 20)
    [site] = profile.report["launch_sites"]
    assert (site["function"], site["file"], site["launches"]) == ("étape", str(SCRIPT), 20)
    assert site["line"] == line_of(SCRIPT, "# launches")
    [stack] = folded(igt, profile.trace)
    assert f"train (python_starved.py:{line_of(SCRIPT, '# steps')});étape" in stack
    assert "_PyEval" not in stack
    lines = {row.get("line"): row for row in profile.report["host_in_gaps"]}
    assert lines[line_of(SCRIPT, "# waits")]["waiting_ns"] > 19 * 20 * MS * 0.7
    assert lines[line_of(SCRIPT, "# computes")]["state"] == "running"


@pytest.mark.parametrize("size", [20_000, 1_000_000], ids=["short bursts", "long bursts"])
def test_a_python_line_that_runs_has_the_native_frames_that_it_called(igt, size):
    script = PROGRAMS / "python_bursts.py"
    stacks = folded(igt, igt.prof("--cpu", sys.executable, script, size).trace, "--weight=cpu")
    line = f"python_bursts.py:{line_of(script, '# compresses')})"
    in_line = {stack: time for stack, time in stacks.items() if line in stack}
    in_zlib = sum(time for stack, time in in_line.items() if re.search("deflate|libz", stack))
    assert in_zlib > 0.6 * sum(in_line.values()) > 0


@pytest.mark.parametrize("options", [[], ["--stacks"]])
def test_mem_names_the_python_line_of_a_launch(igt, options):
    profile = igt.mem(*options, sys.executable, SCRIPT, 1, "overflow", status=1)
    [error] = profile.report["errors"]
    frames = [frame for frame in error["host_stack"] if frame.get("python")]
    assert (frames[0]["function"], frames[0]["line"]) == ("étape", line_of(SCRIPT, "# launches"))
    assert f"étape at {SCRIPT}:{frames[0]['line']}" in profile.stderr


@pytest.mark.parametrize("suffix", ["igt", "sqlite", "csv", "json"])
def test_stacks_survive_an_export_and_add_up_across_files(igt, suffix):
    profile = igt.prof("--cpu", "--stacks", program("opencl_starved"), 3)
    assert igt.run("export", profile.trace, "-o", f"copy.{suffix}").returncode == 0
    copy = igt.report(f"copy.{suffix}")
    for table in ("launch_sites", "host_time", "host_in_gaps"):
        assert copy[table] == profile.report[table]
    twice = by_name(igt.report(profile.trace, profile.trace)["launch_sites"])
    for row in profile.report["launch_sites"]:
        assert twice[row["name"]]["gpu_ns"] == 2 * row["gpu_ns"]


def test_what_was_not_recorded_is_refused(igt):
    trace = igt.prof(*steps("alpha=1")).trace
    assert "--stacks" in igt.refusal("export", trace, "--format=folded")
    assert "--cpu" in igt.refusal("export", trace, "--format=folded", "--weight=wall")
    assert igt.run("prof", "--cpu-rate=-1", "true").returncode == 125
