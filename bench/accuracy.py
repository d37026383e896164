"""igt's polled and exact metrics, held against ncu's for each kernel of the mix."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from figures import Figure
from mix_runs import EXACT, TEN_METRICS, Launch, under_igt, under_ncu
from turns import Setup

PEAK_BYTES = "dram__bytes_read.sum.peak_sustained_elapsed"
FROM_LAUNCH = {"theoretical_occupancy": "sm__maximum_warps_per_active_cycle_pct"}


@dataclass
class Pair:
    kernel: str
    metric: str
    ours: float
    theirs: list[float]  # of each launch
    peak: float

    @property
    def error(self) -> float:
        return abs(self.ours - fmean(self.theirs))

    def __str__(self) -> str:
        return f"{self.metric} of {self.kernel[:60]}: {self.ours:.5g}, ncu {fmean(self.theirs):.5g}"


def ncu_value(metric: str, launch: Launch) -> float:
    names = [FROM_LAUNCH[metric]] if metric in FROM_LAUNCH else TEN_METRICS[metric]
    first, *others = (launch[name] for name in names)
    return 100 * first / max(first + others[0], 1) if others else first


def pairs(
    metrics: list[str], rows: list[dict[str, Any]], reference: list[list[Launch]]
) -> list[Pair]:
    """ncu gives 0 for a share of nothing, where igt says that there was no such work."""
    return [
        Pair(
            row["name"],
            metric,
            0
            if row.get("absent_metrics", {}).get(metric) == "it did no work of that kind"
            else row["metrics"][metric]["value"],
            [ncu_value(metric, launch) for launch in launches],
            fmean(launch[PEAK_BYTES] for launch in launches) if "bytes" in metric else 100,
        )
        for row, launches in zip(rows, reference, strict=True)
        for metric in metrics
    ]


def worst(name: str, compared: list[Pair], allowed: Callable[[Pair], float]) -> Figure:
    def share(pair: Pair) -> float:
        return pair.error / max(allowed(pair), 1e-9)

    ranked = sorted(compared, key=share, reverse=True)
    missed = [pair for pair in ranked if share(pair) > 1]
    detail = f"{len(ranked) - len(missed)} of {len(ranked)} within it; furthest: "
    detail += "\n        ".join(map(str, missed or ranked[:1]))
    samples = {f"{pair.metric} {pair.kernel}": [pair.ours, *pair.theirs] for pair in compared}
    return Figure(
        f"{name}, largest error / allowed", share(ranked[0]), None, 1, None, detail, samples
    )


def counter_accuracy(setup: Setup) -> list[Figure]:
    # Both tools see each kernel with the caches as the one before it left them.
    in_place = ["--replay-mode=application", "--cache-control=none"]
    reference = under_ncu(in_place, 7, [PEAK_BYTES, *FROM_LAUNCH.values()])[1]
    reference = [launches[1:] for launches in reference]
    polled = under_igt(setup, ["--inject", "--mode=poll"], 200)[2]
    exact = under_igt(setup, EXACT, 20)[2]
    if short := [row["name"] for row in polled if row["avg_ns"] < 50_000]:
        raise RuntimeError(f"too short on this GPU to test polling: {short}")
    # igt offers no polled hit rate for a kernel whose reads are scattered.
    offered = [i for i, row in enumerate(polled) if "l2_hit_rate" in row["metrics"]]
    hit_rates = pairs(
        ["l2_hit_rate"], [polled[i] for i in offered], [reference[i] for i in offered]
    )
    counts = ["dram_read_bytes", "dram_write_bytes", "achieved_occupancy", *FROM_LAUNCH]
    return [
        worst(
            "Polled DRAM bytes and occupancy",
            pairs(counts, polled, reference),
            lambda pair: max(0.05 * fmean(pair.theirs), 0.01 * pair.peak),
        ),
        worst(f"Polled L2 hit rate, offered for {len(offered)} kernels", hit_rates, lambda _: 5),
        worst(
            "Exact values",
            pairs(list(TEN_METRICS), exact, reference),
            lambda pair: max(0.02 * fmean(pair.theirs), max(pair.theirs) - min(pair.theirs)),
        ),
    ]
