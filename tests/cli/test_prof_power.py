"""igt prof --power, with OpenCL on the CPU beside a made-up card."""

import pytest
from harness import ROOT, by_name, steps, warned
from sensors import put

SPIN = "spin=200000000"
JOINED = ("--power", "--power-device=0")


def test_energy_goes_to_kernels_and_ranges_and_the_trace_gives_it_again(igt, host):
    host.amd()
    profile = igt.prof(*JOINED, *steps(f"alpha=1 sleep=600 begin=step {SPIN} end sleep=600"))
    report = profile.report
    [card] = report["power"]
    assert (card["mean_power_w"], card["idle_power_w"]) == (150, 150)
    spin, seconds = (
        by_name(report["kernel_energy"])["spin"],
        by_name(report["kernels"])["spin"]["total_ns"] / 1e9,
    )
    assert spin["total_energy_j"] == pytest.approx(150 * seconds, rel=0.01)
    assert (spin["method"], spin["energy_j"]) == ("estimated", pytest.approx(0, abs=0.01))
    step = by_name(report["range_energy"])["step"]
    assert step["total_energy_j"] == pytest.approx(spin["total_energy_j"], rel=0.01)
    assert "under 5%" in by_name(report["kernel_energy"])["alpha"]["absent_because"]
    assert "throttled_kernels" not in report
    again = igt.report(profile.trace)
    assert (again["power"], again["kernel_energy"]) == (report["power"], report["kernel_energy"])


def test_curves_are_in_the_trace(igt, host):
    host.nvidia(reasons=4)
    trace = igt.prof(*JOINED, *steps("alpha=1 sleep=300")).trace
    points = igt.report("--curves", "--top=0", trace)["curves"]
    expected = {"power": 200, "temperature": 45, "sm_clock": 1980, "throttled_power_cap": 1}
    assert expected.items() <= {point["name"]: point["value"] for point in points}.items()


def test_throttled_launches_are_set_against_the_others(igt, host, background):
    card = host.nvidia()
    pause = "sleep=500 ready wait sleep=500"
    run = background(*JOINED, *steps(f"spin=50000000 {pause} {SPIN} {SPIN} sleep=300"))
    run.ready()
    put(card, {"reasons": 4, "sm_clock": 990})
    run.go_on()
    profile = run.finish()
    [row] = profile.report["throttled_kernels"]
    assert (row["name"], row["throttled_calls"], row["unthrottled_calls"]) == ("spin", 2, 1)
    assert (row["throttled_sm_clock_mhz"], row["unthrottled_sm_clock_mhz"]) == (990, 1980)
    free, *slow = (event["duration_ns"] for event in igt.events(profile.trace, "kernel"))
    assert row["slowdown_pct"] == pytest.approx(100 * (sum(slow) / 2 / free - 1), abs=0.1)
    assert row["causes"] == ["power_cap"]


@pytest.mark.parametrize(("slow_clock", "explained"), [(250, True), (1980, False)])
def test_repeat_says_when_clocks_explain_the_spread(igt, host, slow_clock, explained):
    card = host.nvidia()
    script = f"""
        if rm slow 2>/dev/null; then mhz={slow_clock} n=8; else touch slow; mhz=1980 n=1; fi
        echo $mhz >fresh; mv fresh {card}/sm_clock
        exec {steps("")[0]} sleep=200 spin=${{n}}0000000 sleep=200"""
    report = igt.prof(*JOINED, "--repeat=4", "sh", "-c", script).report
    row = by_name(report["repeats"])["spin"]
    assert (row["min_sm_clock_mhz"], row["max_sm_clock_mhz"]) == (slow_clock, 1980)
    assert warned(report, "Clocks explain the spread") == explained


def test_card_that_is_not_known_to_be_the_programs_gets_curves_and_no_kernels(igt, host):
    host.nvidia()
    report = igt.prof("--power", *steps(SPIN)).report
    assert [card["name"] for card in report["power"]] == ["Made-up NVIDIA card"]
    assert (report["kernel_energy"], warned(report, "--power-device")) == ([], True)


def test_no_sensor_still_gives_the_times(igt, host):
    report = igt.prof("--power", *steps("alpha=2")).report
    assert (report["totals"]["kernels"], "power" in report) == (2, False)
    assert warned(report, "No power was recorded: no GPU sensor was found. Tried: NVML")


def test_wrong_card_is_refused_before_the_program_runs(igt, host):
    host.amd()
    done = igt.run("prof", "--power-device=5", "touch", "ran")
    assert (done.returncode, "Choose from: 0" in done.stderr) == (125, True)
    assert not (igt.folder / "ran").exists()


def test_part_of_the_work_is_not_charged_with_all_the_energy(igt, host):
    host.amd()
    report = igt.prof(*JOINED, "--trace=clEnqueueNDRangeKernel", *steps(SPIN)).report
    assert ("kernel_energy" in report, report["power"][0]["mean_power_w"]) == (False, 150)
    assert warned(report, "There is no energy by kernel or range, since")


def test_counters_are_off_unless_they_are_asked_for(igt, host):
    host.amd()
    plain = igt.prof(*JOINED, *steps("alpha=1")).report
    assert "counters" not in plain
    assert igt.prof(*JOINED, "--mode=poll", *steps("alpha=1")).report["counters"]["asked"] == "poll"


def test_energy_survives_a_crash(igt, host):
    host.amd()
    report = igt.prof(*JOINED, *steps(f"{SPIN} sleep=300 crash"), status=139).report
    assert by_name(report["kernel_energy"])["spin"]["mean_power_w"] == 150


def test_throttling_on_an_h200_is_joined_to_its_kernel_and_advised_on(igt):
    report = igt.report(ROOT / "tests" / "data" / "power-throttled.igt")
    [products] = report["throttled_kernels"]
    assert (products["throttled_calls"], products["unthrottled_calls"]) == (1444, 106)
    assert (round(products["slowdown_pct"]), products["causes"]) == (16, ["power_cap"])
    [advice] = [row for row in report["advice"] if row["rule"] == "throttled"]
    assert advice["saving_ns"] == pytest.approx(products["lost_ns"], rel=1e-3)
    ranges = by_name(report["range_energy"])
    assert [round(ranges[name]["mean_power_w"]) for name in ("heavy", "light")] == [702, 130]


def test_card_with_no_history_gives_its_counters_power_and_the_trace_keeps_the_reason(igt, host):
    host.nvidia(instant_mw=900_000, counted_mw=540_000)
    profile = igt.prof(*JOINED, *steps("alpha=1 sleep=3300"))
    [card] = profile.report["power"]
    assert card["mean_power_w"] == pytest.approx(540, rel=0.03)
    assert list(card["estimated"]) == ["peak_power_w"]
    assert igt.report(profile.trace)["power"] == [card]
