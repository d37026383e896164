"""What igt kern reads from each kind of binary. tests/programs/kern_cases.* are the sources."""

import csv
import io
import shutil
import struct
import zlib

import pytest
from harness import KERNELS, ROOT, by_name, program, warned, write_script

CUBIN = KERNELS / "cuda13-sm_90.cubin"
FATBIN = KERNELS / "cuda13-zstd.fatbin"
TILED = "void image::tiled<1000>(float*)"


def has(row, **fields):
    assert {key: row.get(key) for key in fields} == fields


def column(report, key):
    return [row.get(key) for row in report["kernels"]]


@pytest.mark.parametrize(
    ("file", "archs"),
    [
        ("cuda12-sm_75.cubin", ["sm_75"]),
        ("cuda12-lz4.fatbin", ["sm_50", "sm_90a"]),
        ("cuda13-sm_90.cubin", ["sm_90"]),
        ("cuda13-zstd.fatbin", ["sm_80", "sm_90", "sm_100f"]),
        ("cuda13-relocatable.fatbin", ["sm_90"]),
        ("cuda13.ptx", ["sm_90"]),
    ],
)
def test_each_nvidia_format_gives_what_the_source_declares(igt, file, archs):
    shutil.copy(KERNELS / file, igt.folder / "misnamed.txt")
    report = igt.kern("--binary", "misnamed.txt")
    assert (report["complete"], report["totals"]["archs"]) == (True, archs)
    for arch in archs:
        kernels = by_name(row for row in report["kernels"] if row["arch"] == arch)
        has(kernels[TILED], mangled="_ZN5image5tiledILi1000EEEvPf", shared_bytes=4000, barriers=1)
        has(kernels["plain"], shared_bytes=0, barriers=0, parameter_bytes=24)
        places = [(each["offset_bytes"], each["bytes"]) for each in kernels["plain"]["parameters"]]
        assert places == [(0, 8), (8, 4), (12, 1), (16, 8)]
        has(kernels["bounded"], bound_threads=128, max_threads=128, module_constant_bytes=256)
        has(kernels["many_barriers"], barriers=16)
        has(kernels["stack_array"], **{"local_bytes" if "ptx" in file else "stack_bytes": 400})
        if arch != "sm_50":
            has(kernels["large_parameter"], parameter_bytes=8008)
        if arch not in ("sm_50", "sm_75", "sm_80"):
            has(kernels["paired"], cluster=[2, 1, 1])
            has(kernels["small_clusters"], bound_cluster_blocks=4)


def test_figures_are_those_of_ptxas_and_nvdisasm(igt):
    kernels = by_name(igt.kern(CUBIN)["kernels"])
    has(kernels["hungry"], registers=78, instructions=232, max_threads=768, spill_store_bytes=0)
    has(kernels["spilling"], registers=64, stack_bytes=96, spill_store_bytes=200)
    has(kernels[TILED], reserved_shared_bytes=1024, constant_bytes=536)


def test_occupancy_names_its_limit_and_the_next_step(igt):
    [row] = igt.kern(CUBIN, "--kernel=hungry", "--block=256")["kernels"]
    has(row, blocks_per_sm=3, warps_per_sm=24, occupancy_pct=37.5, limited_by="registers")
    has(row, registers_to_save=14, shared_bytes_to_save=0, next_occupancy_pct=50)
    [row] = igt.kern(CUBIN, "--kernel=<10000>", "--block=128")["kernels"]
    has(row, blocks_per_sm=5, limited_by="shared_memory", best_block_threads=1024)
    has(row, registers_to_save=0, shared_bytes_to_save=40_000 - (228 // 6 - 1) * 1024)
    [row] = igt.kern(CUBIN, "--kernel=hungry")["kernels"]
    has(row, block_threads=768, registers_to_save=6, next_block_threads=896)


def test_what_a_binary_does_not_say_is_absent(igt):
    [ptx] = igt.kern(KERNELS / "cuda13.ptx", "--kernel=^spilling")["kernels"]
    has(ptx, registers=None, stack_bytes=None, spill_store_bytes=None, occupancy_pct=None)
    old = igt.kern(KERNELS / "cuda12-sm_75.cubin")
    has(by_name(old["kernels"])["spilling"], spill_store_bytes=None)
    has(by_name(old["kernels"])["recursive"], stack_bytes=None, stack_unbounded=True)
    assert ("spilling", "possible-spills") in [(p["kernel"], p["rule"]) for p in old["problems"]]


def test_relocatable_and_intermediate_code_are_said_to_be_so(igt):
    report = igt.kern(KERNELS / "cuda13-relocatable.fatbin")
    assert set(column(report, "relocatable")) == {True}
    assert warned(report, "leave out the functions that it calls")
    assert warned(report, "link-time optimisation")


def test_linked_code_counts_the_functions_that_a_kernel_calls(igt):
    kernels = by_name(igt.kern(program("kern_cases.linked"))["kernels"])
    # Of 300 live values, 64 at most are in registers.
    assert kernels["caller"]["spill_store_bytes"] >= (300 - 64) * 4
    assert kernels["caller"]["instructions"] > 3 * 300
    has(kernels["recursive"], spill_store_bytes=0)
    has(kernels["static_and_dynamic"], shared_bytes=64)


def zlib_bundle():
    plain = (KERNELS / "amd.bundle").read_bytes()
    packed = zlib.compress(plain)
    return struct.pack("<4sHHIIQ", b"CCOB", 2, 0, 24 + len(packed), len(plain), 0) + packed


@pytest.mark.parametrize("file", ["gfx90a.hsaco", "amd.bundle", "amd-zstd.bundle", "zlib"])
def test_amd_code_is_read(igt, file):
    (igt.folder / "in").write_bytes(
        zlib_bundle() if file == "zlib" else (KERNELS / file).read_bytes()
    )
    report = igt.kern("in", "--arch=gfx90a")
    kernels = by_name(report["kernels"])
    has(kernels["tiled"], shared_bytes=4000, required_block=[64, 2, 1], instructions=12, barriers=1)
    has(kernels["plain"], registers=3, scalar_registers=10, parameter_bytes=12, occupancy_pct=None)
    has(kernels["dynamic_only"], dynamic_shared="yes")
    assert [(p["kernel"], p["rule"]) for p in report["problems"]] == [("spilling", "spills")]


def test_tritons_cache_gives_each_variant_with_its_launch(igt):
    keys = ("arch", "required_block", "dynamic_shared_bytes")
    rows = sorted([row[key] for key in keys] for row in igt.kern(KERNELS / "triton")["kernels"])
    assert rows == [
        ["gfx942", [64, 1, 1], 512],
        ["gfx942", [128, 1, 1], 2048],
        ["sm_90a", [32, 1, 1], 1024],
        ["sm_90a", [64, 1, 1], 4096],
    ]


@pytest.mark.parametrize(
    "command",
    [
        "cp {} out",
        "cp {} a_long_name_for_an_object.o && ar rc out a_long_name_for_an_object.o",
        "cc -shared {} -o out && strip out",
    ],
)
def test_host_code_gives_the_kernels_that_it_embeds(igt, command):
    assert igt.bare("sh", "-c", command.format(program("kern_cases.o"))).returncode == 0
    row = by_name(igt.kern("out")["kernels"])[TILED]
    has(row, shared_bytes=4000, object="a_long_name_for_an_object.o" if " ar " in command else None)


@pytest.mark.parametrize("file", [CUBIN, FATBIN], ids=["cubin", "fatbin"])
def test_code_kept_as_a_programs_data_is_found(igt, file):
    data = ",".join(map(str, file.read_bytes()))
    (igt.folder / "a.c").write_text(f"unsigned char a[] = {{1,{data}}}; int main() {{}}")
    assert igt.bare("cc", "a.c").returncode == 0
    assert column(igt.kern("a.out"), "registers") == column(igt.kern(file), "registers")


def test_a_folder_is_read_once_and_its_other_files_are_passed_over(igt):
    folder = igt.folder / "in" / "deep"
    folder.mkdir(parents=True)
    shutil.copy(CUBIN, folder / "one")
    (folder / "link").symlink_to("one")
    (folder / "loop").symlink_to("..")
    (folder / "notes.txt").write_text("hello")
    assert igt.kern("in")["totals"]["kernels"] == 14


def test_filters_and_order(igt):
    top = igt.kern(FATBIN, "--arch=9.0", "--sort=shared", "--top=2")
    assert (column(top, "shared_bytes"), top["totals"]["kernels"]) == ([40_000, 4000], 14)
    assert column(igt.kern(CUBIN, "--sort=occupancy", "--top=2"), "name") == ["hungry", "spilling"]
    assert column(igt.kern(CUBIN, "--kernel", TILED), "name") == [TILED]
    assert column(igt.kern(FATBIN, "--kernel=ILi1000E", "--arch=sm_80"), "name") == [TILED]


def test_an_architecture_in_the_settings_keeps_its_point(igt):
    (igt.folder / "igt.toml").write_text("[kern]\narch = 10.0\n")
    report = igt.kern(FATBIN)
    assert report["totals"]["archs"] == ["sm_100f"]
    assert warned(report, "--arch is set by IGT_ARCH or by igt.toml")


def test_csv_and_text_have_what_json_has(igt):
    (igt.folder / '=1,"2').symlink_to(CUBIN)
    assert igt.run("kern", '=1,"2', "--kernel=hungry", "-o", "a.csv", "-o", "a.txt").returncode == 0
    row = next(csv.DictReader(io.StringIO((igt.folder / "a.csv").read_text())))
    has(row, section="kernels", name="hungry", registers="78", file="'=1,\"2")
    assert "43.8%: save 6 registers, at block 896  hungry" in (igt.folder / "a.txt").read_text()


def test_the_listing_has_as_many_instructions_as_igt_counts(igt):
    nvdisasm = shutil.which("nvdisasm") or shutil.which(ROOT / ".deps/binary-tools/bin/nvdisasm")
    if not nvdisasm:
        pytest.skip("there is no nvdisasm")
    words = ("--kernel=spilling|static_and", "--disassemble", "--nvdisasm", nvdisasm)
    kernels = igt.kern(FATBIN, *words)["kernels"]
    assert len(kernels) == 6
    for row in kernels:
        assert sum(row["instruction_mix"].values()) == row["instructions"]
        assert ("STL" in row["instruction_mix"]) == (row["spill_store_bytes"] > 0)
        assert any("EXIT" in line for line in row["listing"])


def test_a_failing_nvdisasm_costs_only_the_listing(igt):
    broken = write_script(igt.folder / "nvdisasm", "echo too old >&2; exit 1")
    report = igt.kern(CUBIN, "--disassemble", "--nvdisasm", broken)
    assert (set(column(report, "listing")), report["totals"]["kernels"]) == ({None}, 14)
    assert warned(report, "too old")
