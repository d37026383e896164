"""The live curves, as a terminal emulator shows them."""

import fcntl
import os
import pty
import select
import signal
import struct
import termios

import pytest
from harness import wait_until
from sensors import put

pyte = pytest.importorskip("pyte")


class Terminal:
    def __init__(self, igt, words, columns, rows):
        self.near, far = pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        ends = {"stdin": far, "stdout": far, "stderr": far}
        self.process = igt.start("power", "--interval=100", *words, env={"TERM": "xterm"}, **ends)
        os.close(far)

    def text(self):
        try:
            while select.select([self.near], [], [], 0)[0]:
                # pyte 0.8.0 takes the reset of the scrolling region for no change.
                data = os.read(self.near, 1 << 16)
                self.stream.feed(data.replace(b"\033[r", b"\033[1;%dr" % self.screen.lines))
        except OSError:  # how a terminal says that it was closed
            pass
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, words):
        wait_until(lambda: words in self.text())

    def final_text(self):
        wait_until(lambda: self.text() is not None and self.process.poll() is not None)
        return self.text()


@pytest.fixture
def terminal(igt):
    started = []

    def start(*words, columns=80, rows=30):
        started.append(Terminal(igt, words, columns, rows))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()
        os.close(each.near)


def test_curves_follow_the_card_and_the_summary_comes_below_them(host, terminal):
    card = host.nvidia()
    shown = terminal()
    shown.wait_for("200.0W")
    put(card, {"instant_mw": 700_000, "sm_clock": 990, "reasons": 4})
    shown.wait_for("▄▄")
    shown.wait_for("power_cap")
    shown.process.send_signal(signal.SIGINT)
    curves, summary = shown.final_text().split("==igt==")[-2:]
    assert curves.count("GPU 0 (Made-up NVIDIA card)") == 1
    [clock] = [line for line in curves.splitlines() if "Clock" in line]
    assert ("990MHz" in clock, "█▄" in clock, clock.endswith("1980MHz")) == (True, True, True)
    assert ("Energy" in summary, "power_cap" in summary) == (True, True)


def test_program_scrolls_above_the_curves(host, terminal):
    host.nvidia()
    shown = terminal("sh", "-c", "read go; seq 100; read go")
    shown.wait_for("Clock")
    os.write(shown.near, b"\n")
    shown.wait_for("99\n100\n")
    above, below = shown.text().split("GPU 0")
    numbers = above.split()
    assert numbers == [str(n) for n in range(101 - len(numbers), 101)]
    assert "Clock" in below
    os.write(shown.near, b"\n")
    assert "exit status 0" in shown.final_text()
    assert shown.screen.margins in (None, (0, 29))


@pytest.mark.parametrize(("columns", "rows"), [(20, 5), (45, 3), (200, 6)])
def test_small_terminal_is_not_overrun(host, terminal, columns, rows):
    host.nvidia(), host.nvidia()
    shown = terminal(columns=columns, rows=rows)
    shown.wait_for(" 1s")
    assert shown.text().count("GPU 0") == shown.text().count("GPU 1") == 1


def test_no_live_draws_nothing(host, terminal):
    host.nvidia()
    text = terminal("--no-live", "--duration=0.3").final_text()
    assert (text.startswith("==igt=="), "█" in text) == (True, False)
