"""What igt mem must say of each of gaussian_demo's mistakes, on any device."""

from findings import brief, line_with, places
from harness import ROOT

DEMO = ROOT / "examples" / "gaussian_demo"
BYTES = 256 * 256 * 4

# Each with its finding, and the line that makes it.
ERRORS = {
    "overrun": ("out_of_bounds_write", BYTES - 512, "convert(device, image, too_short)"),
    "overread": ("out_of_bounds_read", BYTES - 512, "convert(device, too_short, image)"),
    "use-after-free": ("use_after_free", BYTES, "convert(device, stale, image)"),
    "double-free": ("double_free", BYTES, "fails([&] { device.release(twice); })"),
    "bad-copy": ("out_of_bounds_copy", BYTES, "device.upload(image"),
}
IN_KERNEL = {"overrun": "(0.299", "overread": "color = input["}


def check_every_fault(igt, backend, kernels):
    faults = [word for name in [*ERRORS, "leak"] for word in ("--fault", name)]
    demo = ["--target", "gaussian_demo", "--leak-check=full", "--", "--backend", backend]
    run = igt.mem(*demo, "--size", 64, *faults, status=1)
    assert "result OK" in run.stdout
    for error, (name, (kind, size, text)) in zip(run.report["errors"], ERRORS.items(), strict=True):
        assert brief(error)[::2] == (kind, size)
        file, line = line_with(DEMO / "faults.cpp", text)
        assert (file, line) in places(error["host_stack"])
        assert f"{file}:{line}\n" in run.stderr
        if name in IN_KERNEL:
            assert places(error["device_stack"])[0] == line_with(DEMO / kernels, IN_KERNEL[name])
    [leak] = run.report["leaks"]
    assert (leak["bytes"], leak["count"]) == (BYTES, 1)
    assert line_with(DEMO / "faults.cpp", "Buffer forgotten") in places(leak["stack"])
