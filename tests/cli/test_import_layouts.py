"""Each profiler's way to lay out a trace, and records that were lost or cannot be true."""

import random

import pytest
from harness import by_name, rules_in, warned
from made_up import Program, database, event, kernel, save


@pytest.fixture
def read(igt):
    return lambda events, *words: igt.report(*words, save(igt.folder / "t.json", events, {}))


def bare(name, start, length, pid, tid=0, **arguments):
    return {"ph": "X", "name": name, "ts": start, "dur": length, "pid": pid, "tid": tid} | {
        "args": arguments
    }


def named(pid, name, tid=None):
    what = "process_name" if tid is None else "thread_name"
    return {"ph": "M", "name": what, "pid": pid, "tid": tid or 0, "args": {"name": name}}


def totals(report):
    return tuple(report["totals"][key] for key in ("kernels", "kernel_ns", "copies", "memsets"))


def kernel_time_in(report, name):
    return by_name(report["ranges"])[name]["kernel_ns"]


XLA_NAMES = [named(9, "/host:CPU"), named(3, "/device:GPU:2")]
XLA_NAMES += [named(3, "Stream #7(Compute)", 7), named(3, "XLA Ops", 99)]
XLA_COPY = {"memcpy_details": "kind_src:pinned kind_dst:device size:64 async:1"}
XLA_FILL = {"Memset_details": "kind:device num_bytes:32 async:1"}
XLA_SHAPE = "regs:40 static_shared:0 dynamic_shared:512 grid:6,2,1 block:64,1,1"
XLA = [
    bare("step", 0, 90, 9),
    bare("$train.py:4 loop", 0, 95, 9),
    *(
        bare(
            name, 10 * link + delay, length, pid, 7 if pid == 3 else 0, correlation_id=link, **more
        )
        for link, name, more in (
            (1, "MemcpyH2D", XLA_COPY),
            (2, "Memset", XLA_FILL),
            (3, "plain", {}),
            (4, "shaped", {"kernel_details": XLA_SHAPE}),
        )
        for pid, delay, length in ((9, 0, 2), (3, 100, 5))
    ),
    bare("fusion.1", 130, 15, 3, 99),
]


def test_xla_has_work_only_on_the_streams_of_its_devices(igt, read):
    report = read(XLA_NAMES + XLA)
    assert (totals(report), report["warnings"]) == ((2, 10_000, 1, 1), [])
    assert ([each["name"] for each in report["ranges"]], kernel_time_in(report, "step")) == (
        ["step"],
        10_000,
    )
    shaped = by_name(report["kernels"])["shaped"]
    assert (shaped["grid"], shaped["block"], shaped["registers"]) == ([6, 2, 1], [64, 1, 1], 40)
    assert (shaped["static_shared_bytes"], shaped["dynamic_shared_bytes"]) == (0, 512)
    assert igt.query("t.json", "SELECT name, number FROM devices") == [
        {"name": "GPU 2", "number": 3}
    ]
    assert igt.query("t.json", "SELECT bytes, source, target FROM copies") == [
        {"bytes": 64, "source": "pinned", "target": "device"}
    ]


@pytest.mark.parametrize("gpu", ["/gpu:1", "/device:GPU:1"])
def test_tensorflow_1_lists_work_twice_and_it_counts_once(read, gpu):
    parts = [f"/job:localhost/replica:0/task:0{gpu}", f"{gpu}/stream:all", f"{gpu}/memcpy"]
    events = [named(pid, f"{part} Compute") for pid, part in enumerate([*parts, f"{gpu}/stream:5"])]
    for name, start, pids in (("MatMul", 50, (0, 1, 3)), ("MEMCPYDtoH", 80, (2, 3))):
        events += [bare(name, start + pid, 20, pid) | {"args": {"name": name}} for pid in pids]
    report = read(events)
    assert (totals(report), kernel_time_in(report, "MatMul")) == ((1, 20_000, 1, 0), 20_000)
    assert (report["copies"][0]["direction"], report["devices"][0]["name"]) == ("DtoH", "GPU 1")


def test_legacy_profiler_counts_nested_operators_once(read):
    events = []
    for name, start, length in (("linear", 10, 50), ("addmm", 15, 40), ("relu", 70, 5)):
        events += [bare(name, start, 4, "CPU functions", 1)]
        events += [bare(name, start + 2, length, "CUDA functions", 0)]
    report = read(events)
    assert (totals(report), kernel_time_in(report, "linear")) == ((2, 55_000, 0, 0), 50_000)
    assert warned(report, "legacy profiler")


def test_onnx_runtime_calls_its_copies_kernels(igt, read):
    def work(name, start, size):
        shape = {f"{part}_{axis}": size for part in ("grid", "block") for axis in "xyz"}
        return event("Kernel", name, start, 7, 55, -1, op_name="Conv", parent_name="c1", **shape)

    node = event("Node", "c1", 10, 5, 55, op_name="Conv")
    report = read([node, work("MemcpyHostToDevice", 20, "-1"), work("conv", 30, "2")])
    assert (totals(report), kernel_time_in(report, "c1")) == ((1, 7000, 1, 0), 7000)
    assert (report["copies"][0]["direction"], report["kernels"][0]["grid"]) == ("HtoD", [2, 2, 2])
    assert report["api"] == []
    assert igt.query("t.json", "SELECT name FROM devices WHERE number IS NULL") == [{"name": "GPU"}]


def test_xpu_work_finds_its_operator(igt, read):
    calls = [
        ("xpu_runtime", "urEnqueueKernelLaunch"),
        ("xpu_driver", "zeCommandListAppendLaunchKernel"),
    ]
    events = [event(*call, 12 + i, 4 - 2 * i, correlation=1) for i, call in enumerate(calls)]
    events += [event("cpu_op", "aten::add", 10, 10), kernel("add", 30, 6, correlation=1)]
    events += [event("gpu_memcpy", "Memcpy M2D (MEMORY -> DEVICE)", 50, 2, device=0, bytes=8)]
    report = read(events)
    assert (kernel_time_in(report, "aten::add"), report["copies"][0]["direction"]) == (6000, "HtoD")
    assert igt.query("t.json", "SELECT DISTINCT category FROM api_calls") == [
        {"category": "launch"}
    ]


LABEL = {"ph": "M", "name": "process_labels", "pid": 4, "args": {"labels": "NPU 0"}}


@pytest.mark.parametrize(
    ("events", "error"),
    [
        ([named(6, "GPU0"), bare("k", "5", "9", 6, BeginNs="5000")], "AMD's rocprof"),
        ([event("mtia_ccp_events", "job", 5, 9)], "'mtia_ccp_events'"),
        ([event("new_work", "k", 5, 9, pid=4), LABEL], "'new_work'"),
        ([bare("k", 5, 9, "GPU 0")], "does not know"),
        ([bare("k", 5, 9, 1, device=0, stream=7)], "does not know"),
        ([named(3, "/device:TPU:0"), bare("fusion", 5, 9, 3)], "does not know"),
        ([*XLA_NAMES, bare("fusion", 5, 9, 3, 99)], "none of their kernels"),
        (XLA + XLA_NAMES, "only after"),
    ],
)
def test_device_events_that_are_not_understood_are_refused(igt, events, error):
    assert error in igt.refusal("report", save(igt.folder / "t.json", events))


def test_unknown_device_events_beside_kernels_are_a_loss(read):
    events = [kernel("k", 1, 2), event("new_work", "n", 5, 9, pid=4), LABEL]
    assert read(events)["losses"] == {"unknown_device_events": 1}
    assert read([*events, LABEL | {"args": {"labels": "CPU"}}])["complete"]  # pid 4 in a container


def replays(function, lost):
    program = Program()
    for step in range(20):
        link = program.call(function)
        if step not in lost:
            program.events.append(kernel("k", program.now + 2, 5000, correlation=link))
        program.call("cudaStreamSynchronize", 5010)
    return program


@pytest.mark.parametrize(
    ("function", "lost", "losses"),
    [
        ("cudaGraphLaunch", range(1, 19), {"graphs_without_nodes": 18}),
        ("hipGraphLaunch", range(20), {"graphs_without_nodes": 20}),
        ("cudaLaunchKernel", range(5, 20), {"launches_without_kernels": 15}),
    ],
)
def test_launches_with_no_work_are_a_loss_and_no_idle_time(read, function, lost, losses):
    report = read(replays(function, lost).events)
    assert (report["losses"], rules_in(report)) == (losses, [])
    assert not any("busy_pct" in device for device in report["devices"])


def test_dropped_records_leave_idle_time_unknown(igt):
    replays("cudaLaunchKernel", []).save(igt.folder / "t.json")
    igt.run("export", "t.json", "-o", "t.db")
    assert "busy_pct" in igt.report("t.db")["devices"][0]
    database(igt.folder / "t.db", "INSERT INTO tallies VALUES ('driver_dropped', 5, 1)")
    report = igt.report("t.db")
    assert ("busy_pct" in report["devices"][0], rules_in(report)) == (False, [])


def test_launches_that_had_not_run_or_were_captured_are_no_loss(read):
    program = replays("cudaGraphLaunch", [])
    for function in ("cudaStreamBeginCapture", "cudaLaunchKernel", "cudaStreamEndCapture"):
        program.call(function)
    program.launch("last", 5)
    program.call("cudaGraphLaunch")
    assert read(program.events)["complete"]


@pytest.mark.parametrize("seed", range(6))
def test_duration_that_outlasts_a_wait_for_it_is_left_out(read, seed):
    generator = random.Random(seed)
    program = Program()
    lengths = [generator.choice([20, 900, 3000]) for _ in range(generator.choice([5, 200]))]
    for length in lengths:
        program.launch("k", length, stream=generator.choice([1, 2]))
    program.wait()
    whole = read(program.events)
    assert (whole["complete"], whole["totals"]["kernel_ns"]) == (True, 1000 * sum(lengths))
    broken = generator.choice([each for each in program.events if each["cat"] == "kernel"])
    true_length, broken["dur"] = broken["dur"], 4_000_000
    report = read(program.events)
    assert totals(report)[:2] == (len(lengths), 1000 * (sum(lengths) - true_length))
    assert report["losses"] == {"impossible_durations": 1}
    assert report["run"]["duration_ns"] == whole["run"]["duration_ns"]


def test_long_branch_of_a_graph_is_believed(read):
    events = [event("cuda_runtime", "cudaGraphLaunch", 1, 5, correlation=1)]
    events += [kernel("short", 20 + 9 * i, 5, correlation=1) for i in range(100)]
    assert read([*events, kernel("long", 10, 90_000, correlation=1)])["complete"]


def nsys(igt, works, more=""):
    """Each work is a pid, a thread, a device and a start."""
    script = """
        CREATE TABLE StringIds(id, value);
        INSERT INTO StringIds VALUES (1, 'k'), (2, 'cudaLaunchKernel');
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, globalPid, deviceId, correlationId,
                                                demangledName DEFAULT 1);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);
        CREATE TABLE TARGET_INFO_GPU(id, name);
        INSERT INTO TARGET_INFO_GPU VALUES (0, 'Small'), (1, 'Large');"""
    for link, (pid, thread, device, start) in enumerate(works, 1):
        script += f"""
            INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
            VALUES ({start + 5}, {start + 15}, {pid << 24}, {device}, {link}, 1);
            INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
            VALUES ({start}, {start + 2}, {pid << 24 | thread}, {link}, 2);"""
    return igt.report(database(igt.folder / "t.db", script + more))


@pytest.mark.parametrize(
    ("numbers", "listed", "busy"),
    [
        ((0, 0), "(1, 0, 5), (0, 0, 6)",
         {"Large (GPU 0 of process 5)": 10, "Small (GPU 0 of process 6)": 10}),
        ((0, 1), "(1, 0, 5), (1, 1, 6)", {"Large (GPU 0)": 20}),
        ((0, 1), None, {"Small (GPU 0)": 10, "Large (GPU 1)": 10}),
        ((0, 0), None, {"GPU 0 of process 5": 10, "GPU 0 of process 6": 10}),
    ],
)  # fmt: skip
def test_each_process_of_nsys_numbers_its_own_devices(igt, numbers, listed, busy):
    table = "CREATE TABLE TARGET_INFO_CUDA_DEVICE(gpuId, cudaId, pid);"
    table += f"INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES {listed};"
    report = nsys(igt, [(5, 5, numbers[0], 100), (6, 6, numbers[1], 200)], table if listed else "")
    assert {each["name"]: each["busy_ns"] for each in report["devices"]} == busy


def test_started_range_holds_the_work_of_all_threads_of_its_process(igt):
    ranges = f"""CREATE TABLE NVTX_EVENTS(start, end, eventType, text, globalTid);
        INSERT INTO NVTX_EVENTS VALUES (50, 450, 59, 'pushed', {5 << 24 | 1}),
                                       (150, 550, 60, 'started', {5 << 24 | 1});"""
    works = [(5, 1, 0, 100), (5, 1, 0, 200), (5, 2, 0, 300), (6, 1, 1, 400), (5, 1, 0, 500)]
    report = nsys(igt, [*works, (5, 2, 0, 600)], ranges)
    assert (kernel_time_in(report, "pushed"), kernel_time_in(report, "started")) == (20, 30)


def test_nsys_export_of_graphics_is_not_called_empty(igt):
    script = "CREATE TABLE StringIds(id, value); CREATE TABLE VULKAN_WORKLOAD AS SELECT 1 AS start"
    assert "only CUDA's" in igt.refusal("report", database(igt.folder / "t.db", script))


@pytest.mark.parametrize("export", ["out.igt", "out.csv", "out.sqlite", "out.json"])
def test_pytorchs_shared_memory_is_a_sum_and_its_device_has_limits(igt, export):
    launch = event("cuda_runtime", "cudaLaunchKernel", 0, 4, correlation=1)
    save(
        igt.folder / "t.json", [launch, kernel("k", 9, 5, correlation=1, **{"shared memory": 4096})]
    )
    assert igt.run("export", "t.json", "-o", export).returncode == 0
    [row] = igt.report(export)["kernels"]
    assert {key: value for key, value in row.items() if "shared" in key} == {"shared_bytes": 4096}
    columns = "static_shared_bytes AS static, kernels.shared_bytes, warps"
    assert igt.query(export, f"SELECT {columns} FROM kernels, devices") == [
        {"shared_bytes": 4096, "warps": 64}
    ]
