"""--list-metrics, for each chip that this machine's CUPTI knows and for none. It needs no GPU."""

import shutil

import pytest
from harness import ROOT, Igt, by_name, parse_report

NO_COUNTERS = {"GV11B"}
SHARED_WITH_THE_CPU = {"GA10B", "GB10B", "GB20B"}  # so they have no device memory to count


def listed(igt, *options, **env):
    done = igt.run("prof", "--list-metrics", "--format=json", *options, env=env)
    assert done.returncode == 0, done.stderr
    return parse_report(done.stdout)


def in_mode(report, mode):
    return {row["name"] for row in report["metrics"] if mode in row["modes"]}


def driver_for_cuda(igt, version):
    """The environment in which the NVIDIA driver is of that version, and has no GPU."""
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    source = f"int cuDriverGetVersion(int* version) {{ *version = {version}; return 0; }}"
    igt.bare("cc", "-shared", "-fPIC", "-o", "libcuda.so.1", "-xc", "-", input=source, check=True)
    return {"LD_LIBRARY_PATH": str(igt.folder)}


@pytest.fixture(scope="module")
def chips(chip_names, tmp_path_factory):
    igt = Igt(tmp_path_factory.mktemp("chips"))
    return {name: listed(igt, "--chip", name) for name in chip_names if name not in NO_COUNTERS}


def test_each_chip_measures_each_metric_but_those_it_is_known_to_lack(igt, chips):
    everything = in_mode(listed(igt, **driver_for_cuda(igt, 13000)), "inject")
    assert {"GV100", "GA100", "GH100"} <= chips.keys()
    for name, report in chips.items():
        lacks = set() if name == "GH100" else {"flop_count_tensor"}
        if name in SHARED_WITH_THE_CPU:
            lacks |= {metric for metric in everything if metric.startswith("dram_")}
        assert report["chip"] == name
        assert everything - in_mode(report, "inject") == lacks, name


def test_each_metric_takes_a_few_passes_on_each_chip(chips):
    for name, report in chips.items():
        passes = {row["name"]: row["passes"] for row in report["metrics"] if row["modes"]}
        free = {metric for metric, count in passes.items() if count == 0}
        assert free == {"theoretical_occupancy", "waves"}, name
        assert max(passes.values()) <= 4, (name, passes)
        assert 2 <= report["default_passes"] <= 16, name


def test_what_each_chip_samples(igt, chips):
    sampled = {name: in_mode(report, "poll") for name, report in chips.items()}
    assert [name for name in sampled if "l2_hit_rate" in sampled[name]] == ["GH100"]
    assert sampled["GV100"] == set()
    somewhere = in_mode(listed(igt, **driver_for_cuda(igt, 13000)), "poll")
    assert set().union(*sampled.values()) == somewhere


def test_each_unit_that_can_limit_a_kernel_is_sampled_on_hopper_and_blackwell(igt, chips):
    units = "issue tensor fp32 fp64 integer sfu dram l2 l1 tex"
    wanted = {f"{unit}_utilization" for unit in units.split()}
    for name in ("GH100", "GB100"):
        assert wanted <= in_mode(chips[name], "poll"), name
    assert "dram_utilization" in in_mode(chips["TU104"], "poll")


def test_cupti_that_crashes_without_a_driver_is_passed_over(igt):
    libraries = list(ROOT.glob(".deps/cupti13.2/targets/*/lib/libcupti.so.13"))
    if not libraries or shutil.which("nvidia-smi"):
        pytest.skip("it takes CUPTI 13.2 from scripts/install-deps --cuda, and no driver")
    assert "gld_efficiency" in in_mode(listed(igt, "--cupti", libraries[0]), "inject")
    done = igt.run("prof", "--list-metrics", "--chip=GH100", "--cupti", libraries[0])
    assert done.returncode == 125
    assert "does not work without NVIDIA's driver" in done.stderr


def test_with_no_gpu_the_list_is_for_no_chip(igt):
    report = listed(igt, **driver_for_cuda(igt, 13000))
    assert "chip" not in report
    assert report["chip_absent_because"] in ("there is no NVIDIA GPU", "no CUPTI was found")
    metrics = by_name(report["metrics"])
    assert metrics["achieved_occupancy"]["modes"] == ["poll", "inject"]
    assert metrics["achieved_occupancy"]["aliases"] == ["occupancy"]
    assert metrics["gld_efficiency"]["modes"] == ["inject"]
    assert [row for row in report["metrics"] if "passes" in row or "formula" in row] == []


def test_with_no_cupti_only_what_needs_a_chip_is_refused(igt):
    env = driver_for_cuda(igt, 11080)  # older than any CUPTI that igt takes
    report = listed(igt, **env)
    assert report["chip_absent_because"] == "no CUPTI was found"
    assert "gld_efficiency" in in_mode(report, "inject")
    for option in ("--chip=GH100", "--metrics=dram__bytes_read.sum"):
        done = igt.run("prof", "--list-metrics", option, env=env)
        assert (done.returncode, done.stdout) == (125, "")
        assert "no CUPTI was found" in done.stderr


def test_chip_that_is_named_and_has_no_counters_is_refused(igt, chip_names):
    if "GV11B" not in chip_names:
        pytest.skip("this CUPTI does not name GV11B")
    done = igt.run("prof", "--list-metrics", "--chip", "GV11B")
    assert done.returncode == 125
    assert "names GV11B and has no counters for it" in done.stderr


@pytest.mark.usefixtures("chip_names")
def test_chosen_metrics_are_listed_alone_with_their_passes_together(igt):
    report = listed(igt, "--chip=GH100", "--metrics=occupancy,gld_efficiency")
    assert by_name(report["metrics"]).keys() == {"achieved_occupancy", "gld_efficiency"}
    assert max(row["passes"] for row in report["metrics"]) <= report["passes"]
    assert report["passes"] < report["default_passes"]


def test_cupti_12_offers_what_13_does(igt, chips):
    libraries = list(ROOT.glob(".deps/cupti12/targets/*/lib/libcupti.so.12"))
    if not libraries:
        pytest.skip("scripts/install-deps --cuda has not fetched CUPTI 12")
    for name in ("GA100", "GH100"):
        report = listed(igt, "--chip", name, "--cupti", libraries[0])
        for mode in ("poll", "inject"):
            assert in_mode(report, mode) == in_mode(chips[name], mode), (name, mode)


@pytest.mark.usefixtures("chip_names")
def test_raw_names_follow_igts_own_with_their_unit_and_passes(igt):
    names = r"launch__grid_size,regex:dram__bytes_(read|write)\.sum"
    rows = listed(igt, "--chip", "gh100", "--metrics", names)["metrics"][-3:]
    assert {row["name"]: (row["unit"], row["passes"]) for row in rows} == {
        "launch__grid_size": ("blocks", 0),
        "dram__bytes_read.sum": ("bytes", 1),
        "dram__bytes_write.sum": ("bytes", 1),
    }
