"""igt diff as a gate, with its defaults, on pairs of real runs."""

import json
import subprocess
import tempfile

from figures import Figure
from turns import Setup

PAIRS = 100
MAIN_KERNELS = ("integers", "reals", "gather")


def gate(setup: Setup) -> list[Figure]:
    igt, program = setup.path("bin/igt"), setup.path("bench/opencl_gated")
    caught = alarms = 0
    changes: dict[str, list[float]] = {"unchanged": [], "slowed": []}
    with tempfile.TemporaryDirectory() as folder:

        def record(name: str, *words: str) -> None:
            command = [igt, "prof", "-o", f"{folder}/{name}.igt", program, *words]
            subprocess.run(command, capture_output=True, check=True)

        def regressions(name: str, kernel: str) -> list[str]:
            command = [igt, "diff", "--format=json", f"{folder}/base.igt", f"{folder}/{name}.igt"]
            report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
            changes[name] += [
                row["change_pct"] for row in report["kernels"] if row["name"] == kernel
            ]
            if report["verdict"] == "none":
                raise RuntimeError(report["no_verdict_because"])
            # The total is among them where it alone fails the gate.
            return [row["name"] for row in report["regressions"]]

        record("base")  # the driver compiles now
        for pair in range(PAIRS):
            kernel = MAIN_KERNELS[pair % len(MAIN_KERNELS)]
            record("unchanged")
            record("base")
            record("slowed", kernel, "20")
            alarms += bool(regressions("unchanged", kernel))
            caught += kernel in regressions("slowed", kernel)

    def spread(name: str) -> str:
        ordered = sorted(changes[name])
        return f"the change read {ordered[4]:+.1f}% to {ordered[-5]:+.1f}% in nine pairs of ten"

    return [
        Figure(
            "Gate, 20% slowdowns caught of 100",
            caught,
            at_least=95,
            detail=spread("slowed"),
            samples=changes,
        ),
        Figure("Gate, false alarms in 100", alarms, at_most=2, detail=spread("unchanged")),
    ]
