"""igt mem's options, statuses and formats."""

import csv
import io

import pytest
from findings import line_with, unchecked
from harness import PROGRAMS, parse_report, program

ZONE_LINE = "{}:{}".format(*line_with(PROGRAMS / "opencl_mem_cases.cpp", "CASE(write_into_zone)"))


@pytest.fixture
def cases():
    return program("opencl_mem_cases")


@pytest.mark.parametrize(
    ("options", "names", "status"),
    [
        ([], ["reach_a_peak"], 0),
        ([], ["release_twice"], 1),
        (["--error-exitcode", 9], ["release_twice"], 9),
        (["--error-exitcode=0"], ["release_twice"], 0),
        (["--error-exitcode", 9], ["release_twice", "exit_with_3"], 3),
        ([], ["leak_svm"], 0),
        (["--leak-check=full"], ["leak_svm"], 1),
    ],
)
def test_exit_status(igt, cases, options, names, status):
    assert igt.mem(*options, cases, *names).status == status


def test_each_leak_check(igt, cases):
    run = igt.mem("--leak-check=no", cases, "leak_svm")
    assert (run.report["leaks"], "leaked_bytes" in run.report["totals"]) == ([], False)
    assert "no leaks" not in run.stderr
    assert unchecked(run.report, "--leak-check is no")
    summary = igt.mem("-q", cases, "leak_svm").stderr
    assert "500B leaked from 1 call site" in summary
    assert "main at" not in summary
    assert "main at" in igt.mem("-q", "--leak-check=full", cases, "leak_svm").stderr


def test_kernel_narrows_the_check(igt, cases):
    names = ["write_into_zone", "write_into_page", "read_from_page", "release_twice"]
    report = igt.mem("--kernel", "^get$", cases, *names).report
    assert [error["kind"] for error in report["errors"]] == ["out_of_bounds_read", "double_free"]
    assert report["run"]["kernel_filter"] == "^get$"
    assert unchecked(report, "2 launches that --kernel left out")


@pytest.mark.parametrize(
    ("text", "kinds_left", "leaks_left"),
    [
        ("# nothing\n\n", ["out_of_bounds_write", "double_free"], 1),
        ("out_of_bounds_* put  # known\n", ["double_free"], 1),
        ("out_of_bounds_read put\n", ["out_of_bounds_write", "double_free"], 1),
        ("\ufeffdouble_free\trelease_tw?ce\r\nleak leak_svm\r\n", ["out_of_bounds_write"], 0),
        ("* opencl_mem_cases.cpp", [], 0),
        (f"* {ZONE_LINE}\rleak Gpu::svm\r", ["double_free"], 0),
        ("* *", [], 0),
    ],
)
def test_suppressions(igt, cases, text, kinds_left, leaks_left):
    (igt.folder / "known").write_bytes(text.encode())
    run = igt.mem("--suppressions", "known", cases, "write_into_zone", "release_twice", "leak_svm")
    assert [error["kind"] for error in run.report["errors"]] == kinds_left
    assert len(run.report["leaks"]) == leaks_left
    assert run.report["totals"]["suppressed"] == 3 - len(kinds_left) - leaks_left
    assert run.status == (1 if kinds_left else 0)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--check", "fast"], "not one of: exact, inline, guard"),
        (["--leak-check", "yes"], "not one of: no, summary, full"),
        (["--kernel", "("], "--kernel"),
        (["--error-exitcode", "256"], "from 0 to 255"),
        (["--red-zone", "2M"], "from 1 to 1M"),
        (["--quarantine", "-1"], "not a size"),
        (["--quarantine", "much"], "like 512, 64K"),
        (["--suppressions", "absent"], "cannot read 'absent'"),
        (["--suppressions", "."], "cannot read '.'"),
        (["--suppressions", "/dev/zero"], "at most 1 MiB"),
        (["--suppressions", "wrong"], "wrong:2: 'overrun' is not a kind"),
        (["--suppressions", "bare"], "bare:1: 'leak' has nothing after it"),
        (["--suppressions", "wide"], "UTF-16"),
        (["--suppressions", "good.txt", "-o", "good.txt"], "is an input too"),
        (["--sanitizer", "."], "has no libsanitizer-public.so"),
        (["-o", "absent/out.json"], "absent/out.json"),
    ],
)
def test_refused_before_the_program_runs(igt, words, cause):
    (igt.folder / "wrong").write_text("leak a\noverrun b\n")
    (igt.folder / "bare").write_text("leak\n")
    (igt.folder / "wide").write_text("leak a\n", encoding="utf-16")
    (igt.folder / "good.txt").write_text("leak a\n")
    done = igt.run("mem", *words, "echo", "ran")
    assert (done.returncode, done.stdout) == (125, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--check=race"], "races"),
        (["--check=races,,init"], "not one of"),
        (["--check=exact,inline"], "exclude each other"),
        (["--check=guard,races"], "writes into kernels"),
        (["--check=all", "--no-inline"], "writes into kernels"),
        (["--all-blocks"], "is for --check races"),
        (["--check=init", "--shadow-limit=1"], "at least 1M"),
    ],
)
def test_checks_that_cannot_be_are_refused(igt, words, cause):
    done = igt.run("mem", *words, "echo", "ran")
    assert (done.returncode, done.stdout, cause in done.stderr) == (125, "", True)


def test_more_checks_add_up_and_give_no_verdict_with_no_kernel_to_write_them_into(igt, cases):
    run = igt.mem("--check=sync", "--check", "inline, races", cases, "write_into_zone", status=1)
    assert run.report["run"]["more_checks"] == ["races", "sync"]
    assert unchecked(run.report, "--check races,sync needs CUDA kernels that have PTX")


def test_formats(igt, cases):
    done = igt.run("mem", "--format=json", cases, "upload_too_much")
    assert parse_report(done.stdout)["totals"]["errors"] == 1
    assert done.stderr == "-30\n"
    done = igt.run("mem", "--format=csv", cases, "upload_too_much", "leak_svm")
    rows = {row["section"]: row for row in csv.DictReader(io.StringIO(done.stdout))}
    assert (rows["errors"]["kind"], rows["errors"]["size_bytes"]) == ("out_of_bounds_copy", "4004")
    assert rows["errors"]["file"].endswith("opencl_mem_cases.cpp")
    assert rows["leaks"]["bytes"] == "500"


def test_a_program_with_no_gpu_work(igt):
    run = igt.mem("sh", "-c", "echo $0; exit 7", "a b", status=7)
    assert run.stdout == "a b\n"
    assert run.report["verdict"] == "none"
    assert igt.run("mem", "no-such-program").returncode == 127
    assert sorted(path.name for path in igt.folder.iterdir()) == ["mem.json"]
