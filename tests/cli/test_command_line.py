"""How the program is named and found, usage errors, and exit statuses."""

import os
import re

import pytest
from harness import write_script


@pytest.mark.parametrize(
    "words",
    [
        ["printf", "%s|", "--top", "", "a b", "--"],
        ["--", "printf", "%s|", "--top", "", "a b", "--"],
        ["--target", "printf", "--quiet", "--", "%s|", "--top", "", "a b", "--"],
    ],
)
def test_all_that_follows_the_program_is_the_programs(igt, words):
    assert igt.prof(*words).stdout == "--top||a b|--|"


def test_bare_name_is_found_on_path_then_here_then_among_the_examples(igt):
    def found():
        return igt.prof("gaussian_demo", "--help", env={"PATH": str(igt.folder / "bin")}).stdout

    assert found().startswith("Usage: gaussian_demo")
    write_script(igt.folder / "gaussian_demo", "echo here")
    assert found() == "here\n"
    write_script(igt.folder / "bin" / "gaussian_demo", "echo on path")
    assert found() == "on path\n"


def test_script_without_an_interpreter_line_runs_as_in_a_shell(igt):
    write_script(igt.folder / "plain", "").write_text("echo ran\n")
    assert igt.prof("./plain").stdout == "ran\n"


@pytest.mark.parametrize(
    ("script", "status"), [("exit 0", 0), ("exit 42", 42), ("exit 255", 255), ("kill $$", 143)]
)
def test_status_is_the_programs_own(igt, script, status):
    assert igt.prof("sh", "-c", script, status=status).report["run"]["exit_status"] == status


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("no-such-program", 127, "not on PATH"),
        ("./no-such-program", 127, "No such file"),
        ("./data", 126, "chmod +x"),
        ("data", 126, "chmod +x"),
        ("data-on-path", 126, "chmod +x"),
        ("./bin", 126, "it is a folder"),
        ("./windows", 126, "Windows line break"),
    ],
)
def test_program_that_cannot_start_leaves_no_trace(igt, name, status, message):
    write_script(igt.folder / "data", "").chmod(0o644)
    write_script(igt.folder / "bin" / "data-on-path", "").chmod(0o644)
    write_script(igt.folder / "windows", "").write_bytes(b"#!/bin/sh\r\n")
    (igt.folder / "old.igt").write_text("old")
    before = set(os.listdir(igt.folder))
    for options in ([], ["-o", "old.igt", "-o", "new.json"]):
        done = igt.run("prof", *options, name, env={"PATH": str(igt.folder / "bin")})
        assert done.returncode == status
        assert message in done.stderr
    assert set(os.listdir(igt.folder)) == before
    assert (igt.folder / "old.igt").read_text() == "old"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("prof", 125, "no program"),
        ("prof --top", 125, "--top needs a value"),
        ("prof --tpo 5 true", 125, "Did you mean --top?"),
        ("prof --qiuet true", 125, "Did you mean --quiet?"),
        ("prof --ouput a.json true", 125, "Did you mean --output?"),
        ("prof -top 5 true", 125, "Did you mean --top?"),
        ("prof -output a.json true", 125, "Did you mean --output?"),
        ("prof --top -1 true", 125, "not a whole number"),
        ("prof --repeat 0 true", 125, "not a whole number"),
        ("prof --format xml true", 125, "text, json, csv"),
        ("prof --kernel ( true", 125, "--kernel"),
        ("prof --delay soon true", 125, "not a time"),
        ("prof --delay nan true", 125, "--delay"),
        ("prof --duration 0 true", 125, "above zero"),
        ("prof --timeout 0 true", 125, "above zero"),
        ("prof --trace nvtx true", 125, "Ranges are always recorded"),
        ("prof --trace , true", 125, "--trace"),
        ("prof --wait never true", 125, "main, all"),
        ("prof --cupti missing true", 125, "--cupti"),
        ("prof --target a --target b", 125, "one program"),
        ("report", 2, "no trace"),
        ("report missing.igt", 2, "No such file"),
        ("report --events -o a.html a.igt", 2, "has the events"),
        ("report -o copy.igt a.igt", 2, "does not write traces"),
        ("doctor extra", 2, "no operand"),
        ("doctor -o missing/out.json", 2, "cannot write"),
        ("profile", 2, "not a command"),
        ("report1.igt", 2, "igt report report1.igt"),
        ("", 2, "Usage: igt COMMAND"),
    ],
)
def test_bad_usage_is_explained(igt, line, status, message):
    done = igt.run(*line.split())
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert os.listdir(igt.folder) == []


def test_another_injected_cuda_tool_is_refused(igt):
    done = igt.run("prof", "true", env={"CUDA_INJECTION64_PATH": "/opt/other.so"})
    assert done.returncode == 125
    assert "another CUDA tool" in done.stderr


@pytest.mark.parametrize(
    "command", ["prof", "attach", "ctl", "debug", "nvprof", "report", "doctor", "mem", "kern"]
)
def test_help_has_examples_and_states_the_cost(igt, command):
    done = igt.run(command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert f"\n  igt {command} " in done.stdout.partition("Examples:")[2]
    assert "\nOverhead" in done.stdout or "\nCost" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert igt.run("help", command).stdout == done.stdout
    assert f"  {command} " in igt.run("--help").stdout


@pytest.mark.parametrize("command", ["prof", "report", "mem", "kern", "power", "query", "view"])
def test_help_leaves_measured_figures_to_the_docs(igt, command):
    [cost] = re.findall(r"\n(?:Overhead|Cost)(.*?)\n\n", igt.run(command, "--help").stdout, re.S)
    assert not re.search(r"\d", cost)
    assert "docs/performance.md" in cost


def test_version_is_the_one_in_reports(igt):
    version = igt.prof("true").report["run"]["versions"]["igt"]
    assert igt.run("--version").stdout == f"igt {version}\n"


def test_misspelt_command_gets_a_hint(igt):
    assert "Did you mean 'igt prof'?" in igt.run("porf", "true").stderr
