"""The three ways to tell igt mem of a custom allocator."""

import pytest
from findings import brief, functions
from harness import program, warned


@pytest.fixture
def cases():
    return program("opencl_mem_cases")


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("block_used_well", []),
        ("block_overrun", [("out_of_bounds_memset", 0, 100)]),
        ("block_used_late", [("use_after_free", 8, 100)]),
        ("block_freed_twice", [("double_free", 0, 100)]),
        ("nvtx_overrun", [("out_of_bounds_memset", 0, 100)]),
    ],
)
def test_blocks(igt, cases, case, expected):
    bare = igt.bare(cases, case)
    if "no case is called" in bare.stderr:
        pytest.skip("these NVTX headers have no memory annotations")
    assert bare.returncode == 0
    report = igt.mem("--leak-check=full", cases, case).report
    assert [brief(error) for error in report["errors"]] == expected
    assert all(functions(error["allocation"]["stack"])[0] == case for error in report["errors"])
    assert (report["leaks"], [each["bytes"] for each in report["cached"]]) == ([], [1 << 16])


def test_a_block_can_leak(igt, cases):
    [leak] = igt.mem(cases, "block_leak").report["leaks"]
    assert (leak["bytes"], leak["memory"]) == (100, "block")


def test_the_api_does_nothing_under_prof(igt, cases):
    igt.prof(cases, "block_freed_twice")


def test_named_in_the_settings_file(igt, cases):
    assert igt.mem(cases, "named_overrun").report["errors"] == []
    (igt.folder / "igt.toml").write_text("""[mem]
allocator = [
  "pool_get(_, size) pool_put(_, pointer, size)",
  "pool_take(&pointer, size) pool_drop(pointer)",
]""")
    run = igt.mem(cases, "named_overrun", "named_leak", status=1)
    assert run.stdout == "0 bytes out\n"
    assert [brief(error) for error in run.report["errors"]] == [("out_of_bounds_memset", 0, 100)]
    assert [(leak["bytes"], functions(leak["stack"])[0]) for leak in run.report["leaks"]] == [
        (300, "named_leak")
    ]
    assert run.report["warnings"] == []


def test_an_allocator_that_is_never_called(igt, cases):
    report = igt.mem("--allocator", "take(size) drop(pointer)", cases, "reach_a_peak").report
    assert warned(report, "No call of the allocator 'take(size) drop(pointer)'")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("get(size)", "a function is missing"),
        ("get(_) put(pointer)", "has no size"),
        ("get(size) put(_)", "has no pointer"),
        ("get(size, size) put(pointer)", "'size' is out of place"),
        ("a::get(size) put(pointer)", "nm -D"),
        ("get(size) put(pointer) more(_)", "more than two"),
        ("get(_, _, _, _, _, _, size) put(pointer)", "over 6"),
    ],
)
def test_a_wrong_name_is_refused(igt, text, cause):
    done = igt.run("mem", "--allocator", text, "true")
    assert done.returncode == 125
    assert cause in done.stderr
