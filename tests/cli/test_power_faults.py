"""igt power with no sensor, and with one that fails while it records."""

import signal

import pytest
from harness import warned
from sensors import put, rows_of


def in_gap(row):
    return row["power_w"] == ""


def recovered(row):
    return row["power_w"] != ""


@pytest.mark.parametrize("program", [[], ["touch", "ran"]])
def test_no_sensor_is_status_2_with_what_was_tried(igt, host, program):
    old = put(igt.folder, {"old.csv": "kept"}) / "old.csv"
    done = igt.run("power", "--duration=1", "-o", old, *program)
    assert (done.returncode, done.stdout) == (2, "")
    for source in ("NVML", f"{host.sysfs}/class/drm/card*/device/hwmon", "INA3221"):
        assert source in done.stderr
    assert (old.read_text(), (igt.folder / "ran").exists()) == ("kept\n", False)


def test_driver_that_is_not_loaded_is_named(igt, host):
    assert "Driver Not Loaded" in igt.run("power", env={"STAND_IN_NVML": ""}).stderr


def test_card_that_cannot_be_opened_is_named_and_the_rest_keep_their_indices(igt, host):
    host.nvidia(error="!15"), host.nvidia()
    report = igt.power("--duration=1ms").report
    assert [card["index"] for card in report["devices"]] == [1]
    assert warned(report, "Left out NVIDIA's card 0")


def test_reading_that_a_card_lacks_is_an_empty_cell(igt, host):
    host.amd(power1_average=None, temp3_input=None)
    done = igt.run("power", "--duration=1ms", "--format=csv")
    [row] = rows_of(done.stdout)
    empty = {"power_w", "peak_power_w", "energy_j", "memory_temperature_c", "throttle"}
    assert {key for key, cell in row.items() if not cell} == empty
    assert "power, memory temperature, throttle reasons (its driver has no file" in done.stderr


@pytest.mark.parametrize(
    "garbage",
    [
        b"",
        b"N/A\n",
        b"12abc\n",
        b"1.5\n",
        b"\xff\xfe\0",
        b"9" * 400,
        b"-5000000\n",
        b"9" * 18,
        b"4294967295\n",
        None,
    ],
    ids=lambda garbage: repr(garbage)[:12],
)
def test_garbled_file_leaves_a_gap_and_one_warning(host, recording, garbage):
    hwmon = host.amd()
    run = recording()
    put(hwmon, {"power1_average": garbage})
    assert run.next_row(in_gap)["temperature_c"] == "61"
    run.next_row(in_gap)
    put(hwmon, {"power1_average": 150_000_000})
    run.next_row(recovered)
    report = run.finish()
    [card] = report["devices"]
    assert sum("has a gap" in warning for warning in report["warnings"]) == 1
    assert card["samples_with_gaps"] >= 2
    assert (card["mean_power_w"], card["peak_power_w"]) == (150, 150)
    assert card["measured_ns"] < card["duration_ns"]


def test_counter_that_wraps_leaves_a_gap(host, recording):
    hwmon = host.xe(energy1_input=2**32 - 2_000_000)
    run = recording()
    put(hwmon, {"energy1_input": 2**32 - 1_000_000})
    run.wait_for_energy(1)
    put(hwmon, {"energy1_input": 500_000})
    run.next_row(), run.next_row(), run.next_row()
    put(hwmon, {"energy1_input": 2_500_000})
    run.wait_for_energy(3)
    report = run.finish()
    assert warned(report, "its energy counter wrapped or was reset")
    assert (report["energy_j"], "counter_energy_j" in report["devices"][0]) == (3, False)


def test_sleeping_card_is_left_asleep(host, recording):
    device = host.amd().parent.parent
    run = recording()
    put(device, {"power/runtime_status": "suspended"})
    assert run.next_row(in_gap)["temperature_c"] == ""
    put(device, {"power/runtime_status": "active"})
    run.next_row(recovered)
    assert warned(run.finish(), "it is asleep")


def test_card_that_vanishes_is_found_again_under_another_number(igt, host, recording):
    hwmon = host.amd()
    host.amd(power1_average=80_000_000)
    run = recording()
    away = hwmon.rename(igt.folder / "away")
    run.next_row(lambda row: row["device"] == "0" and not row["temperature_c"])
    assert run.next_row(lambda row: row["device"] == "1")["power_w"] == "80"
    away.rename(hwmon.with_name("hwmon9"))
    run.next_row(lambda row: row["device"] == "0" and recovered(row))
    assert warned(run.finish(), "vanished")


def test_nvidia_card_that_falls_off_the_bus_leaves_a_gap(host, recording):
    card = host.nvidia(history_mw=200_000)
    run = recording()
    put(card, {"error": "!15"})
    run.next_row(in_gap)
    put(card, {"error": None})
    run.next_row(recovered)
    assert warned(run.finish(), "fallen off the bus")


def test_driver_that_hangs_does_not_hang_igt(igt, host):
    card = host.nvidia()
    script = f"sleep 0.3; touch {card}/hang; sleep 0.3; exit 3"
    report = igt.power("--interval=20", "sh", "-c", script, status=3).report
    assert warned(report, "A driver stopped answering")
    assert report["devices"][0]["mean_power_w"] == 200


def test_time_in_which_igt_was_stopped_is_not_guessed(igt, host, recording):
    host.amd()
    run = recording()
    run.process.send_signal(signal.SIGSTOP)
    igt.bare("sleep", "1.5")
    run.process.send_signal(signal.SIGCONT)
    run.next_row(), run.next_row()
    report = run.finish()
    [card] = report["devices"]
    assert card["duration_ns"] - card["measured_ns"] > 0.9e9
    assert warned(report, "could not be taken in time")
    assert warned(report, "in which power is known")
