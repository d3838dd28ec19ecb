"""Small jobs side by side. Spread over all cores, each would spend its time handing out work."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from defectlab.methods.device import device
from defectlab.progress import progress

MOST_AT_ONCE = 8


def side_by_side[Job, Answer](
    work: Callable[[Job], Answer], jobs: Sequence[Job], what: str
) -> list[Answer]:
    threads = torch.get_num_threads()
    workers = min(threads, len(jobs), MOST_AT_ONCE)
    if workers < 2 or device().type != "cpu":
        return [work(job) for job in progress(jobs, what)]
    pool = ThreadPoolExecutor(workers, "", torch.set_num_threads, (threads // workers,))
    try:
        return [job.result() for job in progress([pool.submit(work, job) for job in jobs], what)]
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
