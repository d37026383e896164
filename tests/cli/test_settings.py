"""Flags, then IGT_* variables, then igt.toml."""

import os

import pytest
from harness import steps

SIX_RANGES = "".join(f"begin={name} end " for name in "abcdef")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())


def top_in_force(igt, *options, **env):
    return len(igt.prof(*options, *steps(SIX_RANGES), env=env).report["ranges"])


def test_each_source_of_settings_beats_those_after_it(igt):
    assert top_in_force(igt) == 6
    write(igt.folder / "config/igt/igt.toml", "top = 5")
    assert top_in_force(igt) == 5
    write(igt.folder / "igt.toml", "top = 4")
    assert top_in_force(igt) == 4
    write(igt.folder / "other.toml", "top = 3")
    assert top_in_force(igt, "--config", "other.toml") == 3
    assert top_in_force(igt, IGT_CONFIG="other.toml") == 3
    assert top_in_force(igt, "--config", "other.toml", IGT_TOP="2") == 2
    assert top_in_force(igt, "--top", 1, IGT_TOP="2") == 1


def test_section_applies_to_its_own_command(igt):
    write(igt.folder / "igt.toml", "top = 4\nwait = 'all'\n[report]\ntop = 2\n[mem]\nlater = 1")
    assert top_in_force(igt) == 4
    assert len(igt.report("out.igt")["ranges"]) == 2


def test_no_command_refuses_the_settings_of_another(igt):
    def offered(*words):
        lines = igt.run("--complete", *words).stdout.splitlines()
        return [line.split("\t")[0].lstrip("-") for line in lines]

    def complaint(command, text):
        """The last key stops the command before it does anything."""
        write(igt.folder / "s.toml", text + "zzz = 1")
        return igt.run(command, "--config", "s.toml").stderr

    settings = {
        command: {
            name
            for name in offered(command, "--")
            if f"'{name}' is not a setting" not in complaint(command, f"[{command}]\n{name} = 1\n")
        }
        - {"help"}
        for command in offered("")
    }
    assert "top" in settings["prof"]
    for command, own in settings.items():
        # In TOML, a key cannot have the name of a section.
        foreign = set().union(*settings.values()) - own - set(settings)
        keys = "".join(f"{name} = 1\n" for name in foreign)
        sections = "".join(f"[{other}]\n" for other in settings if other != command)
        assert "'zzz' is not a setting" in complaint(command, f"{keys}{sections}[{command}]\n")


@pytest.mark.parametrize("name", [".bashrc", "../a.json", "/tmp/a.json", "%q{HOME}/a.json"])
def test_the_folders_file_names_only_reports_in_that_folder(igt, name):
    write(igt.folder / "igt.toml", f"format = 'text'\noutput = '{name}'")
    done = igt.run("prof", "echo", "started")
    assert (done.returncode, done.stdout) == (125, "")
    assert "--config igt.toml" in done.stderr


def test_a_file_that_was_chosen_names_any_output(igt):
    write(igt.folder / "igt.toml", "format = 'text'\noutput = 'notes.rc'")
    assert igt.run("prof", "--config=igt.toml", "true").returncode == 0
    assert (igt.folder / "notes.rc").exists()


def test_switch_from_the_file_can_be_turned_off_again(igt):
    write(igt.folder / "igt.toml", "[prof]\nno_save = true\noutput = ['a.json', 'b.csv']")
    igt.run("prof", "true")
    assert sorted(os.listdir(igt.folder)) == ["a.json", "b.csv", "igt.toml"]
    igt.run("prof", "true", env={"IGT_NO_SAVE": "0"})
    igt.run("prof", "--no-save=false", "true", env={"IGT_NO_SAVE": "1"})
    assert {"report1.igt", "report2.igt"} <= set(os.listdir(igt.folder))


@pytest.mark.parametrize(
    "text",
    [b"\xef\xbb\xbftop = 2", b"# a note\r\n[prof]\r\ntop = 2\r\n", "top = '2'", "prof.top=2"],
)
def test_file_may_be_written_in_other_ways(igt, text):
    write(igt.folder / "igt.toml", text)
    assert top_in_force(igt) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("quiet = true\ntop = ", "igt.toml:2"),
        ("top = 'many'", "igt.toml:1: top: 'many' is not a whole number"),
        ("qiuet = true", "Did you mean quiet?"),
        ("TOP = 2", "Did you mean top?"),
        ("[Prof]\ntop = 2", "Did you mean [prof]?"),
        ("[prof]\ncolour = 1", "not a setting of igt prof"),
        ("[prof]\ntarget = 'sh'", "the flag --target"),
        ("top = 2".encode("utf-16"), "UTF-8"),
    ],
)
def test_mistake_in_the_file_is_named(igt, text, message):
    write(igt.folder / "igt.toml", text)
    done = igt.run("prof", "echo", "started")
    assert (done.returncode, done.stdout) == (125, "")
    assert message in done.stderr


def test_bad_variable_and_missing_file_are_named(igt):
    assert "IGT_TOP: 'x'" in igt.run("prof", "true", env={"IGT_TOP": "x"}).stderr
    assert "cannot read 'none.toml'" in igt.run("doctor", "--config", "none.toml").stderr


def test_variable_cannot_choose_the_program(igt):
    done = igt.run("prof", env={"IGT_TARGET": "true"})
    assert "no program" in done.stderr
