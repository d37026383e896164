"""Processes that clear igt's variables, leave its reach or outlive the program."""

import os
import shlex
import signal
import sys

import pytest
from harness import IGT, calls, program, steps, warned, write_script
from sanitizers import unsanitized

pytestmark = unsanitized("its options are cleared too")

CHILD = [str(word) for word in steps("alpha=3")]
SHELL_CHILD = shlex.join(CHILD)
PATH = f"PATH={os.environ['PATH']}"  # PoCL runs the linker


def python(code):
    start = f"import ctypes, os, subprocess; child = {CHILD!r}; line = {SHELL_CHILD!r}"
    bare = "bare = {'PATH': os.environ['PATH']}"
    return [sys.executable, "-c", f"{start}; {bare}\n{code}"]


CLEAR = "os.environ.clear(); os.environ.update(bare); "
LAUNCHERS = {
    "env -i": ["env", "-i", PATH, *CHILD],
    "twice": ["env", "-i", PATH, "bash", "-c", f"env -i {shlex.quote(PATH)} {SHELL_CHILD}; true"],
    "no layers": ["sh", "-c", f"OPENCL_LAYERS= {SHELL_CHILD}"],
    "other layers": ["env", "OPENCL_LAYERS=/nowhere.so", "LD_PRELOAD=libm.so.6", *CHILD],
    "other session": ["env", "IGT_SESSION=junk", *CHILD],
    "vfork": python("subprocess.run(child, env=bare)"),
    "huge": python("subprocess.run(child, env=bare | {f'V{i}': '' for i in range(9000)})"),
    "posix_spawn": python("os.waitpid(os.posix_spawn(child[0], child, bare), 0)"),
    "fexecve": python("os.execve(os.open(child[0], os.O_RDONLY), child, bare)"),
    "system": python(CLEAR + """os.system(f"true 'a b'; LD_PRELOAD= {line}")"""),
    "popen": python(
        CLEAR + "c = ctypes.CDLL(None); c.popen.restype = ctypes.c_void_p\n"
        "c.pclose(ctypes.c_void_p(c.popen(line.encode(), b'w')))"
    ),
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_child_without_igts_variables_is_recorded(igt, launcher):
    report = igt.prof(*LAUNCHERS[launcher]).report
    assert (calls(report["kernels"]), report["losses"]) == ({"alpha": 3}, {})


def test_cleared_child_is_recorded_through_either_hook(igt, hook):
    assert calls(igt.prof(hook, *LAUNCHERS["env -i"]).report["kernels"]) == {"alpha": 3}


def test_overrun_behind_a_cleared_environment_is_found(igt):
    command = ("env", "-i", PATH, program("opencl_mem_cases"), "write_into_zone")
    [error] = igt.mem(*command, status=1).report["errors"]
    assert error["kind"] == "out_of_bounds_write"


def test_process_that_clears_its_own_environment_still_gives_the_drivers_igts_variables(igt):
    code = """c = ctypes.CDLL(None); c.getenv.restype = ctypes.c_char_p; c.clearenv()
for name in b'CUDA_INJECTION64_PATH', b'OPENCL_LAYERS', b'LD_PRELOAD', b'HOME':
    print(os.path.basename(c.getenv(name) or b'-').decode())"""
    assert igt.prof(*python(code)).stdout.split() == ["libigt-collect.so"] * 2 + ["-", "-"]


@pytest.mark.parametrize(
    "command",
    [
        ["env", "-i", "env"],
        ["env", "-i", "A=1", "LD_PRELOAD=", "B=2", "ASAN_OPTIONS=x=1", "env"],
        ["env", "-i", "LD_PRELOAD=libm.so.6", "bash", "-c", "echo $LD_PRELOAD; exit 7"],
        ["env", "-i", "/nowhere"],
        ["sh", "./again"],
        python(
            """os.environ.clear(); print(os.system('echo "$0" ' + "\\"it's\\"; env; exit 3"))"""
        ),
    ],
)
def test_program_sees_the_environment_that_it_was_given(igt, command):
    write_script(igt.folder / "again", '[ -z "$LD_PRELOAD" ] || exec env -u LD_PRELOAD "$0"')
    bare, profile = igt.bare(*command), igt.prof(*command, status=None)
    assert (profile.stdout, profile.status) == (bare.stdout, bare.returncode)


def test_program_of_another_libc_is_not_given_the_shim(igt):
    with open("/proc/self/maps") as maps:
        loader = next(line.split()[-1] for line in maps if "/ld-" in line)
    (igt.folder / "ld-musl.so").symlink_to(loader)
    source = '#include <stdlib.h>\nint main() { return getenv("IGT_SESSION") != 0; }'
    link = f"-Wl,--dynamic-linker={igt.folder}/ld-musl.so"
    igt.bare("cc", "-xc", "-", link, "-o", "foreign", input=source, check=True)
    assert igt.prof("env", "-i", "./foreign").status == 0


def test_child_in_another_network_namespace_is_recorded(igt):
    sandbox = ["unshare", "--map-root-user", "--net"]
    if igt.bare(*sandbox, "true").returncode != 0:
        pytest.skip("this machine allows no namespaces")
    report = igt.prof(*sandbox, *CHILD).report
    assert (calls(report["kernels"]), report["losses"]) == ({"alpha": 3}, {})


def test_child_of_a_launcher_that_goes_past_libc_is_named(igt):
    source = """#include <sys/syscall.h>
        long syscall(long, ...);
        int main(int n, char** v) { char* e[] = {v[1], 0}; syscall(SYS_execve, v[2], v + 2, e); }"""
    igt.bare("cc", "-xc", "-", "-o", "raw", input=source, check=True)
    profile = igt.prof("./raw", PATH, *steps("alpha=1 ready sleep=1500"))
    assert profile.report["losses"] == {"unrecorded_processes": 1}
    assert warned(profile.report, f"could not enter {profile.stdout.strip()} (")


def test_sudo_is_a_loss_unless_what_it_runs_is_recorded(igt):
    write_script(igt.folder / "sudo", '"$@"\ntrue')
    report = igt.prof("sh", "-c", "./sudo true").report
    assert report["losses"] == {"unrecorded_processes": 1}
    assert warned(report, "(sudo)")
    assert igt.prof("sh", "-c", f"./sudo {SHELL_CHILD}").report["losses"] == {}


def test_another_cuda_tool_keeps_its_variable_and_is_a_loss_once_the_driver_asks(igt):
    other = ["env", "CUDA_INJECTION64_PATH=/other.so"]
    code = "c = ctypes.CDLL(None); c.puts(ctypes.c_char_p(get(b'CUDA_INJECTION64_PATH')))"
    get = "get = ctypes.CDLL(None).getenv; get.restype = ctypes.c_char_p\n"
    profile = igt.prof(*other, *python(get + code))
    assert (profile.stdout, profile.report["losses"]) == (
        "/other.so\n",
        {"unrecorded_processes": 1},
    )
    assert igt.prof(*other, "true").report["losses"] == {}


def test_nested_igt_has_the_work_and_the_outer_one_counts_it_as_lost(igt):
    outer = igt.prof(IGT, "prof", "-o", "inner.igt", *LAUNCHERS["env -i"]).report
    assert calls(igt.report("inner.igt")["kernels"]) == {"alpha": 3}
    assert (outer["kernels"], outer["losses"]) == ([], {"unrecorded_processes": 1})


@pytest.mark.parametrize("delay", ["", "sleep 0.5;"])
def test_work_that_starts_just_after_the_program_ends_is_recorded(igt, delay):
    report = igt.prof("sh", "-c", f"({delay} {SHELL_CHILD}) & exit 0").report
    assert (calls(report["kernels"]), report["complete"]) == ({"alpha": 3}, True)


def left_behind(igt, command):
    """The report of a program that ends at once, and leaves `command` running."""
    line = f"setsid {shlex.join(command)} </dev/null >/dev/null 2>&1 & echo $!"
    profile = igt.prof("sh", "-c", line)
    os.killpg(int(profile.stdout), signal.SIGKILL)
    assert warned(profile.report, "Still running")
    return profile.report


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "sleep 60; true"],
        python("import time; time.sleep(60)"),
        python("while True: pass"),
        python("ctypes.CDLL('libOpenCL.so.1'); os.read(os.pipe()[0], 1)"),
    ],
    ids=["script", "timer", "busy", "with a GPU library"],
)
def test_survivor_that_may_yet_use_a_gpu_is_a_loss(igt, command):
    assert left_behind(igt, command)["losses"] == {"unrecorded_processes": 1}


@pytest.mark.parametrize(
    "command",
    [
        ["sleep", "60"],
        python("os.read(os.pipe()[0], 1)"),
        python("import select\nr = os.pipe()[0]\nwhile True: select.select([r], [], [], 1)"),
    ],
    ids=["sleep", "helper", "daemon"],
)
def test_survivor_that_only_waits_to_be_asked_is_no_loss(igt, command):
    assert left_behind(igt, command)["complete"]


def test_pythons_own_helpers_are_no_loss(igt):
    code = "import multiprocessing as m; m.get_context('forkserver').Pool(2).map(abs, [1])"
    assert igt.prof(*python(code)).report["complete"]


OLD_LOADER = """#include <dlfcn.h>
#include <stdlib.h>
int clGetPlatformIDs() { return !dlopen(getenv("OCL_ICD_VENDORS"), RTLD_LAZY); }"""


@pytest.mark.parametrize(
    ("driver", "ending", "losses"),
    [
        ("./libdriver.so", "", {"unrecorded_processes": 1}),
        ("./libdriver.so", "os.kill(os.getpid(), 9)", {"unrecorded_processes": 1}),
        ("./missing.so", "", {}),
    ],
)
def test_driver_behind_a_loader_with_no_layers_is_a_loss(igt, driver, ending, losses):
    entry = "void clGetExtensionFunctionAddress() {}"
    for name, source in (("libOpenCL.so", OLD_LOADER), ("libdriver.so", entry)):
        igt.bare("cc", "-shared", "-fPIC", "-xc", "-", "-o", name, input=source, check=True)
    code = python(f"ctypes.CDLL('./libOpenCL.so').clGetPlatformIDs(); {ending}")
    report = igt.prof("env", f"OCL_ICD_VENDORS={driver}", *code, status=None).report
    assert report["losses"] == losses
    assert warned(report, "whose loader has no layers") == bool(losses)


@pytest.mark.parametrize("vendors", [{}, {"OCL_ICD_VENDORS": "/nowhere"}])
def test_process_that_only_lists_platforms_is_no_loss(igt, layers, vendors):
    code = "ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))"
    assert igt.prof(*python(code), env=vendors).report["losses"] == {}
    assert "no layers" not in igt.mem(*python(code), env=vendors).stderr
