"""Parallel jobs: recording their ranks, and adding them up."""

import json
import shlex
import shutil
import subprocess
import urllib.request

import pytest
from harness import IGT, by_name, calls, parse_report, program, shared_trace, steps, warned

MS = 1_000_000
MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none")
MPIRUN += ("--mca", "btl", "self,vader", "--mca", "mpi_yield_when_idle", "1")
LAUNCHERS = {
    "Open MPI": lambda rank, size: {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": size},
    "MPICH": lambda rank, size: {"PMI_RANK": rank, "PMI_SIZE": size},
    "srun": lambda rank, size: {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": size},
    "torchrun under srun": lambda rank, size: {
        **{"RANK": rank, "WORLD_SIZE": size, "LOCAL_RANK": 0},
        **{"SLURM_PROCID": 1, "SLURM_STEP_NUM_TASKS": 2},
    },
}


def as_rank(rank, size, launcher="Open MPI"):
    return {key: str(value) for key, value in LAUNCHERS[launcher](rank, size).items()}


def record(igt, rank, size, *options, work="alpha=2 beta=1", launcher="Open MPI"):
    done = igt.run("prof", *options, *steps(work), env=as_rank(rank, size, launcher))
    assert done.returncode == 0, done.stderr
    return done


def files(igt, pattern="*.igt"):
    return sorted(path.name for path in igt.folder.glob(pattern))


def job(*words):
    if not shutil.which("mpirun"):
        pytest.skip("there is no mpirun")
    return (program("mpi_steps"), *words)


def under_mpirun(igt, size, *words, around=()):
    output = "run-%q{OMPI_COMM_WORLD_RANK}.igt"
    return igt.bare(*MPIRUN, "-n", size, *around, IGT, "prof", "-o", output, *job(*words))


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_are_recognised_and_keep_their_files_apart(igt, launcher):
    for rank in range(3):
        done = record(igt, rank, 3, "-o", "run1.json", launcher=launcher)
        assert ("GPU activities" in done.stderr) == (rank == 0)
    assert files(igt) == [f"report1-rank{rank}.igt" for rank in range(3)]
    assert files(igt, "*.json") == [f"run1-rank{rank}.json" for rank in range(3)]
    report = igt.report(*files(igt))
    assert [(row["rank"], row["kernels"]) for row in report["ranks"]] == [(0, 3), (1, 3), (2, 3)]
    assert (report["complete"], report["warnings"], report["job"]["size"]) == (True, [], 3)
    own = igt.report("report1-rank1.igt")
    assert (own["complete"], own["warnings"]) == (True, [])


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("r%r.igt", "r12.igt"),
        ("%q{OMPI_COMM_WORLD_RANK}-v2.igt", "12-v2.igt"),
        ("run_12.igt", "run_12.igt"),
        ("run12.igt", "run12-rank12.igt"),
        ("%q{OMPI_COMM_WORLD_SIZE}.igt", "20-rank12.igt"),
    ],
)
def test_only_a_name_that_would_be_shared_is_changed(igt, name, written):
    record(igt, 12, 20, "-o", name)
    assert files(igt) == [written]


@pytest.mark.parametrize(
    "env",
    [
        {"SLURM_PROCID": "0", "SLURM_NTASKS": "8"},
        {"RANK": "1", "WORLD_SIZE": "2"},
        as_rank(0, 1),
        as_rank(5, 2),
        as_rank("1x", 2),
    ],
)
def test_stray_variables_make_no_rank(igt, env):
    assert "job" not in igt.prof(*steps("alpha=1"), env=env).report


def test_mem_and_power_keep_their_files_apart_too(igt, host):
    host.amd()
    for tool in ("mem", "power"):
        igt.run(tool, "-o", f"{tool}.json", "true", env=as_rank(1, 2))
    assert files(igt, "*.json") == ["mem-rank1.json", "power-rank1.json"]


def test_collectives_are_timed_and_the_late_rank_is_named(igt):
    done = under_mpirun(igt, 4, 10, 1000, 20_000, 2, "rest=300")
    assert (done.returncode, done.stdout) == (0, "6\n"), done.stderr
    report = igt.report(*files(igt))
    assert {(row["domain"], row["name"]): row["calls"] for row in report["ranges"]} == {
        ("MPI", "Allreduce"): 40,
        ("MPI group", "Bcast"): 4,
    }
    slowest = report["job"]["stragglers"][0]
    assert (slowest["rank"], slowest["by"]) == (2, "between_collectives_ns")
    between = [row["between_collectives_ns"] for row in report["ranks"]]
    assert between[2] > 9 * 60 * MS and min(between) > 9 * 20 * MS
    assert all(row["collective_ns"] > 100 * MS for row in report["ranks"] if row["rank"] != 2)
    assert min(row["waiting_ns"] for row in report["ranks"]) == 0
    assert report["job"]["clocks"]["error_ns"] == 0
    assert (
        "Rank 2 is a straggler" in igt.run("report", *files(igt)).stdout.split("GPU activities")[0]
    )
    waits = [row for row in report["idle_causes"] if row["cause"] == "collective"]
    assert sum(row["total_ns"] for row in waits) > 3 * 100 * MS
    with igt.start("view", "--no-open", *files(igt)) as server:
        try:
            url = server.stdout.readline().strip()
            assert any("Serving" in line for line in server.stderr)
            with urllib.request.urlopen(f"{url}matches?doc=0&text=waits+for+rank+2") as answer:
                assert 3 * 8 <= json.load(answer)["count"] <= 3 * 10 + 1
            with urllib.request.urlopen(f"{url}report?doc=0") as answer:
                joined = json.load(answer)
            assert [row["label"] for row in joined["devices"]] == [
                f"GPU 0 (rank {n})" for n in range(4)
            ]
            assert joined["steady"]["lines"][0].startswith("A step of rank ")
        finally:
            server.terminate()


def test_igt_may_start_the_launcher(igt):
    profile = igt.prof(*MPIRUN, "-n", 3, *job(30, 200_000, 0, 1, "kernel=400"))
    assert profile.stdout == "3\n"
    for report in (profile.report, igt.report(profile.trace)):
        assert [(row["kernels"], row["collectives"]) for row in report["ranks"]] == [(30, 31)] * 3
        assert 1 in [row["rank"] for row in report["job"]["stragglers"]]
        assert (report["complete"], report["warnings"]) == (True, [])


def test_ranks_out_of_the_launchers_reach_are_named(igt):
    each = "OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_RANK=$r " + " ".join(steps("alpha=1"))
    report = igt.prof("sh", "-c", f"for r in 0 2; do {each}; done").report
    assert (report["complete"], report["losses"]) == (False, {"missing_ranks": 4})
    assert warned(report, "Ranks 1, 3-5 are missing") and warned(report, "after the launcher")


def test_shifted_clocks_are_aligned_within_the_stated_error(igt):
    if subprocess.run(["unshare", "--time", "--fork", "true"], capture_output=True).returncode:
        pytest.skip("a time namespace cannot be made here")
    shift = 'exec unshare --time --fork --monotonic $((OMPI_COMM_WORLD_RANK * 777)) "$@"'
    done = under_mpirun(igt, 2, 40, 1000, 2000, around=("sh", "-c", shift, "sh"))
    assert done.returncode == 0, done.stderr
    clocks = igt.report(*files(igt))["job"]["clocks"]
    assert clocks["method"] == "collectives" and 0 < clocks["error_ns"] < 20 * MS
    assert igt.run("export", *files(igt), "-o", "all.sqlite").returncode == 0
    assert igt.report("all.sqlite")["job"]["clocks"] == clocks
    sql = """SELECT start_ns, end_ns FROM ranges JOIN processes ON process = processes.id
             WHERE name = 'Allreduce' ORDER BY rank, start_ns"""
    rows = igt.query("all.sqlite", sql)
    assert len(rows) == 80
    for first, second in zip(rows[:40], rows[40:], strict=True):
        overlap = min(first["end_ns"], second["end_ns"]) - max(
            first["start_ns"], second["start_ns"]
        )
        assert overlap >= -clocks["error_ns"]


def test_one_timeline_keeps_the_ranks_in_their_order_of_time(igt):
    for rank in (1, 0):
        record(igt, rank, 2, "-o", "r%r.igt", work="alpha=1" if rank else "beta=1")
    events = igt.report("--events", "r0.igt", "r1.igt")["events"]
    assert [row["name"] for row in events if row["kind"] == "kernel"] == ["alpha", "beta"]


def test_missing_cut_and_unreadable_ranks_are_named_and_the_rest_is_shown(igt):
    for rank in range(5):
        record(igt, rank, 6, "-o", "r%r.igt")
    cut, empty = igt.folder / "r1.igt", igt.folder / "r3.igt"
    cut.write_bytes(cut.read_bytes()[:-70])
    empty.write_bytes(b"")
    names = [f"r{rank}.igt" for rank in range(6)]
    assert igt.run("export", *names, "-o", "all.csv").returncode == 0
    report = igt.report(*names)
    assert (report["job"]["missing_ranks"], report["job"]["cut_ranks"]) == ([3, 5], [1])
    assert (report["complete"], calls(report["kernels"])["beta"]) == (False, 4)
    for text in ("Ranks 3, 5 are missing", "Rank 1 is cut", "'r3.igt'", "'r5.igt'"):
        assert warned(report, text), report["warnings"]
    assert igt.report("all.csv")["job"]["missing_ranks"] == [3, 5]


def test_a_rank_that_dies_is_named(igt):
    done = under_mpirun(igt, 2, 50, 1000, 20_000, 1, "die=30")
    assert done.returncode != 0
    report = igt.report(*files(igt))
    assert 1 in report["job"]["cut_ranks"] and warned(report, "Rank 1 ended with status 137")


def test_a_file_from_another_job_is_noticed(igt):
    for rank in (0, 1):
        env = as_rank(rank, 2) | {"PMIX_NAMESPACE": f"job{rank}"}
        igt.run("prof", "-o", "r%r.igt", "-o", "r%r.json", *steps("alpha=1"), env=env)
    for report in (igt.report("r0.igt", "r1.igt"), igt.report("r0.json", "r1.json")):
        assert warned(report, "different jobs") and "stragglers" not in report["job"]


def test_the_same_rank_twice_is_two_runs(igt):
    record(igt, 0, 2, "-o", "a%r.igt")
    report = igt.report("a0.igt", "a0.igt")
    assert "several runs" in report["job"]["stragglers_absent_because"]
    assert calls(report["kernels"]) == {"alpha": 4, "beta": 2}
    assert warned(report, "Rank 0 is given more than once")


def without(rows, *keys):
    return [{key: value for key, value in row.items() if key not in keys} for row in rows]


def test_each_nodes_report_adds_up_to_that_of_the_traces(igt):
    for rank in range(4):
        record(igt, rank, 4, "-o", "r%r.igt", work=f"begin=a alpha={rank + 1} end spin=9000")
    for node, names in enumerate((("r0.igt", "r1.igt"), ("r2.igt", "r3.igt"))):
        assert igt.run("report", *names, "-o", f"n{node}.json").returncode == 0
    assert igt.report("n0.json")["job"]["missing_ranks"] == [2, 3]
    whole = igt.report(*files(igt))
    for names in (("n0.json", "n1.json"), ("n0.json", "r2.igt", "r3.igt")):
        merged = igt.report(*names)
        for key in ("complete", "totals", "losses", "warnings", "ranks", "copies", "processes"):
            assert merged[key] == whole[key], key
        assert merged["job"]["stragglers"] == whole["job"]["stragglers"]
        assert merged["run"]["duration_ns"] == whole["run"]["duration_ns"]
        for key in ("kernels", "transfers", "api", "ranges"):
            rough = ("p50_ns", "p90_ns", "p99_ns", "stddev_ns")
            assert without(merged[key], *rough) == without(whole[key], *rough)
            for name, row in by_name(merged[key]).items():
                assert "p50_ns" not in row
                assert row["stddev_ns"] == pytest.approx(
                    by_name(whole[key])[name]["stddev_ns"], abs=2
                )


def test_a_report_that_lacks_rows_or_is_damaged_is_refused(igt):
    igt.prof("--top=1", *steps("alpha=1 beta=1"))
    assert "without --top" in igt.refusal("report", "out.json")
    (igt.folder / "cut.json").write_text((igt.folder / "out.json").read_text()[:300])
    assert "damaged report" in igt.refusal("report", "cut.json")
    (igt.folder / "bare.json").write_text('{"schema": "igt.report/1"}')
    assert "lacks its totals" in igt.refusal("report", "bare.json")
    assert "lacks its totals" in igt.refusal("diff", "out.json", "bare.json")


def test_a_report_of_some_kernels_is_not_taken_for_the_whole(igt):
    report = igt.prof("--kernel=alpha", *steps("alpha=3 beta=3")).report
    assert report["run"]["kernel_filter"] == "alpha"
    assert "Only the kernels that match alpha" in igt.run("report", "out.json").stdout
    assert igt.report("--kernel=a$", "out.json")["run"]["kernel_filter"] == "alpha and a$"
    compared = parse_report(igt.run("diff", "--format=json", "out.json", "out.igt").stdout)
    assert warned(compared, "without --kernel")


@pytest.mark.parametrize("command", ["report", "view"])
def test_a_report_cannot_be_narrowed(igt, command):
    igt.prof(*steps("alpha=1"))
    assert "cannot narrow" in igt.refusal(command, "--from=1", "out.json")


@pytest.mark.parametrize("value", [-1, 2**63 - 1, 1e300, "x", [], None])
def test_a_report_with_wild_values_does_no_harm(igt, value):
    def spoiled(node):
        if isinstance(node, dict):
            return {key: spoiled(each) for key, each in node.items()}
        if isinstance(node, list):
            return [spoiled(each) for each in node]
        return value if type(node) is int else node

    record(igt, 0, 2, "-o", "r%r.json", work="begin=a alpha=1 end")
    wild = igt.folder / "r0.json"
    wild.write_text(json.dumps(spoiled(parse_report(wild.read_text()))))
    assert igt.run("report", wild, wild).returncode in (0, 2)


def test_pytorchs_own_traces_are_ranks_too(igt):
    report = igt.report(*(shared_trace(f"two-ranks-{rank}.json.gz") for rank in (0, 1)))
    assert [row["collectives"] for row in report["ranks"]] == [10, 10]
    assert sum(row["communication_ns"] + row["kernel_ns"] for row in report["ranks"]) == (
        606519000 + 651026000
    )


def loop(rounds, marked=False):
    body = "alpha=2 beta=1 sleep=20"
    return " ".join([f"begin=step {body} end" if marked else body] * rounds)


@pytest.mark.parametrize("marked", [False, True])
def test_iterations_in_one_trace_of_ranks_are_one_ranks(igt, marked):
    each = shlex.join(steps(loop(12, marked)))
    ranks = (f"PMI_SIZE=3 PMI_RANK={rank} {each} &" for rank in (2, 1, 0))
    run = igt.prof("sh", "-c", " ".join(ranks) + " wait")
    [found] = run.report["iterations"]
    assert (found["count"], found["rank"], found["typical"]["kernels"]) == (12, 0, 3)
    assert found["typical"]["duration_ns"] >= 20 * MS
    assert "12 iterations of rank 0" in run.stderr
    assert "of rank 0" in igt.report("--iteration=5", run.trace)["run"]["narrowed"]


def test_iterations_of_joined_ranks_are_one_ranks(igt):
    for rank, rounds in enumerate((8, 12, 8)):
        record(igt, rank, 3, work=loop(rounds))
    assert igt.run("export", *files(igt), "-o", "all.igt").returncode == 0
    [found] = igt.report("all.igt")["iterations"]
    assert (found["count"], found["rank"], found["typical"]["kernels"]) == (12, 1, 3)


@pytest.mark.parametrize("marked", [False, True])
@pytest.mark.parametrize("runs", [1, 2])
def test_iterations_of_several_processes_are_the_busiest_ones(igt, marked, runs):
    less, more = (shlex.join(steps(loop(rounds, marked))) for rounds in (7, 12))
    report = igt.prof(f"--repeat={runs}", "sh", "-c", f"{less} & sleep 0.1; {more}; wait").report
    [found] = report["iterations"]
    assert (found["count"], found["typical"]["kernels"], "rank" in found) == (12 * runs, 3, False)
    assert {row["pid"]: row["kernels"] for row in report["processes"]}[found["pid"]] == 36


def test_a_range_that_each_process_has_once_marks_no_iterations(igt):
    each = shlex.join(steps(f"begin=steps {loop(6)} end"))
    [found] = igt.prof("sh", "-c", f"{each} & {each}; wait").report["iterations"]
    assert (found["count"], found["found_by"]) == (6, "kernels")
