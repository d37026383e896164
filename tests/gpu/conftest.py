"""These tests need an NVIDIA GPU, and skip without one."""

import functools
import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import IGT, program


@functools.cache
def doctor():
    done = subprocess.run([IGT, "doctor", "--format=json"], stdout=subprocess.PIPE, check=False)
    return json.loads(done.stdout)


@pytest.fixture(autouse=True)
def gpu():
    devices = [device for device in doctor()["devices"] if device["api"] == "cuda"]
    if not devices:
        pytest.skip("there is no NVIDIA GPU")
    return devices[0]


@pytest.fixture
def cases():
    return program("cuda_cases")


@pytest.fixture(params=["", *filter(None, os.environ.get("IGT_TEST_CUPTI", "").split(":"))])
def each_cupti(request, igt):
    """The one that igt finds, then each library that IGT_TEST_CUPTI names."""
    if request.param:
        igt.env["IGT_CUPTI"] = str(Path(request.param).resolve())
