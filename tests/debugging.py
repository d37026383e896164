"""Runs igt debug, with a script or with commands that a test gives one at a time."""

import contextlib
import os
import signal
import subprocess
from dataclasses import dataclass

from harness import PATIENCE_SECONDS, parse_report, wait_until


@dataclass
class Session:
    status: int
    stdout: str
    stderr: str
    report: dict

    def all(self, kind):
        return [event for event in self.report["events"] if event["event"] == kind]

    def one(self, kind):
        assert len(self.all(kind)) == 1, self.stderr
        return self.all(kind)[0]

    def stops(self):
        return [(stop["when"], stop["function"]) for stop in self.all("stop")]


def debug(igt, commands, *words, status=0, errors=0, **options):
    """`commands` has semicolons between them."""
    script = [f"--execute={each}" for each in commands.split(";")]
    done = igt.run("debug", "-o", "debug.json", *script, *words, **options)
    print(done.stderr)
    assert done.returncode == status, done.stderr
    report = parse_report((igt.folder / "debug.json").read_bytes())
    session = Session(done.returncode, done.stdout, done.stderr, report)
    assert len(session.all("error")) == errors, done.stderr
    return session


def by_argument(rows):
    return {row["name"]: row.get("value") for row in rows}


class Driven:
    """It takes commands from a pipe, and leads a process group of its own."""

    def __init__(self, igt, *words):
        self.igt = igt
        self.log = igt.folder / "log"
        theirs, self.commands = os.pipe()
        with self.log.open("w") as log:
            self.process = igt.start(
                *("debug", "-o", "debug.json", "-x", f"/dev/fd/{theirs}", *words),
                pass_fds=[theirs],
                stdin=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print(self.log.read_text())
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        with contextlib.suppress(OSError), self.process:
            os.close(self.commands)

    def say(self, commands, until=None, times=1):
        os.write(self.commands, commands.replace(";", "\n").encode() + b"\n")
        if until:
            wait_until(lambda: self.log.read_text().count(until) >= times)

    def wait_for_stopped(self, count):
        def listed():
            self.say("info threads")
            return self.log.read_text().split("Stopped threads")[-1].count(" before ") >= count

        wait_until(lambda: "Stopped threads" in self.log.read_text() or self.say("info threads"))
        wait_until(listed)

    def finish(self):
        stdout, _ = self.process.communicate(timeout=PATIENCE_SECONDS)
        report = parse_report((self.igt.folder / "debug.json").read_bytes())
        return Session(self.process.returncode, stdout, self.log.read_text(), report)
