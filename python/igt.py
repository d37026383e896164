"""Ranges for igt prof. Without igt they do nothing, and need nothing installed.

with igt.range("load"):
    batch = next(loader)

@igt.range("step")
def step(batch): ...
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os

__all__ = ["begin", "end", "export", "is_recording", "range"]


def _load() -> ctypes.PyDLL | None:
    """The C API of the igt that runs this program. A range is too brief to give up the GIL for."""
    if os.name != "posix":
        return None
    # Not os.environ: igt answers getenv even where the environment was cleared.
    getenv = ctypes.PyDLL(None).getenv
    getenv.restype = ctypes.c_char_p
    collector = os.fsdecode(getenv(b"IGT_SESSION_COLLECTOR") or b"")
    if not collector:
        return None
    folder = os.path.dirname(os.path.dirname(os.path.realpath(collector)))
    try:
        return ctypes.PyDLL(os.path.join(folder, "libigt-api.so.1"), use_errno=True)
    except OSError:
        return None


_api = _load()


def is_recording() -> bool:
    """Whether igt started this program."""
    return _api is not None


def begin(name: str) -> None:
    """Opens a range on this thread. Ranges nest."""
    if _api is not None:
        _api.igt_prof_begin(str(name).encode(errors="replace"))


def end() -> None:
    """Closes this thread's innermost range."""
    if _api is not None:
        _api.igt_prof_end()


class range(contextlib.ContextDecorator):
    """A range around a block or a function."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        begin(self.name)

    def __exit__(self, *_: object) -> None:
        end()


def export(path: str | os.PathLike[str]) -> bool:
    """Writes the summary so far. False without igt prof; raises OSError where it cannot write."""
    if _api is None:
        return False
    if _api.igt_prof_export(os.fsencode(path)) == 0:
        return True
    code = ctypes.get_errno()
    if code == errno.ENOTCONN:
        return False
    raise OSError(code, os.strerror(code), os.fspath(path))
