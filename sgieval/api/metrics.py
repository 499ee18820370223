"""Prometheus metrics. The counters are in the store, so one scrape of any replica covers all workers.

A counter's name there is its metric and its labels' values, joined by `|`.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from sgieval.schemas import Grade, Status
from sgieval.storage.jobs import LANES, Lane

_WAYS = ("rules", *LANES)
_BOUNDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 30, 60, 120, 300, 900, 3600, 14400)
_BUCKETS = (*map(str, _BOUNDS), "+Inf")
_COUNTERS = {
    "grades": ("Grades given.", ["lane", "status"]),
    "errors": ("Grades with the status error.", ["code"]),
    "judge_calls": ("Paid calls behind the Grades given.", []),
    "tokens": ("Tokens of those calls.", ["kind"]),
    "cost_usd": ("Cost of those calls.", []),
    "http_requests": ("Requests answered.", ["route", "code"]),
}
_FROM_THE_START = [
    *(f"grades|{way}|{status}" for way in _WAYS for status in get_args(Status)),
    *("judge_calls", "tokens|input", "tokens|output", "cost_usd"),
]
"""So that a rate sees their first increase."""


def tally_grade(grade: Grade, way: str, seconds: float) -> dict[str, float]:
    usage = grade.usage
    tally = {
        f"grades|{way}|{grade.status}": 1,
        f"seconds|{way}": max(0, seconds),
        f"seconds|{way}|{_BUCKETS[bisect_left(_BOUNDS, seconds)]}": 1,
        "judge_calls": usage.model_calls,
        "tokens|input": usage.input_tokens,
        "tokens|output": usage.output_tokens,
        "cost_usd": usage.cost_usd,
    }
    if grade.status == "error" and grade.error:
        tally[f"errors|{grade.error.code.replace('|', '_')}"] = 1
    return {name: value for name, value in tally.items() if value}


@dataclass(frozen=True)
class Scrape:
    counters: Mapping[str, float]
    depths: Mapping[Lane, int]
    workers: int

    def text(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        depth = GaugeMetricFamily("sgieval_queue_depth", "Rows waiting or under way.", labels=["lane"])
        for lane, rows in self.depths.items():
            depth.add_metric([lane], rows)
        yield depth
        yield GaugeMetricFamily("sgieval_workers", "Workers that are taking work.", self.workers)

        counters = dict.fromkeys(_FROM_THE_START, 0.0) | dict(self.counters)
        families = {
            name: CounterMetricFamily(f"sgieval_{name}", meaning, labels=labels)
            for name, (meaning, labels) in _COUNTERS.items()
        }
        for name, value in sorted(counters.items()):
            metric, *labels = name.split("|")
            if metric in families:
                families[metric].add_metric(labels, value)
        yield from families.values()

        latency = HistogramMetricFamily(
            "sgieval_grade_seconds", "From acceptance to the Grade.", labels=["lane"]
        )
        for way in _WAYS:
            counts = accumulate(counters.get(f"seconds|{way}|{bucket}", 0) for bucket in _BUCKETS)
            latency.add_metric(
                [way], list(zip(_BUCKETS, counts, strict=True)), counters.get(f"seconds|{way}", 0)
            )
        yield latency
