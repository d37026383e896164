"""Which of the tests' seeded faults each checker finds, with a process for each if need be."""

import json
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from figures import Figure
from mem_cost import peer
from turns import PATIENCE_SECONDS, Setup

PROGRAMS = Path(__file__).parent.parent / "tests" / "gpu" / "programs"
SOURCES = ["mem_faults.cu", "mem_inline_faults.cu"]
PEERS = ["compute-sanitizer", "compiled-in"]
CHECKERS = ["exact", "inline", "guard", *PEERS]

# compute-sanitizer at its best. Without padding it misses an overrun into a neighbour.
PEER_OPTIONS = ["--padding=4096", "--track-stream-ordered-races=all", "--report-api-errors=no"]

READS = re.compile(r"read_|walk_|vector_|async_copy|block_freed|dynamic_shared|unmapped")


def right_answers(fault: str) -> tuple[set[str], str]:
    """igt's kinds for a fault, and compute-sanitizer's words. Any other error is not a find."""
    if "misaligned" in fault:
        return {"misaligned_access"}, "is misaligned|Misaligned"
    if "freed_twice" in fault:
        return {"double_free"}, "(?i)double free|Malloc/Free Error"
    if fault == "copy_after":  # it reads past one allocation and writes past another
        return {"out_of_bounds_read", "out_of_bounds_write"}, r"Invalid __global__ (read|write)"
    reads = READS.match(fault)
    words = r"Invalid __\w+__ " + ("read" if reads else "(write|atomic)")
    if "freed" in fault or fault == "unmapped":
        return {"use_after_free"}, f"{words}|Use-after-free"
    return {"out_of_bounds_read" if reads else "out_of_bounds_write", "out_of_bounds_access"}, words


def faults_of_kernels() -> list[str]:
    text = "".join((PROGRAMS / source).read_text() for source in SOURCES)
    names = re.findall(r"^(?:KERNEL_)?CASE\((\w+)", text, re.M)
    # The last would hang the other checkers.
    return [name for name in names if "leak" not in name and name != "read_without_end"]


def build_with_checks(setup: Setup, output: str) -> None:
    root = PROGRAMS.parents[2]
    nvcc = [peer("nvcc"), "-O2", "-arch=native", "-Xptxas=-sanitize=memcheck", "-o", output]
    nvcc += [f"-I{root}/include", f"-I{root}/tests/programs", "--threads=0"]
    sources = [str(PROGRAMS / each) for each in SOURCES]
    subprocess.run([*nvcc, *sources, setup.path("lib/libigt-api.a")], check=True)


def finds(setup: Setup, with_checks: str, checker: str, fault: str) -> bool:
    cases = with_checks if checker == "compiled-in" else setup.path("tests/cuda_mem_cases")
    command = [cases, fault]
    if checker in PEERS:
        command = [peer("compute-sanitizer"), *PEER_OPTIONS, *command]
    else:
        command = [setup.path("bin/igt"), "mem", "--format=json", "--check", checker, *command]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False
    )
    kinds, words = right_answers(fault)
    if checker in PEERS:
        return re.search(words, done.stdout) is not None
    return any(error["kind"] in kinds for error in json.loads(done.stdout)["errors"])


def found_together(setup: Setup, checker: str, faults: list[str]) -> set[str]:
    """Inline checks let a program live on, so most need no process of their own."""
    command = [setup.path("bin/igt"), "mem", "--format=json", "--check", checker]
    command += [setup.path("tests/cuda_mem_cases"), *faults]
    done = subprocess.run(command, capture_output=True, timeout=PATIENCE_SECONDS, check=False)
    return {
        frame["function"]
        for error in json.loads(done.stdout)["errors"]
        for frame in error.get("host_stack", [])
        if frame.get("function") in faults and error["kind"] in right_answers(frame["function"])[0]
    }


def seeded_faults(setup: Setup) -> list[Figure]:
    peer("compute-sanitizer")
    faults = faults_of_kernels()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        built = pool.submit(build_with_checks, setup, f"{folder}/cases")
        found = {
            (checker, fault): True
            for checker in ("exact", "inline")
            for fault in found_together(setup, checker, faults)
        }
        jobs = [
            (each, fault) for each in CHECKERS for fault in faults if (each, fault) not in found
        ]
        built.result()
        answers = pool.map(lambda job: finds(setup, f"{folder}/cases", *job), jobs)
        found |= zip(jobs, answers, strict=True)
    rows = [["fault", *CHECKERS]]
    rows += [
        [fault, *("yes" if found[each, fault] else "no" for each in CHECKERS)] for fault in faults
    ]
    rows += [["found", *(str(sum(found[each, fault] for fault in faults)) for each in CHECKERS)]]
    table = "\n        ".join("".join(f"{cell:24}" for cell in row).rstrip() for row in rows)
    missed = sum(
        any(found[one, each] for one in PEERS) and not found["exact", each] for each in faults
    )
    name = f"of {len(faults)} seeded faults, those that compute-sanitizer finds and exact misses"
    return [Figure(name, missed, at_most=0, detail=table)]
