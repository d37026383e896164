"""igt in a terminal emulator."""

import fcntl
import os
import pty
import select
import struct
import termios

import pytest
from harness import wait_until


class Terminal:
    def __init__(self, igt, words, columns, rows):
        pyte = pytest.importorskip("pyte")
        self.near, far = pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        ends = {"stdin": far, "stdout": far, "stderr": far}
        self.process = igt.start(*words, env={"TERM": "xterm"}, **ends)
        os.close(far)

    def text(self):
        try:
            while select.select([self.near], [], [], 0)[0]:
                # pyte 0.8.0 takes the reset of the scrolling region for no change.
                data = os.read(self.near, 1 << 16)
                self.stream.feed(data.replace(b"\033[r", b"\033[1;%dr" % self.screen.lines))
        except OSError:  # how a terminal says that it was closed
            pass
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, words):
        wait_until(lambda: words in self.text())

    def final_text(self):
        wait_until(lambda: self.text() is not None and self.process.poll() is not None)
        return self.text()
