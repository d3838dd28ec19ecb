"""Finding images that are overlapping crops of one larger picture."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from defectlab.data.duplicates import COPY_CORRELATION, POSES, SIDE, Prints, posed
from defectlab.progress import progress

PADDED = (80, 80)  # shifts of up to 30 of the thumbnail's 50 pixels do not wrap around
LEAST_ENERGY = 0.15  # of an image's detail; a sliver or a blank margin would match by chance
BLOCK = 8


def spectrum(images: Prints) -> NDArray[np.complex64]:
    return np.asarray(fft.rfft2(images, PADDED))


def at_each_shift(product: NDArray[np.complex64]) -> Prints:
    return np.asarray(fft.irfft2(product, PADDED, overwrite_x=True))


def without_streaks(prints: Prints) -> Prints:
    """Lines that run the whole length look alike in unrelated images of rolled steel."""
    detail = prints - prints.mean(axis=1, keepdims=True) - prints.mean(axis=2, keepdims=True)
    return np.asarray(detail / np.linalg.norm(detail, axis=(1, 2), keepdims=True).clip(min=1e-3))


def inverse_norms(prints: Prints) -> Prints:
    """At each shift, one over the length of the part that another image would cover."""
    frame = spectrum(np.ones((SIDE, SIDE), np.float32))
    energy = at_each_shift(spectrum(prints**2) * frame.conj())
    return np.asarray(energy.clip(min=LEAST_ENERGY) ** -0.5, np.float32)


def overlapping_pairs(prints: Prints) -> Iterator[tuple[int, int]]:
    """The pairs that are copies where they overlap, in some pose and at some shift."""
    detail = without_streaks(prints)
    spectra = spectrum(detail).conj()
    # Seen from the other image, every shift runs the opposite way.
    norms = np.roll(inverse_norms(detail)[:, ::-1, ::-1], 1, axis=(1, 2))
    for row in progress(range(1, len(detail)), "seek overlaps"):
        poses = np.stack([posed(detail[row], pose) for pose in range(POSES)])[:, None]
        own_spectra, own_norms = spectrum(poses), inverse_norms(poses)
        for start in range(0, row, BLOCK):
            block = slice(start, min(start + BLOCK, row))
            found = at_each_shift(own_spectra * spectra[block])
            found *= own_norms
            found *= norms[block]
            for other in np.flatnonzero(found.max(axis=(0, 2, 3)) > COPY_CORRELATION):
                yield row, start + int(other)
