"""igt kern's verdicts on launches, and on one build against another."""

import pytest
from harness import KERNELS, ROOT, program, warned
from launch_cases import LAUNCHES

FATBIN = KERNELS / "cuda13-zstd.fatbin"
WORSE = KERNELS / "cuda13-worse.fatbin"
TRACE = ROOT / "tests" / "data" / "format-1.igt"


def rules(report, severity="error"):
    return [each["rule"] for each in report["problems"] if each["severity"] == severity]


def write_ptx(path, shared_bytes):
    bodies = (f".entry {name}() {{ .shared .b8 a[{n}]; ret; }}" for name, n in shared_bytes.items())
    path.write_text(".version 8.0 .target sm_80 " + "\n".join(bodies))
    return path


@pytest.mark.parametrize("launch", LAUNCHES, ids=str)
def test_each_rule_starts_at_its_limit(igt, launch):
    report = igt.kern(*launch.words(), status=1 if launch.rule else 0)
    assert rules(report) == ([launch.rule] if launch.rule else [])
    assert [row["verdict"] == "fails" for row in report["launches"]] == [bool(launch.rule)]


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("cuda13-sm_90.cubin --kernel=dynamic_only --block=64", "no-dynamic-shared"),
        ("cuda13-sm_90.cubin --kernel=spilling --block=1024", "spills"),
        ("cuda13-sm_90.cubin --kernel=<10000> --block=32", "low-occupancy"),
        ("cuda13-sm_90.cubin --kernel=plain --cluster=16", "cluster-not-portable"),
        ("cuda13.ptx --kernel=hungry --block=1024", "registers-unknown"),
    ],
)
def test_what_may_still_run_is_a_warning(igt, line, rule):
    assert rules(igt.kern(*line.split(), cwd=KERNELS), "warning") == [rule]


def test_a_problem_says_what_to_change(igt):
    done = igt.run("kern", FATBIN, "--kernel=hungry", "--block=32x32", "--arch=sm_90")
    assert done.returncode == 1
    assert "Use at most 768, or bring it down to 64 registers" in done.stdout


def test_top_hides_no_error(igt):
    report = igt.kern(FATBIN, "--arch=sm_90", "--block=2048", "--top=1", status=1)
    assert (len(report["launches"]), rules(report).count("too-many-threads")) == (1, 14)


@pytest.mark.parametrize(
    ("file", "device", "code"),
    [
        ("cuda13-zstd.fatbin", "RTX4090", ("sm_80", "cubin")),
        ("cuda13-zstd.fatbin", "h100", ("sm_90", "cubin")),
        ("cuda13-zstd.fatbin", "10.3", ("sm_100f", "cubin")),
        ("cuda13-zstd.fatbin", "sm_120", ("sm_90", "ptx")),
        ("cuda13-zstd.fatbin", "t4", None),
        ("cuda13-zstd.fatbin", "orin", None),
        ("cuda13-zstd.fatbin", "gfx90a", None),
        ("cuda12-lz4.fatbin", "sm_52", ("sm_50", "cubin")),
        ("cuda12-lz4.fatbin", "nano", ("sm_50", "ptx")),
        ("cuda12-lz4.fatbin", "b200", ("sm_50", "ptx")),
        ("amd.bundle", "gfx1100", ("gfx1100", "amdgpu")),
        ("amd.bundle", "MI250X", ("gfx90a", "amdgpu")),
        ("amd.bundle", "gfx1101", None),
    ],
)
def test_a_device_gets_the_code_that_its_driver_would_choose(igt, file, device, code):
    report = igt.kern(KERNELS / file, "--kernel=plain", "--device", device, status=0 if code else 1)
    assert [(row["arch"], row["format"]) for row in report["kernels"]] == [code] * bool(code)
    assert rules(report) == ["no-code-for-device"] * (not code)


@pytest.mark.parametrize(
    ("model", "arch"),
    [
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", "sm_120"),
        ("rtxpro6000", "sm_120"),
        ("NVIDIA RTX 6000 Ada Generation", "sm_89"),
        ("rtx6000ada", "sm_89"),
        ("Quadro RTX 6000", "sm_75"),
        ("RTX A5000", "sm_86"),
        ("rtxa6000", "sm_86"),
        ("NVIDIA A10G", "sm_86"),
        ("NVIDIA A100-SXM4-80GB", "sm_80"),
        ("L20", "sm_89"),
        ("l40s", "sm_89"),
        ("GeForce RTX 4060 Ti", "sm_89"),
        ("GH200 480GB", "sm_90"),
        ("Jetson Orin Nano", "sm_87"),
        ("10.7", "sm_107"),
    ],
)
def test_a_model_is_known_however_it_is_written(igt, model, arch):
    words = ("--kernel=plain", "--block=64", "--device", model)
    [launch] = igt.kern(KERNELS / "cuda12-lz4.fatbin", *words)["launches"]
    assert (launch["device"], launch["verdict"]) == (arch, "ok")


def test_each_fatbin_needs_its_own_code_but_cubins_are_alternatives(igt):
    report = igt.kern(FATBIN, WORSE, "--kernel=plain", "--device=a100", status=1)
    assert [(p["rule"], p["origin"]) for p in report["problems"]] == [
        ("no-code-for-device", str(WORSE))
    ]
    assert rules(igt.kern(*KERNELS.glob("*.cubin"), "--kernel=plain", "--device=t4,h100")) == []


def test_a_planned_launch_is_checked_on_each_kernel_of_its_name(igt):
    (igt.folder / "both").write_bytes(FATBIN.read_bytes() + WORSE.read_bytes())
    (igt.folder / "a.toml").write_text('[[launch]]\nkernel = "hungry"\nblock = 768')
    report = igt.kern("both", "--launches=a.toml", "--device=h100", status=1)
    assert [row["verdict"] for row in report["launches"]] == ["fails", "ok"]


def test_text_tells_a_problem_of_many_kernels_once(igt):
    file = write_ptx(igt.folder / "a.ptx", {f"k{i}": 4 for i in range(50)})
    text = igt.run("kern", file, "--device=t4").stdout
    assert (text.count("error ["), "49 more kernels" in text) == (1, True)
    assert len(rules(igt.kern(file, "--device=t4", status=1))) == 50


def test_limits_are_those_of_each_device(igt):
    words = ("--kernel=plain", "--dynamic-shared=120K", "--shared-opt-in", "--device=a100,a10")
    report = igt.kern(FATBIN, *words, status=1)
    assert {row["device"]: row["verdict"] for row in report["launches"]} == {
        "sm_80": "ok",
        "sm_86": "fails",
    }
    amd = (KERNELS / "gfx90a.hsaco", "--kernel=dynamic_only")
    assert rules(igt.kern(*amd, "--block=256", "--dynamic-shared=64K")) == []
    report = igt.kern(*amd, "--block=257", "--dynamic-shared=65537", status=1)
    assert rules(report) == ["launch-bounds", "shared-over-limit"]


def test_a_file_of_launches_has_defaults_and_short_names(igt):
    (igt.folder / "all.toml").write_text(
        'device = "h100"\nblock = [16, 16]\n'
        '[[launch]]\nkernel = "tiled"\ndynamic_shared = "10K"\n'
        '[[launch]]\nkernel = "image::tiled<10000>"\ndynamic_shared = 10240\nshared_opt_in = true\n'
        '[[launch]]\nkernel = "hungry"\nblock = 1024\ndevice = [8.0, "t4"]\n'
    )
    report = igt.kern(FATBIN, "--launches=all.toml", status=1)
    assert [(p["place"], p["arch"], p["rule"]) for p in report["problems"]] == [
        ("all.toml:3", "sm_90", "shared-needs-opt-in"),
        ("all.toml:10", "sm_80", "too-many-registers"),
        ("all.toml:10", "sm_75", "no-code-for-device"),
    ]
    assert [row["verdict"] for row in report["launches"]] == ["fails"] * 3 + ["ok"] * 2
    report = igt.kern(FATBIN, "--launches=all.toml", "--arch=sm_80", status=1)
    assert {row["device"] for row in report["launches"]} == {"sm_80"}
    assert warned(report, "takes the place of the devices")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no launch"),
        ("[\x05a]\n", "all.toml:1"),
        ("café = 1", "saw 'é'"),
        ("[[launch]\n", "all.toml:1"),
        ("[[launch]]\nblock = 1", "all.toml:1: the launch names no kernel"),
        ('[[launch]]\nkernel = "hungri"', "Did you mean hungry?"),
        ('[[launch]]\nkernel = "plain"\nblocks = 4', "all.toml:3: blocks"),
        ('[[launch]]\nkernel = "plain"\nblock = "1,024"', "not one to three sizes"),
        ('[[launch]]\nkernel = "plain"\nblock = -1', "all.toml:3: block"),
        ('[[launch]]\nkernel = "plain"\ndevice = "voodoo"', "not an architecture"),
        pytest.param("#" * (1 << 21), "at most 1024 KiB", id="large"),
    ],
)
def test_a_bad_file_of_launches_is_explained(igt, text, message):
    (igt.folder / "all.toml").write_text(text)
    done = igt.run("kern", FATBIN, "--launches=all.toml")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_launches_that_failed_on_a_real_gpu_fail_and_no_others(igt):
    report = igt.kern(program("cuda_cases"), "--launches", TRACE, status=1)
    assert {(row["verdict"], "error" in row) for row in report["launches"]} == {
        ("fails", True),
        ("ok", False),
    }
    assert sorted(rules(report)) == ["shared-over-limit", "too-many-threads", "too-many-threads"]


def test_failed_launches_are_explained_even_without_their_code(igt):
    report = igt.kern(FATBIN, "--launches", TRACE, status=1)
    assert len(rules(report)) == 3
    assert warned(report, "that the binary does not have")


def test_a_new_trace_is_checked_against_code_for_another_device(igt):
    demo = ("gaussian_demo", "--backend", "opencl", "--size", 256, "--iterations", 2)
    trace = igt.prof(*demo, "--fault", "bad-launch").trace
    write_ptx(igt.folder / "a.ptx", {"blur_naive": 4})
    launches = igt.kern("a.ptx", "--launches", trace, "--device=a100", status=1)["launches"]
    assert [(row["block"], row["calls"], row["verdict"]) for row in launches] == [
        ([128, 128, 1], 2, "fails"),
        ([16, 16, 1], 2, "ok"),
    ]


def test_a_cut_trace_does_not_pass(igt):
    trace = igt.prof("gaussian_demo", "--backend", "opencl", "--size", 256, "--iterations", 2).trace
    write_ptx(igt.folder / "a.ptx", {"blur_naive": 4})
    words = ("a.ptx", "--launches", trace, "--device=a100")
    assert igt.kern(*words)["complete"]
    trace.write_bytes(trace.read_bytes()[:-10])
    assert not igt.kern(*words, status=2)["complete"]


def test_a_relocatable_kernel_that_calls_others_gets_no_occupancy_and_no_pass(igt):
    report = igt.kern(
        KERNELS / "cuda13-relocatable.fatbin", "--block=128", "--kernel=^plain|^recursive"
    )
    verdicts = {row["name"]: row["verdict"] for row in report["launches"]}
    assert (verdicts["plain"], verdicts["recursive"]) == ("ok", "unsure")
    has_occupancy = {row["name"]: "occupancy_pct" in row for row in report["launches"]}
    assert (has_occupancy["plain"], has_occupancy["recursive"]) == (True, False)


def test_a_worse_build_fails_and_a_better_one_passes(igt):
    report = igt.kern(WORSE, "--baseline", FATBIN, "--arch=sm_90", status=1)
    assert rules(report) == ["worse-registers", "worse-occupancy", "worse-spills"]
    assert report["changes"][0] == {
        "name": "hungry",
        "change": "worse",
        "arch": "sm_90",
        "measure": "registers",
        "before": 78,
        "after": 98,
    }
    back = igt.kern(FATBIN, "--baseline", WORSE)
    assert {row["change"] for row in back["changes"]} == {"better", "added"}
    assert igt.kern(FATBIN, "--baseline", FATBIN)["changes"] == []


@pytest.mark.parametrize(
    ("gate", "errors"), [("none", []), ("shared", []), ("stack", ["worse-stack"])]
)
def test_fail_on_chooses_the_gates(igt, gate, errors):
    report = igt.kern(WORSE, "--baseline", FATBIN, "--fail-on", gate, status=len(errors))
    assert rules(report) == errors


@pytest.mark.parametrize("pair", [("amd.bundle", "cuda13-zstd.fatbin"), ("cuda13.ptx",) * 2])
def test_a_gate_that_compares_nothing_is_refused(igt, pair):
    done = igt.run("kern", pair[0], "--baseline", pair[1], cwd=KERNELS)
    assert done.returncode == 2
    assert "--fail-on none" in done.stderr


def test_a_worse_kernel_cannot_hide_behind_its_namesake(igt):
    (igt.folder / "old").write_bytes(FATBIN.read_bytes() + WORSE.read_bytes())
    (igt.folder / "new").write_bytes(WORSE.read_bytes() * 2)
    report = igt.kern("new", "--baseline=old", "--kernel=hungry", status=1)
    assert rules(report) == ["worse-registers", "worse-occupancy"]


@pytest.mark.parametrize(
    ("old", "new", "paired"),
    [
        ("_Z4bluri", "_Z4blurl", True),
        ("_ZN3cub17CUB_300001_SM_9004sortEv", "_ZN3cub21CUB_300104_SM_800_9004sortEv", True),
        ("_ZN3cub8CUB_FAST4sortEv", "_ZN3cub8CUB_SLOW4sortEv", False),
        ("_Z4blurILi1EEvv", "_Z4blurILi2EEvv", False),
    ],
)
def test_a_kernel_is_paired_across_new_parameters_and_a_new_cub(igt, old, new, paired):
    write_ptx(igt.folder / "old", {old: 4, "same": 4})
    write_ptx(igt.folder / "new", {new: 8, "same": 4})
    report = igt.kern("new", "--baseline=old", "--fail-on=shared", status=int(paired))
    changes = [row["change"] for row in report["changes"]]
    assert changes == (["worse"] if paired else ["added", "removed"])
