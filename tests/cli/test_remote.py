"""--remote, against an sshd that the tests start on loopback."""

import hashlib
import json
import os
import random
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from harness import BUILD, PATIENCE_SECONDS, calls, steps, wait_until, write_script
from sanitizers import OPTIONS

SSHD = shutil.which("sshd", path="/usr/sbin:/sbin:/usr/bin")
HOST = "127.0.0.1"
THERE = f"--remote={HOST}"

pytestmark = pytest.mark.skipif(not SSHD, reason="there is no sshd")


class Server:
    """Its sessions have a home, a cache and a folder for programs of their own."""

    def __init__(self, folder):
        self.folder = folder
        self.home, self.bin = folder / "home", folder / "bin"
        self.home.mkdir(), self.bin.mkdir()
        for key in ("host", "user"):
            subprocess.run(
                ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True
            )
        with socket.socket() as free:
            free.bind((HOST, 0))
            port = free.getsockname()[1]
        login = f"""export HOME={self.home} PATH={self.bin}:/usr/bin:/bin; cd; echo Welcome
                    export ASAN_OPTIONS={OPTIONS}
                    export TSAN_OPTIONS={shlex.quote(os.environ.get("TSAN_OPTIONS", ""))}
                    exec "$(cat {folder}/shell)" -c "$SSH_ORIGINAL_COMMAND" """
        settings = f"""ListenAddress {HOST}:{port}\nHostKey {folder}/host\nPidFile none\nUsePAM no
            AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nPasswordAuthentication no
            ForceCommand {write_script(folder / "login", login)}"""
        (folder / "sshd_config").write_text(settings)
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        words = [SSHD, "-D", "-e", "-f", folder / "sshd_config"]
        self.process = subprocess.Popen(words, stderr=subprocess.PIPE, text=True)
        assert "listening" in self.process.stderr.readline()
        known = f"-oUserKnownHostsFile={folder}/known -oStrictHostKeyChecking=no -oLogLevel=error"
        ssh = f"""test -e {folder}/down && exit 255; echo $$ >{folder}/ssh.pid
                  exec ssh -F none -p {port} -i {folder}/user -oBatchMode=yes {known} "$@" """
        self.ssh = write_script(folder / "ssh", ssh)

    def drop_connection(self):
        os.kill(int((self.folder / "ssh.pid").read_text()), signal.SIGKILL)

    def jobs(self):
        return list(self.home.glob(".cache/igt/jobs/*"))


@pytest.fixture(scope="module")
def started_server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("sshd"))
    with server.process:
        yield server
        server.process.terminate()


@pytest.fixture(autouse=True)
def server(started_server, igt):
    igt.env["IGT_SSH"] = str(started_server.ssh)
    (started_server.folder / "shell").write_text("sh")
    (started_server.folder / "down").unlink(missing_ok=True)
    shutil.rmtree(started_server.home / ".cache/igt/jobs", ignore_errors=True)
    for path in started_server.bin.iterdir():
        path.unlink()
    return started_server


def test_igt_is_copied_once_and_the_trace_comes_back(igt, server):
    shutil.rmtree(server.home / ".cache/igt", ignore_errors=True)
    for number in (1, 2):
        done = igt.run("prof", THERE, "gaussian_demo", "--size", 64, "--iterations", 1)
        assert (done.returncode, done.stdout.endswith("result OK\n")) == (0, True), done.stderr
        assert ("Copying igt" in done.stderr) == (number == 1)
        assert done.stderr.count("Trace saved") == 1 and f"as report{number}.igt\n" in done.stderr
        report = igt.report(f"report{number}.igt")
        assert (report["totals"]["kernels"], report["complete"]) == (5, True)
    assert server.jobs() == []


def test_earlier_files_stay_until_the_program_does_some_work(igt):
    for name in ("out.igt", "out.json"):
        (igt.folder / name).write_text("old")
    done = igt.run("prof", THERE, "-o", "out.igt", "-o", "out.json", "-o", "new.txt", "false")
    assert (done.returncode, done.stderr.count("is left as it was")) == (1, 2)
    assert {(igt.folder / name).read_text() for name in ("out.igt", "out.json")} == {"old"}
    assert igt.report(igt.prof(THERE, *steps("alpha=2")).trace)["totals"]["kernels"] == 2
    assert sorted(os.listdir(igt.folder)) == ["new.txt", "out.igt", "out.json"]


def test_an_igt_that_is_there_is_used(igt, server):
    (server.bin / "igt").symlink_to(BUILD / "bin/igt")
    done = igt.run("prof", THERE, "-q", "--no-save", "sh", "-c", "readlink /proc/$PPID/exe")
    assert (done.stdout, os.listdir(igt.folder)) == (f"{BUILD}/bin/igt-prof\n", [])


@pytest.mark.parametrize("shell", ["sh", "zsh", "fish"])
def test_arguments_reach_the_program_unchanged(igt, server, shell):
    if not shutil.which(shell):
        pytest.skip(f"there is no {shell}")
    (server.folder / "shell").write_text(shell)
    words = [
        "",
        "a b",
        "$HOME",
        "`id`",
        "'\"\\",
        "*",
        "x\ny",
        "!1;",
        "é中",
        "--top=\1x",
        "%p",
        "--",
    ]
    script = "import json, sys; print(json.dumps(sys.argv[1:])); sys.exit(7)"
    profile = igt.prof(THERE, sys.executable, "-c", script, *words, status=7)
    assert json.loads(profile.stdout) == words


def test_settings_and_input_files_go_along(igt, server):
    (igt.folder / "igt.toml").write_text('[prof]\ntop = 1\nrules = "my rules.toml"')
    (igt.folder / "my rules.toml").write_text('[[section]]\ntitle = "t"\nsql = "SELECT 5 AS five"')
    (server.home / "work").mkdir(exist_ok=True)
    command = ("sh", "-c", "pwd; " + " ".join(steps("alpha=1 beta=1")))
    profile = igt.prof(THERE, "--remote-dir=work", "-o", "%h.txt", *command)
    assert profile.stdout == f"{server.home}/work\n"
    assert (len(profile.report["kernels"]), profile.report["sections"][0]["name"]) == (1, "t")
    assert "GPU activities" in (igt.folder / f"{HOST}.txt").read_text()


def test_mem_and_power_run_there_too(igt, host):
    checked = igt.mem(THERE, "gaussian_demo", "--size", 64, "--fault", "overrun", status=1)
    assert checked.report["errors"][0]["kind"] == "out_of_bounds_write"
    host.amd()
    [card] = igt.power(THERE, "--duration=0.4").report["devices"]
    assert len(card["samples"]) == 2


def test_nothing_is_lost_or_doubled_when_the_connection_drops(igt, server):
    data = random.Random(1).randbytes(6 << 20)
    (igt.folder / "in").write_bytes(data)
    script = "head -c 3000000; sleep 1; cat; " + " ".join(steps("alpha=3"))
    with (igt.folder / "in").open() as source, (igt.folder / "out").open("w") as target:
        run = igt.start(
            "prof", THERE, "-o", "r.igt", "sh", "-c", script, stdin=source, stdout=target
        )
    with run:
        wait_until(lambda: (igt.folder / "out").stat().st_size > 0)
        server.drop_connection()
        errors = run.communicate(timeout=PATIENCE_SECONDS)[1]
    assert (run.returncode, "connecting again" in errors) == (0, True), errors
    assert (
        hashlib.sha256((igt.folder / "out").read_bytes()).digest() == hashlib.sha256(data).digest()
    )
    report = igt.report("r.igt")
    assert (calls(report["kernels"]), report["complete"], server.jobs()) == ({"alpha": 3}, True, [])


def test_a_host_that_stays_away_keeps_the_trace_and_igt_says_where(igt, server):
    words = ("prof", THERE, "--remote-patience=300ms", *steps("ready sleep=1500 alpha=2"))
    with igt.start(*words) as run:
        run.stdout.readline()
        (server.folder / "down").touch()
        server.drop_connection()
        errors = run.communicate(timeout=PATIENCE_SECONDS)[1]
    [job] = server.jobs()
    assert (run.returncode, f"scp -r {HOST}:{job}/" in errors) == (125, True), errors
    wait_until((job / "status").exists)
    assert calls(igt.report(job / "out/0.igt")["kernels"]) == {"alpha": 2}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_program_and_the_trace_still_comes(igt, ending):
    with igt.start("prof", THERE, *steps("alpha=2 sleep=700 ready sleep=600000")) as run:
        pid = int(run.stdout.readline())
        run.send_signal(ending)
        run.communicate(timeout=PATIENCE_SECONDS)
    assert (run.returncode, Path(f"/proc/{pid}").exists()) == (128 + ending, False)
    assert calls(igt.report("report1.igt")["kernels"]) == {"alpha": 2}


def test_a_program_whose_output_is_not_read_ends_as_it_would_here(igt):
    with igt.start("prof", THERE, "sh", "-c", "while echo y; do sleep 0.01; done") as run:
        run.stdout.readline()
        run.stdout.close()
        assert run.wait(PATIENCE_SECONDS) == 128 + signal.SIGPIPE


def test_a_program_gets_the_end_of_its_input_once_igt_has_gone(igt, server):
    words = ("prof", THERE, "--remote-patience=100ms", "sh", "-c", "echo go; cat")
    with igt.start(*words, stdin=subprocess.PIPE) as run:
        run.stdout.readline()
        run.kill()
    wait_until((server.jobs()[0] / "status").exists)


def test_another_architecture_gets_its_own_build(igt, server):
    write_script(server.bin / "uname", "echo Linux riscv64")
    done = igt.run("prof", THERE, "true")
    assert (done.returncode, "linux-riscv64.tar.gz" in done.stderr) == (125, True)
    ran = igt.folder / "ran"
    launcher = write_script(igt.folder / "igt", f'touch {ran}; exec {BUILD}/bin/igt "$@"')
    with tarfile.open(igt.folder / "other.tar.gz", "w:gz") as archive:
        archive.add(launcher, "igt-0-linux-riscv64/bin/igt")
    igt.prof(THERE, "--remote-build=other.tar.gz", "true")
    assert ran.exists()


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        ("--remote=-oProxyCommand=x true", 125, "not the name of a host"),
        ("--remote-dir=x true", 125, "is for --remote"),
        (f"{THERE} --remote-dir=nowhere true", 125, "cannot enter 'nowhere'"),
        (f"{THERE} -o no/a.igt true", 125, "Create its folder"),
        (f"{THERE} no-such-program", 127, "not on PATH"),
    ],
)
def test_mistakes_are_explained_and_leave_nothing(igt, server, words, status, text):
    done = igt.run("prof", *words.split())
    assert (done.returncode, text in done.stderr) == (status, True), done.stderr
    assert (os.listdir(igt.folder), server.jobs()) == ([], [])


def test_a_host_out_of_reach_is_said_to_be(igt, server):
    (server.folder / "down").touch()
    done = igt.run("prof", THERE, "true")
    assert (done.returncode, "could not reach" in done.stderr) == (125, True)
