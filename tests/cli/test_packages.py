"""What cpack makes, unpacked where the checkout is of no help."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import BUILD, PROGRAMS, ROOT, calls, parse_report
from sanitizers import unsanitized

TOOLS = ("prof", "mem", "kern", "power")
JOBS = {
    "prof": ("prof --target gaussian_demo --top 5 --quiet -- --size 64", "GPU activities"),
    "mem": ("mem --target gaussian_demo --leak-check=full -- --size 64", "No errors, no leaks"),
    "kern": ("kern --binary kernel_cache.bin", "blur_naive"),
    "power": ("power --duration 0.4 --interval 200", "2 samples"),
}

pytestmark = [
    pytest.mark.skipif(not shutil.which("cpack"), reason="there is no cpack"),
    unsanitized("such a build is not shipped"),
]


def output_of(*words, **options):
    return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(scope="module")
def tree(packages):
    [tarball] = packages.glob("igt-*-linux-*.tar.gz")
    output_of("tar", "-xzf", tarball, "-C", packages)
    return packages / tarball.name.removesuffix(".tar.gz")


def do_job(igt, prefix, tool):
    words, text = JOBS[tool]
    done = igt.bare(prefix / "bin/igt", *words.split())
    assert (done.returncode, text in done.stdout + done.stderr) == (0, True), done.stderr


@pytest.mark.parametrize("tool", TOOLS)
def test_each_tool_works_from_the_tarball_and_from_its_package_alone(
    igt, host, packages, tree, tool
):
    host.amd()
    do_job(igt, tree, tool)
    for name in ("common", tool):
        [package] = packages.glob(f"igt-{name}_*.deb")
        output_of("dpkg-deb", "--extract", package, igt.folder)
    assert "igt-common (= " in output_of("dpkg-deb", "--field", package, "Depends")
    assert sorted(os.listdir(igt.folder / "usr/bin")) == ["igt", f"igt-{tool}"]
    do_job(igt, igt.folder / "usr", tool)
    other = TOOLS[TOOLS.index(tool) - 1]
    assert f"Install the package igt-{other}" in igt.bare("usr/bin/igt", other).stderr
    checks = parse_report(igt.bare("usr/bin/igt", "doctor", "--format=json").stdout)["checks"]
    assert checks[0]["status"] != "failed", checks[0]


def test_the_tarball_needs_only_the_glibc_that_the_manual_states(tree):
    if os.confstr("CS_GNU_LIBC_VERSION") != "glibc 2.36":
        pytest.skip("releases are built on Debian 12")
    files = [
        *tree.glob("bin/*"),
        *tree.glob("lib/**/*.so*"),
        tree / "lib/igt/examples/gaussian_demo",
    ]
    text = output_of("objdump", "-p", *files)
    glibc = {"libc.so.6", "libm.so.6", "libOpenCL.so.1"}
    assert {
        name for name in re.findall(r"NEEDED +(\S+)", text) if not name.startswith("ld-")
    } <= glibc
    assert str(tree) in output_of("ldd", files[-1])
    newest = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", text))
    assert f"glibc 2.{newest} or later" in (ROOT / "docs/install.md").read_text()


@pytest.mark.parametrize("target", ["igt::api", "igt::api-static", "pkg-config"])
def test_programs_find_the_c_api(igt, tree, target):
    source = PROGRAMS / "api_user.c"
    if target == "pkg-config":
        flags = igt.bare("pkg-config", "--cflags", "--libs", tree / "lib/pkgconfig/igt.pc").stdout
        output_of("cc", source, *flags.split(), "-o", igt.folder / "user")
    else:
        (igt.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(user C)\n"
            "find_package(igt 0.1 REQUIRED)\n"
            f"add_executable(user {source})\ntarget_link_libraries(user {target})"
        )
        output_of("cmake", ".", f"-DCMAKE_PREFIX_PATH={tree}", cwd=igt.folder)
        output_of("cmake", "--build", igt.folder)
    done = igt.bare(tree / "bin/igt", "prof", "--format=json", "./user")
    assert calls(parse_report(done.stdout)["ranges"]) == {"outer": 1, "inner": 3}


def test_the_python_module_marks_ranges_and_is_harmless_without_igt(igt, tree):
    script = """import igt
@igt.range("step")
def step():
    with igt.range("内"): 1 / 0
for _ in range(2):
    try: step()
    except ZeroDivisionError: pass
print(igt.is_recording(), igt.export("so-far.json"))"""
    env = {"PYTHONPATH": str(tree / "lib/python3/dist-packages")}
    assert igt.bare(sys.executable, "-c", script, env=env).stdout == "False False\n"
    assert igt.prof(sys.executable, "-c", script, env=env).stdout == "True True\n"
    report = parse_report((igt.folder / "so-far.json").read_text())
    assert (calls(report["ranges"]), report["anomalies"]) == ({"step": 2, "内": 2}, {})


@pytest.mark.skipif(not shutil.which("man"), reason="there is no man")
def test_each_command_has_a_manual_page_with_all_its_options(igt, tree):
    commands = re.findall(r"(?m)^  (\w+)  +[A-Z]", igt.run("--help").stdout)
    assert len(commands) == 14
    for command in ["", *commands]:
        page = tree / f"share/man/man1/{f'igt-{command}'.rstrip('-')}.1"
        shown = igt.bare("man", "--warnings", "-l", page, env={"MANWIDTH": "200"})
        assert (shown.stderr, "EXAMPLES" in shown.stdout) == ("", True)
        for option in re.findall(r"--[a-z][a-z-]+", igt.run(*command.split(), "--help").stdout):
            assert option in shown.stdout


def completed(igt, tree, shell, line):
    env = {"PATH": f"{tree}/bin:{os.environ['PATH']}", "LINE": line, "HOME": str(igt.folder)}
    script = {
        "bash": f"""source {tree}/share/bash-completion/completions/igt
            COMP_LINE=$LINE COMP_POINT=${{#LINE}}; _igt igt "${{LINE##*[ =]}}"
            printf '%s\\n' "${{COMPREPLY[@]}}" """,
        "zsh": f"""_describe() {{ print -rl -- ${{${{(P)2}}%%:*}}; }}
            words=(${{=LINE}}); CURRENT=$#words; source {tree}/share/zsh/vendor-completions/_igt""",
        "fish": f"source {tree}/share/fish/vendor_completions.d/igt.fish; complete -C $LINE",
    }[shell]
    lines = igt.bare(shell, "-c", script, env=env).stdout.splitlines()
    return sorted(each.split("\t")[0].split("=")[-1] for each in lines if each)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_shells_complete_commands_options_and_values(igt, tree, shell):
    if not shutil.which(shell):
        pytest.skip(f"there is no {shell}")
    for line, expected in {
        "igt d": ["debug", "diff", "doctor"],
        "igt prof --top 3 --remote-": ["--remote-build", "--remote-dir", "--remote-patience"],
        "igt mem --check g": ["guard"],
        "igt mem --check inline,r": ["inline,races"],
        "igt report --format=j": ["json"],
        "igt ctl 12 st": ["start", "stop"],
    }.items():
        assert completed(igt, tree, shell, line) == expected, line
    assert igt.run("--complete", "prof", "./app", "--to").stdout == ":files\n"
