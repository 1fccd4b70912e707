"""One job for each query, on all cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Outcome = TypeVar("Outcome")
_SHARES_A_CORE = 12
"""A future for each query would cost as much as the query; a few a core still balance the load."""


def in_parallel(work: Callable[[int], Outcome], items: Sequence[int]) -> list[Outcome]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if len(items) < 2 or not cores or cores == 1:
        return list(map(work, items))
    size = -(-len(items) // (cores * _SHARES_A_CORE))
    shares = [items[start : start + size] for start in range(0, len(items), size)]
    pool = ThreadPoolExecutor(cores)
    try:
        done = pool.map(lambda share: list(map(work, share)), shares)
        return [outcome for share in done for outcome in share]
    finally:
        pool.shutdown(cancel_futures=True)
