"""The hooks in CUDA's driver serve a tool other than igt mem, and see modules being loaded."""

import sys

from harness import BUILD, program

LOADS = """
import ctypes
driver = ctypes.CDLL("libcuda.so.1")
for text in (b"old kernel", b"other kernel"):
    module = ctypes.c_char_p()
    print(driver.cuModuleLoadData(ctypes.byref(module), text), module.value.decode())
print(driver.cuCtxSynchronize())
"""


def test_a_tool_sees_and_replaces_modules_and_adds_hooks_of_its_own(igt):
    spy = {"LD_PRELOAD": str(program("libmodule_spy.so"))}
    igt.env["LD_LIBRARY_PATH"] = str(BUILD / "tests" / "stand-in")
    assert igt.bare(sys.executable, "-c", LOADS).stdout == "0 old kernel\n0 other kernel\n0\n"
    done = igt.bare(sys.executable, "-c", LOADS, env=spy)
    assert done.stdout == "0 new\n0 other kernel\n0\n"
    assert done.stderr == "spy: cuModuleLoadData\n" * 2 + "spy: cuCtxSynchronize\n"
