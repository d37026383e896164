"""igt doctor, on a machine with an OpenCL device."""

from harness import by_name, parse_report, steps


def doctor(igt, **env):
    done = igt.run("doctor", "--format=json", env=env)
    return done.returncode, parse_report(done.stdout)


def test_doctor_lists_the_device_that_prof_traces(igt):
    status, report = doctor(igt)
    assert (status, report["ok"]) == (0, True)
    (used,) = igt.prof(*steps("alpha=1")).report["devices"]
    assert by_name(report["devices"])[used["name"]]["tracing"]
    checks = {"opencl", "counter_permission", "perf_event_paranoid", "container", "virtual_gpu"}
    assert checks <= set(by_name(report["checks"]))


def test_machine_without_devices_fails_with_the_fix(igt):
    status, report = doctor(igt, OCL_ICD_VENDORS=str(igt.folder), CUDA_VISIBLE_DEVICES="")
    assert (status, report["ok"], report["devices"]) == (1, False, [])
    assert "pocl-opencl-icd" in by_name(report["checks"])["devices"]["fix"]


def test_doctor_prints_every_check_in_every_format(igt):
    assert igt.run("doctor", "-o", "out.csv").stdout == ""
    text, sheet = igt.run("doctor").stdout, (igt.folder / "out.csv").read_text()
    for check in doctor(igt)[1]["checks"]:
        assert f"\n  {check['name']} " in text
        assert f"\nchecks,{check['name']}," in sheet
