"""igt mem's trace holds all that its report says, for every command that reads traces."""

import pytest
from findings import line_with
from harness import PROGRAMS, ROOT, program, steps

MIX = ["write_into_zone", "release_twice", "leak_buffers", "reach_a_peak", "ask_too_much"]


@pytest.fixture
def check(igt):
    def run(*names, options=(), trace="run.igt"):
        return igt.mem("-o", trace, *options, program("opencl_mem_cases"), *names).report

    return run


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (MIX, ["--leak-check=full"]),
        (["reach_a_peak"], []),
        (["svm_write_freed", "leak_svm", "leak_part"], ["--stacks"]),
        (["write_into_zone"], ["--kernel", "no_such_kernel"]),
        (["leak_buffers", "be_killed"], []),
        (["crash_in_kernel"], []),
    ],
)
def test_report_of_the_trace_is_that_of_the_run(igt, check, names, options):
    live = check(*names, options=options)
    assert igt.report("run.igt") == live


@pytest.mark.parametrize("name", ["out.csv", "out.sqlite", "out.json", "out.pftrace", "out.igt"])
def test_exports_read_back_to_the_same_report(igt, check, name):
    live = check(*MIX)
    assert igt.run("export", "run.igt", "-o", name).returncode == 0
    assert igt.report(name) == live


def test_suppressions_travel_with_the_trace(igt, check):
    (igt.folder / "known.txt").write_text("double_free *\n")
    live = check("release_twice", options=["--suppressions", "known.txt"])
    assert (live["verdict"], live["totals"]["suppressed"]) == ("clean", 1)
    assert igt.report("run.igt") == live
    assert igt.query("run.igt", "SELECT kind FROM memory_errors") == [{"kind": "double_free"}]


def test_findings_and_allocations_are_tables(igt, check):
    live = check(*MIX)
    _, line = line_with(PROGRAMS / "opencl_mem_cases.cpp", "CASE(release_twice)")
    lines = igt.query(
        "run.igt",
        """WITH RECURSIVE stack(id) AS (
             SELECT host_stack FROM memory_errors WHERE kind = 'double_free'
             UNION SELECT parent FROM frames JOIN stack USING (id))
           SELECT line FROM frames JOIN stack USING (id) WHERE name LIKE '%release_twice%'""",
    )
    assert lines and all(line <= row["line"] < line + 10 for row in lines)
    counts = igt.query("run.igt", "SELECT action, count(*) AS n FROM memory_events GROUP BY 1")
    counts = {row["action"]: row["n"] for row in counts}
    totals = live["totals"]
    assert (counts["allocation"], counts["free"]) == (totals["allocations"], totals["frees"])
    assert counts["failed"] == sum(each["count"] for each in live["failed_allocations"]) > 0


def test_prof_and_mem_give_one_peak(igt, check):
    [peak] = check("reach_a_peak")["peaks"]
    [device] = igt.prof(program("opencl_mem_cases"), "reach_a_peak").report["devices"]
    assert device["peak_memory_bytes"] == peak["bytes"]


def test_several_traces_add_up_and_the_worst_verdict_holds(igt, check):
    clean = check("reach_a_peak", trace="a.igt")
    check("release_twice", trace="b.igt")
    check("be_killed", trace="c.igt")
    assert igt.report("a.igt", "b.igt")["verdict"] == "errors"
    assert igt.report("a.igt", "c.igt")["verdict"] == "none"
    twice = igt.report("a.igt", "a.igt")
    assert twice["verdict"] == "clean"
    assert twice["totals"]["allocations"] == 2 * clean["totals"]["allocations"]


def test_no_start_of_a_trace_with_errors_is_clean(igt, check):
    check("write_into_zone")
    whole = (igt.folder / "run.igt").read_bytes()
    for size in range(len(whole) // 4, len(whole), len(whole) // 16):
        (igt.folder / "cut.igt").write_bytes(whole[:size])
        report = igt.report("cut.igt")
        assert not report["complete"] and report.get("verdict") != "clean"


def test_it_is_no_profile(igt, check):
    check("reach_a_peak")
    profile = igt.prof(*steps("alpha=1")).trace
    assert "cannot be added to profiles" in igt.refusal("report", "run.igt", profile)
    assert "cannot be added to profiles" in igt.refusal("report", profile, "run.igt")
    assert "trace of igt mem" in igt.refusal("report", "--from", "1ms", "run.igt")
    assert igt.run("diff", "run.igt", "run.igt").returncode != 0


def test_a_program_that_did_nothing_leaves_an_earlier_trace(igt, check):
    earlier = check("release_twice")
    igt.mem("-o", "run.igt", "false", status=1)
    assert igt.report("run.igt") == earlier


def test_a_stored_trace_still_opens(igt):
    report = igt.report(ROOT / "tests" / "data" / "format-1-mem.igt")
    assert [each["kind"] for each in report["errors"]] == ["out_of_bounds_write"]
    assert report["verdict"] == "errors" and report["peaks"][0]["bytes"] > 0


def test_one_traces_options_do_not_clear_anothers_errors(igt, check):
    (igt.folder / "known.txt").write_text("out_of_bounds_write *\n")
    check("write_into_zone", "leak_buffers", options=["--leak-check=full"], trace="full.igt")
    check("leak_buffers", options=["--leak-check=no"], trace="no.igt")
    hiding = ["--leak-check=full", "--suppressions=known.txt"]
    check("write_into_zone", options=hiding, trace="hidden.igt")
    for other in ("no.igt", "hidden.igt"):
        assert "Report each on its own" in igt.refusal("report", other, "full.igt")


def test_trace_with_no_verdict_gives_none_to_the_sum(igt, check):
    assert igt.mem("-o", "clean.igt", *steps("alpha=2")).report["verdict"] == "clean"
    check("write_into_zone", options=["--kernel", "no_such_kernel"], trace="unmatched.igt")
    igt.mem("-o", "idle.igt", "true")
    for other in ("unmatched.igt", "idle.igt"):
        assert igt.report("clean.igt", other)["verdict"] == "none"


def test_error_is_timed_inside_its_process(igt, check):
    check("release_twice")
    [error] = igt.query("run.igt", "SELECT start_ns FROM memory_errors")
    [life] = igt.query("run.igt", "SELECT min(start_ns) a, max(start_ns) b FROM memory_events")
    assert life["a"] < error["start_ns"] < life["b"]
    assert "do not apply" in igt.run("report", "--top=1", "run.igt").stdout


def test_a_page_fault_is_of_the_launch_that_runs_and_not_of_a_later_one(igt):
    cases = program("opencl_mem_cases")
    [error] = igt.mem("-o", "run.igt", cases, "write_into_page_amid_a_queue").report["errors"]
    made = igt.query("run.igt", "SELECT start_ns FROM memory_events WHERE bytes = 4321 ORDER BY 1")
    assert len(made) == 6  # each is made and released
    assert made[1]["start_ns"] < error["time_ns"] < made[2]["start_ns"]


def test_an_error_has_the_time_of_its_launch_and_not_of_its_discovery(igt):
    [error] = igt.mem("-o", "run.igt", program("opencl_mem_cases"), "write_after_a_wait").report[
        "errors"
    ]
    second = igt.query(
        "run.igt", "SELECT start_ns FROM memory_events WHERE bytes = 4321 ORDER BY 1"
    )
    assert 0 < error["time_ns"] < second[0]["start_ns"]
