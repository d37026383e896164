"""Command buffers, and other work that goes past OpenCL's layers."""

import pytest
from harness import calls, program

CASES = program("opencl_extension_cases")


@pytest.fixture
def buffers(igt):
    if igt.bare(CASES, "correct_buffer").returncode == 77:
        pytest.skip("this OpenCL has no cl_khr_command_buffer")


@pytest.fixture
def vendor(igt):
    igt.env["OPENCL_LAYERS"] = str(program("libstand_in_layer.so"))


def test_each_enqueued_command_buffer_is_a_loss(igt, hook, buffers):
    report = igt.prof(hook, CASES, "correct_buffer").report
    assert (calls(report["kernels"]), report["losses"]) == ({"put": 1}, {"extension_commands": 10})
    assert not report["complete"]


def test_vendors_command_gets_all_its_arguments_and_is_a_loss(igt, vendor):
    profile = igt.prof(CASES, "vendors_copy")
    assert (profile.stdout, profile.report["losses"]) == ("21\n", {"extension_commands": 1})


def test_function_that_is_only_looked_up_or_fails_or_moves_nothing_costs_nothing(igt, vendor):
    profile = igt.prof(CASES, "no_work")
    assert (profile.stdout, profile.report["complete"]) == ("-30\n", True)
    assert igt.mem(CASES, "no_work", status=0).report["verdict"] == "clean"


def test_launches_of_a_command_buffer_are_checked(igt, hook, buffers):
    done = igt.mem(hook, CASES, "correct_buffer", status=0)
    assert done.report["verdict"] == "clean"
    assert "Checked 21 launches" in done.stderr


@pytest.mark.parametrize(
    ("case", "kernel"), [("overrun_in_buffer", "put"), ("overrun_by_one_of_two", "put or put_too")]
)
def test_overrun_in_a_command_buffer_names_the_kernels_that_have_that_buffer(
    igt, buffers, case, kernel
):
    [error] = igt.mem(CASES, case, status=1).report["errors"]
    assert (error["kind"], error["kernel"]) == ("out_of_bounds_write", kernel)


@pytest.mark.parametrize("revision", [{}, {"WITH_PROPERTIES": "1"}])
def test_copy_is_checked_as_it_is_recorded_and_still_refused(igt, buffers, revision):
    done = igt.mem(CASES, "copy_too_far_in_buffer", status=1, env=revision)
    assert [error["kind"] for error in done.report["errors"]] == ["out_of_bounds_copy"]
    assert done.stdout == igt.bare(CASES, "copy_too_far_in_buffer", env=revision).stdout != "0\n"


@pytest.mark.parametrize("case", ["updated_buffer", "vendors_copy", "vendors_argument"])
def test_work_that_cannot_be_checked_leaves_no_verdict(igt, buffers, vendor, case):
    assert igt.mem(CASES, case, status=125).report["verdict"] == "none"


def test_svm_overrun_that_the_driver_refuses_is_refused_under_padding_too(igt, vendor):
    done = igt.mem(CASES, "svm_overruns", status=1)
    assert done.stdout == igt.bare(CASES, "svm_overruns").stdout == "-30 -59 -61\n"
    assert len(done.report["errors"]) == 3
