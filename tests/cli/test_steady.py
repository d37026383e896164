"""The answer with which a report opens: the step, what bounds it, and the first fix."""

import sys

import pytest
from harness import PROGRAMS, ROOT, rules_in, shared_trace
from harness import program as built
from made_up import DEVICE, Program

GEMM = "nvjet_sm90_tst_128x128_64x6_2x1_v_bz_TNT"
SGEMM = "ampere_sgemm_128x64_nn"
ADD = "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float> >(int)"
LOSS = "void at::native::(anonymous namespace)::nll_loss_forward_kernel<float>(float*)"
TO_NHWC = "void cudnn::ops::nchwToNhwcKernel<__half, __half, float>(__half const*)"
EACH = "void at::native::(anonymous namespace)::multi_tensor_apply_kernel<at::native::{}<float> >()"


@pytest.fixture
def explain(igt):
    return lambda program, *words: igt.report(*words, program.save(igt.folder / "t.json"))


def job_trace(name):
    path = ROOT.parent / "shared/jobs/traces" / name
    if not path.exists():
        pytest.skip(f"{name} is not here")
    return path


def step(program, kernels=(GEMM, ADD, GEMM, LOSS), length=1000):
    program.copy("HtoD", 1 << 20, 20, blocking=False)
    for name in kernels:
        program.launch(name, length)


def model(each_step=step, steps=20):
    program = Program()
    for _ in range(steps):
        each_step(program)
    return program


def test_start_up_and_warm_up_are_left_out_with_their_cost(explain):
    program = Program()
    for _ in range(5):
        program.launch("init", 10)
        program.wait("cudaFree", 5000)
        program.call("cudaMalloc", 5000)
    for number in range(20):
        step(program, [GEMM, ADD])
        program.wait()
        if number < 3:
            program.think(40_000)
            program.call("cuModuleLoadData", 100)
        program.launch(GEMM, 1000)
        program.launch(LOSS, 1000)
    report = explain(program)
    steady = report["steady"]
    assert (steady["warm_up"]["iterations"], steady["iterations"]) == (3, 17)
    assert steady["iteration_ns"] == pytest.approx(4_030_000, rel=0.01)
    assert steady["compile_ns"] == 3 * 40_100_000
    assert steady["start_up_ns"] == pytest.approx(50_000_000, rel=0.01)
    assert (steady["bound_by"], steady["busy_pct"] > 98, rules_in(report)) == ("kernels", True, [])


def test_marked_iteration_holds_the_work_of_a_host_that_runs_ahead(explain):
    program = Program()
    for _ in range(20):
        start = program.now
        step(program)
        program.mark("train_step", start)
    report = explain(program)
    [found] = report["iterations"]
    assert found["typical"]["duration_ns"] >= found["typical"]["gpu_ns"] == 4_020_000
    assert report["steady"]["iteration_ns"] == pytest.approx(4_025_000, rel=0.01)


@pytest.mark.parametrize("layers", [4, 200])
def test_iteration_is_a_step_however_many_layers_it_has(explain, layers):
    kernels = ["embed"] + [GEMM, ADD, "rotate", GEMM, "activate"] * layers + [LOSS]
    [found] = explain(model(lambda p: step(p, kernels, 10), steps=6))["iterations"]
    assert (found["count"], found["typical"]["kernels"]) == (6, len(kernels))


def test_checkpoint_is_no_part_of_a_step_and_a_recurring_stall_is(explain):
    def steady_with_stalls_at(numbers):
        program = Program()
        for number in range(30):
            step(program)
            program.wait()
            program.think(120_000 if number in numbers else 0)
        return explain(program)["steady"]

    once, often = steady_with_stalls_at({20}), steady_with_stalls_at(set(range(4, 29, 6)))
    assert (once["interruptions"]["iterations"], once["bound_by"]) == (1, "kernels")
    assert once["iteration_ns"] == pytest.approx(4_030_000, rel=0.01)
    assert ("interruptions" in often, often["bound_by"]) == (False, "host")
    assert often["iteration_ns"] == pytest.approx(24_030_000, rel=0.01)


def data_loader(p, slow):
    step(p)
    p.wait()
    p.think(9000 if slow else 0)


def layout_conversion(p, slow):
    step(p, [TO_NHWC] * slow + [GEMM, ADD, GEMM, LOSS])


def no_tensor_cores(p, slow):
    step(p, [ADD])
    p.launch(SGEMM if slow else GEMM, 6008 if slow else 1008)


def unfused_optimizer(p, slow):
    step(p)
    for name in ["TernaryOp<Lerp", "PointwiseOp", "Sqrt", "PointwiseOp"] if slow else ["FusedAdam"]:
        p.launch(EACH.format(name), 900 if slow else 1400)


def unfused_elementwise(p, slow):
    step(p, [GEMM, *([ADD] * 5 if slow else ["triton_poi_fused_add_0"]), LOSS])


def recompiling(p, slow):
    step(p)
    if slow:
        p.wait()
        p.think(30_000)
        p.call("cuModuleLoadData", 100)
    p.launch(ADD, 10)


@pytest.mark.parametrize(
    "habit",
    [data_loader, layout_conversion, no_tensor_cores, unfused_optimizer, unfused_elementwise,
     recompiling],
)  # fmt: skip
def test_first_advice_saves_what_the_twin_does(explain, habit):
    slow, fixed = (explain(model(lambda p, way=way: habit(p, way), 40)) for way in (True, False))
    first = slow["advice"][0]
    assert (first["rule"], rules_in(fixed)) == (habit.__name__.replace("_", "-"), [])
    saved_ns = slow["steady"]["iteration_ns"] - fixed["steady"]["iteration_ns"]
    assert first["iteration_saving_ns"] == pytest.approx(saved_ns, rel=0.1)
    assert "torch" in first["fix"] or "DataLoader" in first["fix"]


def test_few_tiny_copies_before_each_launch_are_named(explain):
    program = Program()
    for _ in range(300):
        for _ in range(4):
            program.copy("HtoD", 4, 2)
        program.launch("k", 5)
    assert rules_in(explain(program))[0] == "tiny-copies"


def test_kernel_of_a_library_is_not_the_users_to_change(explain):
    def rules_for(name):
        return rules_in(explain(model(lambda p: p.launch(name, 1000, blocks=10))))

    assert (rules_for("my_gemm"), rules_for(GEMM)) == (["small-grid"], [])
    for own in ("like_cublas(float*)", "void cudnn_rival<4>(int)", "hopper_gemm(__half const*)"):
        assert rules_for(own) == ["small-grid"], own
    for theirs in (SGEMM, TO_NHWC, "void dot_kernel<cublasDotParams<float> >(int)", "cudnn_x_1"):
        assert not {"small-grid"} & set(rules_for(theirs)), theirs


def test_long_gap_has_its_python_line_with_no_flag(igt):
    command = [sys.executable, PROGRAMS / "pyopencl_starved.py", 30]
    pytest.importorskip("pyopencl")
    report = igt.prof(*command).report
    assert "load (pyopencl_starved.py:" in report["advice"][0]["message"]
    assert "host_in_gaps" not in igt.prof("--cpu-rate=0", *command).report


@pytest.mark.parametrize(
    ("name", "step_ms", "rule", "saving_ms"),
    [
        ("train.igt", 50.3, "layout-conversion", 21.8),
        ("slowdata.igt", 142, "data-loader", 92),
        ("llm.igt", 14.3, "launch-bound", 12),
        ("flax.igt", 1.19, None, None),
    ],
)
def test_real_job_leads_with_its_answer(igt, name, step_ms, rule, saving_ms):
    report = igt.report(job_trace(name))
    assert report["steady"]["iteration_ns"] / 1e6 == pytest.approx(step_ms, rel=0.07)
    assert rules_in(report)[:1] == ([rule] if rule else [])
    if rule:
        assert 0.67 < report["advice"][0]["iteration_saving_ns"] / 1e6 / saving_ms < 1.5
    assert not any("command" in each for each in report["advice"])
    lines = igt.run("report", job_trace(name)).stdout.splitlines()
    assert (len(lines) <= 60, lines[2]) == (True, "Steady state")
    assert (rule or "A step takes") in "".join(lines[:20])


def test_compiling_in_the_first_call_has_its_true_cost_and_prefill_is_apart(igt):
    steady = igt.report(job_trace("llm.igt"))["steady"]
    assert steady["compile_ns"] == pytest.approx(3.1e9, rel=0.1)
    assert steady["unlike"]["iterations"] == 2


@pytest.mark.parametrize(
    ("name", "count", "rules"),
    [
        ("resnet50-2021", 6, ["data-loader"]),
        ("alexnet", 2, []),
        ("sglang-decode", 1, []),
        ("mi300-qwen", 1, []),
        ("vllm-graph", 0, []),
    ],
)
def test_imported_trace_has_steps_and_not_layers(igt, name, count, rules):
    report = igt.report(shared_trace(f"{name}.json.gz"))
    assert (sum(each["count"] for each in report["iterations"]), rules_in(report)) == (count, rules)


def many_kernels(igt):
    names = [f"void cutlass::Kernel2<cutlass_80_gemm_{i}>(Params)" for i in range(100)]
    numba = "cudapy::__main__::saxpy[abi:v1][abi:cw51cXTLSUwv1sCUt9Uw1](Array<float, 1, C>)"

    def each_step(p):
        p.launch(numba, 90)
        step(p, [*names, LOSS], 50)

    return model(each_step, 5).save(igt.folder / "t.json")


def test_long_report_is_cut_to_sixty_lines_with_readable_names(igt):
    text = igt.run("report", many_kernels(igt)).stdout
    assert len(text.splitlines()) <= 60
    assert "  Numba: saxpy\n" in text
    assert "  CUTLASS matrix product: cutlass_80_gemm_0\n" in text
    assert "--all prints" in text


@pytest.mark.parametrize("option", ["--all", "--top=200"])
def test_all_and_top_give_the_rest(igt, option):
    text = igt.run("report", option, many_kernels(igt)).stdout
    assert text.count("Kernel2<cutlass_80_gemm_") == 200  # of a step, and of the whole run
    assert len(igt.report("t.json")["kernels"]) == 102


@pytest.mark.parametrize("columns", [60, 132])
def test_terminal_gets_sixty_lines_too(igt, in_terminal, columns):
    terminal = in_terminal("report", many_kernels(igt), columns=columns, rows=100)
    lines = terminal.final_text().splitlines()
    assert (len(lines) <= 60, "Steady state" in lines) == (True, True)


@pytest.mark.parametrize(("others", "layers"), [(2, 20), (11, 12), (30, 4)])
def test_layers_are_no_steps_where_only_a_plain_kernel_ends_each_step(explain, others, layers):
    layer = [GEMM, ADD, *(f"part_{chr(65 + i)}" for i in range(others))]

    def each_step(p):
        for name in [*layer * layers, "head"]:
            p.launch(name, 10)

    [found] = explain(model(each_step, steps=30))["iterations"]
    assert found["typical"]["kernels"] == len(layer) * layers + 1


def test_launches_between_a_frameworks_own_calls_are_launch_bound(explain):
    def dispatch(program):
        for name in (GEMM, ADD, GEMM, LOSS):
            program.think(20)
            program.call("cuCtxSetCurrent", 1)
            program.call("cuStreamWaitEvent", 1)
            program.launch(name, 3)
            program.call("cuLaunchHostFunc", 4)

    assert rules_in(explain(model(dispatch, 300)))[0] == "launch-bound"


def test_much_batch_norm_in_nchw_is_reason_enough_to_change_the_layout(explain):
    def each_step(p):
        p.launch(TO_NHWC, 20)
        p.launch("void at::native::batch_norm_backward_kernel<float>", 3000)
        step(p)

    assert rules_in(explain(model(each_step)))[0] == "layout-conversion"


def test_the_whole_dispatch_of_a_slow_host_is_launch_bound(explain):
    def dispatch(program):
        for name, think in ((GEMM, 50), (ADD, 40), (GEMM, 150), (LOSS, 50)):
            program.think(think)
            program.launch(name, 3)

    report = explain(model(dispatch, 300))
    assert report["advice"][0]["iteration_saving_ns"] > 0.85 * report["steady"]["iteration_ns"]


def test_trials_of_an_autotuner_and_new_builds_do_not_hide_the_step(explain):
    program = Program()
    for number in range(2, 14):
        for trial in range(number * 7 % 5):
            program.launch(f"input_reduce_fusion [build {100 + trial}]", 10)
            program.launch("stream_executor::gpu::RedzoneAllocatorKernelImpl", 10)
        for name in ("wrapped_broadcast", "triton_softmax", "input_reduce_fusion"):
            program.launch(f"{name} [build {number}]", 1000)
    report = explain(program)
    assert report["iterations"][0]["count"] == 12
    assert "triton_softmax (" in report["steady"]["message"]


def test_later_build_of_a_librarys_kernel_is_still_the_librarys(explain):
    def advice_on(name):
        return rules_in(explain(model(lambda p: p.launch(name, 1000, blocks=2))))

    assert advice_on("my_kernel [build 2]") == ["small-grid"]
    assert advice_on("input_reduce_fusion [build 2]") == []


@pytest.mark.parametrize(
    ("card", "has_them"),
    [("Tesla T4", True), ("NVIDIA GeForce RTX 2080", True), ("Quadro RTX 4000", True),
     ("NVIDIA GeForce GTX 1660", False), ("NVIDIA T600", False), ("Quadro T1000", False)],
)  # fmt: skip
def test_tensor_cores_are_advised_only_on_a_card_that_has_them(igt, card, has_them):
    device = DEVICE | {"name": card, "computeMajor": 7, "computeMinor": 5}
    trace = model(lambda p: no_tensor_cores(p, True)).save(igt.folder / "t.json", device=device)
    assert ("no-tensor-cores" in rules_in(igt.report(trace))) == has_them


@pytest.mark.parametrize(("words", "kind"), [((), "out_of_memory"), (("survives",), None)])
def test_refusal_that_the_program_survived_is_not_its_failure(igt, words, kind):
    report = igt.prof("--ops", built("refused_tensor"), *words, status=1).report
    assert report["out_of_memory"]["requested_bytes"] == 1 << 30
    assert report.get("failure", {}).get("kind") == kind


@pytest.mark.parametrize("layers", [2, 12, 80])
def test_wait_ends_a_step_of_equal_layers(explain, layers):
    def each_step(p):
        for name in [GEMM, ADD, "rotate", GEMM, "activate"] * layers:
            p.launch(name, 10)
        p.wait()

    [found] = explain(model(each_step))["iterations"]
    assert (found["count"], found["typical"]["kernels"]) == (20, 5 * layers)


def test_rare_wait_does_not_join_the_steps_of_a_whole_model(explain):
    def twenty_steps(p):
        for name in ["stem", *[GEMM, ADD] * 30, "head"] * 20:
            p.launch(name, 10)
        p.wait()

    [found] = explain(model(twenty_steps, steps=5))["iterations"]
    assert found["count"] == 100


def test_programs_own_switches_of_device_are_no_part_of_a_launch(explain):
    def switch_and_launch(program):
        for _ in range(20):
            program.call("cudaSetDevice", 1)
        program.launch("tiny", 1)

    assert rules_in(explain(model(switch_and_launch, steps=2000))) == ["set-device-in-loop"]
