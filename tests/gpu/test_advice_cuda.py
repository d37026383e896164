"""Each rule on a CUDA program with the habit, and on its fixed twin."""

import pytest
from harness import program, rules_in

HABITS = [
    "alloc-in-loop", "tiny-copies", "pageable-copy", "set-device-in-loop", "needless-sync",
    "needless-sync/read-back", "launch-bound", "no-overlap", "small-grid",
    "unified-memory-thrash", "compile-in-loop",
]  # fmt: skip


@pytest.mark.alone
@pytest.mark.parametrize("habit", HABITS)
def test_habit_is_named_and_its_twin_is_not(igt, habit):
    rule = habit.split("/")[0]
    command = ("--mode=trace", program("cuda_habits"), habit)
    slow, fixed = (igt.prof(*command, way).report for way in ("slow", "fixed"))
    assert (rules_in(slow)[:1], rule in rules_in(fixed)) == ([rule], False)


@pytest.mark.parametrize("habit", [None, "alloc-in-loop", "tiny-copies", "needless-sync"])
def test_demo_gets_the_advice_that_it_earns(igt, habit):
    slow = ["--slow", habit] if habit else []
    rules = rules_in(igt.prof("gaussian_demo", "--backend=cuda", *slow).report)
    assert [rule for rule in rules if rule in HABITS] == slow[1:]
