"""igt diff and igt prof --baseline. bench/gate.py measures the gate on real runs."""

import json
import random
from xml.etree import ElementTree

import pytest
from harness import ROOT, by_name, steps, warned
from made_up import DEVICE, event, kernel, save

BASE = {"void ns::gemm<float>(int)": [100] * 20, "relu": [50] * 20, "tiny": [0.5] * 20}
GEMM = next(iter(BASE))


@pytest.fixture
def run(igt):
    def make(name, changes=None, blocks=8, **options):
        events = [
            kernel(each, 1000 * i, time, grid=[blocks, 1, 1], block=[32, 1, 1])
            for each, times in (BASE | (changes or {})).items()
            for i, time in enumerate(times)
        ]
        length = sum(each["dur"] for each in events)
        return save(
            igt.folder / name, [event("user_annotation", "all", 0, length), *events], **options
        ).name

    return make


def names(rows):
    return [row["name"] for row in rows]


@pytest.mark.parametrize("reports", [(), ("a",), ("a", "b")])
def test_regression_fails_the_gate(igt, run, reports):
    run("a"), run("b", {GEMM: [120] * 20, "relu": [25] * 20, "tiny": [], "fused": [5]})
    for name in reports:
        (igt.folder / name).write_text(json.dumps(igt.report(name), sort_keys=True))
    diff = igt.diff("a", "b", status=1)
    [slower], [faster] = diff["regressions"], diff["improvements"]
    assert (slower["name"], faster["name"]) == (GEMM, "relu")
    assert (slower["change_pct"], faster["change_pct"]) == pytest.approx((20, -50), abs=0.1)
    assert (names(diff["added"]), names(diff["removed"]), diff["warnings"]) == (
        ["fused"],
        ["tiny"],
        [],
    )
    assert (
        igt.diff("a", "a")["regressions"]
        == igt.diff("a", "b", "--threshold=25")["regressions"]
        == []
    )


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({GEMM: [109] * 20}, "same"),
        ({GEMM: [9000] + [100] * 19}, "same"),
        ({GEMM: [100] * 9 + [900] * 2 + [100] * 9}, "same"),
        ({GEMM: [100, 200] * 10}, "noise"),
        ({"tiny": [1] * 20}, "too_small"),
    ],
    ids=["under", "first", "spikes", "disturbed", "tiny"],
)
def test_what_is_no_regression_passes(igt, run, changes, verdict):
    diff = igt.diff(run("a"), run("b", changes))
    assert by_name(diff["kernels"])[next(iter(changes))]["verdict"] == verdict


def test_noisy_launches_still_show_a_slowdown(igt, run):
    generator = random.Random(1)
    base, same, slow = (
        run(name, {GEMM: [round(mean * generator.lognormvariate(0, 0.1), 3) for _ in range(100)]})
        for name, mean in (("a", 100), ("b", 100), ("c", 120))
    )
    assert (igt.diff(base, same)["passed"], igt.diff(base, slow, status=1)["passed"]) == (
        True,
        False,
    )


def test_warm_up_is_left_out(igt, run):
    files = run("a"), run("b", {GEMM: [300] * 17 + [100] * 3})
    assert names(igt.diff(*files, status=1)["regressions"]) == [GEMM]
    assert igt.diff(*files, "--warmup=17")["regressions"] == []


def test_more_launches_count_unless_the_whole_run_is_longer(igt, run):
    extra = {"norm": [50] * 20}
    [row] = igt.diff(run("a", extra), run("b", extra | {GEMM: [100] * 40}), status=1)["regressions"]
    assert (row["change_pct"], row["counts_calls"]) == (100, True)
    assert igt.diff(run("a"), run("c", {name: times * 2 for name, times in BASE.items()}))["passed"]


def test_spread_between_runs_is_noise(igt, run):
    def side(flag, times):
        return [f"--{flag}=" + run(f"{flag}{time}", {GEMM: [time] * 20}) for time in times]

    assert igt.diff(*side("base", (80, 100, 130)), *side("new", (90, 115, 140)))["passed"]
    igt.diff(*side("base", (99, 100, 101)), *side("new", (114, 115, 116)), status=1)


def test_thresholds_by_kernel_come_from_the_settings(igt, run):
    files = run("a"), run("b", {GEMM: [120] * 20, "relu": [53] * 20})
    (igt.folder / "igt.toml").write_text('[diff.thresholds]\n"*" = 5\ngemm = 30\ngone = 1')
    diff = igt.diff(*files, status=1)
    assert (names(diff["regressions"]), warned(diff, "'gone' matches no name")) == (["relu"], True)


def test_ranges_fail_only_when_gated(igt):
    for name, length in (("a", 400), ("b", 600)):
        save(igt.folder / name, [event("user_annotation", "all", 0, length), kernel("k", 0, 9)])
    assert igt.diff("a", "b")["ranges"][0]["verdict"] == "slower"
    diff = igt.diff("a", "b", "--gate=kernels,ranges", status=1)
    assert names(diff["regressions"]) == ["all"]


@pytest.mark.parametrize("reports", [False, True])
def test_steps_are_compared_whatever_their_numbers(igt, reports):
    for name, first, length in (("a", 100, 400), ("b", 200, 600)):
        marks = [
            event("user_annotation", f"ProfilerStep#{first + i}", 1000 * i, length)
            for i in range(6)
        ]
        path = save(igt.folder / name, [*marks, kernel("k", 0, 9)])
        if reports:
            path.write_text(json.dumps(igt.report(path)))
    [row] = igt.diff("a", "b", "--gate=ranges", status=1)["regressions"]
    assert (row["name"], row["change_pct"]) == ("ProfilerStep", 50)


@pytest.mark.parametrize(("new", "why"), [("renamed", "nothing to judge"), ("cut", "cannot pass")])
def test_gate_that_saw_too_little_does_not_pass(igt, run, new, why):
    save(igt.folder / "renamed", [kernel("other", 0, 9000)])
    (igt.folder / "cut").write_text((igt.folder / run("a")).read_text()[:2000])
    report = igt.diff("a", new, status=2)
    assert not report["passed"] and warned(report, why)
    assert igt.run("diff", "a", new, "-o", "junit.xml").returncode == 2
    assert ElementTree.parse(igt.folder / "junit.xml").find(".//failure") is not None


def test_shapes_devices_and_metrics_are_side_by_side(igt, run):
    diff = igt.diff(run("a"), run("b", blocks=16, device=DEVICE | {"name": "Other GPU"}))
    assert diff["launch_changes"][0] == {
        "name": GEMM,
        "what": "grid",
        "base": [8, 1, 1],
        "new": [16, 1, 1],
    }
    assert warned(diff, "The devices differ")
    trace = ROOT / "tests" / "data" / "counters-demo.igt"
    report = igt.report(trace)
    report["kernels"][0]["metrics"]["sm_utilization"]["value"] /= 2
    (igt.folder / "half.json").write_text(json.dumps(report))
    moved = [
        row for row in igt.diff("half.json", trace)["metrics"] if abs(row.get("change_pct", 0)) > 1
    ]
    assert [(row["metric"], row["change_pct"]) for row in moved] == [("sm_utilization", 100)]


def test_markdown_and_junit_keep_names_as_text(igt, run):
    odd = '<b>a|b</b> & "@you"\x01\uffff'
    files = run("a", {odd: [70] * 20}), run("b", {odd: [140] * 20, "fused": [1]})
    done = igt.run("diff", *files, "-o", "comment.md", "-o", "junit.xml")
    assert (done.returncode, "1 regression" in done.stdout) == (1, True)
    text = (igt.folder / "comment.md").read_text()
    assert (r"| \<b\>a\|b\</b\> \&" in text, "+100.0%" in text, "@you" in text) == (
        True,
        True,
        False,
    )
    suite = ElementTree.parse(igt.folder / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("6", "2", "1")
    assert suite.find("testcase[failure]").get("name").startswith('<b>a|b</b> & "@you"')


def test_report_cut_by_top_removes_nothing(igt, run):
    (igt.folder / "top.json").write_text(json.dumps(igt.report("--top=1", run("a"))))
    diff = igt.diff("a", "top.json")
    assert (diff["removed"], warned(diff, "--top")) == ([], True)


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("a", "two runs"),
        ("a a a", "--base or --new"),
        ("a empty", "nothing to compare"),
        ("a cut", "damaged report"),
        ("a a --threshold=-1", "not a percentage"),
        ("a a --threshold=nan", "not a percentage"),
        ("a a --kernel=none", "no kernel matches"),
    ],
)
def test_what_cannot_be_judged_is_status_2(igt, run, words, error):
    (igt.folder / "cut").write_text(json.dumps(igt.report(run("a")))[:300])
    save(igt.folder / "empty", [])
    assert error in igt.refusal("diff", *words.split())


def test_prof_gates_in_one_step(igt):
    igt.prof(*steps("spin=1000 " * 9)).trace.rename(igt.folder / "base.igt")
    slow = steps("spin=3000000 " * 9)
    report = igt.prof("--baseline=base.igt", "-o", "junit.xml", *slow, status=1).report
    assert (report["baseline"]["passed"], names(report["regressions"])) == (False, ["spin"])
    assert "<failure" in (igt.folder / "junit.xml").read_text()
    (igt.folder / "igt.toml").write_text("[diff.thresholds]\nspin = 1e9")
    assert igt.run("prof", "--no-save", "--baseline=base.igt", *slow).returncode == 0
    assert igt.run("prof", "--baseline=base.igt", "sh", "-c", "exit 3").returncode == 3
    assert igt.run("prof", "--baseline=base.igt", "true").returncode == 1
    assert igt.run("prof", "--baseline=none.igt", "touch", "ran").returncode == 125
    assert not (igt.folder / "ran").exists()
