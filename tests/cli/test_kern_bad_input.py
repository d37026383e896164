"""Files that igt kern cannot read in whole, and command lines that it cannot follow."""

import os
import resource
import shutil
import struct

import pytest
from harness import KERNELS
from sanitizers import unsanitized

FATBIN = KERNELS / "cuda13-zstd.fatbin"
FIRST_ENTRY = 16
UNPACKED_SIZE = 56  # its place in an entry


def changed(igt, at, data):
    content = bytearray(FATBIN.read_bytes())
    content[at : at + len(data)] = data
    (igt.folder / "in").write_bytes(content)
    return "in"


@pytest.mark.parametrize("share", [0.001, 0.1, 0.5, 0.85])
@pytest.mark.parametrize("file", sorted(p.name for p in KERNELS.glob("*.*")))
def test_a_cut_file_is_an_error_with_its_offset(igt, file, share):
    content = (KERNELS / file).read_bytes()
    (igt.folder / "in").write_bytes(content[: int(len(content) * share)])
    done = igt.run("kern", "in")
    assert done.returncode == 2
    assert int(done.stderr.split("'in' at offset ")[1].split(":")[0]) <= len(content) * share


def test_a_bad_member_leaves_the_others(igt):
    first = igt.kern(FATBIN, "--arch=sm_80")["kernels"][0]["offset_bytes"]
    report = igt.kern(changed(igt, first, b"junk"), status=2)
    assert (report["complete"], report["totals"]["archs"]) == (False, ["sm_90", "sm_100f"])
    [error] = report["errors"]
    assert (error["offset_bytes"], "does not decompress" in error["message"]) == (first, True)


def test_a_bad_file_leaves_the_others(igt):
    (igt.folder / "empty").touch()
    report = igt.kern("empty", FATBIN, status=2)
    assert ([each["file"] for each in report["errors"]], report["totals"]["symbols"]) == (
        ["empty"],
        14,
    )


@pytest.mark.parametrize(("size", "message"), [(1 << 40, "limit is 1 GiB"), (1 << 30, "it claims")])
@unsanitized("it needs address space")
def test_a_claimed_size_is_not_allocated(igt, size, message):
    def little_memory():
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))

    file = changed(igt, FIRST_ENTRY + UNPACKED_SIZE, struct.pack("<Q", size))
    [error] = igt.kern(file, status=2, preexec_fn=little_memory)["errors"]
    assert message in error["message"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in", b"", "at offset 0: it is empty"),
        ("in", b"hello", "at offset 0: it does not start like any kernel binary"),
        ("in.cu", b"__global__ void k() {}", "Compile it first"),
        ("in", ".version 8.0".encode("utf-16"), "save it again as UTF-8"),
        ("in", b".version 8.0\n.target sm_90\n", "has no kernel"),
        ("in", b"!<thin>\n", "thin archive"),
    ],
)
def test_a_foreign_file_is_named_for_what_it_is(igt, name, content, message):
    (igt.folder / name).write_bytes(content)
    done = igt.run("kern", name)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no binary to read"),
        ("missing", "there is no 'missing'"),
        ("sh", "holds no GPU code"),
        ("folder", "the folder holds no kernel"),
        ("pipe", "pipe"),
        ("in --kernel=nothing", "matches no kernel"),
        ("in --kernel=(", "--kernel"),
        ("in --arch=sm_75", "there is sm_80, sm_90, sm_100f"),
        ("in --device=voodoo", "not an architecture"),
        ("in --sort=regsters", "registers"),
        ("in --block=1,2,3,4", "not one to three sizes"),
        ("in --block=2000 --block=32", "given twice"),
        ("in --device=gfx9", "not an architecture"),
        ("in --disassemble --nvdisasm=/none", "cannot run '/none'"),
        ("in --dynamic-shared=-1", "--dynamic-shared"),
        ("in --launches=in --block=1", "not from flags"),
        ("in --fail-on=spills", "Add --baseline"),
        ("in -o in", "'in'"),
    ],
)
def test_bad_usage_is_explained(igt, line, message):
    shutil.copy(FATBIN, igt.folder / "in")
    (igt.folder / "folder").mkdir()
    os.mkfifo(igt.folder / "pipe")
    done = igt.run("kern", *line.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert (igt.folder / "in").read_bytes() == FATBIN.read_bytes()
