"""igt power --prometheus, scraped by hand and by a Prometheus that the test starts on loopback."""

import contextlib
import http.client
import json
import re
import shutil
import socket
import subprocess
import urllib.parse

import pytest
from harness import PATIENCE_SECONDS, wait_until
from sensors import put

ODD_NAME = 'card "one" \\ 显卡'


def get(port, path="/metrics", method="GET"):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, PATIENCE_SECONDS)) as it:
        it.request(method, path)
        answer = it.getresponse()
        return answer.status, answer.read().decode()


def value_of(port, metric):
    found = re.search(rf"^igt_gpu_{metric}{{.*}} (\S+)$", get(port)[1], re.MULTILINE)
    return found and float(found[1])


@pytest.fixture
def serve(recording):
    def start():
        notice = recording("--prometheus=0").process.stderr.readline()
        port = int(re.search(r"Serving http://127\.0\.0\.1:(\d+)/metrics", notice)[1])
        wait_until(lambda: value_of(port, "up") == 1)
        return port

    return start


@pytest.mark.skipif(not shutil.which("prometheus"), reason="needs prometheus")
def test_prometheus_scrapes_the_readings(igt, host, serve):
    host.nvidia(name=ODD_NAME, reasons=4), host.amd()
    target = serve()
    lint = igt.bare("promtool", "check", "metrics", input=get(target)[1])
    assert lint.returncode == 0, lint.stderr
    job = {"job_name": "igt", "static_configs": [{"targets": [f"127.0.0.1:{target}"]}]}
    settings = {"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]}
    put(igt.folder, {"prometheus.yml": json.dumps(settings)})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def query(text, label):
        with contextlib.suppress(ConnectionError, json.JSONDecodeError):  # while it starts
            answer = get(port, "/api/v1/query?" + urllib.parse.urlencode({"query": text}))[1]
            series = json.loads(answer)["data"]["result"]
            return {each["metric"][label]: float(each["value"][1]) for each in series}
        return {}

    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command.append(f"--web.listen-address=127.0.0.1:{port}")
    with subprocess.Popen(command, cwd=igt.folder, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: query("count_over_time(up[1m]) > 10", "job"))
            assert query("igt_gpu_power_watts", "name") == {ODD_NAME: 200, "amdgpu card0": 150}
            assert query("igt_gpu_sm_clock_hertz", "gpu") == {"0": 1.98e9, "1": 2.4e9}
            assert query("igt_gpu_throttled == 1", "cause") == {"power_cap": 1}
            watts = query("deriv(igt_gpu_energy_joules_total[1m])", "gpu")
            assert watts == pytest.approx({"0": 200, "1": 150}, rel=0.3)
        finally:
            server.kill()


def test_lost_card_is_down_and_has_no_stale_reading(host, serve):
    card = host.nvidia()
    port = serve()
    put(card, {"error": "!15"})
    wait_until(lambda: value_of(port, "up") == 0)
    assert value_of(port, "power_watts") is None
    assert value_of(port, "energy_joules_total") > 0


def test_only_metrics_are_served_and_a_silent_client_holds_up_no_other(host, serve):
    host.amd()
    port = serve()
    with socket.create_connection(("127.0.0.1", port)) as silent:
        silent.sendall(b"GET /met")
        assert get(port, "/live.csv")[0] == 404
        assert get(port, method="POST")[0] in (405, 501)
        assert get(port, method="HEAD") == (200, "")
        assert "igt_gpu_throttled" not in get(port)[1]


def test_port_in_use_is_refused(igt, host, serve):
    host.amd()
    done = igt.run("power", "--prometheus", f"127.0.0.1:{serve()}")
    assert (done.returncode, "Choose another port" in done.stderr) == (2, True)


@pytest.mark.parametrize("address", ["", "http", "70000", "-1", "::1:80", "[]:80", "localhost:"])
def test_bad_address_is_refused(igt, host, address):
    host.amd()
    done = igt.run("power", f"--prometheus={address}", "--duration=1ms")
    assert (done.returncode, "--prometheus" in done.stderr) == (2, True)


def test_settings_cannot_open_a_port(igt, host):
    host.amd()
    put(igt.folder, {"igt.toml": '[power]\nprometheus = "0"'})
    done = igt.run("power", "--duration=1ms", env={"IGT_PROMETHEUS": "0"})
    assert "Serving" not in done.stderr
