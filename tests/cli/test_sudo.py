"""igt as root, with the variables that sudo sets."""

import os

import pytest
from harness import program, warned

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

SUDO = {"SUDO_UID": "1234", "SUDO_GID": "5678", "SUDO_USER": "someone"}


def owner(path):
    return path.stat().st_uid, path.stat().st_gid


def test_outputs_belong_to_the_calling_user(igt):
    igt.run("prof", "-o", "out.json", program("api_user"), "exported.json", env=SUDO)
    igt.run("report", "-o", "again.csv", "report1.igt", env=SUDO)
    names = ["out.json", "report1.igt", "exported.json", "again.csv"]
    assert {name: owner(igt.folder / name) for name in names} == dict.fromkeys(names, (1234, 5678))


def test_existing_file_keeps_its_owner(igt):
    (igt.folder / "out.json").touch()
    os.chown(igt.folder / "out.json", 42, 42)
    igt.prof("true", env=SUDO)
    assert owner(igt.folder / "out.json") == (42, 42)


def test_lost_python_environment_is_named_as_the_likely_cause(igt):
    assert warned(igt.prof("false", env=SUDO, status=1).report, "lost Python environment")
    assert not warned(igt.prof("false", status=1).report, "Python")
    assert "loses a Python environment" in igt.run("prof", "no-such-python", env=SUDO).stderr
