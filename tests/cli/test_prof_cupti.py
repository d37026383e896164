"""igt prof on the callbacks of a stand-in for CUPTI; see programs/cupti_late_start.cpp."""

import pytest
from harness import program


@pytest.mark.parametrize(("words", "losses"), [((), {}), (("loses",), {"missing_work": 1})])
def test_a_launch_under_way_when_tracing_starts_is_no_loss(igt, words, losses):
    options = ("--inject", "--mode=trace", "--cupti", program("stand-in-cupti/libcuda.so.1"))
    env = {"LD_LIBRARY_PATH": str(program("stand-in-cupti"))}
    report = igt.prof(*options, program("cupti_late_start"), *words, env=env).report
    assert (report["totals"]["kernels"], report["complete"]) == (1, not losses)
    assert report["losses"] == losses
