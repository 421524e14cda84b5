"""The timing loop that the comparisons with Python peers share."""

import statistics
import time
from collections.abc import Callable
from typing import Any

# Takes the index of an image, and returns its result.
Implementation = Callable[[int], Any]


def print_times(
    title: str,
    implementations: dict[str, Implementation],
    image_count: int,
    calls_per_sample: int,
    synchronize: Callable[[], None] = lambda: None,
) -> None:
    """Prints the median microseconds for each call, over 15 rounds that interleave the implementations."""

    def measure_call(run: Implementation) -> float:
        synchronize()
        start = time.perf_counter()
        for call in range(calls_per_sample):
            run(call % image_count)
        synchronize()
        return (time.perf_counter() - start) * 1e6 / calls_per_sample

    rounds = [[measure_call(run) for run in implementations.values()] for _ in range(15)]
    print(title)
    for name, samples in zip(implementations, zip(*rounds, strict=True), strict=True):
        print(f"{name:24}{statistics.median(samples):9.1f} us")
