"""Where the time went, on made-up traces whose answers are known, and on real ones."""

import pytest
from harness import SHARED_TRACES, by_name, calls, shared_trace, steps
from made_up import Program, event, kernel, save


@pytest.fixture
def explain(igt):
    return lambda program, *words: igt.report(*words, program.save(igt.folder / "t.json"))


def test_time_is_split_with_its_overlap(igt):
    events = [
        kernel("gemm", 100, 100),
        kernel("ncclDevKernel_AllReduce", 150, 100, stream=2),
        event("gpu_memcpy", "Memcpy HtoD", 190, 80, device=0, stream=3, bytes=8),
        kernel("ncclKernel_AllGather", 300, 10, stream=2),
    ]
    [time] = igt.report(save(igt.folder / "t.json", events))["device_time"]
    expected = {"span": 210, "compute": 100, "communication": 110, "copy": 80, "idle": 30}
    expected |= {"overlap": 100, "hidden_communication": 50, "hidden_copy": 10}
    assert {key: time[f"{key}_ns"] / 1000 for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "communicates"),
    [
        ("void deep_ep::intranode::dispatch<8>(int4*)", True),
        ("_ZN7deep_ep12internode_ll7combineEv", True),
        ("rcclGenericKernel", True),
        ("void deep_ep::layout::get_dispatch_layout<256>(long const*)", False),
        ("sync_clock", False),
    ],
)
def test_communication_is_told_by_name(igt, name, communicates):
    [time] = igt.report(save(igt.folder / "t.json", [kernel(name, 10, 5)]))["device_time"]
    assert time["communication_ns"] == (5000 if communicates else 0)


@pytest.mark.parametrize(("after", "kind"), [(3, "kernel"), (5000, "host_code")])
def test_host_that_spins_until_a_kernel_ends_is_not_the_critical_path(explain, after, kind):
    program = Program()
    for _ in range(5):
        program.launch("long", 10_000)
        program.think(program.free[1] - program.now + after)
    first = explain(program, "--explain")["critical_path"][0]
    assert (first["kind"], first["time_pct"] > 75) == (kind, True)


@pytest.mark.parametrize(
    ("cause", "call", "hold_up"),
    [
        ("host_late", None, lambda p: p.think(900)),
        ("synchronisation", "cudaDeviceSynchronize", lambda p: (p.wait(), p.think(50))),
        ("host_late", None, lambda p: (p.wait(), p.think(5000))),
        ("allocation", "cudaFree", lambda p: p.wait("cudaFree", 300)),
        ("allocation", "cudaMalloc", lambda p: p.call("cudaMalloc", 900)),
        ("blocking_copy", "cudaMemcpy", lambda p: (p.copy("DtoH", 4, 2), p.think(50))),
        ("compilation", "cuModuleLoadData", lambda p: p.call("cuModuleLoadData", 900)),
    ],
)
def test_gap_is_blamed_on_its_cause(explain, cause, call, hold_up):
    program = Program()
    program.launch("before", 200)
    hold_up(program)
    program.launch("after", 200)
    gap = explain(program)["longest_gaps"][0]
    assert (gap["cause"], gap.get("call"), gap["next"]) == (cause, call, "after")


def test_copy_that_made_the_context_is_not_blamed_for_a_later_gap(explain):
    program = Program()
    link = program.call("cudaMemcpy", 9000)
    details = {"device": 0, "stream": 1, "correlation": link, "bytes": 4}
    name = "Memcpy HtoD (Pageable -> Device)"
    program.events.append(event("gpu_memcpy", name, program.now - 5, 1, **details))
    program.think(5000)
    program.launch("after", 200)
    assert explain(program)["longest_gaps"][0]["cause"] == "host_late"


def test_work_that_starts_long_after_its_launch_was_held_back(explain):
    program = Program()
    for after in (0, 0, 0, 50_000):
        program.launch("k", 10, after=program.now + after)
        program.wait()
    assert explain(program)["longest_gaps"][0]["cause"] == "held_back"


def test_waiting_for_another_stream_is_on_the_critical_path(explain):
    program = Program()
    program.launch("first", 10)
    program.launch("producer", 500, stream=2, device=1)
    program.launch("aside", 300, stream=3, device=1)
    program.launch("consumer", 100, after=program.free[2])
    report = explain(program)
    assert report["longest_gaps"][0]["cause"] == "other_stream"
    path = {
        row["name"]: row["total_ns"] for row in report["critical_path"] if row["kind"] == "kernel"
    }
    assert path == {"producer": 500_000, "consumer": 100_000}


def test_critical_path_goes_through_the_host(explain):
    program = Program()
    program.launch("a", 100)
    program.wait()
    start = program.now
    program.think(700)
    program.launch("b", 50)
    program.mark("load", start)
    report = explain(program)
    assert report["critical_path"][0] | {"time_pct": 0} == {
        "name": "load", "kind": "host_code", "total_ns": 700_000, "calls": 1, "time_pct": 0
    }  # fmt: skip
    assert report["critical_path_totals"]["kernel_ns"] == 150_000


def test_host_time_goes_to_the_ranges_in_which_it_passed(explain):
    program = Program()
    program.launch("a", 100)
    program.wait()
    program.think(30)
    outer = program.now
    for name, length in (("load", 5000), ("stack", 400)):
        program.think(length)
        program.mark(name, program.now - length)
    program.think(100)
    program.launch("b", 50)
    program.mark("copy_", program.now - 24)
    program.mark("fetch", outer)
    report = explain(program)
    host = [row for row in report["critical_path"] if row["kind"] == "host_code"]
    assert {row.get("name"): row["total_ns"] // 1000 for row in host} == {
        "load": 5000, "stack": 400, "fetch": 80, "copy_": 20, None: 30
    }  # fmt: skip
    assert report["longest_gaps"][0]["range"] == "load"


def test_data_loader_is_named_in_a_real_trace(igt):
    trace = shared_trace("resnet50-2021.json.gz")
    report = igt.report(trace)
    assert "DataLoader" in report["longest_gaps"][0]["range"]
    totals = by_name(report["ranges"])
    for row in report["critical_path"]:
        if row["kind"] == "host_code" and "name" in row:
            assert row["total_ns"] <= totals[row["name"]]["total_ns"]


def test_step_with_no_work_is_not_typical(explain):
    program = Program()
    program.launch("a", 900)
    program.wait()
    program.mark("ProfilerStep#1", 1000)
    program.think(5)
    program.mark("ProfilerStep#2", program.now - 5)
    [found] = explain(program)["iterations"]
    assert (found["count"], found["typical"]["number"], found["outliers"]) == (2, 1, [])


def test_iteration_is_named_by_a_kernel_of_an_unnamed_namespace(igt):
    program = Program()
    for name in ["void <unnamed>::fill<int>(T1 *)", "add"] * 5:
        program.launch(name, 10)
    text = igt.run("report", program.save(igt.folder / "t.json")).stdout
    assert "5 iterations, each from fill\n" in text


def training(marked=False, slow=7):
    program = Program()
    for name in ("init", "add", "add"):
        program.launch(name, 10)
    for number in range(1, 21):
        start = program.now
        program.copy("HtoD", 1 << 20, 30, blocking=False)
        for name in ["add", "embed", *["gemm", "add", "norm"] * 6, "loss", "add"]:
            program.launch(name, 100)
            program.think(5000 if (number, name) == (slow, "loss") else 0)
        program.wait()
        if marked:
            program.mark(f"ProfilerStep#{number}", start)
    program.launch("save", 10)
    return program


@pytest.mark.parametrize("marked", [False, True])
def test_iterations_are_found_with_their_outlier(explain, marked):
    [found] = explain(training(marked))["iterations"]
    assert (found["count"], found["found_by"]) == (20, "range" if marked else "kernels")
    assert (found["typical"]["kernels"], found["typical"]["gpu_ns"]) == (22, 2_230_000)
    assert [(row["number"], row["gap_cause"]) for row in found["outliers"]] == [(7, "host_late")]


@pytest.mark.parametrize("marked", [False, True])
@pytest.mark.parametrize(("which", "count"), [("1", 1), ("7", 1), ("20", 1), ("3-5", 3)])
def test_iteration_narrows_the_report(explain, marked, which, count):
    report = explain(training(marked), "--iteration", which)
    one = {"add": 8, "embed": 1, "gemm": 6, "norm": 6, "loss": 1}
    assert calls(report["kernels"]) == {name: count * each for name, each in one.items()}
    assert (report["totals"]["copies"], calls(report["api"])["cudaLaunchKernel"]) == (
        count,
        22 * count,
    )


def test_range_takes_a_name_without_its_number(explain):
    assert explain(training(marked=True), "--range=ProfilerStep")["totals"]["kernels"] == 20 * 22


def test_numbered_parts_of_a_round_are_no_iterations(explain):
    program = Program()
    for part in (1, 2, 3) * 10:
        start = program.now
        program.launch(f"k{part}", 10)
        program.mark(f"step {part}", start)
    [found] = explain(program)["iterations"]
    assert (found["count"], found["found_by"]) == (10, "kernels")


def test_kernels_in_no_order_are_no_iterations(explain):
    program = Program()
    for i in range(300):
        program.launch(f"k{i**3 % 1009 % 97}", 10)
    assert explain(program)["iterations"] == []


def test_time_and_range_narrow_the_report(igt):
    trace = igt.prof(*steps("alpha=2 begin=mid beta=3 end alpha=4 begin=mid beta=1 end")).trace
    starts = [row["start_ns"] for row in igt.events(trace, "kernel")]
    window = igt.report(f"--from={starts[1]}ns", f"--to={starts[6]}ns", trace)
    assert calls(window["kernels"]) == {"alpha": 2, "beta": 3}
    inside = igt.report("--range=m*", trace)
    assert (calls(inside["kernels"]), inside["run"]["narrowed"]) == ({"beta": 4}, "inside 'm*'")
    assert "idle_ns" not in inside["devices"][0]  # other work ran in its gaps


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("--iteration=21", "it has 20 iterations"),
        ("--iteration=0", "from 1"),
        ("--iteration=5-4", "from 5"),
        ("--range=none", "no range named 'none'"),
        ("--from=2 --to=1", "after --from"),
        ("--from=soon", "--from"),
    ],
)
def test_bad_narrowing_is_refused(igt, words, error):
    assert error in igt.refusal("report", *words.split(), training().save(igt.folder / "t.json"))


def check_sums(report):
    for device, time in zip(report["devices"], report["device_time"], strict=True):
        assert (time["span_ns"], time["idle_ns"]) == (device["span_ns"], device["idle_ns"])
        causes = [row for row in report["idle_causes"] if row["id"] == device["id"]]
        assert sum(row["total_ns"] for row in causes) == device["idle_ns"]
    parts = dict(report["critical_path_totals"])
    assert parts.pop("total_ns") == sum(parts.values()) > 0


REFUSED = {"rocprofv3.json.gz", "jax-mi300.xplane.pb"}  # as test_import.py checks
REAL = sorted({path.name for path in SHARED_TRACES.glob("*[!d]")} - REFUSED)


@pytest.mark.parametrize("name", REAL or ["none"])
def test_parts_add_up_in_real_traces(igt, name):
    check_sums(igt.report(shared_trace(name)))


def test_prof_explains_as_report_does_with_or_without_a_trace(igt):
    profile = igt.prof("gaussian_demo", "--size=256")
    check_sums(profile.report)
    assert by_name(profile.report["iterations"])["iteration"]["count"] == 10
    keys = ("device_time", "idle_causes", "critical_path", "iterations", "advice")
    again = igt.report(profile.trace)
    assert [again[key] for key in keys] == [profile.report[key] for key in keys]
    text = igt.run("prof", "--no-save", "--explain", "gaussian_demo", "--size=256").stderr
    for title in ("Where the time went", "Longest gaps", "Critical path", "10 iterations"):
        assert title in text


def test_idle_time_is_not_explained_where_work_was_left_out(igt):
    report = igt.prof("--trace=clEnqueueRead*", *steps("alpha=3")).report
    assert ("--trace" in report["explanation_absent_because"], "idle_causes" in report) == (
        True,
        False,
    )


@pytest.mark.parametrize(("stay", "cause"), [(15_000, "host_late"), (300, "synchronisation")])
def test_a_long_stay_in_the_hosts_code_is_not_blamed_on_the_wait_before_it(explain, stay, cause):
    p = Program()
    for _step in range(10):
        p.think(stay)
        p.launch("work", 20_000)
        p.wait()
    assert {gap["cause"] for gap in explain(p)["longest_gaps"]} == {cause}


def test_launch_bound_counts_every_wait_that_it_claims(explain):
    p = Program()
    for number in range(3000):
        length = 5 + number % 50
        p.launch("k", length)
        p.think(length + 3)
    [advice] = explain(p)["advice"]
    evidence = advice["evidence"]
    assert advice["saving_ns"] == pytest.approx(
        evidence["count"] * evidence["mean_gap_ns"], rel=0.15
    )
