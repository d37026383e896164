"""igt nvprof and torchrun on CUDA programs."""

import csv
import importlib.util
import sys

import pytest
from harness import IGT, program

TRAINING = """import os, torch, torch.distributed as dist
dist.init_process_group("gloo")
data = torch.ones(1 << (26 if dist.get_rank() == 1 else 24), device="cuda")
for _ in range(50):
    data.sin_()
torch.cuda.synchronize()
dist.destroy_process_group()"""


@pytest.mark.alone
@pytest.mark.usefixtures("counters")
def test_nvprof_measures_the_chosen_kernel(igt):
    words = (
        "--csv",
        "--kernels",
        "::blur_naive:2",
        "--metrics",
        "achieved_occupancy,gld_efficiency",
    )
    done = igt.run("nvprof", *words, "gaussian_demo")
    print(done.stderr)
    rows = list(csv.DictReader(line for line in done.stderr.splitlines() if line[0] != "="))
    assert {row["Kernel"].split("(")[0] for row in rows} == {"blur_naive"}
    own = {row["Metric Name"]: row["Avg"] for row in rows}
    assert 0.3 < float(own["achieved_occupancy"]) <= 1 and own["gld_efficiency"].endswith("%")


@pytest.mark.quick
def test_nvprof_prints_calls_and_migrations(igt):
    done = igt.run("nvprof", "--devices", "0", program("cuda_cases"), "managed")
    print(done.stderr)
    for text in ("  touch\n", "  cudaMallocManaged\n", "Host To Device\n"):
        assert text in done.stderr


@pytest.mark.alone
@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize("igt_comes", ["first", "second"])
def test_torchrun_ranks_are_recognised(igt, igt_comes):
    torchrun = (sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python")
    torchrun += ("--master-addr=127.0.0.1",)
    prof = (IGT, "prof", "-o", "run.igt")
    words = (*prof, *torchrun) if igt_comes == "first" else (*torchrun, *prof)
    done = igt.bare(*words, sys.executable, "-c", TRAINING, env={"GLOO_SOCKET_IFNAME": "lo"})
    assert done.returncode == 0, done.stderr
    report = igt.report(*igt.folder.glob("run*.igt"))
    assert [(row["rank"], row["kernels"]) for row in report["ranks"]] == [(0, 51), (1, 51)]
    assert [row["rank"] for row in report["job"]["stragglers"]] == [1]
