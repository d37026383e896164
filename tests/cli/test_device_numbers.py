"""A GPU has the number that its API gives it, wherever a person reads it."""

import json

import pytest
from harness import parse_report
from made_up import DEVICE, Program, save


@pytest.fixture
def trace(igt):
    """GPU 5 is used first, so it has the first id."""
    run = Program()
    for device in (5, 2, 5, 2):
        run.launch(f"on_{device}", 100, stream=device, device=device)
        run.think(500)
    return save(igt.folder / "two.json", run.events, DEVICE | {"id": 5})


def test_report_has_the_number_beside_the_id(igt, trace):
    devices = igt.report(trace)["devices"]
    assert sorted(row["id"] for row in devices) == [1, 2]
    assert {row["number"]: row["label"] for row in devices} == {5: "GPU 5", 2: "GPU 2"}
    igt.run("report", "-o", "saved.json", trace)
    for source in (trace, "saved.json"):
        text = igt.run("report", source).stdout
        assert any("GPU 5" in line and "Made-up GPU" in line for line in text.splitlines())
        assert "GPU 1" not in text and " ID " not in text


def test_events_have_the_number_too(igt, trace):
    listed = parse_report(igt.run("report", "--events", "--format=json", trace).stdout)["events"]
    numbers = {row["name"]: row["device_number"] for row in listed if row["kind"] == "kernel"}
    assert numbers == {"on_5": 5, "on_2": 2}


def test_export_names_each_gpus_rows_by_its_number(igt, trace):
    assert igt.run("export", trace, "-o", "out.json").returncode == 0
    events = json.loads((igt.folder / "out.json").read_text())["traceEvents"]
    names = {each["args"]["name"] for each in events if each["name"] == "process_name"}
    assert {"Made-up GPU (GPU 5)", "GPU 2"} <= names
