"""Other tools' traces: real ones with totals that were worked out apart from igt, and odd ones."""

import gzip
import json
import shutil

import pytest
from harness import by_name, calls, shared_trace, warned
from made_up import database, event, kernel, save

TOTALS = {
    "two-ranks-0.json.gz": (1154, 606519000, 40, 214067131, 10, [547656000]),
    "two-ranks-1.json.gz": (1104, 651026000, 40, 3362442072, 10, [580050000]),
    "nanoseconds.json.gz": (4350, 468153602, 1600, 512205160, 145, [472454441]),
    "mi250.json.gz": (14, 110881, 2, None, 0, [149042]),
    "resnet50-2021.json.gz": (8772, 591532000, 12, 115607040, 312, [603558000]),
    "vllm-graph.json.gz": (425, 10674517, 9, 27556, 0, [10717708]),
    "nvprof-net.sql": (160, 7296770, 21, 92, 8, [7347329]),
    "nvprof-nccl.nvvp": (24, 622776453, 124, 22192, 172,
                         [153885087, 155547755, 157300741, 157808269]),
    "nsys-saxpy.sqlite": (5, 88573480, 15, 3932160000, 0, [373273080]),
    "nsys-2gpu.sqlite": (3442, 44829522, 904, 110318980178, 22, [962810705, 962890247]),
}  # fmt: skip
ONE, TWO = (json.dumps(kernel(name, start, 2.5)) for name, start in (("one", 10), ("two", 20)))
WHOLE = f'{{"traceEvents": [{ONE}, {TWO}]}}'


@pytest.fixture
def read(igt):
    def report_on(content, name="t.json"):
        (igt.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return igt.report(name)

    return report_on


@pytest.mark.parametrize("name", TOTALS)
def test_totals_are_exact(igt, name):
    report = igt.report(shutil.copy(shared_trace(name), igt.folder / "the name lies.igt"))
    keys = ("kernels", "kernel_ns", "copies", "copy_bytes", "memsets")
    busy = sorted(device["busy_ns"] for device in report["devices"])
    assert (*(report["totals"].get(key) for key in keys), busy) == TOTALS[name]
    assert (report["complete"], "exit_status" in report["run"]) == (True, False)


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("tensorflow1", (38, 698000, 6)),
        ("tensorflow2", (109, 27187502, 5)),
        ("jax-h200", (50, 269826, 50)),
        ("sglang-decode", (555, 9765437, 3)),
        ("mi300-qwen", (1516, 43062042, 1)),
        ("alexnet", (79, 10692000, 16)),
    ],
)
def test_totals_of_other_frameworks_are_exact(igt, name, totals):
    report = igt.report(shared_trace(f"{name}.json.gz"))
    assert tuple(report["totals"][key] for key in ("kernels", "kernel_ns", "copies")) == totals
    assert (report["complete"], len(report["devices"])) == (True, 1)


@pytest.mark.parametrize(
    ("name", "error"), [("rocprofv3.json.gz", "rocprofv3,"), ("jax-mi300.xplane.pb", "XPlane")]
)
def test_real_file_of_another_format_is_named(igt, name, error):
    assert error in igt.refusal("report", shutil.copy(shared_trace(name), igt.folder / "t"))


def test_several_kinds_add_up(igt):
    names = ("two-ranks-0.json.gz", "nvprof-net.sql", "nsys-saxpy.sqlite")
    paths = [shared_trace(name) for name in names]
    assert igt.report(*paths)["totals"]["kernels"] == 1154 + 160 + 5
    events = igt.report("--events", *paths)["events"]
    assert sum(row["kind"] == "kernel" for row in events) == 1154 + 160 + 5


def test_time_shows_by_operator(igt):
    events = [
        event("user_annotation", "forward", 0, 100),
        event("cpu_op", "aten::mm", 10, 20),
        event("cuda_runtime", "cudaLaunchKernel", 12, 5, correlation=1),
        event("cuda_runtime", "cudaLaunchKernel", 50, 5, correlation=2),
        kernel("gemm", 500, 30, correlation=1),
        kernel("relu", 600, 7, correlation=2),
    ]
    ranges = by_name(igt.report(save(igt.folder / "t.json", events[::-1]))["ranges"])
    assert {name: row["kernel_ns"] for name, row in ranges.items()} == {
        "forward": 37_000,
        "aten::mm": 30_000,
    }


def test_nanoseconds_survive_a_calendar_time(igt, read):
    read(
        WHOLE.replace('"ts": 10', '"ts": 1712345678901234.567').replace(
            '"ts": 20', '"ts": 1712345678901240.001'
        )
    )
    assert [row["start_ns"] for row in igt.events("t.json")] == [0, 5434]


@pytest.mark.parametrize(
    ("content", "complete"),
    [
        (f"[{ONE}, {TWO}]", True),
        (f"[{ONE}, {TWO},]", True),
        (f"{ONE}\n{TWO}\n", True),
        ("\ufeff" + WHOLE.replace(", ", ",\r\n"), True),
        (gzip.compress(WHOLE.encode()), True),
        (f"[{ONE}, {TWO},", False),
        (f'{{"traceEvents": [{ONE}, {TWO}, {ONE[:40]}', False),
        (gzip.compress(WHOLE.encode())[:-6], False),
    ],
    ids=["bare", "comma", "lines", "mark", "gzip", "unclosed", "cut", "cut gzip"],
)
def test_files_as_people_have_them_are_read(read, content, complete):
    report = read(content)
    assert (report["totals"]["kernel_ns"], report["complete"]) == (5000, complete)
    assert warned(report, "cut short") != complete


@pytest.mark.parametrize(
    ("raw", "name", "warning"),
    [
        (b"a\xffb", "a\ufffdb", "not UTF-8"),
        (b"a\tb", "a\tb", "control character"),
        (b'say "hi" now', 'say "hi" now', "unescaped quote"),
        (rb"\u8bad\ud83d\ude00\n", "训😀\n", None),
    ],
)
def test_odd_name_is_read_with_a_warning(read, raw, name, warning):
    report = read(WHOLE.encode().replace(b"one", raw))
    assert calls(report["kernels"]) == {name: 1, "two": 1}
    assert warned(report, warning) if warning else report["warnings"] == read(WHOLE)["warnings"]


def test_ids_written_with_a_point_are_the_same(igt):
    save(igt.folder / "t.json", [kernel("k", 1, 2, stream=7.0, device=2.0, correlation=5.0)])
    [found] = igt.events("t.json")
    assert (found["stream"], found["correlation"]) == (7, 5)


def test_event_with_no_time_is_counted(read):
    report = read(json.dumps([kernel("one", 1, 2), event("cpu_op", "op", None, 1)]))
    assert (report["losses"], report["totals"]["kernels"]) == ({"bad_events": 1}, 1)


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (WHOLE.replace('"dur": 2.5', '"dur" 2.5', 1).encode(), f"at byte {WHOLE.index('dur') + 5}"),
        (b'{"traceEvents": [{"args": ' + b"[" * 100_000, "deep"),
        (b'[{"name": "' + b"x" * (17 << 20), "16 MiB"),
        (gzip.compress(b"[" + b" " * (200 << 20)), "400-fold"),
        (b'{"a": 1}', "no traceEvents"),
        (b'{"schema": "igt.mem/1"}', "a report that igt wrote"),
        (b"NVIDIA Tegra Profiler Report \0\1", "nsys export --type sqlite t.json"),
        (WHOLE.encode("utf-16"), "iconv"),
        (b"SQLite format 3\0" + b"\xff" * 500, "damaged"),
        (b'{"rocprofiler-sdk-tool": []}', "rocprofv3"),
        (b'{"a": [{"b": [' + b'"%s",' % (b"x" * 1000) * 17_000 + b"1]}]}", "no traceEvents"),
        (b"\n\x90\x01\x12\x0d/device:GPU:0", "XPlane"),
        (b"table,name,start_ns,Duration\nkernels,k,1,2\n", "without the column duration_ns"),
        (b"plain text", "not a trace"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_the_cause(igt, content, error):
    (igt.folder / "t.json").write_bytes(content)
    assert error in igt.refusal("report", "t.json")


NSYS = "CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (1, 'k');"
KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"


def test_database_with_no_tables_of_events_has_zero_totals(igt):
    totals = igt.report(database(igt.folder / "t.db", NSYS))["totals"]
    assert set(totals.values()) == {0}


def test_database_is_left_as_it_was(igt):
    rows = f"CREATE TABLE {KERNELS}(start, end, demangledName);"
    rows += f"INSERT INTO {KERNELS} VALUES (5, 9, 1);"
    path = database(igt.folder / "a?mode=rw#.db", "PRAGMA journal_mode = WAL;" + NSYS + rows)
    before = path.read_bytes()
    assert igt.report(path)["totals"]["kernel_ns"] == 4
    assert (path.read_bytes(), list(igt.folder.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    "script",
    [
        f"CREATE VIEW {KERNELS} AS WITH RECURSIVE n(start) AS "
        "(SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n",
        f"CREATE TABLE {KERNELS}(start, end AS (length(zeroblob(9999))));"
        f"INSERT INTO {KERNELS} VALUES (1)",
    ],
)
def test_sql_in_a_database_is_not_run(igt, script):
    assert igt.report(database(igt.folder / "t.db", NSYS + script))["totals"]["kernels"] == 0


def test_call_that_nsys_lists_twice_counts_once(igt):
    api = by_name(igt.report(shared_trace("nsys-saxpy.sqlite"))["api"])
    assert (api["cudaMemcpy"]["calls"], api["cudaLaunchKernel"]["calls"]) == (15, 5)


def test_cut_database_is_not_taken_for_whole(igt):
    (igt.folder / "t.db").write_bytes(shared_trace("nsys-2gpu.sqlite").read_bytes()[:1_500_000])
    done = igt.run("report", "t.db")
    assert "damaged" in done.stdout + done.stderr
