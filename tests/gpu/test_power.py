"""igt power and igt prof --power on a real card, with its settings as they are."""

import importlib.util
import shutil
import sys

import pytest
from harness import ROOT, by_name, warned

SCRIPT = (sys.executable, ROOT / "tests" / "gpu" / "programs" / "torch_cases.py")

pytestmark = pytest.mark.alone
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


def products_in(rows):
    return max(rows, key=lambda row: row.get("throttled_ns", row.get("mean_ns")))


def skip_unless_capped(card):
    if card["peak_power_w"] < card["power_limit_w"]:
        pytest.skip("the load did not reach this card's power limit")


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs nvidia-smi")
@pytest.mark.quick
def test_readings_agree_with_nvidia_smi(igt):
    card = igt.power("--duration=1", "--device=0").report["devices"][0]
    fields = "name,uuid,pci.bus_id,enforced.power.limit,clocks.max.sm,clocks.mem,memory.total,"
    fields += "memory.used,temperature.gpu,power.draw.instant"
    done = igt.bare(
        "nvidia-smi", "--id=0", f"--query-gpu={fields}", "--format=csv,noheader,nounits"
    )
    name, uuid, bus, *numbers = done.stdout.strip().split(", ")
    limit, top_clock, memory_clock, total, used, temperature, power = map(float, numbers)
    last = card["samples"][-1]
    assert (card["name"], card["uuid"], card["source"]) == (name, uuid, "nvml")
    assert bus.lower().endswith(card["pci_address"])
    assert (last["power_limit_w"], card["max_sm_clock_mhz"]) == (limit, top_clock)
    assert last["memory_clock_mhz"] == memory_clock
    assert card["memory_bytes"] / 2**20 == pytest.approx(total, abs=1)
    assert last["memory_used_bytes"] / 2**20 == pytest.approx(used, abs=16)
    assert last["temperature_c"] == pytest.approx(temperature, abs=3)
    assert last["power_w"] == pytest.approx(power, rel=0.5)  # it may just be coming to rest
    assert (len(card["samples"]), card["samples_with_gaps"]) == (5, 0)
    assert card["measured_ns"] == pytest.approx(card["duration_ns"], rel=1e-4)


@needs_torch
def test_a_heavy_load_is_shown_throttled(igt):
    [card] = igt.power("--device=0", *SCRIPT, "heavy_then_light").report["devices"]
    skip_unless_capped(card)
    [cause] = card["throttling"]
    assert (cause["cause"], cause["method"]) == ("power_cap", "exact")
    assert 1.5e9 < cause["time_ns"] <= card["duration_ns"]
    assert cause["min_sm_clock_mhz"] < 0.95 * card["max_sm_clock_mhz"]
    assert card["integrated_energy_j"] == pytest.approx(card["counter_energy_j"], rel=0.05)


@needs_torch
def test_energy_and_throttling_are_joined_to_kernels_and_ranges(igt):
    uuid = igt.power("--duration=1ms", "--device=0").report["devices"][0]["uuid"]
    profile = igt.prof("--power", *SCRIPT, "heavy_then_light", env={"CUDA_VISIBLE_DEVICES": uuid})
    report = profile.report
    [card] = report["power"]
    assert (card["device"], report["warnings"]) == (report["devices"][0]["id"], [])
    ranges = by_name(report["range_energy"])
    assert ranges["heavy"]["mean_power_w"] > ranges["light"]["mean_power_w"] > card["idle_power_w"]
    assert ranges["heavy"]["mixed_pct"] < 5
    assert (
        0.5
        < sum(row.get("total_energy_j", 0) for row in report["kernel_energy"]) / card["energy_j"]
        < 1
    )
    assert igt.report(profile.trace)["kernel_energy"] == report["kernel_energy"]
    skip_unless_capped(card)
    products = products_in(report["throttled_kernels"])
    assert products["causes"] == ["power_cap"]
    assert products["throttled_calls"] > 5 * products["unthrottled_calls"] > 0
    assert products["throttled_sm_clock_mhz"] < products["unthrottled_sm_clock_mhz"]
    assert products["slowdown_pct"] > 2


@needs_torch
def test_clocks_explain_the_spread_between_zeros_and_noise(igt):
    report = igt.prof("--power", "--repeat=3", *SCRIPT, "zeros_every_other_run").report
    skip_unless_capped(report["power"][0])
    assert products_in(report["repeats"])["explained_by_clock_pct"] > 70
    assert warned(report, "Clocks explain the spread")


def test_opencl_finds_its_card_by_uuid(igt):
    (igt.folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    words = ("--power", "gaussian_demo", "--backend=opencl", "--iterations=300")
    report = igt.prof(*words, env={"OCL_ICD_VENDORS": f"{igt.folder}/"}).report
    [card] = report["power"]
    assert card["device"] == report["devices"][0]["id"]
    assert report["kernel_energy"][0]["mean_power_w"] > 1.5 * card["idle_power_w"]
