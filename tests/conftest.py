import signal
import subprocess

import pytest

pytest.register_assert_rewrite("harness")

from harness import Igt  # noqa: E402
from sanitizers import no_sanitizer_report, sanitizer_runtime  # noqa: E402, F401


def pytest_configure():
    """nohup and a shell's background jobs ignore these, and so would every program under test."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def igt(tmp_path):
    return Igt(tmp_path)


@pytest.fixture
def running(igt):
    """Starts a program with no igt, and waits for its first line, which is its pid."""
    started = []

    def start(*words, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(list(map(str, words)), env=igt.env, **pipes, **options))
        assert int(started[-1].stdout.readline()) == started[-1].pid
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
