"""Notes and progress bars that stay readable in a terminal, a notebook and a log file."""

import logging
from collections.abc import Iterable

from tqdm import tqdm

log = logging.getLogger("defectlab")


def progress[Item](items: Iterable[Item], what: str) -> Iterable[Item]:
    """Quick loops print nothing; longer ones update every few seconds."""
    return tqdm(items, desc=what, delay=2, mininterval=3, ncols=100)
