import contextlib
import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import (
    BUILD,
    PATIENCE_SECONDS,
    Igt,
    Profile,
    by_name,
    have_done,
    machine,
    parse_report,
    wait_until,
)
from sanitizers import skip_where_cupti_loads
from sensors import Machine, Recording
from terminal import Terminal


class Background:
    """An igt prof in a process group of its own, whose program the test talks to by pipes."""

    def __init__(self, igt, words, options):
        self.igt = igt
        self.trace = igt.folder / "out.igt"
        options = {"stdin": subprocess.PIPE, "start_new_session": True} | options
        self.process = igt.start("prof", "-o", "out.json", "-o", self.trace, *words, **options)
        self.pid = self.process.pid

    def read_line(self):
        return self.process.stdout.readline().rstrip("\n")

    def ready(self):
        """Waits for the step 'ready', and returns the pid of the process that reached it."""
        return int(self.read_line())

    def go_on(self):
        """Ends the step 'wait'."""
        self.process.stdin.write("\n")
        self.process.stdin.flush()

    def do(self, words):
        """Has the step 'serve' take those steps."""
        have_done(self.process, words)

    def wait_until_saved(self, kernels):
        def saved():
            done = self.igt.run("report", "--format=json", self.trace)
            return (
                done.returncode == 0 and parse_report(done.stdout)["totals"]["kernels"] >= kernels
            )

        wait_until(saved)

    def finish_on_a_full_disk(self, kernels):
        """Leaves little room once that many kernels are saved, and ends the step 'wait'."""
        self.wait_until_saved(kernels)
        limit = self.trace.stat().st_size + 20_000
        resource.prlimit(self.pid, resource.RLIMIT_FSIZE, (limit, limit))
        self.go_on()
        return self.finish()

    def finish(self):
        """Waits for igt, and only then closes the program's input."""
        status = self.process.wait(PATIENCE_SECONDS)
        stdout, stderr = self.process.communicate(timeout=PATIENCE_SECONDS)
        report = parse_report((self.igt.folder / "out.json").read_bytes())
        return Profile(status, stdout, stderr, report, self.trace)


@pytest.fixture
def background(igt):
    started = []

    def start(*words, **options):
        started.append(Background(igt, words, options))
        return started[-1]

    yield start
    for each in started:
        if each.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(each.pid, signal.SIGKILL)
        with each.process:
            pass


@pytest.fixture
def host(igt):
    """A machine with made-up sensors."""
    return Machine(igt)


@pytest.fixture
def recording(igt):
    with contextlib.ExitStack() as stack:

        def start(*words, **options):
            started = Recording(igt, words, options)
            stack.enter_context(started.process)
            stack.callback(started.process.kill)
            started.next_row()
            return started

        yield start


@pytest.fixture
def layers():
    if by_name(machine()["checks"])["opencl"]["status"] != "ok":
        pytest.skip("this OpenCL loader has no layers")


@pytest.fixture(params=["layer", "preload"])
def hook(request):
    if request.param == "layer":
        request.getfixturevalue("layers")
    return f"--opencl-hook={request.param}"


@pytest.fixture(scope="session")
def chip_names(tmp_path_factory):
    """Those that CUPTI knows, as igt lists them for a wrong one."""
    skip_where_cupti_loads()
    igt = Igt(tmp_path_factory.mktemp("chip_names"))
    error = igt.run("prof", "--list-metrics", "--chip", "none").stderr
    if any(text in error for text in ("no CUPTI was found", "built without", "CUDA 12.6")):
        pytest.skip(error)
    assert "It knows:" in error
    return error.split("It knows:")[1].split()


@pytest.fixture
def as_nobody(igt):
    """Runs a copy of igt that another user can reach."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        for part in ("bin/igt", "bin/igt-prof", "lib/igt/libigt-collect.so"):
            (folder / part).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(BUILD / part, folder / part)
        options = {"user": "nobody", "cwd": folder, "env": {"XDG_CONFIG_HOME": name}}
        yield lambda *words: igt.bare(folder / "bin/igt", *words, **options)


@pytest.fixture
def in_terminal(igt):
    started = []

    def start(*words, columns=80, rows=30):
        started.append(Terminal(igt, words, columns, rows))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()
        os.close(each.near)
