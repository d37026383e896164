"""These tests need an NVIDIA GPU, and skip without one."""

import os
from pathlib import Path

import pytest
from harness import machine, program


@pytest.fixture(autouse=True)
def gpu():
    devices = [device for device in machine()["devices"] if device["api"] == "cuda"]
    if not devices:
        pytest.skip("there is no NVIDIA GPU")
    return devices[0]


@pytest.fixture
def counters(gpu):
    if "chip" not in gpu["counters"]:
        pytest.skip(f"there are no counters: {gpu['counters'].get('absent_because')}")


@pytest.fixture
def cases():
    return program("cuda_cases")


CUPTIS = ["", *filter(None, os.environ.get("IGT_TEST_CUPTI", "").split(":"))]


@pytest.fixture(params=CUPTIS)
def each_cupti(request, igt):
    """The one that igt finds, then each library that IGT_TEST_CUPTI names."""
    if request.param:
        igt.env["IGT_CUPTI"] = str(Path(request.param).resolve())


@pytest.fixture
def each_cupti_with_counters(each_cupti, igt):  # noqa: ARG001
    if '"chip"' not in igt.run("doctor", "--format=json").stdout:
        pytest.skip("this CUPTI reads no counters")
