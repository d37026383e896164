"""Picks entries out of igt mem's reports."""

from pathlib import Path


def functions(stack):
    return [frame.get("function", "") for frame in stack or []]


def of_case(entries, case):
    """The entries that have a case's function in one of their host stacks."""

    def stacks(entry):
        return [
            entry.get("host_stack"),
            entry.get("stack"),
            entry.get("allocation", {}).get("stack"),
        ]

    return [entry for entry in entries if any(case in functions(each) for each in stacks(entry))]


def brief(error):
    """Its kind, its offset, and the size of its allocation."""
    return error["kind"], error.get("offset_bytes"), error.get("allocation", {}).get("bytes")


def line_with(path, text):
    """The only line of a file that has `text`, as `places` gives it."""
    [number] = [n for n, line in enumerate(path.read_text().splitlines(True), 1) if text in line]
    return path.name, number


def places(stack):
    return [(Path(frame["file"]).name, frame["line"]) for frame in stack if "line" in frame]


def unchecked(report, text):
    return [line for line in report["unchecked"] if text in line]


def methods(report):
    """How each kernel was checked, by its name without parameters."""
    return {each["name"].split("(")[0]: each["check"] for each in report["kernels"]}
