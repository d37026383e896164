"""No earlier file is lost to a failed write, a program that did no work, or a forgotten name."""

import fcntl
import gzip
import json
import os
import resource
import signal
import subprocess

import pytest
from harness import KERNELS, calls, parse_report, steps, warned
from made_up import database, kernel, save

OLD = "earlier results"


def contents(igt):
    return {path.name: path.read_bytes() for path in igt.folder.iterdir() if path.is_file()}


def earlier(igt, *names):
    for name in names:
        (igt.folder / name).write_text(OLD)
    return [f"--output={name}" for name in names]


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))


@pytest.fixture
def trace(igt):
    save(igt.folder / "t.json", [kernel(f"k{i:040}", 10 * i, 5) for i in range(200)])
    assert igt.run("export", "t.json", "-o", "t.igt").returncode == 0
    return "t.igt"


@pytest.mark.parametrize("has_link", [False, True])
@pytest.mark.parametrize(
    "words",
    [
        ["report", "t.igt"],
        ["export", "t.igt"],
        ["diff", "t.igt", "t.igt"],
        ["query", "t.igt", "SELECT * FROM kernels"],
        ["kern", KERNELS / "cuda13-zstd.fatbin"],
    ],
    ids=lambda words: words[0],
)
def test_failed_write_changes_nothing(igt, trace, words, has_link):
    output = earlier(igt, "old.json")
    if has_link:
        os.link(igt.folder / "old.json", igt.folder / "link")
    before = contents(igt)
    done = igt.run(*words, *output, "-o", "new.json", preexec_fn=small_disk)
    assert (done.returncode, "File too large" in done.stderr, contents(igt)) == (2, True, before)


def test_recording_that_fills_the_disk_gives_the_earlier_trace_back(igt, background):
    earlier(igt, "out.igt")
    run = background(*steps("alpha=5 wait beta=20000"))
    profile = run.finish_on_a_full_disk(kernels=5)
    assert (profile.status, run.trace.read_text()) == (125, OLD)
    assert warned(profile.report, "out.igt.partial")
    assert calls(igt.report("out.igt.partial")["kernels"])["alpha"] == 5


def test_killed_igt_leaves_both_traces(igt, background):
    earlier(igt, "out.igt")
    run = background(*steps("alpha=5 wait"))
    run.wait_until_saved(kernels=5)
    assert "being written already" in igt.run("prof", "-o", "out.igt", "true").stderr
    os.killpg(run.pid, signal.SIGKILL)
    run.process.wait()
    assert igt.report(run.trace)["totals"]["kernels"] == 5
    assert (igt.folder / "out.igt.previous").read_text() == OLD


@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["prof"], ["a.igt", "a.json", "a.html"]),
        (["prof", "--keep-last=5s"], ["a.igt"]),
        (["mem"], ["a.json", "a.txt"]),
        (["power"], ["a.json", "a.csv"]),
        (["debug", "-e", "run"], ["a.json", "a.txt"]),
    ],
    ids=lambda value: value[0],
)
def test_program_that_never_started_its_work_replaces_nothing(igt, host, words, names):
    host.amd()
    outputs = earlier(igt, *names)
    before = contents(igt)
    done = igt.run(*words, *outputs, "sh", "-c", "exit 3", stdin=subprocess.DEVNULL)
    assert (done.returncode, contents(igt)) == (3, before), done.stderr
    assert done.stderr.count("is left as it was") == len(names)
    igt.run(*words, *outputs, "true", stdin=subprocess.DEVNULL)
    after = contents(igt)
    assert after.keys() == before.keys() and all(after[name] != before[name] for name in names)


def test_nvprof_keeps_its_files_too(igt):
    earlier(igt, "a.nvprof", "a.log")
    before = contents(igt)
    done = igt.run("nvprof", "-f", "-o", "a.nvprof", "--log-file", "a.log", "sh", "-c", "exit 3")
    assert (done.returncode, contents(igt)) == (3, before)


def test_program_that_failed_after_some_work_replaces_its_files(igt):
    earlier(igt, "out.igt", "out.json")
    profile = igt.prof("sh", "-c", '"$@"; exit 3', "sh", *steps("alpha=2"), status=3)
    assert (
        igt.report(profile.trace)["totals"]["kernels"] == profile.report["totals"]["kernels"] == 2
    )
    assert sorted(contents(igt)) == ["out.igt", "out.json"]


def test_earlier_verdict_does_not_outlive_a_run_that_failed(igt, trace):
    igt.run("prof", f"--baseline={trace}", *earlier(igt, "junit.xml"), "false")
    assert "status 1" in (igt.folder / "junit.xml").read_text()


@pytest.mark.parametrize(
    "words",
    [
        "report -o r0.json r1.json",
        "report -o n0.json n1.json n2.json",
        "report -o base.json branch.json bugfix.json",
        "report --format=json -o packed.gz r1.json",
        "diff -o r0.json r1.json r1.json",
        "diff -o n0.json n1.json n2.json",
        "export -o r0.json r1.json",
        "export -o nsys.sqlite r1.json",
        "export -o t.igt u.igt",
        "query -o r0.json r1.json SELECT(1)",
        "prof -o r0.json true",
        "prof --format=json -o script true",
    ],
)
def test_forgotten_output_name_is_refused(igt, trace, words):
    text = (igt.folder / "t.json").read_text()
    report = json.dumps(igt.report(trace))
    for name in ("r0", "r1", "n0", "n1", "n2", "base", "branch", "bugfix"):
        (igt.folder / f"{name}.json").write_text(text if name[0] == "r" else report)
    (igt.folder / "packed.gz").write_bytes(gzip.compress(text.encode()))
    (igt.folder / "script").write_text("#!/bin/sh\n")
    (igt.folder / "u.igt").write_bytes((igt.folder / trace).read_bytes())
    database(igt.folder / "nsys.sqlite", "CREATE TABLE StringIds(id, value)")
    before = contents(igt)
    done = igt.run(*words.split())
    assert (done.returncode in (2, 125), contents(igt)) == (True, before)
    assert "the name of the output is missing" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        "report -o all.json node1.json node2.json",
        "diff -o change.json node1.json node2.json",
        "export --to=1ms -o part.igt t.igt",
        "export -o a.json -o a.csv -o a.sqlite -o a.pftrace -o a.html t.igt",
    ],
)
def test_command_can_be_run_again(igt, trace, words):
    (igt.folder / "t.json").unlink()
    igt.run("report", "-o", "node1.json", "-o", "node2.json", trace)
    assert [igt.run(*words.split()).returncode for _ in range(2)] == [0, 0]


def test_replaced_file_keeps_its_links_owner_and_mode(igt, trace):
    earlier(igt, "target.json", "linked.json")
    target = igt.folder / "target.json"
    target.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(target, 42, 43)
    before = target.stat()
    (igt.folder / "soft.json").symlink_to("target.json")
    os.link(igt.folder / "linked.json", igt.folder / "hard")
    assert igt.run("report", "-o", "soft.json", "-o", "linked.json", trace).returncode == 0
    after = target.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (
        before.st_mode,
        before.st_uid,
        before.st_gid,
    )
    assert (igt.folder / "soft.json").is_symlink()
    assert parse_report(target.read_text()) == parse_report((igt.folder / "hard").read_text())


def test_standard_output_by_name_appends_where_the_shell_does(igt, trace):
    earlier(igt, "log")
    with (igt.folder / "log").open("a") as log:
        igt.run("report", "--format=json", "-o", "/dev/stdout", trace, stdout=log)
    assert (igt.folder / "log").read_text().startswith(OLD + "{")


def test_fifo_gets_the_report(igt, trace):
    os.mkfifo(igt.folder / "pipe.txt")
    with open(os.open(igt.folder / "pipe.txt", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert igt.run("report", "--top=1", "-o", "pipe.txt", trace).returncode == 0
        fcntl.fcntl(pipe, fcntl.F_SETFL, 0)
        assert "GPU activities" in pipe.read()
