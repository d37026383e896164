"""When igt power samples, what it writes, and how it treats a program."""

import os
import signal
import statistics

import pytest
from harness import IGT, PATIENCE_SECONDS, parse_report, warned
from sensors import rows_of


@pytest.fixture(autouse=True)
def card(host):
    return host.amd()


def test_rows_keep_to_their_deadlines(igt):
    done = igt.run("power", "--duration", "3", "--interval", "200", "--output", "power.csv")
    rows = rows_of((igt.folder / "power.csv").read_text())
    late_ns = [int(row["t_ns"]) - i * 200_000_000 for i, row in enumerate(rows, 1)]
    assert (done.returncode, len(rows), min(late_ns) >= 0) == (0, 15, True)
    assert statistics.median(late_ns) < 100_000_000
    assert "15 samples in 3." in done.stdout


@pytest.mark.parametrize(
    ("duration", "interval", "rows", "interval_ns"),
    [
        ("0.6", None, 3, 200_000_000),
        ("500ms", "0.25s", 2, 250_000_000),
        ("0.5", "300", 2, 300_000_000),
        ("0.005min", "1h", 1, 3600 * 10**9),
    ],
)
def test_times_take_units(igt, duration, interval, rows, interval_ns):
    words = ["--duration", duration, *(["--interval", interval] if interval else [])]
    report = igt.power(*words).report
    assert len(report["devices"][0]["samples"]) == rows
    assert report["run"]["interval_ns"] == interval_ns


@pytest.mark.parametrize("option", ["--interval", "--duration"])
@pytest.mark.parametrize("value", ["0", "-5", "0ms", "-1s", "soon", "", "nan", "1e99"])
def test_time_that_is_not_above_zero_is_refused(igt, option, value):
    done = igt.run("power", option, value, "-o", "power.csv")
    assert (done.returncode, option in done.stderr) == (2, True)
    assert not (igt.folder / "power.csv").exists()


def test_interval_finer_than_the_sensor_is_said_to_be(igt, host):
    host.nvidia(history_mw=200_000)
    finer = "its power changes every 20 ms and its other readings every 100 ms"
    assert warned(igt.power("--duration=50ms", "--interval=50").report, finer)
    assert not warned(igt.power("--duration=50ms", "--interval=100").report, "finer")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_ends_the_recording_with_its_summary(recording, ending):
    run = recording()
    report = run.finish(ending)
    in_csv = [int(row["t_ns"]) for row in rows_of(run.csv.read_text())]
    assert in_csv == [row["t_ns"] for row in report["devices"][0]["samples"]]
    assert "150.0W" in run.stdout


def test_kill_leaves_whole_rows(recording):
    run = recording("--interval=1")
    seen = run.rows()
    run.process.kill()
    run.process.wait()
    rows = rows_of(run.csv.read_text())
    assert rows[: len(seen)] == seen
    assert {(row["power_w"], row["throttle"]) for row in rows} == {("150", "")}


def test_reader_that_has_had_enough_ends_it(igt):
    done = igt.bare(
        "bash", "-c", f"set -o pipefail; {IGT} power --interval=5 --format=csv | head -3"
    )
    assert (done.returncode, len(rows_of(done.stdout))) == (0, 2)


def test_json_on_standard_output_is_all_that_is_there(igt):
    report = parse_report(igt.run("power", "--duration=1ms", "--format=json").stdout)
    assert report["devices"][0]["samples"][0]["power_w"] == 150


def test_name_stays_text_in_csv(igt, host):
    host.nvidia(name='=cmd|"a",b\x1b[2J')
    done = igt.run("power", "--duration=1ms", "--format=csv", "--device=0")
    assert rows_of(done.stdout)[0]["name"].startswith('\'=cmd|"a",b')
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize(
    ("output", "words"), [("a.igt", "igt prof --power"), ("no/a.csv", "no/a.csv")]
)
def test_bad_output_is_refused_before_the_program_runs(igt, output, words):
    done = igt.run("power", "-o", output, "touch", "ran")
    assert (done.returncode, words in done.stderr) == (2, True)
    assert not (igt.folder / "ran").exists()


def test_full_disk_is_an_error_and_the_summary_still_comes(igt):
    os.symlink("/dev/full", igt.folder / "full.csv")
    done = igt.run("power", "--duration=1ms", "-o", "full.csv")
    assert (done.returncode, "No space left" in done.stderr) == (2, True)
    assert "150.0W" in done.stdout


def test_program_keeps_its_input_output_and_status(igt):
    script = "cat; echo said >&2; sleep 0.3; exit 7"
    done = igt.power("sh", "-c", script, status=7, input="typed\n")
    assert (done.stdout, done.stderr.splitlines()[0]) == ("typed\n", "said")
    run = done.report["run"]
    assert (run["argv"], run["exit_status"]) == (["sh", "-c", script], 7)
    assert done.report["energy_j"] > 0.3 * 150


def test_program_inherits_nothing_of_igts(igt):
    probe = (
        "sh",
        "-c",
        "env | grep -v ^_= | sort; ls /proc/$$/fd; exec grep ^Sig[BI] /proc/self/status",
    )
    watched = igt.run("power", "-o", "a.csv", "--prometheus=0", *probe)
    assert watched.stdout == igt.bare(*probe).stdout


def test_program_runs_on_after_the_duration(igt):
    done = igt.power("--duration=100ms", "sh", "-c", "sleep 1.5; echo done")
    assert (done.stdout, len(done.report["devices"][0]["samples"])) == ("done\n", 1)


def test_program_that_is_killed_still_gets_its_report(igt):
    assert igt.power("sh", "-c", "sleep 0.1; kill -9 $$", status=137).report["energy_j"] > 0


def test_program_that_is_not_found_is_127(igt):
    assert igt.run("power", "no-such-program").returncode == 127


def test_termination_is_passed_to_the_program(recording):
    run = recording("sleep", "1000")
    run.process.terminate()
    assert run.process.wait(PATIENCE_SECONDS) == 128 + signal.SIGTERM
    assert parse_report(run.json.read_bytes())["run"]["exit_status"] == 143
