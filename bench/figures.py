"""A benchmark's results: ratios with their 95% intervals, held against targets."""

import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

RESAMPLES = 10_000


@dataclass
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    interval: tuple[float, float] | None = None
    detail: str = ""
    samples: dict[str, list[float]] = field(default_factory=dict)

    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        interval = (
            f" (95%: {self.interval[0]:.3g} to {self.interval[1]:.3g})" if self.interval else ""
        )
        bounds = [f">= {self.at_least}"] if self.at_least is not None else []
        bounds += [f"<= {self.at_most}"] if self.at_most is not None else []
        verdict = "MISSED" if not self.met() else "met" if bounds else ""
        target = f", target {' and '.join(bounds)}" if bounds else ""
        return (
            f"{verdict:6}  {self.name}: {self.value:.3g}{interval}{target}\n        {self.detail}"
        )


def paired_ratio(
    tops: Sequence[float], bottoms: Sequence[float]
) -> tuple[float, tuple[float, float]]:
    """The ratio of the means, and its interval from resampling whole pairs."""
    pairs = list(zip(tops, bottoms, strict=True))

    def ratio(sample: Sequence[tuple[float, float]]) -> float:
        return sum(top for top, _ in sample) / sum(bottom for _, bottom in sample)

    generator = random.Random(0)
    ratios = [ratio(generator.choices(pairs, k=len(pairs))) for _ in range(RESAMPLES)]
    cuts = statistics.quantiles(ratios, n=40)
    return ratio(pairs), (cuts[0], cuts[-1])
