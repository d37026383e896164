"""include/igt/igt.h, with igt and without it."""

import errno
import os
import sys

from harness import BUILD, calls, parse_report, program, steps, warned

THROUGH_CTYPES = """
import ctypes, sys
api = ctypes.CDLL(sys.argv[1])
api.igt_prof_begin("训练".encode())
api.igt_prof_end()
print(api.igt_prof_export(b"so-far.json"))
"""
PYTHON_USER = [sys.executable, "-c", THROUGH_CTYPES, BUILD / "lib" / "libigt-api.so"]


def test_ranges_nest(igt):
    report = igt.prof("--nvtx", program("api_user")).report
    tree = [(row["path"], row["name"], row["calls"]) for row in report["range_tree"]]
    assert tree == [([], "outer", 1), (["outer"], "inner", 3)]


def test_calls_do_nothing_without_igt(igt):
    done = igt.bare(program("api_user"), "so-far.json")
    assert (done.returncode, done.stdout) == (0, os.strerror(errno.ENOTCONN) + "\n")
    assert igt.bare(*PYTHON_USER).stdout == "-1\n"
    assert os.listdir(igt.folder) == []


def test_api_works_through_ctypes(igt):
    profile = igt.prof(*PYTHON_USER)
    assert profile.stdout == "0\n"
    exported = parse_report((igt.folder / "so-far.json").read_bytes())
    assert calls(exported["ranges"]) == calls(profile.report["ranges"]) == {"训练": 1}


def test_inject_collects_only_inside_ranges(igt, hook):
    script = "alpha=1 begin=a beta=2 begin=b beta=3 end beta=4 end alpha=5 end begin=a beta=6 end"
    report = igt.prof(hook, "--inject", *steps(script)).report
    assert calls(report["kernels"]) == {"beta": 15}
    assert calls(report["api"])["clEnqueueNDRangeKernel"] == 15
    assert {row["name"]: row["kernels"] for row in report["ranges"]} == {"a": 15, "b": 3}
    assert report["complete"]


def test_inject_without_a_range_says_why_nothing_was_collected(igt):
    assert warned(igt.prof("--inject", *steps("alpha=1")).report, "With --inject")


def test_export_gives_the_summary_so_far_of_a_running_service(igt, background):
    run = background(
        *steps("alpha=3 export=live.json ready wait beta=2 export=live.json ready wait")
    )
    for kernels in ({"alpha": 3}, {"alpha": 3, "beta": 2}):
        run.ready()
        report = parse_report((igt.folder / "live.json").read_bytes())
        assert calls(report["kernels"]) == kernels
        assert "exit_status" not in report["run"]
        run.go_on()
    assert calls(run.finish().report["kernels"]) == {"alpha": 3, "beta": 2}


def test_export_takes_its_format_from_the_name_and_reports_errors(igt):
    profile = igt.prof(program("api_user"), "a.csv", "a.txt", "no/folder.json", "a.igt", "")
    failures = [os.strerror(code) for code in (errno.ENOENT, errno.EINVAL, errno.EINVAL)]
    assert profile.stdout.splitlines() == ["exported", "exported", *failures]
    assert (igt.folder / "a.csv").read_text().startswith("section,name,")
    assert "\nRanges\n" in (igt.folder / "a.txt").read_text()
    assert sorted(os.listdir(igt.folder)) == ["a.csv", "a.txt", "out.igt", "out.json"]


def test_export_through_a_link_replaces_its_target_in_one_step(igt):
    target = igt.folder / "kept.json"
    target.write_text("earlier")
    (igt.folder / "link.json").symlink_to(target)
    with target.open() as earlier:
        igt.prof(program("api_user"), "link.json")
        assert earlier.read() == "earlier"
    assert (igt.folder / "link.json").is_symlink()
    assert parse_report(target.read_bytes())["ranges"]
