"""The gate on total kernel time, and on runs that failed."""

import csv
import json
import random
import signal
from xml.etree import ElementTree

import pytest
from harness import ROOT, SHARED_TRACES, steps
from made_up import kernel, save

MANY = [f"k{i}" for i in range(150)]
OTHER = {"other": [100] * 60}


@pytest.fixture(params=["traces", "reports"])
def pair(igt, request):
    """Writes both sides, with 1% of jitter on each launch."""
    generator = random.Random(3)

    def write(*sides):
        for name, side in zip("ab", sides, strict=True):
            events = [
                kernel(each, 20_000 * i, round(time * generator.uniform(0.99, 1.01), 3))
                for each, times in side.items()
                for i, time in enumerate(times)
            ]
            path = save(igt.folder / name, events)
            if request.param == "reports":
                path.write_text(json.dumps(igt.report(path)))
        return "a", "b"

    return write


SLOWER = {
    "tail": ({"k": [100] * 60}, {"k": ([100] * 5 + [2000]) * 10}),
    "mild tail": ({"k": [100] * 300}, {"k": ([100] * 5 + [250]) * 50}),
    "long launches": ({"k": ([20] * 7 + [900]) * 30}, {"k": ([20] * 7 + [2700]) * 30}),
    "many": (dict.fromkeys(MANY, [50] * 4), dict.fromkeys(MANY, [60] * 4)),
    "many and a stall": (dict.fromkeys(MANY, [50] * 4),
                         dict.fromkeys(MANY, [70] * 4) | {"k7": [70, 70, 1e6, 70]}),
    "renamed": (OTHER | {"k<1>": [100] * 60}, OTHER | {"k<2>": [150] * 60}),
    "only one, renamed": ({"k<1>": [100] * 60}, {"k<2>": [150] * 60}),
    "split": (OTHER | {"k": [100] * 60}, OTHER | {"first": [80] * 60, "second": [80] * 60}),
    "renamed in a shorter run": (OTHER | {"k<1>": [100] * 60},
                                 {"other": [100] * 20, "k<2>": [150] * 20}),
    "added": (OTHER, OTHER | {"new": [30] * 60}),
}  # fmt: skip
NO_SLOWER = {
    "one stall": ({"k": [100] * 60}, {"k": [100] * 30 + [1e6] + [100] * 29}),
    "warm-up": (dict.fromkeys(MANY, [50] * 4), dict.fromkeys(MANY, [900, 50, 50, 50])),
    "fusion": (OTHER | {"x": [50] * 60, "y": [50] * 60}, OTHER | {"xy": [70] * 60}),
    "fusion of all": ({"x": [50] * 60, "y": [50] * 60}, {"xy": [70] * 60}),
    "renamed in a longer run": (OTHER | {"k<1>": [100] * 60},
                                {"other": [100] * 180, "k<2>": [100] * 180}),
    "setup renamed in a shorter run": (OTHER | {"init<1>": [3000]},
                                       {"other": [100] * 20, "init<2>": [3000]}),
}  # fmt: skip


@pytest.mark.parametrize("case", SLOWER)
def test_total_that_rises_fails(igt, pair, case):
    diff = igt.diff(*pair(*SLOWER[case]), status=1)
    assert (diff["verdict"], diff["regressions"]) == ("regression", [diff["total"]])
    shown = diff["total"]["base_total_ns"], diff["total"]["new_total_ns"]
    expected = [1000 * sum(map(sum, side.values())) for side in SLOWER[case]]
    assert shown == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("case", NO_SLOWER)
def test_same_or_less_work_passes(igt, pair, case):
    diff = igt.diff(*pair(*NO_SLOWER[case]))
    assert (diff["verdict"], diff["total"]["change_pct"] < 2) == ("passed", True)


@pytest.mark.parametrize("pair", ["traces"], indirect=True)
def test_launches_that_differ_by_design_hide_no_small_rise(igt, pair):
    files = pair({"k": ([20] * 7 + [900]) * 40}, {"k": ([20] * 7 + [1100]) * 40})
    assert igt.diff(*files, status=1)["total"]["change_pct"] == pytest.approx(19, abs=1)


def test_kernel_that_is_split_into_more_launches_is_judged_by_their_sum(igt, pair):
    base = OTHER | {"k": [100] * 60}
    assert igt.diff(*pair(base, OTHER | {"k": [80] * 120}), status=1)["total"]["change_pct"] > 25
    assert igt.diff(*pair(base, OTHER | {"k": [50] * 120}))["passed"]


def test_threshold_of_one_kernel_excuses_only_that_kernel(igt, pair):
    base = OTHER | {"loose": [100] * 60, "k<1>": [100] * 60}
    for length, status in ((100, 0), (200, 1)):
        new = OTHER | {"loose": [500] * 60, "k<2>": [length] * 60}
        igt.diff(*pair(base, new), "--thresholds=loose=1000", status=status)


@pytest.mark.parametrize("pair", ["traces"], indirect=True)
def test_rise_that_top_left_out_does_not_pass(igt, pair):
    pair(*(dict.fromkeys(MANY, [length] * 4) | OTHER for length in (50, 100)))
    (igt.folder / "top.json").write_text(json.dumps(igt.report("--top=1", "a")))
    assert "--top" in igt.diff("top.json", "b", status=2)["no_verdict_because"]


@pytest.mark.parametrize("case", ["tail", "bimodal", "many", "renamed"])
def test_shared_pairs_fail(igt, case):
    files = [SHARED_TRACES.parent / "cases/gate" / f"{case}-{s}.json.gz" for s in ("base", "new")]
    if not files[0].exists():
        pytest.skip("../shared is not here")
    assert igt.diff(*files, status=1)["total"]["change_pct"] > 150


@pytest.mark.parametrize(
    ("options", "ending", "why"),
    [
        ([], "exit 3", "status 3"),
        ([], "kill -KILL $$", f"signal {signal.SIGKILL:d}"),
        (["--timeout=8"], "trap 'exit 0' TERM; while :; do sleep 0.1; done", "timeout"),
    ],
)
def test_run_that_failed_gets_no_verdict(igt, options, ending, why):
    work = steps("alpha=5")
    igt.prof(*work).trace.rename(igt.folder / "good.igt")
    failing = [*options, "sh", "-c", f'"$@"; {ending}', "sh", *work]
    profile = igt.prof("--baseline=good.igt", *failing, status=None)
    assert (profile.status != 0, profile.report["baseline"]["verdict"]) == (True, "none")
    for files in (("good.igt", "out.igt"), ("good.igt", "out.json"), ("out.json", "good.igt")):
        diff = igt.diff(*files, status=2)
        assert (diff["passed"], diff["verdict"], diff["regressions"]) == (False, "none", [])
        assert why in diff["no_verdict_because"]
    done = igt.run("prof", "--baseline=out.igt", "touch", "ran")
    assert (done.returncode, (igt.folder / "ran").exists()) == (125, False)


@pytest.mark.parametrize("kernels", [None, []])
def test_failure_on_the_gpu_is_no_verdict_in_every_format(igt, kernels):
    report = igt.report(ROOT / "tests" / "data" / "format-1.igt")
    (igt.folder / "a").write_text(json.dumps(report))
    report |= {"failure": {"kind": "assert"}} | ({} if kernels is None else {"kernels": kernels})
    (igt.folder / "b").write_text(json.dumps(report))
    done = igt.run("diff", "a", "b", *(f"--output=o.{each}" for each in ("csv", "md", "xml")))
    assert (done.returncode, "No verdict" in done.stdout.splitlines()[0]) == (2, True)
    assert (igt.folder / "o.md").read_text().startswith("### No verdict")
    with (igt.folder / "o.csv").open() as file:
        values = {row["section"]: row["value"] for row in csv.DictReader(file)}
    assert (values["passed"], values["verdict"]) == ("false", "none")
    cases = ElementTree.parse(igt.folder / "o.xml").findall(".//testcase")
    assert all(len(case) == 1 for case in cases)  # none passed
    assert "assert" in cases[-1].find("failure").get("message")
