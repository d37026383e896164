"""igt nvprof: its flags, and its layout beside that of nvprof itself."""

import csv
import re
import shutil

import pytest
from harness import IGT, ROOT, calls, program, shared_trace, steps
from made_up import event, save

NVPROF = ROOT / ".deps" / "nvprof" / "bin" / "nvprof"
STORED = ROOT / "tests" / "data" / "format-1.igt"
HEADINGS = "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name"


def nvprof(igt, *words, status=0):
    done = igt.run("nvprof", *words)
    assert done.returncode == status, done.stderr
    return done.stderr


def rows_in(text):
    return list(csv.DictReader(line for line in text.splitlines() if line and line[0] != "="))


def test_a_link_of_that_name_prints_the_summary(igt):
    (igt.folder / "nvprof").symlink_to(IGT)
    done = igt.bare("./nvprof", *steps("alpha=3 count exit=4"))
    assert (done.returncode, done.stdout, [p.name for p in igt.folder.iterdir()]) == (
        4,
        "3\n",
        ["nvprof"],
    )
    lines = done.stderr.splitlines()
    assert re.fullmatch(r"==(\d+)== NVPROF is profiling process \1, command: .* exit=4", lines[0])
    assert [line.split("== ")[1][:16] for line in lines[1:3]] == [
        "Profiling applic",
        "Profiling result",
    ]
    assert lines[3] == HEADINGS and lines[4].startswith(" GPU activities: ")
    assert re.search(r"(?m)^.{16}  [ \d]{3}\.\d\d%  .{8}         3(  .{8}){3}  alpha$", done.stderr)
    assert "\n      API calls: " in done.stderr and "clGetPlatformIDs" in done.stderr


@pytest.mark.skipif(not NVPROF.exists(), reason="scripts/install-deps --cuda gets nvprof")
@pytest.mark.parametrize(
    ("flags", "width"),
    [
        ("--print-gpu-summary", 77),
        ("--print-gpu-summary -u ms", 77),
        ("--print-gpu-summary --csv", None),
        ("--print-summary-per-gpu", 77),
        ("--print-gpu-trace", 170),
        ("--print-gpu-trace --csv -u us", None),
    ],
)
def test_the_layout_and_the_numbers_are_nvprofs_own(igt, flags, width):
    trace = shutil.copyfile(shared_trace("nvprof-nccl.nvvp"), igt.folder / "a.nvvp")
    theirs = igt.bare(NVPROF, "-i", trace, *flags.split()).stderr
    theirs = theirs.split('\n======== Device "Tesla V100-SXM2-32GB (4)"')[0]  # those were not used
    ours = nvprof(igt, "-i", trace, *flags.split())
    number = r"\d+\.\d+(?:e\+\d+)?"
    lines = [
        [line[:width] for line in text.split("\nRegs:")[0].splitlines()] for text in (ours, theirs)
    ]
    assert len(lines[1]) > 5
    for own, other in zip(*lines, strict=True):
        assert re.sub(r"(?<=\.)\d+", lambda m: "0" * len(m[0]), own) == re.sub(
            r"(?<=\.)\d+", lambda m: "0" * len(m[0]), other
        )
        values = [list(map(float, re.findall(number, line))) for line in (own, other)]
        assert values[0] == pytest.approx(values[1], rel=2e-4, abs=2e-6)


def test_the_work_chooses_the_units_of_csv_as_in_nvprof(igt):
    lines = nvprof(igt, "--csv", "-i", shared_trace("nvprof-nccl.nvvp")).splitlines()
    assert lines[2] == ",%,ms,,ms,ms,ms," and ",468.245089,12," in lines[3]


def test_a_profile_is_saved_under_any_name_and_read_back(igt):
    text = nvprof(igt, "-o", "run.nvprof", *steps("alpha=2"))
    assert "Generated result file" in text and "Profiling result" not in text
    assert "Add -f" in nvprof(igt, "--export-profile", "run.nvprof", *steps("beta=1"), status=125)
    assert calls(igt.report("run.nvprof")["kernels"]) == {"alpha": 2}
    live = nvprof(igt, "-f", "-s", "-o", "run.nvprof", *steps("beta=1")).splitlines()
    assert nvprof(igt, "-i", "run.nvprof").splitlines() == [
        "======== Profiling result:",
        *live[3:-1],
    ]


def test_csv_has_the_reports_numbers(igt):
    nvprof(
        igt, "--csv", "-u", "ns", "--log-file", "log-%h.csv", "-i", STORED, "--print-gpu-summary"
    )
    [log] = igt.folder.glob("log-*.csv")
    units, *rows = rows_in(log.read_text().split("Unified Memory")[0])
    assert units["Avg"] == "ns"
    ours = {row["Name"]: (int(row["Calls"]), int(row["Time"])) for row in rows}
    for kernel in igt.report(STORED)["kernels"]:
        assert ours[kernel["name"]] == (kernel["calls"], kernel["total_ns"])


def test_traces_list_each_event_by_time(igt):
    command = steps("begin=load alpha=2 end beta=1")
    work = rows_in(nvprof(igt, "--csv", "--print-gpu-trace", *command))[1:]
    kernels = [row for row in work if row["Grid X"]]
    assert [(row["Name"], row["Block X"]) for row in kernels] == [("alpha", "1")] * 2 + [
        ("beta", "1")
    ]
    starts = [float(row["Start"]) for row in work]
    assert starts == sorted(starts) and starts[0] == 0
    api = [row["Name"] for row in rows_in(nvprof(igt, "--csv", "--print-api-trace", *command))]
    inside = api[
        api.index("[Range start] load (Domain: <unnamed>)") : api.index(
            "[Range end] load (Domain: <unnamed>)"
        )
    ]
    assert (inside.count("clEnqueueNDRangeKernel"), api.count("clEnqueueNDRangeKernel")) == (2, 3)


def test_ranges_and_migrations_have_their_sections(igt):
    text = nvprof(igt, "--nvtx", "-i", STORED)
    assert re.search(r"16\.000MB .* Host To Device", text) and 'Range "内层"' in text
    replay = text.split('Range "replay"')[1].split('Range "')[0]
    assert re.search(r" 4 .*  first\n", replay) and "touch" not in replay
    assert "Unified" not in nvprof(igt, "--unified-memory-profiling", "off", "-i", STORED)
    assert "_ZN6shapes7reverse" in nvprof(igt, "--demangling", "off", "-i", STORED)
    assert "No kernels were profiled." in nvprof(igt, "--devices", "3", "-i", STORED)


def test_a_range_of_several_threads_is_not_given_to_one(igt):
    places = [("shared", 1), ("shared", 2), ("own", 2)]
    events = [event("user_annotation", name, 10 * tid, 5, tid=tid) for name, tid in places]
    text = nvprof(igt, "-i", save(igt.folder / "t.json", events))
    assert re.findall(r'(?:Thread|Range) ".*', text) == [
        'Thread "<unnamed>" (id = 2)',
        'Range "own"',
        'Thread "<several>"',
        'Range "shared"',
    ]


def test_metrics_have_nvprofs_units(igt):
    trace = ROOT / "tests" / "data" / "counters-demo.igt"
    rows = rows_in(nvprof(igt, "--csv", "-m", "achieved_occupancy,gld_efficiency", "-i", trace))
    for kernel in igt.report(trace)["kernels"]:
        own = {row["Metric Name"]: row["Avg"] for row in rows if row["Kernel"] == kernel["name"]}
        metrics = kernel["metrics"]
        assert float(own.pop("achieved_occupancy")) == pytest.approx(
            metrics["achieved_occupancy"]["value"] / 100, abs=1e-5
        )
        assert own == {"gld_efficiency": f"{metrics['gld_efficiency']['value']:.2f}%"}
    text = nvprof(igt, "--kernels", "::alpha:1", "--metrics", "ipc", *steps("alpha=1"))
    assert "No events/metrics were profiled." in text and "OpenCL" in text
    assert "achieved_occupancy:" in igt.run("nvprof", "--query-metrics").stdout


def test_options_choose_what_is_recorded(igt):
    assert "No API activities" in nvprof(igt, "--trace", "gpu", *steps("alpha=1"))
    text = nvprof(igt, "--profile-from-start", "off", *steps("alpha=1 begin=a beta=1 end"))
    assert "beta\n" in text and " alpha\n" not in text
    text = nvprof(igt, "--profile-child-processes", *steps("workers=2"))
    assert len(set(re.findall(r"==(\d+)== Profiling result", text))) >= 2
    text = nvprof(igt, "-t", "2", *steps("alpha=1 sleep=600000"), status=143)
    assert "ended at its timeout" in text
    assert nvprof(igt, "--quiet", program("opencl_steps"), "alpha=1") == ""
    assert HEADINGS in igt.run("nvprof", "--log-file", "%1", "-i", STORED).stdout


def test_an_option_with_no_meaning_today_says_so(igt):
    text = nvprof(
        igt, "--analysis-metrics", "-e", "warps", "--cpu-profiling", "on", *steps("alpha=1")
    )
    assert re.findall(r"Warning: (\S+) has no effect", text) == [
        "--events",
        "--analysis-metrics",
        "--cpu-profiling",
    ]
    assert HEADINGS in text


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("", "no program"),
        ("-i a echo", "runs no program"),
        ("-i missing", "cannot read 'missing'"),
        ("-u min echo", "not one of"),
        ("--print-gpu-trcae echo", "Did you mean --print-gpu-trace"),
        ("-m ipcc echo", "Did you mean ipc"),
        ("--log-file no/log echo", "Create its folder"),
    ],
)
def test_bad_usage_is_refused_before_the_program_runs(igt, words, text):
    done = igt.run("nvprof", *words.split())
    assert (done.returncode, done.stdout, text in done.stderr) == (125, "", True), done.stderr
