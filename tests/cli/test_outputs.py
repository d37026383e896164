"""Where reports go, what they are called, and who owns the standard streams."""

import csv
import io
import json
import os
import socket
import subprocess

import pytest
from harness import calls, parse_report, steps

TALKER = ["sh", "-c", "cat; echo complaint >&2"]


def files(igt):
    return sorted(os.listdir(igt.folder))


def test_text_json_and_csv_agree(igt):
    script = 'begin=a,"b" alpha=3 end beta=14'
    profile = igt.prof("-o", "out.csv", "-o", "out.txt", *steps(script))
    rows = list(csv.DictReader(io.StringIO((igt.folder / "out.csv").read_text())))
    for section in ("kernels", "transfers", "copies", "api", "ranges", "devices"):
        listed = [row for row in rows if row["section"] == section]
        assert len(listed) == len(profile.report[section]) > 0
        for cells, row in zip(listed, profile.report[section], strict=True):
            for key, value in row.items():
                assert value == (cells[key] if isinstance(value, str) else json.loads(cells[key]))

    text = (igt.folder / "out.txt").read_text()
    assert profile.stderr.startswith(text)
    lines = [line.split() for line in text.splitlines()]
    assert ["Time(%)", "Time", "Calls", "Avg", "Min", "Max", "P50", "P99", "Name"] in lines
    for row in profile.report["kernels"]:
        line = next(line for line in lines if line[-1:] == [row["name"]])
        assert (line[0], line[2]) == (f"{row['time_pct']:.2f}%", str(row["calls"]))


@pytest.mark.parametrize("options", [[], ["--nvtx", "--top=2", "--kernel=a$", "--quiet"]])
def test_report_prints_what_prof_printed(igt, options):
    outputs = ["-o", "out.csv", "-o", "out.txt"]
    profile = igt.prof(*options, *outputs, *steps("begin=a alpha=3 end threads=2"))
    for name, extension in (("text", "txt"), ("json", "json"), ("csv", "csv")):
        done = igt.run("report", *options, f"--format={name}", profile.trace)
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout == (igt.folder / f"out.{extension}").read_text()


def test_standard_input_and_output_are_the_programs(igt):
    done = igt.run("prof", *TALKER, input="words\n")
    assert done.stdout == "words\n"
    assert done.stderr.startswith("complaint\n==igt== ")


@pytest.mark.parametrize(("name", "start"), [("json", "{"), ("csv", "section,")])
def test_data_format_takes_standard_output_for_the_report_alone(igt, name, start):
    done = igt.run("prof", f"--format={name}", "-o", "out.txt", *TALKER, input="words\n")
    assert done.stdout.startswith(start)
    assert "words" not in done.stdout
    assert done.stderr.startswith("words\ncomplaint\n")


def test_data_format_with_its_own_file_leaves_standard_output_alone(igt):
    done = igt.run("prof", "--format=json", "-o", "result", *TALKER, input="words\n")
    assert done.stdout == "words\n"
    assert parse_report((igt.folder / "result").read_text())["run"]["argv"] == TALKER


def test_closed_streams_stay_closed_and_corrupt_no_file(igt):
    probe = "test ! -e /proc/$$/fd/0 -a ! -e /proc/$$/fd/1 -a ! -e /proc/$$/fd/2"
    profile = igt.prof("sh", "-c", probe, preexec_fn=lambda: os.closerange(0, 3))
    assert igt.report(profile.trace) == profile.report


def test_reader_that_went_away_does_not_change_the_status(igt):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        assert igt.prof("sh", "-c", "exit 3", stderr=pipe, status=3).report["complete"]


def test_numbered_traces_never_overwrite_a_file(igt):
    (igt.folder / "report2.igt").write_text("mine")
    for _ in range(2):
        done = igt.run("prof", "true")
    assert "report3.igt" in done.stderr
    assert files(igt) == ["report1.igt", "report2.igt", "report3.igt"]
    assert (igt.folder / "report2.igt").read_text() == "mine"


def test_parallel_runs_get_a_trace_each(igt):
    runs = [igt.start("prof", "true", stderr=subprocess.DEVNULL) for _ in range(6)]
    for run in runs:
        run.communicate()
    assert [igt.report(name)["complete"] for name in files(igt)] == [True] * 6


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--no-save"], []),
        (["-o", "mine.igt"], ["mine.igt"]),
        (["-omine.json"], ["mine.json", "report1.igt"]),
    ],
)
def test_trace_is_kept_unless_named_or_declined(igt, options, expected):
    assert igt.run("prof", *options, "true").returncode == 0
    assert files(igt) == expected


def test_names_take_the_pid_the_host_and_variables(igt):
    done = igt.run("prof", "-o", "%p_%h_%q{RANK}_%%.igt", "sh", "-c", "echo $$", env={"RANK": "7"})
    assert files(igt) == [f"{done.stdout.strip()}_{socket.gethostname()}_7_%.igt"]


def test_longer_old_output_is_replaced_whole(igt):
    for name in ("out.json", "out.igt"):
        (igt.folder / name).write_text("old " * 100_000)
    profile = igt.prof(*steps("alpha=1"))
    assert calls(profile.report["kernels"]) == {"alpha": 1}
    assert igt.report(profile.trace)["complete"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing/out.json", "Create its folder"),
        ("missing/out.igt", "Create its folder"),
        ("folder.json", "Is a directory"),
        ("unread.json", "cannot write 'unread.json'"),
        ("out.xyz", "cannot tell the format"),
        ("%q{UNSET}.json", "needs the variable UNSET"),
        ("%z.json", "a % that igt does not know"),
        ("old.json", "being written already"),
    ],
)
def test_bad_output_is_refused_before_the_program_starts(igt, name, message):
    (igt.folder / "folder.json").mkdir()
    os.mkfifo(igt.folder / "unread.json")
    (igt.folder / "old.json").write_text("old")
    before = files(igt)
    done = igt.run("prof", "-o", "new.csv", "-o", "old.json", "-o", name, "touch", "started")
    assert done.returncode == 125
    assert message in done.stderr
    assert files(igt) == before
    assert (igt.folder / "old.json").read_text() == "old"


def test_folder_that_cannot_hold_the_trace_is_refused(igt):
    done = igt.run("prof", "echo", "started", cwd="/proc")
    assert (done.returncode, done.stdout) == (125, "")
    assert "--no-save" in done.stderr


def test_report_never_overwrites_its_input(igt):
    trace = igt.prof("true").trace
    (igt.folder / "alias.json").symlink_to(trace)
    assert igt.run("report", "-o", "alias.json", trace).returncode == 2
    assert igt.report(trace)["complete"]


def test_report_with_an_output_prints_nothing(igt):
    profile = igt.prof(*steps("alpha=1"))
    done = igt.run("report", profile.trace, "--output", "again.json")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert parse_report((igt.folder / "again.json").read_text()) == profile.report
