"""NVTX ranges and marks, and the work under them."""

import pytest
from harness import by_name, calls, program, steps, warned


@pytest.fixture
def case(igt):
    return lambda name, *options: igt.prof(*options, program("nvtx_cases"), name)


def paths(igt, profile):
    kernels = sorted(igt.events(profile.trace, "kernel"), key=lambda event: event["correlation"])
    return [kernel.get("path", []) for kernel in kernels]


def test_ranges_count_the_work_launched_inside_them(igt, case):
    profile = case("nested")
    ranges = {row["name"]: (row["calls"], row["kernels"]) for row in profile.report["ranges"]}
    assert ranges == {"outer": (1, 7), "inner": (3, 6)}
    beta = by_name(profile.report["kernels"])["beta"]
    assert by_name(profile.report["ranges"])["inner"]["kernel_ns"] == beta["total_ns"]
    assert calls(profile.report["marks"]) == {"tick": 3}
    assert profile.stdout == igt.bare(program("nvtx_cases"), "nested").stdout


def test_nvtx_option_groups_work_under_its_ranges(case):
    profile = case("nested", "--nvtx")
    assert [(row["path"], row["name"], row["calls"]) for row in profile.report["range_tree"]] == [
        ([], "outer", 1),
        (["outer"], "alpha", 1),
        (["outer"], "inner", 3),
        (["outer", "inner"], "beta", 6),
        ([], "alpha", 1),
    ]
    assert '  Range "inner"' in profile.stderr


def test_nvtx_option_says_when_there_are_no_ranges(igt):
    assert warned(igt.prof("--nvtx", *steps("alpha=1")).report, "no range was recorded")


def test_unbalanced_ranges_are_counted(igt, case):
    profile = case("unbalanced")
    assert profile.report["anomalies"] == {"unmatched_range_ends": 3, "unclosed_ranges": 2}
    unclosed = {row["name"]: row["unclosed"] for row in profile.report["ranges"]}
    assert unclosed == {"closed": 0, "never popped": 1, "never ended": 1}
    assert paths(igt, profile) == [["closed"], ["never popped"]]
    assert profile.report["complete"]


def test_range_may_end_on_another_thread(igt, case):
    profile = case("threads")
    assert paths(igt, profile) == [["main only", "handed over"], ["handed over"], []]
    handed = by_name(igt.events(profile.trace, "range"))["handed over"]
    assert handed["end_thread"] != handed["thread"]
    assert profile.report["anomalies"] == {}


def test_each_domain_nests_on_its_own(case):
    report = case("domains").report
    assert {(row.get("domain"), row["name"]): row["kernels"] for row in report["ranges"]} == {
        ("network", "step"): 1,
        ("磁盘", "step"): 2,
        (None, "step"): 3,
        (None, "own"): 4,
    }
    assert report["anomalies"] == {}


def test_registered_wide_chinese_and_broken_names_come_out_right(igt, case):
    profile = case("strings")
    broken = 'bad \ufffd "byte"\x1b[31m'
    names = ["registered", "注册", "wide é 宽 😀", "前向传播", broken, "(unnamed)"]
    assert paths(igt, profile) == [names]
    assert calls(profile.report["marks"]) == {"标记": 1}
    assert "前向传播" in profile.stderr
    assert "\x1b" not in profile.stderr


def test_child_of_a_fork_keeps_the_domains_and_not_the_open_ranges(case):
    report = case("forked").report
    assert {(row.get("domain"), row["name"], row["calls"]) for row in report["ranges"]} == {
        (None, "parent", 1),
        ("made before", "child", 1),
    }
    assert report["anomalies"] == {}
