"""Each rule on a program with the habit and on its fixed twin. On the made-up ones the saving is
known exactly; bench/advice_savings.py checks it on real runs."""

import pytest
from harness import program, rules_in
from made_up import Program
from sanitizers import unsanitized

MEGABYTE = 1 << 20


def alloc_in_loop(p, slow):
    if slow:
        p.wait("cudaFree", 100)
        p.call("cudaMalloc", 200)
    p.launch("k", 500)


def tiny_copies(p, slow):
    for _ in range(64 if slow else 0):
        p.copy("HtoD", 4096, 2)
    p.copy("HtoD", 4096 if slow else 65 * 4096, 2 if slow else 28)
    p.launch("k", 20)


def pageable_copy(p, slow):
    p.copy("HtoD", 50_000_000, 5000 if slow else 1000, "Pageable" if slow else "Pinned")
    p.launch("k", 10)


def set_device_in_loop(p, slow):
    if slow:
        p.call("cudaSetDevice", 30)
    p.launch("k", 2)


def needless_sync(p, slow):
    p.launch("k", 100)
    if slow:
        p.wait()
    p.think(20)


def needless_sync_to_read(p, slow):
    p.launch("k", 100)
    if slow:
        p.copy("DtoH", 4, 2)
    p.think(20)


def launch_bound(p, slow):
    for _ in range(10 if slow else 1):
        p.launch("k", 2 if slow else 24)
        p.think(15 if slow else 0)


def no_overlap(p, slow):
    p.copy("HtoD", 32 * MEGABYTE, 700, stream=1 if slow else 2, blocking=False)
    p.launch("k", 1000, after=p.free.get(2, 0))


def small_grid(p, slow):
    p.launch("k", 1000 if slow else 100, blocks=10 if slow else 400)


def compile_in_loop(p, slow):
    if slow:
        p.call("cuModuleLoadData", 2000)
    p.launch("k", 100)


@pytest.mark.parametrize(
    "habit",
    [alloc_in_loop, tiny_copies, pageable_copy, set_device_in_loop, needless_sync,
     needless_sync_to_read, launch_bound, no_overlap, small_grid, compile_in_loop],
)  # fmt: skip
def test_saving_is_what_the_twin_saves(igt, habit):
    def run(slow):
        made = Program()
        for _ in range(200):
            habit(made, slow)
        return igt.report(made.save(igt.folder / "t.json")), made.now * 1000

    (slow, slow_ns), (fixed, fixed_ns) = run(True), run(False)
    rule = habit.__name__.removesuffix("_to_read").replace("_", "-")
    top = slow["advice"][0]
    # Once they are one large copy, it could run beside the kernel.
    assert (top["rule"], rules_in(fixed)) == (rule, ["no-overlap"] if habit is tiny_copies else [])
    assert top["saving_ns"] == pytest.approx(slow_ns - fixed_ns, rel=0.1)
    assert (top["evidence"]["count"] >= 199, bool(top["fix"])) == (True, True)


def test_advice_is_ranked_by_its_saving(igt):
    made = Program()
    for _ in range(20):
        made.launch("k", 100)
        made.wait("cudaFree", 10)
        made.call("cudaMalloc", 10)
        made.call("cuModuleLoadData", 2000)
    report = igt.report(made.save(igt.folder / "t.json"))
    assert rules_in(report) == ["compile-in-loop", "alloc-in-loop"]
    assert "compile-in-loop, saves about 1.9" in igt.run("report", "t.json").stdout
    assert "saves" not in igt.run("report", "--quiet", "t.json").stdout


def test_warming_up_is_no_habit(igt):
    made = Program()
    for i in range(30):
        made.call("cudaMalloc", 300)
        made.call("cuModuleLoadData", 900)
        made.launch(f"k{i}", 100)
    assert rules_in(igt.report(made.save(igt.folder / "t.json"))) == []


def test_wait_before_a_result_is_used_is_needed(igt):
    made = Program()
    for _ in range(30):
        made.launch("k", 100)
        made.copy("DtoH", 8192, 3, blocking=False)
        made.wait()
    assert rules_in(igt.report(made.save(igt.folder / "t.json"))) == []


@pytest.mark.parametrize(
    "habit",
    ["alloc-in-loop", "tiny-copies", "needless-sync", "needless-sync/read-back", "launch-bound",
     "no-overlap", "small-grid", "compile-in-loop"],
)  # fmt: skip
@unsanitized("the advice rests on the times of the host")
def test_opencl_habit_is_named_and_its_twin_is_not(igt, habit):
    rule = habit.split("/")[0]
    slow, fixed = (
        igt.prof(program("opencl_habits"), habit, way).report for way in ("slow", "fixed")
    )
    if (
        rule == "small-grid"
        and igt.query("out.igt", "SELECT * FROM devices")[0]["multiprocessors"] < 2
    ):
        pytest.skip("one work-group fills this device")
    assert (rule in rules_in(slow), rule in rules_in(fixed)) == (True, False)


@pytest.mark.parametrize("habit", [None, "alloc-in-loop", "tiny-copies", "needless-sync"])
def test_demo_gets_the_advice_that_it_earns(igt, habit):
    slow = ["--slow", habit] if habit else []
    report = igt.prof("--mode=trace", "gaussian_demo", "--size=512", *slow).report
    assert rules_in(report) == slow[1:]
