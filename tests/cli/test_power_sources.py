"""Each source of igt power, on made-up sensors: its files, its units and what it lacks."""

import pytest
from harness import by_name, parse_report, warned
from sensors import put, rows_of

BRIEF = ("--duration=100ms", "--interval=50")


def cards(igt, *words):
    return igt.power(*BRIEF, *words).report["devices"]


def readings(card):
    last = dict(card["samples"][-1])
    return {key: last[key] for key in last.keys() - {"t_ns", "energy_j", "peak_power_w"}}


def test_amd_card_is_read_in_the_kernels_units(igt, host):
    host.amd()
    [card] = cards(igt)
    assert readings(card) == {
        "power_w": 150,
        "power_limit_w": 300,
        "temperature_c": 61,
        "memory_temperature_c": 68.5,
        "sm_clock_mhz": 2400,
        "memory_clock_mhz": 1250,
        "utilization_pct": 97,
        "memory_utilization_pct": 40,
        "memory_used_bytes": 1 << 30,
    }
    assert (card["source"], card["pci_address"]) == ("hwmon", "0000:03:00.0")
    assert card["energy_j"] == pytest.approx(150 * card["measured_ns"] / 1e9, abs=0.001)
    assert (card["mean_power_w"], card["energy_source"]) == (150, "integrated")
    assert list(card["absent"]) == ["throttle"]
    assert "throttled_ns" not in card


def test_newer_amd_card_has_power1_input(igt, host):
    host.amd(power1_average=None, power1_input=42_500_000)
    assert cards(igt)[0]["mean_power_w"] == 42.5


def test_apu_says_that_its_power_includes_the_cpu(igt, host):
    host.amd(in1_label="vddnb")
    assert warned(igt.power(*BRIEF).report, "its power is that of the APU, with its CPU")


def test_intel_card_gets_its_power_from_its_energy_counter(host, recording):
    hwmon = host.xe()
    run = recording()
    for joules in (3, 5):
        put(hwmon, {"energy1_input": 5_000_000_000 + joules * 1_000_000})
        run.wait_for_energy(joules)
    [card] = run.finish()["devices"]
    assert (card["integrated_energy_j"], card["counter_energy_j"]) == (5, 5)
    assert card["mean_power_w"] == pytest.approx(5e9 / card["measured_ns"], abs=0.001)
    assert (card["peak_temperature_c"], card["peak_memory_temperature_c"]) == (55, 58)
    assert (card["power_limit_w"], card["mean_sm_clock_mhz"]) == (190, 2050)
    [cause] = card["throttling"]
    assert (cause["cause"], cause["method"]) == ("power_cap", "sampled")


def test_counter_that_never_moves_gives_no_power_and_not_zero(igt, host):
    host.xe()
    report = igt.power(*BRIEF).report
    assert {"energy_j", "mean_power_w", "counter_energy_j"}.isdisjoint(report["devices"][0])
    assert "power_w" not in report["devices"][0]["samples"][-1]


def test_i915_has_its_clock_and_reasons_beside_the_card(igt, host):
    files = {"gt_act_freq_mhz": 1450, "gt/gt0/throttle_reason_thermal": 1}
    host.drm({"name": "i915", "temp1_input": 52_000, "power1_max": 0}, card=files)
    [card] = cards(igt)
    assert readings(card) == {"temperature_c": 52, "sm_clock_mhz": 1450, "throttle": ["thermal"]}
    assert card["absent"]["power_limit_w"] == "it is switched off"


def test_jetson_adds_rails_that_do_not_feed_each_other(igt, host):
    host.tegra()
    host.ina3221(
        40, ("VDD_GPU_SOC", 20_000, 500), ("VDD_CPU_CV", 20_000, 100), ("VIN_SYS_5V0", 5000, 800)
    )
    host.ina3221(41, ("NC", 0, 0), ("VDDQ_VDD2_1V8AO", 5000, 200))
    [card] = cards(igt)
    assert readings(card) == {
        "power_w": 16,
        "temperature_c": 48.25,
        "sm_clock_mhz": 624.75,
        "utilization_pct": 87.5,
        "throttle": ["thermal"],
        "rails_w": {"VDD_GPU_SOC": 10, "VDD_CPU_CV": 2, "VIN_SYS_5V0": 4, "VDDQ_VDD2_1V8AO": 1},
    }
    assert (card["name"], card["source"]) == ("NVIDIA Jetson AGX Orin", "jetson")


def test_jetson_with_a_total_rail_counts_it_alone(igt, host):
    host.ina3221(40, ("VDD_IN", 5000, 1400), ("VDD_CPU_GPU_CV", 5000, 600), ("VDD_SOC", 5000, 300))
    [row] = rows_of(igt.run("power", "--duration=1ms", "--format=csv").stdout)
    assert (row["power_w"], row["rail_VDD_CPU_GPU_CV_w"]) == ("7", "3")


def test_jetpack_4_has_its_rails_under_iio(igt, host):
    rails = [("POM_5V_IN", 5000, 1200), ("POM_5V_GPU", 5000, 400), ("POM_5V_CPU", 5000, 200)]
    folder = host.sysfs / "bus/i2c/drivers/ina3221x/6-0040/iio:device0"
    for i, (label, millivolts, milliamperes) in enumerate(rails):
        put(folder, {f"rail_name_{i}": label, f"in_voltage{i}_input": millivolts})
        put(folder, {f"in_current{i}_input": milliamperes})
    [row] = rows_of(igt.run("power", "--duration=1ms", "--format=csv").stdout)
    assert (row["power_w"], row["rail_POM_5V_GPU_w"], row["rail_POM_5V_CPU_w"]) == ("6", "2", "1")


@pytest.mark.parametrize("second_reads", [0, None])
def test_first_die_of_an_mi250_has_the_power_of_both(igt, host, second_reads):
    for microwatts in (480_000_000, second_reads):
        device = host.amd(power1_average=microwatts).parent.parent
        put(device, {"vendor": "0x1002", "device": "0x740c"})
    report = igt.power(*BRIEF).report
    first, second = report["devices"]
    assert (first["mean_power_w"], first["power_of"]) == (480, "the card, with both its dies")
    assert warned(report, "with both its dies")
    assert "energy_j" not in second
    assert "the first die's reading covers both" in second["absent"]["power_w"]
    assert second["peak_temperature_c"] == 61


def test_ina3221_of_another_board_is_no_gpu(igt, host):
    host.ina3221(40, ("fan", 12_000, 100))
    assert igt.run("power", *BRIEF).returncode == 2


def test_nvml_gives_each_reading(igt, host):
    host.nvidia()
    [card] = cards(igt)
    assert readings(card) == {
        "power_w": 200,
        "power_limit_w": 700,
        "temperature_c": 45,
        "memory_temperature_c": 50,
        "sm_clock_mhz": 1980,
        "memory_clock_mhz": 3201,
        "utilization_pct": 90,
        "memory_utilization_pct": 30,
        "memory_used_bytes": 5 << 30,
        "throttle": [],  # being idle is no throttling
    }
    assert (card["throttled_ns"], card["throttling"]) == (0, [])


def test_older_nvidia_card_has_less(igt, host):
    host.nvidia(instant_mw=None, memory_temperature=0)
    [card] = cards(igt)
    assert card["mean_power_w"] == 123
    assert card["absent"] == {"memory_temperature_c": "NVML says: Not Supported"}


def test_load_in_step_with_the_sensor_does_not_fool_the_energy(igt, host):
    host.nvidia(instant_mw=600_000, history_mw=100_000, history_high_mw=600_000)
    [card] = igt.power("--duration=2").report["devices"]
    assert card["mean_power_w"] == pytest.approx(200, rel=0.1)
    assert (card["peak_power_w"], card["power_resolution_ns"]) == (600, 20_000_000)
    assert "estimated" not in card


def test_card_with_no_history_is_measured_by_its_energy_counter(igt, host):
    host.nvidia(instant_mw=900_000, last_second_mw=700_000, counted_mw=540_000, limit_mw=1_000_000)
    [card] = igt.power("--duration=3.5").report["devices"]
    assert card["mean_power_w"] == pytest.approx(540, rel=0.03)
    assert card["energy_j"] == pytest.approx(540 * card["duration_ns"] / 1e9, rel=0.03)
    assert list(card["estimated"]) == ["peak_power_w"]
    [card] = igt.power("--duration=1").report["devices"]
    assert card["mean_power_w"] == pytest.approx(540, rel=0.1)
    assert "every 100 ms" in card["estimated"]["energy_j"]


@pytest.mark.parametrize(
    ("answers", "watts", "reason"),
    [({"last_second_mw": 540_000}, 540, "last second"), ({}, 600, "single moments")],
)
def test_card_with_no_counter_either_is_said_to_be_estimated(igt, host, answers, watts, reason):
    host.nvidia(instant_mw=600_000, **answers)
    report = igt.power(*BRIEF).report
    [card] = report["devices"]
    assert (card["mean_power_w"], reason in card["estimated"]["mean_power_w"]) == (watts, True)
    assert warned(report, "its energy and power are estimated")


def test_amds_power_of_a_moment_is_said_to_be_estimated(igt, host):
    host.amd()
    host.amd(power1_average=None, power1_input=42_500_000)
    assert ["estimated" in card for card in cards(igt)] == [False, True]


@pytest.mark.parametrize(
    ("bits", "causes"),
    [
        (0x4 | 0x20, ["power_cap", "thermal"]),
        (0x8, ["hardware_slowdown"]),
        (0x8 | 0x40, ["hardware_thermal"]),
        (0x8 | 0x80, ["power_brake"]),
        (0x2 | 0x10, ["sync_boost", "clock_setting"]),
    ],
)
def test_throttled_time_is_given_by_cause(igt, host, bits, causes):
    host.nvidia(reasons=bits, sm_clock=1400)
    [card] = cards(igt)
    assert [(each["cause"], each["min_sm_clock_mhz"]) for each in card["throttling"]] == [
        (cause, 1400) for cause in causes
    ]
    assert card["throttled_ns"] == card["throttling"][0]["time_ns"] <= card["duration_ns"]


def test_cards_own_counters_come_before_samples_and_the_report_says_so(igt, host):
    host.nvidia(history_mw=200_000, counted_mw=300_000, capped_ns=250_000_000)
    report = igt.power("--duration=10").report
    [card] = report["devices"]
    assert (card["energy_source"], card["energy_j"]) == ("counter", card["counter_energy_j"])
    assert card["mean_power_w"] == pytest.approx(300, rel=0.05)
    assert warned(report, "The report uses the counter")
    [cause] = card["throttling"]
    assert (cause["method"], cause["time_pct"]) == ("exact", pytest.approx(25, rel=0.05))


def test_brief_recording_does_not_use_the_counter(igt, host):
    host.nvidia(history_mw=200_000, counted_mw=300_000)
    [card] = cards(igt)
    assert (card["energy_source"], card["mean_power_w"]) == ("integrated", 200)


def test_mig_slice_names_its_card(igt, host):
    host.nvidia()
    host.nvidia(slices=1, use=None)
    put(host.nvml / "100", {"uuid": "MIG-77770000-1111-2222-3333-444444444444"})
    report = igt.power(*BRIEF, "--device=MIG-77770000-1111-2222-3333-444444444444").report
    [card] = report["devices"]
    assert (card["index"], card["absent"]["utilization_pct"][-9:]) == (1, "under MIG")
    assert warned(report, "with all its MIG slices")


@pytest.mark.parametrize(
    ("choice", "indices"),
    [
        ("2", [2]),
        ("2,0", [0, 2]),
        ("GPU-abcd1000-1111-2222-3333-444444444444", [1]),
        ("ABCD1", [1]),
        ("0000:03:00.0", [2]),
        ("card0", [2]),
    ],
)
def test_device_is_chosen_by_index_uuid_or_address(igt, host, choice, indices):
    host.nvidia(), host.nvidia(), host.amd()
    assert [card["index"] for card in cards(igt, "--device", choice)] == indices


@pytest.mark.parametrize(("choice", "words"), [("7", "no GPU has"), ("abcd", "fits several")])
def test_wrong_device_is_refused_with_the_choices(igt, host, choice, words):
    host.nvidia(), host.nvidia()
    done = igt.run("power", *BRIEF, "--device", choice)
    assert (done.returncode, words in done.stderr, "GPU-abcd1000" in done.stderr) == (2, True, True)


def test_energy_of_several_cards_is_added(igt, host):
    host.nvidia(), host.amd()
    report = igt.power(*BRIEF).report
    total = sum(card["energy_j"] for card in report["devices"])
    assert report["energy_j"] == pytest.approx(total, abs=0.002)


def test_sysfs_option_names_another_mount(igt, host):
    host.amd()
    moved = host.sysfs.rename(igt.folder / "host [sys]*")
    del igt.env["IGT_SYSFS"]
    assert len(cards(igt, "--sysfs", moved)) == 1
    done = igt.run("power", "--sysfs", "nowhere")
    assert (done.returncode, "'nowhere' is not a folder" in done.stderr) == (2, True)


def test_doctor_lists_the_sensors(igt, host):
    def check():
        return by_name(parse_report(igt.run("doctor", "--format=json").stdout)["checks"])["sensors"]

    del igt.env["IGT_SYSFS"]
    host.nvidia()
    assert (check()["status"], "Made-up NVIDIA card" in check()["finding"]) == ("ok", True)
