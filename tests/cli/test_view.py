"""igt view as a server. viewer/tests has the page."""

import contextlib
import gzip
import http.client
import json
import os
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness import BUILD, ROOT, shared_trace, wait_until, write_script
from made_up import event, kernel, save

TRACE = ROOT / "tests" / "data" / "format-1.igt"
ROUTES = ["", "status", "report?doc=0", "layout?doc=0", "items?doc=0&rows=0&from=0&to=9&grain=1"]


class View:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        self.port, self.prefix = urlsplit(self.url).port, urlsplit(self.url).path
        wait_until(lambda: self.json("status")["documents"][-1]["stage"] == "ready")

    def ask(self, path, method="GET", **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode(), response.headers

    def json(self, route):
        status, body, _ = self.ask(self.prefix + route)
        assert status == 200, body
        return json.loads(body)


@pytest.fixture
def view(igt):
    for name in ("SSH_CONNECTION", "SSH_TTY", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        igt.env.pop(name, None)
    with contextlib.ExitStack() as stack:

        def start(*words, **options):
            process = stack.enter_context(igt.start("view", *words, **options))
            stack.callback(process.kill)
            return View(process)

        yield start


def test_every_route_needs_the_token(view):
    served, other = view(TRACE), view(TRACE)
    assert (served.url.startswith("http://127.0.0.1:"), len(served.prefix)) == (True, 34)
    for route in ROUTES:
        assert served.ask(served.prefix + route)[0] == 200
        for prefix in ("/", other.prefix, served.prefix[:-2] + "/", served.prefix[:-1] + "x/"):
            for method in ("GET", "HEAD", "POST", "OPTIONS"):
                assert served.ask(prefix + route, method)[0] == 403
    assert served.ask(served.prefix, "POST")[0] == 405
    assert served.ask(served.prefix[:-1])[2]["Location"] == served.prefix


def test_host_must_name_loopback_on_any_port(view):
    served = view(TRACE)
    hosts = {"localhost:1": 200, "127.0.0.1": 200, "[::1]:80": 200, "": 403, "example.com": 403}
    hosts |= {"localhost.example.com:80": 403, "127.0.0.1.example.com": 403, "127.0.0.11": 403}
    assert {host: served.ask(served.prefix, Host=host)[0] for host in hosts} == hosts


def test_policy_is_strict_and_no_file_is_served(igt, view):
    (igt.folder / "secret.txt").write_text("secret")
    served = view(TRACE)
    policy = served.ask(served.prefix)[2]["Content-Security-Policy"]
    assert (policy.startswith("default-src 'none'"), "unsafe" in policy) == (True, False)
    for path in (
        "secret.txt",
        "../secret.txt",
        "%2e%2e/secret.txt",
        str(TRACE),
        "secret.txt?doc=0",
    ):
        assert served.ask(served.prefix + path)[0] == 404


@pytest.mark.parametrize(
    "route",
    ["report?doc=1", "report?doc=-1", "report?doc=x", "items?doc=0", "kernel?doc=0&name=99999",
     "items?doc=0&rows=999&from=0&to=9&grain=1", "items?doc=0&rows=0&from=0&to=9&grain=0",
     "items?doc=0&rows=0&from=0&to=99999999&grain=1", "event?doc=0&lane=999&start=0",
     f"interval?doc=0&from={-(2**63)}&to={2**63 - 1}", "diff?doc=0&base=7"],
)  # fmt: skip
def test_bad_question_is_refused(view, route):
    served = view(TRACE)
    status, body, _ = served.ask(served.prefix + route)
    assert (status, "the request" in body) == (400, True)


def test_it_serves_the_report_and_every_event(igt, view):
    served = view(TRACE)
    assert served.json("report?doc=0") == igt.report(TRACE)
    drawn = [e for e in igt.events(TRACE) if "duration_ns" in e or e["kind"] == "mark"]
    assert served.json("layout?doc=0")["events"] == len(drawn) > 0


def test_trace_that_is_overwritten_gives_an_error_and_no_crash(igt, view):
    trace = igt.folder / "t.igt"
    trace.write_bytes(TRACE.read_bytes())
    served = view(trace)
    start = served.json("layout?doc=0")["lanes"][0]["start"]
    trace.write_bytes(b"")
    status, body, _ = served.ask(f"{served.prefix}event?doc=0&lane=0&start={start}")
    assert (status, "changed" in body, served.process.poll()) == (400, True, None)


def test_browser_is_opened_unless_it_is_unwanted(igt, view):
    opened = igt.folder / "opened"
    env = {"BROWSER": write_script(igt.folder / "browser", f'echo "$1" >> {opened}')}
    view("--no-open", TRACE, env=env)
    served = view(TRACE, env=env)
    wait_until(lambda: opened.exists() and opened.read_text() == served.url + "\n")


def test_over_ssh_it_prints_the_tunnel_and_ctrl_c_ends_it(view):
    served = view(TRACE, env={"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.7 2222"})
    served.process.send_signal(signal.SIGINT)
    _, notices = served.process.communicate()
    assert f"ssh -N -L {served.port}:127.0.0.1:{served.port} -p 2222 " in notices
    assert ("@192.0.2.7" in notices, served.process.returncode) == (True, 0)


def test_port_is_the_one_asked_for_or_refused(igt, view):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "Choose another port" in igt.refusal("view", "--port", port, TRACE)
    assert view("--port", port, TRACE).port == port


@pytest.mark.parametrize(
    ("content", "error"),
    [("", "empty"), ("hello", "not a trace"), ('{"schema": "igt.mem/1", ', "damaged report")],
)
def test_bad_file_is_refused_before_anything_is_served(igt, content, error):
    (igt.folder / "bad").write_text(content)
    assert error in igt.refusal("view", TRACE, "bad")


def test_one_file_holds_no_name_as_markup(igt):
    save(igt.folder / "t.json", [kernel("</script><img onerror=alert(1)>", 1, 2)])
    assert igt.run("report", "-o", "r.html", "t.json").returncode == 0
    page = (igt.folder / "r.html").read_text()
    assert ("onerror=alert" in page, "default-src 'none'" in page) == (False, True)


def large_trace(igt, launches):
    maker = [BUILD / "bench" / "make_trace", str(launches), igt.folder / "large.igt"]
    subprocess.run(maker, stdout=subprocess.DEVNULL, check=True)
    return Path(igt.env["XDG_CACHE_HOME"], "igt", "views")


def test_a_kept_index_answers_as_a_new_one_and_only_for_its_own_trace(igt, view):
    cache = large_trace(igt, 600_000)
    first = view("large.igt")
    wait_until(lambda: list(cache.glob("*")))
    (kept,) = cache.iterdir()
    assert kept.stat().st_mode & 0o077 == 0
    layout = first.json("layout?doc=0")
    lane = next(i for i, each in enumerate(layout["lanes"]) if each["kind"] == "kernel")
    start, end = layout["lanes"][lane]["start"], layout["lanes"][lane]["end"]
    routes = [f"{route}?doc=0" for route in ("layout", "report", "iterations", "gaps")] + [
        f"kernel?doc=0&name={layout['names'][9][0]}",
        f"interval?doc=0&from={end // 9}&to={end}",
        f"items?doc=0&rows=0,1,2&from=0&to={end}&grain={end // 999}",
        f"event?doc=0&lane={lane}&start={start}",
        "explain?doc=0",
    ]
    expected = [first.json(route) for route in routes]
    assert None not in expected[4:]

    # With nowhere to index into, only what was kept can answer.
    igt.env["TMPDIR"] = str(igt.folder / "absent")
    second = view("large.igt")
    assert [second.json(route) for route in routes] == expected
    del igt.env["TMPDIR"]

    whole = kept.read_bytes()
    for damaged in (whole[:-99], whole[:-99] + bytes([whole[-99] ^ 1]) + whole[-98:]):
        kept.write_bytes(damaged)
        assert view("large.igt").json(routes[1]) == expected[1]
        wait_until(lambda old=damaged: kept.exists() and kept.read_bytes() != old)
    kept.write_bytes(bytes(9999) + whole[9999:])
    served = view("large.igt")
    status, body, _ = served.ask(f"{served.prefix}interval?doc=0&from=0&to=9999999")
    assert (status, "damaged" in body) == (400, True)

    large_trace(igt, 600_001)
    assert view("large.igt").json("layout?doc=0")["events"] > layout["events"]


def test_the_indexes_unused_for_longest_make_room(igt, view):
    cache = large_trace(igt, 600_000)
    cache.mkdir(parents=True)
    for name in ("older", "newer"):
        with open(cache / name, "wb") as sparse:
            sparse.truncate(2 << 30)
    os.utime(cache / "older", (1, 1))
    view("large.igt")
    wait_until(lambda: not (cache / "older").exists() and len(list(cache.iterdir())) == 2)
    assert (cache / "newer").exists()


@pytest.mark.parametrize("name", ["resnet50-2021.json.gz", "alexnet.json.gz"])
def test_occupancy_agrees_with_pytorchs_own_estimate(view, name):
    served = view(shared_trace(name))
    ids = {each[1]: each[0] for each in served.json("layout?doc=0")["names"]}
    events = json.loads(gzip.decompress(shared_trace(name).read_bytes()))["traceEvents"]
    launches = [each for each in events if "warps per SM" in each.get("args", {})]
    slowest = {
        each["name"]: each["args"] for each in sorted(launches[::-1], key=lambda e: e["dur"])
    }
    # It gives 0 past 48 KiB, and less than the limit where the grid does not fill the GPU.
    full = {
        name: each["est. achieved occupancy %"]
        for name, each in slowest.items()
        if each["warps per SM"] >= 64 and each["shared memory"] <= 48 << 10
    }
    assert len(full) > 5
    for kernel_name, percent in full.items():
        found = served.json(f"kernel?doc=0&name={ids[kernel_name]}")["occupancy"]["percent"]
        assert found == pytest.approx(percent, abs=0.51), kernel_name


def waits_in(served):
    """For each rank, the start, the length and the name of its one wait, in microseconds."""
    layout = served.json("layout?doc=0")
    names = {each[0]: each[1] for each in layout["names"]}
    found = {}
    for number, lane in enumerate(layout["lanes"]):
        if lane["kind"] == "collective":
            item = served.json(f"event?doc=0&lane={number}&start={lane['start']}")["item"]
            assert lane["count"] == 1
            found[lane["rank"]] = (item[0] // 1000, item[1] // 1000, names[item[4]])
    return found


def test_collectives_are_matched_across_groups_and_traces_that_begin_apart(igt, view):
    # Two pairs of ranks exchange data at once. Rank 0's trace has one more, before the others'.
    spans = [[(0, 500), (1000, 9000)], [(8000, 9010)], [(3000, 6000)], [(2000, 6005)]]
    for rank, own in enumerate(spans):
        events = []
        for link, (start, end) in enumerate(own, 1):
            events.append(event("cuda_runtime", "cudaLaunchKernel", start, 0, correlation=link))
            events.append(kernel("ncclDevKernel_SendRecv", start, end - start, correlation=link))
        trace = {"distributedInfo": {"rank": rank, "world_size": 4}, "traceEvents": events}
        (igt.folder / f"{rank}.json").write_text(json.dumps(trace))
    assert waits_in(view(*(f"{rank}.json" for rank in range(4)))) == {
        0: (1000, 7000, "waits for rank 1"),
        1: (8000, 0, "last to arrive"),
        2: (3000, 0, "last to arrive"),
        3: (2000, 1000, "waits for rank 2"),
    }
