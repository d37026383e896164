"""--live: the busiest kernels of the last second."""

import re
import signal

from harness import program, steps


def test_without_a_terminal_each_second_gets_a_table(igt):
    profile = igt.prof("--live", program("opencl_starved"), 130)
    assert "\033" not in profile.stderr
    tables = [part for part in profile.stderr.split(" s, ") if part.startswith("recording")]
    rows = re.findall(r"^ +[\d.]+% +(\d+) .* (alpha|beta)$", tables[-2], re.MULTILINE)
    counts = {name: int(count) for count, name in rows}
    assert 5 < counts["beta"] <= 34  # a round takes 30 ms or more
    assert abs(counts["alpha"] - 2 * counts["beta"]) <= 2
    assert int(re.search(r"(\d+)% busy", tables[-2])[1]) < 50


def test_the_table_stays_below_the_program_and_gives_way_to_the_summary(in_terminal):
    work = "spin=20000000 " * 2000  # it is ended long before
    terminal = in_terminal("prof", "--live", "--no-save", *steps(f"ready {work}"), rows=24)
    terminal.wait_for("in the last second")
    lines = terminal.text().splitlines()
    assert lines[0].isdigit()
    assert any(line.endswith("spin") for line in lines[-4:])
    assert int(re.search(r"(\d+)% busy", "\n".join(lines))[1]) > 30
    terminal.process.terminate()
    assert "in the last second" not in terminal.final_text()


def test_attach_draws_in_place_and_shows_a_pause(igt, in_terminal, running):
    process = running(program("opencl_busy"))
    terminal = in_terminal("attach", process.pid, "--live", "--no-save")
    terminal.wait_for("alpha")
    igt.ctl(process.pid, "stop")
    terminal.wait_for("paused")
    assert terminal.text().count(" s, ") == 1
    assert "alpha" not in terminal.text()
    terminal.process.send_signal(signal.SIGINT)
    terminal.final_text()
    assert terminal.process.returncode == 0
