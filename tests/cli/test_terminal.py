"""Text on a terminal: width, colour and Ctrl-C."""

import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import termios
import unicodedata

import pytest
from harness import steps

LONG_NAME = "encoder_" + "layer_" * 40 + "attention"
CHINESE_NAME = "前向传播" * 30


def width_of(text):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


@pytest.fixture
def terminal():
    near, far = pty.openpty()
    with open(near, "r+b", buffering=0) as screen, open(far, "r+b", buffering=0) as device:
        yield screen, device


@pytest.fixture
def shown(igt, terminal):
    """What igt report shows of a trace with long names, on a terminal of some width."""
    trace = igt.prof(*steps(f"begin={LONG_NAME} begin={CHINESE_NAME} alpha=1 end end")).trace
    screen, device = terminal

    def show(columns, **env):
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        env = {"TERM": "xterm", "NO_COLOR": ""} | env
        with igt.start("report", trace, stdout=device, env=env):
            device.close()
            data = b""
            with contextlib.suppress(OSError):  # how a terminal says that it was closed
                while piece := screen.read(4096):
                    data += piece
        return data.decode()

    return show


@pytest.mark.parametrize("columns", [80, 120])
def test_long_and_chinese_names_fit_and_line_up(shown, columns):
    text = shown(columns, NO_COLOR="1")
    assert max(map(width_of, text.splitlines())) <= columns
    assert re.search(r"  encoder_\w+…\w+tion\r", text)
    assert re.search(r"  前向\w+…\w*传播\r", text)
    heading, first, second = text.split("Ranges\r\n")[1].splitlines()[:3]
    assert heading.index("Name") == first.index("encoder") == second.index("前")


def test_narrow_terminal_gives_up_minor_columns_for_names(shown):
    heading, first = shown(80, NO_COLOR="1").split("Ranges\r\n")[1].splitlines()[:2]
    assert heading.split() == ["Time", "Calls", "Avg", "Kernels", "GPU", "time", "Name"]
    assert len(first.split()[-1]) >= 30


def test_terminal_gets_colour(shown):
    assert "\x1b[1mGPU activities" in shown(100)


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colour_can_be_declined(shown, env):
    text = shown(100, **env)
    assert "GPU activities" in text
    assert "\x1b" not in text


def test_pipes_and_json_get_whole_names_and_no_colour(igt):
    profile = igt.prof(*steps(f"begin={LONG_NAME} end"), env={"TERM": "xterm"})
    assert profile.report["ranges"][0]["name"] == LONG_NAME
    assert f"  {LONG_NAME}\n" in profile.stderr
    assert "\x1b" not in profile.stderr


def test_program_reads_the_terminal_and_ctrl_c_gives_a_report(background, terminal):
    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    screen, device = terminal
    run = background(*steps("wait alpha=2 wait wait"), stdin=device, preexec_fn=take_terminal)
    os.write(screen.fileno(), b"\n")
    run.wait_until_saved(kernels=2)
    os.write(screen.fileno(), b"\x03")
    profile = run.finish()
    assert (profile.report["run"]["exit_status"], profile.report["totals"]["kernels"]) == (130, 2)
    assert profile.status == -signal.SIGINT  # which a shell shows as 130, and which ends its loop
