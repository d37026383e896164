"""igt report on several, cut, damaged and foreign files."""

import gzip
import os
import random

import pytest
from harness import calls, parse_report, steps, warned


@pytest.fixture
def phases(background):
    """A trace with alpha saved before beta ran, and its length at that moment."""
    run = background(*steps("alpha=30 wait beta=40"))
    run.wait_until_saved(kernels=30)
    middle = run.trace.stat().st_size
    run.go_on()
    return run.finish().trace.read_bytes(), middle


def read(igt, data):
    (igt.folder / "given.igt").write_bytes(data)
    return igt.run("report", "--format=json", "given.igt")


def test_cut_file_gives_its_whole_chunks_and_says_what_is_missing(igt, phases):
    data, middle = phases
    report = parse_report(read(igt, data[: middle + 10]).stdout)
    assert calls(report["kernels"]) == {"alpha": 30}
    assert warned(report, "cut short")
    assert not report["complete"]


def test_longer_prefix_never_gives_less(igt, phases):
    data, _ = phases
    counts = []
    for length in [*range(64, len(data), len(data) // 40), len(data) - 1]:
        report = parse_report(read(igt, data[:length]).stdout)
        assert not report["complete"]
        counts.append(report["totals"]["kernels"])
    assert counts == sorted(counts)
    assert (counts[0], counts[-1]) == (0, 70)


def test_damage_is_always_noticed_and_stays_local(igt, phases):
    data, _ = phases
    for offset in range(0, len(data), len(data) // 40):
        damaged = data[:offset] + bytes([data[offset] ^ 0x55]) + data[offset + 1 :]
        report = parse_report(read(igt, damaged).stdout)
        assert not report["complete"]
        assert warned(report, "at offset")
        assert 30 <= report["totals"]["kernels"] <= 70
        assert len(igt.events("given.igt", "kernel")) == report["totals"]["kernels"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "it is empty"),
        (b"\x89IG", "cut off inside its header"),
        (b'{"other": []}', "JSON"),
        (b"SQLite format 3\0" + bytes(100), "it is a database"),
        (gzip.compress(b"anything"), "under its gzip"),
        (random.Random(1).randbytes(5000), "not a trace"),
    ],
    ids=["empty", "header", "json", "sqlite", "gzip", "noise"],
)
def test_empty_or_foreign_file_gets_a_clear_error(igt, data, message):
    done = read(igt, data)
    assert (done.returncode, done.stdout) == (2, "")
    assert "'given.igt'" in done.stderr
    assert message in done.stderr


def test_folder_or_pipe_is_refused_without_waiting(igt):
    os.mkfifo(igt.folder / "pipe.igt")
    assert "not a regular file" in igt.run("report", "pipe.igt").stderr
    assert "it is a folder" in igt.run("report", ".").stderr


def test_trace_is_known_by_its_content(igt):
    igt.prof(*steps("alpha=2")).trace.rename(igt.folder / "lying.json")
    assert calls(igt.report("lying.json")["kernels"]) == {"alpha": 2}


def test_several_traces_add_up(igt):
    igt.prof(*steps("alpha=2")).trace.rename(igt.folder / "first.igt")
    report = igt.report("first.igt", igt.prof(*steps("alpha=3 beta=1")).trace)
    assert calls(report["kernels"]) == {"alpha": 5, "beta": 1}
    assert (report["run"]["runs"], len(report["processes"])) == (2, 2)
