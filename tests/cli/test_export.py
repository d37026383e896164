"""igt export, read back by igt and by other programs."""

import contextlib
import csv
import json
import sqlite3

import pytest
from harness import ROOT, program, shared_trace
from made_up import kernel, save

FORMATS = ("json", "pftrace", "sqlite", "csv", "igt")
ODD_NAMES = [
    "=cmd()",
    "'quoted",
    '+a,"b"\n;c',
    "@训练",
    "-1",
    "</script>",
    "x'); DROP TABLE kernels; --",
]


def export(igt, *words):
    done = igt.run("export", *words)
    assert done.returncode == 0, done.stderr


def check_round_trips(igt, trace):
    def all_of(path):
        views = [
            igt.report("--nvtx", path),
            igt.report("--events", path),
            igt.report("--curves", path),
        ]
        return json.loads(json.dumps(views).replace(str(path), "FILE"))

    before = all_of(trace)
    export(igt, trace, *(f"--output=back.{each}" for each in FORMATS))
    for each in FORMATS:
        assert all_of(f"back.{each}") == before, each


@pytest.mark.parametrize(
    "case", ["opencl_cases transfers", "opencl_cases failures", "nvtx_cases domains"]
)
def test_own_trace_comes_back_whole(igt, case):
    name, word = case.split()
    check_round_trips(igt, igt.prof("--repeat=2", program(name), word).trace)


def test_counters_come_back_whole(igt):
    check_round_trips(igt, ROOT / "tests" / "data" / "counters-demo.igt")


@pytest.mark.parametrize("name", ["mi250.json.gz", "vllm-graph.json.gz", "nvprof-nccl.nvvp"])
def test_imported_trace_comes_back_whole(igt, name):
    check_round_trips(igt, shared_trace(name))


@pytest.fixture
def odd(igt):
    return save(
        igt.folder / "odd.json", [kernel(name, 10 * i, 1.5) for i, name in enumerate(ODD_NAMES)]
    )


def test_odd_names_stay_text(igt, odd):
    check_round_trips(igt, odd)
    with (igt.folder / "back.csv").open(newline="") as file:
        cells = [row["name"] for row in csv.DictReader(file) if row["table"] == "kernels"]
    assert [cell.removeprefix("'") for cell in cells] == ODD_NAMES
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    with contextlib.closing(sqlite3.connect(igt.folder / "back.sqlite")) as tables:
        rows = tables.execute("SELECT name, duration_ns FROM kernels ORDER BY start_ns").fetchall()
    assert rows == [(name, 1500) for name in ODD_NAMES]
    events = json.loads((igt.folder / "back.json").read_text())["traceEvents"]
    assert [(each["name"], each["dur"]) for each in events if each["ph"] == "X"] == [
        (name, 1.5) for name in ODD_NAMES
    ]


def test_csv_that_lacks_any_line_is_incomplete(igt, odd):
    export(igt, save(odd, [kernel("k", 10 * i, 2) for i in range(3)]), "-o", "whole.csv")
    lines = (igt.folder / "whole.csv").read_text().splitlines(keepends=True)

    def losses(kept):
        (igt.folder / "t.csv").write_text("".join(kept))
        return igt.report("t.csv")["losses"]

    for count in range(1, len(lines)):
        assert losses(lines[:count]) == {"file_cut": 1}, count
    assert losses(lines[:-3] + lines[-2:]) == {"file_cut": 1}
    assert losses([*lines[:-1], lines[-1].rstrip()]) == {}
    unframed = [
        line for line in lines if not line.startswith("export_")
    ]  # as earlier releases wrote
    assert (len(unframed), losses(unframed)) == (len(lines) - 2, {})


def test_perfetto_file_that_is_cut_between_packets_is_incomplete(igt, odd):
    export(igt, odd, "-o", "t.pftrace")
    whole = (igt.folder / "t.pftrace").read_bytes()
    ends = [0]
    while ends[-1] < len(whole):
        low, high = whole[ends[-1] + 1 : ends[-1] + 3]
        ends.append(ends[-1] + (2 + low if low < 128 else 3 + low - 128 + 128 * high))
    for end in ends[1:-1:5] + ends[-2:-1]:
        (igt.folder / "t.pftrace").write_bytes(whole[:end])
        assert igt.report("t.pftrace")["losses"] == {"file_cut": 1}


def test_several_files_and_a_part_of_one(igt, odd):
    export(igt, odd, odd, "--from=10us", "--to=30us", "-o", "both.igt")
    report = igt.report("both.igt")
    assert (report["totals"]["kernels"], len(report["devices"])) == (4, 2)


def test_standard_output_takes_a_format(igt, odd):
    assert len(json.loads(igt.run("export", "--format=json", odd).stdout)["traceEvents"]) > len(
        ODD_NAMES
    )


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("odd.json", "no file to write"),
        ("odd.json -o a.xyz", ".pftrace"),
        ("odd.json -o odd.json", "is an input too"),
        ("odd.json -o no/a.csv", "no/a.csv"),
        ("none.igt -o kept.csv", "none.igt"),
    ],
)
def test_bad_export_is_refused_and_loses_nothing(igt, odd, words, error):
    (igt.folder / "kept.csv").write_text("kept")
    before = odd.read_bytes()
    assert error in igt.refusal("export", *words.split())
    assert (odd.read_bytes(), (igt.folder / "kept.csv").read_text()) == (before, "kept")
