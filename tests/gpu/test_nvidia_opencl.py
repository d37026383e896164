"""NVIDIA's OpenCL driver, whose device has a clock of its own."""

import pytest
from harness import calls


@pytest.mark.quick
@pytest.mark.parametrize("hook", ["auto", "preload"])
def test_demo_is_recorded_on_the_gpu_with_work_after_its_launch(igt, gpu, hook):
    (igt.folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    words = ("--opencl-hook", hook, "gaussian_demo", "--backend", "opencl")
    profile = igt.prof(*words, env={"OCL_ICD_VENDORS": f"{igt.folder}/"})
    report = profile.report
    assert (report["complete"], report["warnings"]) == (True, [])
    assert [(each["name"], each["api"]) for each in report["devices"]] == [(gpu["name"], "opencl")]
    assert sorted(calls(report["kernels"]).values()) == [10] * 5

    made = {call["correlation"]: call for call in igt.events(profile.trace, "api")}
    for kernel in igt.events(profile.trace, "kernel"):
        launched_ns = made[kernel["correlation"]]["start_ns"]
        assert launched_ns <= kernel["start_ns"] <= report["run"]["duration_ns"]
