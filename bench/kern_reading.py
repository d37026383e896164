"""igt kern beside cuobjdump, cuda_occupancy.h and the driver."""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from figures import Figure, paired_ratio
from reading import run_cold
from turns import Setup, Unavailable

ROOT = Path(__file__).resolve().parent.parent
FATBIN = bytes.fromhex("50ed55ba01001000")
USAGE = re.compile(
    r"^arch = sm_(\d+)|^ Function (\S+):\n +REG:(\d+) STACK:(\w+) SHARED:(\d+) LOCAL:(\d+) (.*)",
    re.MULTILINE,
)
# A kernel's symbol, architecture, registers, stack, shared, local and constant memory.
Usage = tuple[str, int, int, str, int, int, int]


def toolkits() -> list[Path]:
    nvcc = shutil.which("nvcc")
    beside = [Path(nvcc).resolve().parent.parent] if nvcc else []
    return [*beside, Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))]


def cuobjdump() -> str:
    folders = [os.environ["PATH"], *(each / "bin" for each in toolkits())]
    folders.append(ROOT / ".deps/binary-tools/bin")
    path = shutil.which("cuobjdump", path=os.pathsep.join(map(str, folders)))
    if path is None:
        raise Unavailable("there is no cuobjdump; 'scripts/install-deps --cuda' gets one")
    return path


def library(name: str) -> Path:
    """From the toolkit, or else from NVIDIA's Python packages."""
    found = [path for each in toolkits() for path in each.glob(f"lib64/lib{name}.so*")]
    found += [path for each in sys.path for path in Path(each).glob(f"nvidia/*/lib/lib{name}.so*")]
    if not found:
        raise Unavailable(f"there is no lib{name}.so")
    return found[0]


def fatbins_in(path: Path) -> Iterator[bytes]:
    data = path.read_bytes()
    at = data.find(FATBIN)
    while at >= 0:
        end = at + 16 + struct.unpack_from("<Q", data, at + 8)[0]
        yield data[at:end]
        at = data.find(FATBIN, end)


def with_every_fatbin(path: Path, folder: Path) -> Path:
    """cuobjdump reads only .nv_fatbin. cuFFT has all its kernels elsewhere, and cuBLASLt some."""
    with (folder / "all").open("wb") as stream:
        stream.writelines(fatbins_in(path))
    (folder / "all.s").write_text('.section .nv_fatbin,"a"\n.balign 8\n.incbin "all"\n')
    subprocess.run(["as", "all.s", "-o", "all.o"], cwd=folder, check=True)
    return folder / "all.o"


def usage_by_cuobjdump(path: Path) -> Counter[Usage]:
    command = [cuobjdump(), "--dump-resource-usage", str(path)]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found: Counter[Usage] = Counter()
    arch = 0
    for number, symbol, registers, stack, shared, local, rest in USAGE.findall(text):
        arch = int(number or arch)
        if "CONSTANT[0]" in rest:  # only kernels have parameters there
            constant = sum(map(int, re.findall(r"CONSTANT\[\d+\]:(\d+)", rest)))
            found[symbol, arch, int(registers), stack, int(shared), int(local), constant] += 1
    return found


def usage_by_igt(setup: Setup, path: Path) -> Counter[Usage]:
    command = [setup.path("bin/igt"), "kern", "--quiet", "--format=json", str(path)]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return Counter(
        (
            row["mangled"],
            int(row["arch"].removeprefix("sm_").rstrip("af")),
            row["registers"],
            str(row.get("stack_bytes", "UNKNOWN")),
            row["shared_bytes"] + row["reserved_shared_bytes"],
            row["local_bytes"],
            row["constant_bytes"],
        )
        for row in report["kernels"]
        if row["format"] == "cubin"
    )


def agreement(setup: Setup) -> list[Figure]:
    figures = []
    for name in ("cublas", "cublasLt", "cufft", "curand"):
        ours = usage_by_igt(setup, library(name))
        with tempfile.TemporaryDirectory() as folder:
            theirs = usage_by_cuobjdump(with_every_fatbin(library(name), Path(folder)))
        if not theirs:
            raise RuntimeError(f"cuobjdump lists no kernel of lib{name}")
        odd = {"igt": ours - theirs, "cuobjdump": theirs - ours}
        detail = f"of {theirs.total()}"
        detail += "".join(f"; only {who}: {next(iter(rows))}" for who, rows in odd.items() if rows)
        differing = max(rows.total() for rows in odd.values())
        title = f"Kernels of lib{name} that differ from cuobjdump"
        figures.append(Figure(title, differing, at_most=0, detail=detail))
    return figures


def seconds_of(command: list[str]) -> float:
    start = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def largest_member(path: Path) -> int:
    largest = 0
    for fatbin in fatbins_in(path):
        at = 16
        while at < len(fatbin):
            header, stored, unpacked = struct.unpack_from("<4xIQ40xQ", fatbin, at)
            largest = max(largest, stored, unpacked)
            at += header + stored
    return largest


def memory(setup: Setup, path: Path) -> Figure:
    """What is held beside the members grows with the kernels, by about half a kilobyte each."""
    if shutil.which("/usr/bin/time") is None:
        raise Unavailable("GNU time is not installed")
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "library")
        link.symlink_to(path)
        peak = run_cold([setup.path("bin/igt"), "kern", str(link)], link)[1]
    member = largest_member(path)
    detail = f"{peak / 1e6:.0f} MB with the results; the largest member has {member / 1e6:.1f} MB"
    return Figure("Peak memory on cuBLAS, in members", peak / member, at_most=8, detail=detail)


def speed(setup: Setup) -> list[Figure]:
    path = library("cublas")
    commands = {
        "igt": [setup.path("bin/igt"), "kern", str(path)],
        "cuobjdump": [cuobjdump(), "--dump-resource-usage", str(path)],
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    seconds_of(commands["igt"])  # brings the file into the page cache
    for run in range(setup.runs):
        for name in sorted(commands, reverse=run % 2 == 1):
            seconds[name].append(seconds_of(commands[name]))
    value, interval = paired_ratio(seconds["cuobjdump"], seconds["igt"])
    detail = ", ".join(f"{name} {fmean(each):.2f} s" for name, each in seconds.items())
    detail += f"; {setup.runs} runs each, on {len(os.sched_getaffinity(0))} cores"
    title = "Listing cuBLAS, cuobjdump's time / igt's"
    return [Figure(title, value, 5, None, interval, detail, seconds), memory(setup, path)]


def disagreements(setup: Setup, title: str, *words: str) -> list[Figure]:
    done = subprocess.run(
        [setup.path("bench/occupancy_grid"), *words], stdout=subprocess.PIPE, text=True, check=False
    )
    result = json.loads(done.stdout)
    detail = f"of {result['cases']}, on {result['on']}"
    return [Figure(title, result["differing"], at_most=0, detail=detail)]


def occupancy(setup: Setup) -> list[Figure]:
    return disagreements(setup, "Occupancies that differ from cuda_occupancy.h")


def driver_occupancy(setup: Setup) -> list[Figure]:
    binary = setup.path("tests/kern_cases.fatbin")
    return disagreements(setup, "Occupancies that differ from the driver's", binary)
