"""The live curves, as a terminal emulator shows them."""

import functools
import os
import signal

import pytest
from sensors import put


@pytest.fixture
def terminal(in_terminal):
    return functools.partial(in_terminal, "power", "--interval=100")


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
