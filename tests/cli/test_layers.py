"""scripts/check-layers, on source trees that keep and break the rules."""

import pytest
from harness import ROOT


@pytest.mark.parametrize(
    ("file", "header", "fault"),
    [
        ("trace/a.cpp", "format/rows.h", None),
        ("tools/prof/a.cpp", "cli/terminal/console.h", None),
        ("format/a.cpp", "trace/trace.h", "trace/ comes after format/"),
        ("record/a.cpp", "collect/runtime/stream.h", "included by none"),
        ("tools/igt/a.cpp", "tools/prof/session.h", "a tool includes no other"),
        ("base/a.cpp", "../trace/trace.h", "name the header from src/"),
        ("misc/a.cpp", "base/file.h", "not a layer"),
    ],
)
def test_include_is_judged_by_its_layer(igt, file, header, fault):
    path = igt.folder / file
    path.parent.mkdir(parents=True)
    path.write_text(f'#include "{header}"\n')
    done = igt.bare(ROOT / "scripts" / "check-layers", igt.folder)
    assert done.returncode == (1 if fault else 0)
    assert fault in done.stderr if fault else done.stderr == ""


@pytest.mark.parametrize(("file", "status"), [("analysis/a.cpp", 1), ("collect/a.cpp", 0)])
def test_only_collectors_and_importers_name_an_api(igt, file, status):
    path = igt.folder / file
    path.parent.mkdir(parents=True)
    path.write_text("bool is = api == Api::kOpenCl;\n")
    assert igt.bare(ROOT / "scripts" / "check-layers", igt.folder).returncode == status
