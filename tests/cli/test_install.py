"""The documented lines, from the build and from an installed tree."""

import os
import shutil
import subprocess

import pytest
from harness import BUILD, PROGRAMS, by_name, calls, parse_report, steps

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="no cmake")


def install(prefix):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    return prefix


@pytest.fixture(scope="module", params=["build", "plain", "with space"])
def prefix(request, tmp_path_factory):
    if request.param == "build":
        return BUILD
    return install(tmp_path_factory.mktemp("install") / request.param)


def test_example_lines_work_as_written(igt, prefix):
    def run(line):
        done = igt.bare("sh", "-c", line, env={"PATH": f"{prefix}/bin:{os.environ['PATH']}"})
        assert done.returncode == 0, done.stderr
        assert done.stdout.endswith("result OK\n")
        return done.stderr

    run("igt prof --target gaussian_demo --output report.json")
    report = parse_report((igt.folder / "report.json").read_bytes())
    assert (report["totals"]["kernels"], report["complete"]) == (50, True)
    text = run("igt prof --target gaussian_demo --top 5 --quiet")
    assert text.startswith("GPU activities\n")
    assert text.splitlines()[7].endswith(" more")


def test_example_kernel_cache_is_found(igt, prefix):
    done = igt.bare(prefix / "bin" / "igt", "kern", "--binary", "kernel_cache.bin")
    assert done.returncode == 0, done.stderr
    assert "blur_naive" in done.stdout


def test_c_program_links_with_the_api(igt, prefix):
    include = PROGRAMS.parent.parent / "include" if prefix == BUILD else prefix / "include"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Werror", f"-I{include}"]
    link = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-ligt-api"]
    built = igt.bare("cc", *strict, PROGRAMS / "api_user.c", *link, "-o", "user")
    assert built.returncode == 0, built.stderr
    done = igt.bare(prefix / "bin" / "igt", "prof", "--format=json", "./user")
    assert calls(parse_report(done.stdout)["ranges"]) == {"outer": 1, "inner": 3}


def test_shim_is_preloaded_from_any_prefix(igt, prefix, hook):
    done = igt.bare(prefix / "bin" / "igt", "prof", hook, "--format=json", *steps("alpha=2 _exit"))
    report = parse_report(done.stdout)
    assert (calls(report["kernels"]), report["complete"]) == ({"alpha": 2}, True)


def test_tree_can_be_moved_and_reached_through_a_link(igt):
    moved = install(igt.folder / "first").rename(igt.folder / "second")
    (igt.folder / "link").symlink_to(moved / "bin" / "igt")
    done = igt.bare("./link", "prof", "--format=json", *steps("alpha=2"))
    assert calls(parse_report(done.stdout)["kernels"]) == {"alpha": 2}
    assert (moved / "share/igt/schemas/report-1.schema.json").exists()


def test_missing_collector_stops_prof_and_fails_doctor(igt):
    prefix = install(igt.folder / "prefix")
    (prefix / "lib/igt/libigt-collect.so").unlink()
    done = igt.bare(prefix / "bin/igt", "prof", "echo", "started")
    assert (done.returncode, done.stdout) == (125, "")
    assert "libigt-collect.so" in done.stderr
    done = igt.bare(prefix / "bin/igt", "doctor", "--format=json")
    assert done.returncode == 1
    assert by_name(parse_report(done.stdout)["checks"])["igt"]["status"] == "failed"
