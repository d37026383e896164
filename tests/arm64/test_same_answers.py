"""Under qemu, the ARM64 build answers as this machine's does, and they open each other's files."""

import shutil

import pytest
from harness import KERNELS, ROOT, SHARED_TRACES, parse_report, steps

ARM = ROOT / "build-arm64"
TRACES = sorted([*(ROOT / "tests/data").glob("*.igt"), *SHARED_TRACES.glob("*-*.*")])

pytestmark = pytest.mark.skipif(
    not (ARM / "bin/igt").exists() or not shutil.which("qemu-aarch64"),
    reason="scripts/test-arm64 builds it",
)


def on_arm(igt, tool, *words):
    done = igt.bare("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", ARM / "bin" / tool, *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_same(ours, theirs, path=""):
    """ARM64 fuses a multiplication with an addition, which can move a real number's last digit."""
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), path
        for key in ours:
            assert_same(ours[key], theirs[key], f"{path}.{key}")
    elif isinstance(ours, list):
        for own, other in zip(ours, theirs, strict=True):
            assert_same(own, other, path)
    else:
        assert theirs == (pytest.approx(ours, rel=1e-5) if isinstance(ours, float) else ours), path


@pytest.mark.parametrize("trace", TRACES, ids=lambda path: path.name)
def test_reports_agree(igt, trace):
    words = ("--explain", "--nvtx", trace)
    assert_same(
        igt.report(*words), parse_report(on_arm(igt, "igt", "report", "--format=json", *words))
    )


@pytest.mark.parametrize("suffix", [".igt", ".sqlite", ".pftrace"])
def test_what_one_writes_the_other_opens(igt, suffix):
    trace = igt.prof("--stacks", *steps("begin=a alpha=50 end beta=7")).trace
    on_arm(igt, "igt", "export", "--from=1ns", trace, "-o", f"arm{suffix}")
    ours, theirs = igt.report("--from=1ns", trace), igt.report(f"arm{suffix}")
    for key in ("totals", "kernels", "api", "ranges", "launch_sites"):
        assert ours[key] == theirs[key]


def test_kernels_are_read_alike(igt):
    theirs = parse_report(on_arm(igt, "igt-kern", "--format=json", KERNELS))
    assert_same(igt.kern(KERNELS)["kernels"], theirs["kernels"])


def test_the_cuda_collector_is_built_for_arm64(igt):
    text = igt.bare("readelf", "-hW", "--dyn-syms", ARM / "lib/igt/libigt-collect.so").stdout
    assert "AArch64" in text and "InitializeInjection\n" in text
    assert b"cuptiActivityFlushAll" in (ARM / "lib/igt/libigt-collect.so").read_bytes()
