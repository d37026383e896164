"""igt mem's hooks into CUDA's driver, over a stand-in that only keeps books."""

import shutil

import pytest
from findings import brief, functions, unchecked
from harness import BUILD, ROOT, program, warned

ILLEGAL_ADDRESS, MISALIGNED, LAUNCH_FAILED = 700, 716, 719


@pytest.fixture
def cases(igt):
    igt.env["LD_LIBRARY_PATH"] = str(BUILD / "tests" / "stand-in")
    return program("driver_mem_cases")


@pytest.fixture
def check(igt, cases):
    """Runs cases, and sees that the program is told the same as without igt."""

    def run(*names, options=("--check", "guard")):
        done = igt.mem(*options, cases, *names)
        assert done.stdout == igt.bare(cases, *names).stdout
        return done.report

    return run


@pytest.mark.parametrize("quarantine", ["256M", "0"])
@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("free_twice", ("double_free", 0, 1000)),
        ("free_inside", ("invalid_free", 16, 1000)),
        ("free_stray", ("invalid_free", None, None)),
        ("upload_too_much", ("out_of_bounds_copy", 0, 1000)),
        ("fill_freed", ("use_after_free", 8, 1000)),
    ],
)
def test_each_fault(check, case, expected, quarantine):
    report = check(case, options=["--check=guard", "--quarantine", quarantine])
    [error] = report["errors"]
    assert (brief(error), functions(error["host_stack"])[0]) == (expected, case)
    assert report["leaks"] == []


def test_each_way_to_find_a_function(check):
    report = check("leak_by_dlsym", "leak_by_proc_address")
    assert [leak["bytes"] for leak in report["leaks"]] == [2000, 1000]


def test_running_out(check):
    [failure] = check("run_out")["failed_allocations"]
    assert (failure["bytes"], failure["held_bytes"]) == (30 << 20, 40 << 20)


@pytest.mark.parametrize(
    ("case", "driver_says", "program_hears", "kinds"),
    [
        ("dump_before_waiting", 0, ILLEGAL_ADDRESS, ["out_of_bounds_read"]),
        ("dump_before_waiting", LAUNCH_FAILED, ILLEGAL_ADDRESS, ["out_of_bounds_read"]),
        ("dump_while_waiting", LAUNCH_FAILED, ILLEGAL_ADDRESS, ["out_of_bounds_read"]),
        ("dump_before_waiting", MISALIGNED, MISALIGNED, ["out_of_bounds_read"]),
        ("wait_twice", LAUNCH_FAILED, LAUNCH_FAILED, ["trap"]),
    ],
)
def test_a_dump_names_the_error_that_the_driver_does_not(
    igt, cases, case, driver_says, program_hears, kinds
):
    shutil.copy(ROOT / "tests" / "data" / "read-into-page.dump", igt.folder / "dump")
    igt.env["STAND_IN_WAIT_RESULT"] = str(driver_says)
    run = igt.mem("--check=guard", "--core-dump", cases, case, status=1)
    assert run.stdout == f"{program_hears}\n" * 2
    assert [error["kind"] for error in run.report["errors"]] == kinds


@pytest.mark.parametrize(
    ("options", "case", "reason"),
    [
        (["--core-dump"], "wait_twice", "the driver wrote no core dump"),
        (["--core-dump"], "dump_before_waiting", "could not read the driver's core dump"),
        ([], "wait_twice", "--core-dump or --check exact would find it"),
    ],
)
def test_a_stop_without_a_dump_says_why_it_has_no_line(igt, cases, options, case, reason):
    (igt.folder / "dump").write_bytes(b"\x7fELF")
    igt.env["STAND_IN_WAIT_RESULT"] = str(ILLEGAL_ADDRESS)
    run = igt.mem("--check=guard", *options, cases, case, status=1)
    assert run.stdout == f"{ILLEGAL_ADDRESS}\n" * 2
    assert [error["kind"] for error in run.report["errors"]] == ["out_of_bounds_access"]
    [note] = unchecked(run.report, "The instruction that stopped the GPU")
    assert reason in note


@pytest.mark.parametrize(("options", "value"), [([], ""), (["--core-dump"], "1")])
def test_core_dumps_are_off_unless_asked_for(igt, options, value):
    echo = ("sh", "-c", "echo $CUDA_ENABLE_COREDUMP_ON_EXCEPTION")
    assert igt.mem("--check=guard", *options, *echo).stdout == f"{value}\n"


def test_correct_programs(check):
    report = check("correct_ranges", "correct_use_of_all", "correct_next_symbol")
    assert (report["errors"], report["leaks"], report["failed_allocations"]) == ([], [], [])
    assert unchecked(report, "no room for red zones")


def test_exact_falls_back_and_says_so(igt, check):
    (igt.folder / "libsanitizer-public.so").write_text("no library")
    report = check("free_twice", options=["--sanitizer", igt.folder])
    assert (report["run"]["check"], len(report["errors"])) == ("inline", 1)
    assert warned(report, "--check inline instead of exact")


def test_a_run_says_how_to_turn_on_the_checks_that_it_lacks(check):
    assert unchecked(
        check("free_twice"), "Races, uninitialized reads and bad barriers. --check all"
    )
    report = check("free_twice", options=["--check=inline,init"])
    assert unchecked(report, "Races and bad barriers. --check races,sync finds them")
