"""Running the tests on a build with sanitizers; see scripts/sanitize."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import IGT

SANITIZER = os.environ.get("IGT_TEST_SANITIZER")

# Most programs under test are not igt's own. They leak, fork, and some are meant to crash.
OPTIONS = "detect_leaks=0:die_after_fork=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0"


def unsanitized(reason, kinds=("address", "thread")):
    """Marks a test that cannot run under a sanitizer."""
    return pytest.mark.skipif(SANITIZER in kinds, reason=f"under a sanitizer: {reason}")


def skip_where_cupti_loads():
    if SANITIZER:
        pytest.skip("under a sanitizer: CUPTI loads its libraries with RTLD_DEEPBIND")


@pytest.fixture(scope="session")
def sanitizer_runtime():
    linked = subprocess.run(["ldd", IGT], capture_output=True, text=True, check=True).stdout
    return ":".join(re.findall(r"=> (\S*lib(?:[at]san|stdc\+\+)\S*)", linked))


@pytest.fixture(autouse=bool(SANITIZER))
def no_sanitizer_report(monkeypatch, sanitizer_runtime):
    """A report fails the test, even one from a process whose ending the test does not look at."""
    # The collector also enters programs that were built without the runtime, which must be first.
    monkeypatch.setenv("LD_PRELOAD", sanitizer_runtime)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)  # some tests act as another user
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
            monkeypatch.setenv(name, f"{OPTIONS}:log_path={folder}/report", prepend=":")
        yield
        reports = [path.read_text(errors="replace") for path in Path(folder).iterdir()]
    assert not reports, reports[0]
