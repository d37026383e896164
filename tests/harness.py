"""Runs the real igt binary, and checks each JSON report against its published schema."""

import functools
import importlib.util
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

try:
    import jsonschema
except ImportError:  # a GPU host may lack it; scripts/test installs it
    jsonschema = None

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("IGT_TEST_BUILD", ROOT / "build")).resolve()
IGT = BUILD / "bin" / "igt"
PROGRAMS = ROOT / "tests" / "programs"
SHARED_TRACES = ROOT.parent / "shared" / "traces"
KERNELS = ROOT / "tests" / "data" / "kernels"
PATIENCE_SECONDS = int(os.environ.get("IGT_TEST_PATIENCE", 180))


def program(name):
    """A test program from the build folder."""
    path = BUILD / "tests" / name
    if not path.exists():
        pytest.skip(f"{name} is not in this build")
    return path


def needs(*modules):
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {missing}")


def shared_trace(name):
    """One that another tool wrote."""
    if not (SHARED_TRACES / name).exists():
        pytest.skip("../shared is not here")
    return SHARED_TRACES / name


def rules_in(report):
    return [row["rule"] for row in report["advice"]]


def steps(text):
    """The command that does what `text` says; see programs/opencl_steps.cpp."""
    return [str(program("opencl_steps")), *text.split()]


def have_done(process, words):
    """For a process that has reached the step 'serve'."""
    process.stdin.write(f"{words}\n")
    process.stdin.flush()
    assert process.stdout.readline() == "done\n"


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


@functools.cache
def validator(schema):
    name = schema.removeprefix("igt.").replace("/", "-")
    text = (ROOT / "docs" / "schemas" / f"{name}.schema.json").read_text()
    return jsonschema.Draft202012Validator(json.loads(text))


def parse_report(data):
    report = json.loads(data.decode() if isinstance(data, bytes) else data)
    if jsonschema:
        validator(report["schema"]).validate(report)
    return report


@functools.cache
def machine():
    """What igt doctor says of this machine."""
    done = subprocess.run([IGT, "doctor", "--format=json"], stdout=subprocess.PIPE, check=False)
    return parse_report(done.stdout)


def by_name(rows):
    return {row["name"]: row for row in rows}


def own_calls(report):
    """Less the loading of the program's code, which the CUDA runtime does when it sees fit."""
    return {name: n for name, n in calls(report["api"]).items() if "LibraryLoad" not in name}


def calls(rows):
    return {row["name"]: row["calls"] for row in rows}


def values(row, method=None):
    """The values of a kernel's or a range's metrics. Those from counters must have `method`."""
    for name, metric in row["metrics"].items():
        of_launch = name in ("theoretical_occupancy", "waves")
        assert of_launch or method in (None, metric["method"]), (name, metric)
    return {name: metric["value"] for name, metric in row["metrics"].items()}


def line_of(path, text):
    """The number of the one line of a source that holds that text."""
    [number] = [n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line]
    return number


def own_warnings(report):
    """Less those that other tests cause, by holding the GPU's counters or the driver."""
    of_others = ("in use by another profiler", "counter_buffer_overflows")
    return [each for each in report["warnings"] if not any(text in each for text in of_others)]


def warned(report, text):
    return any(text in warning for warning in report["warnings"])


@dataclass
class Profile:
    status: int
    stdout: str
    stderr: str
    report: dict
    trace: Path


class Igt:
    """igt, run in a folder of its own and with none of the user's settings."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("IGT_", "SUDO_"))}
        self.env["XDG_CONFIG_HOME"] = str(folder / "config")
        self.env["XDG_CACHE_HOME"] = f"{folder}-cache"
        self.outputs = set()

    def _fresh(self, *names):
        """Removes what the last call wrote, which a program that does no work would not replace."""
        for name in self.outputs.intersection(names):
            (self.folder / name).unlink(missing_ok=True)
        self.outputs.update(names)
        return [word for name in names for word in ("-o", name)]

    def _options(self, env, options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        text = {"encoding": "utf-8", "errors": "replace"}
        return {"cwd": self.folder, "env": self.env | (env or {}), **pipes, **text, **options}

    def start(self, *words, env=None, **options):
        return subprocess.Popen([IGT, *map(str, words)], **self._options(env, options))

    def bare(self, *words, env=None, **options):
        """Any command, in the same folder and environment."""
        options = self._options(env, options)
        return subprocess.run(list(map(str, words)), timeout=PATIENCE_SECONDS, **options)

    def run(self, *words, **options):
        return self.bare(IGT, *words, **options)

    def prof(self, *words, status=0, **options):
        """Profiles a program, which must end with `status` unless that is None."""
        done = self.run("prof", *self._fresh("out.json", "out.igt"), *words, **options)
        assert status in (None, done.returncode), f"status {done.returncode}\n{done.stderr}"
        report = parse_report((self.folder / "out.json").read_bytes())
        return Profile(done.returncode, done.stdout, done.stderr, report, self.folder / "out.igt")

    def mem(self, *words, status=None, **options):
        """Checks a program. igt must end with `status`, where that is given."""
        done = self.run("mem", *self._fresh("mem.json"), *words, **options)
        assert status in (None, done.returncode), f"status {done.returncode}\n{done.stderr}"
        report = parse_report((self.folder / "mem.json").read_bytes())
        return Profile(done.returncode, done.stdout, done.stderr, report, None)

    def power(self, *words, status=0, **options):
        done = self.run("power", *self._fresh("power.json"), *words, **options)
        assert done.returncode == status, f"status {done.returncode}\n{done.stderr}"
        report = parse_report((self.folder / "power.json").read_bytes())
        return Profile(done.returncode, done.stdout, done.stderr, report, None)

    def kern(self, *words, status=0, **options):
        done = self.run("kern", "--format=json", *words, **options)
        assert done.returncode == status, f"status {done.returncode}\n{done.stderr}"
        return parse_report(done.stdout)

    def report(self, *words):
        done = self.run("report", "--format=json", *words)
        assert done.returncode == 0, done.stderr
        return parse_report(done.stdout)

    def attach(self, pid, *words):
        done = self.run("attach", pid, "-o", "out.json", "-o", "out.igt", *words)
        assert done.returncode == 0, done.stderr
        report = parse_report((self.folder / "out.json").read_bytes())
        return Profile(done.returncode, done.stdout, done.stderr, report, self.folder / "out.igt")

    def ctl(self, *words):
        done = self.run("ctl", "--format=json", *words)
        assert done.returncode == 0, done.stderr
        return parse_report(done.stdout)

    def diff(self, *words, status=0, **options):
        done = self.run("diff", "--format=json", *words, **options)
        assert done.returncode == status, f"status {done.returncode}\n{done.stderr}{done.stdout}"
        return parse_report(done.stdout)

    def query(self, *words):
        done = self.run("query", "--format=json", *words)
        assert done.returncode == 0, done.stderr
        return parse_report(done.stdout)["rows"]

    def refusal(self, *words):
        """The error of a command that must end with status 2."""
        done = self.run(*words)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr

    def events(self, trace, kind=None):
        events = self.report("--events", trace)["events"]
        return [event for event in events if kind in (None, event["kind"])]
