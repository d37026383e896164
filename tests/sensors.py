"""Made-up sensors: sysfs trees laid out as the kernel's documentation has them, and cards for the
stand-in NVML. None of their values was measured."""

import csv
import os
import signal

from harness import PATIENCE_SECONDS, parse_report, program, wait_until


def put(folder, files):
    """Each file changes at once, as one of sysfs does. None removes it."""
    for name, value in files.items():
        path = folder / name
        if value is None:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        fresh = path.with_name(".fresh")
        fresh.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())
        fresh.replace(path)
    return folder


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


class Machine:
    """It starts with no sensor, whatever the real one has."""

    def __init__(self, igt):
        self.sysfs = igt.folder / "sys"
        self.nvml = igt.folder / "nvml"
        self.sysfs.mkdir()
        self.cards = 0
        igt.env |= {
            "IGT_SYSFS": str(self.sysfs),
            "STAND_IN_NVML": str(self.nvml),
            "LD_LIBRARY_PATH": str(program("stand-in-nvml")),
        }

    def drm(self, hwmon, device=None, card=None):
        """Returns the card's hwmon folder."""
        number, self.cards = self.cards, self.cards + 1
        pci = put(self.sysfs / f"devices/pci0000:00/0000:{number + 3:02x}:00.0", device or {})
        for name in (f"card{number}", f"card{number}-DP-1", f"renderD{128 + number}"):
            link(pci / "drm" / name / "device", pci)
            link(self.sysfs / "class/drm" / name, pci / "drm" / name)
        put(pci / f"drm/card{number}", card or {})
        folder = put(pci / f"hwmon/hwmon{number + 2}", hwmon)
        link(self.sysfs / "class/hwmon" / folder.name, folder)
        return folder

    def amd(self, **changes):
        hwmon = {
            "name": "amdgpu",
            "power1_average": 150_000_000,
            "power1_cap": 300_000_000,
            "temp1_label": "edge",
            "temp1_input": 61_000,
            "temp2_label": "junction",
            "temp2_input": 75_000,
            "temp3_label": "mem",
            "temp3_input": 68_500,
            "freq1_input": 2_400_000_000,
            "freq2_input": 1_250_000_000,
        }
        device = {
            "gpu_busy_percent": 97,
            "mem_busy_percent": 40,
            "mem_info_vram_used": 1 << 30,
            "mem_info_vram_total": 16 << 30,
            "unique_id": f"5e1f00d00000000{self.cards}",
            "power/runtime_status": "active",
        }
        return self.drm(hwmon | changes, device)

    def xe(self, **changes):
        hwmon = {
            "name": "xe",
            "energy1_input": 5_000_000_000,
            "energy1_label": "card",
            "energy2_input": 1,
            "energy2_label": "pkg",
            "power1_max": 190_000_000,
            "temp2_label": "pkg",
            "temp2_input": 55_000,
            "temp3_label": "vram",
            "temp3_input": 58_000,
        }
        reasons = {f"tile0/gt0/freq0/throttle/reason_{each}": 0 for each in ("pl2", "thermal")}
        device = {"tile0/gt0/freq0/act_freq": 2050, "tile0/gt0/freq0/throttle/reason_pl1": 1}
        return self.drm(hwmon | changes, device | reasons)

    def ina3221(self, address, *rails):
        """Each rail is a label, millivolts and milliamperes."""
        files = {"name": "ina3221", "update_interval": 432, "in7_label": "sum of shunt voltages"}
        files |= {"in4_input": 8000, "in7_input": 24000, "curr4_input": 9999}
        for i, (label, millivolts, milliamperes) in enumerate(rails, 1):
            files |= {
                f"in{i}_label": label,
                f"in{i}_input": millivolts,
                f"curr{i}_input": milliamperes,
            }
        chip = self.sysfs / f"devices/platform/c240000.i2c/i2c-1/1-00{address}"
        folder = put(chip / f"hwmon/hwmon{address}", files)
        link(self.sysfs / "bus/i2c/drivers/ina3221" / chip.name, chip)
        link(self.sysfs / "class/hwmon" / folder.name, folder)
        return folder

    def tegra(self):
        put(self.sysfs, {"firmware/devicetree/base/model": b"NVIDIA Jetson AGX Orin\0"})
        put(
            self.sysfs / "class/devfreq/17000000.gpu",
            {"cur_freq": 624_750_000, "max_freq": 1_300_500_000, "device/load": 875},
        )
        put(self.sysfs / "class/devfreq/15340000.vic", {"cur_freq": 115_200_000})
        thermal = self.sysfs / "class/thermal"
        put(thermal / "thermal_zone0", {"type": "cpu-thermal", "temp": 70_000})
        put(thermal / "cooling_device3", {"type": "devfreq-17000000.gpu", "cur_state": 2})
        return put(thermal / "thermal_zone1", {"type": "gpu-thermal", "temp": 48_250})

    def nvidia(self, **changes):
        """Returns the card's folder; see programs/stand_in_nvml.cpp."""
        number = len(list(self.nvml.glob("?")))
        answers = {
            "name": "Made-up NVIDIA card",
            "uuid": f"GPU-abcd{number}000-1111-2222-3333-444444444444",
            "instant_mw": 200_000,
            "average_mw": 123_000,
            "limit_mw": 700_000,
            "temperature": 45,
            "memory_temperature": 50,
            "sm_clock": 1980,
            "max_clock": 1980,
            "memory_clock": 3201,
            "use": 90,
            "memory_use": 30,
            "memory_used": 5 << 30,
            "memory_total": 80 << 30,
            "reasons": 1,
        }
        return put(self.nvml / str(number), answers | changes)


class Recording:
    """An igt power that writes CSV until the test ends it."""

    def __init__(self, igt, words, options):
        self.csv = igt.folder / "live.csv"
        self.json = igt.folder / "live.json"
        outputs = ("-o", self.csv, "-o", self.json)
        self.process = igt.start("power", "--interval=20", *outputs, *words, **options)

    def rows(self):
        assert self.process.poll() is None, self.process.stderr.read()
        text = self.csv.read_text() if self.csv.exists() else ""
        return rows_of(text[: text.rfind("\n") + 1])

    def next_row(self, condition=lambda row: True):
        """The first row from now on that meets the condition."""
        seen = len(self.rows())
        wait_until(lambda: any(map(condition, self.rows()[seen:])))
        return next(filter(condition, self.rows()[seen:]))

    def wait_for_energy(self, joules):
        """Only the row in which a counter moves has it, and that may be written already."""
        wait_until(lambda: any(row["energy_j"] == str(joules) for row in self.rows()))

    def finish(self, ending=signal.SIGINT):
        self.process.send_signal(ending)
        self.stdout, self.stderr = self.process.communicate(timeout=PATIENCE_SECONDS)
        assert self.process.returncode == 0, self.stderr
        return parse_report(self.json.read_bytes())
