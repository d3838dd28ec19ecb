"""The real sets, where DEFECTLAB_MIRROR holds them."""

import os
from pathlib import Path

import pytest

from defectlab.data.fetch import fetch
from defectlab.data.prepare import prepare
from defectlab.data.prepared import Prepared
from defectlab.data.sets import SOURCES

MIRROR = os.environ.get("DEFECTLAB_MIRROR")


def real_set(folder, settings):
    source = SOURCES[settings.set]
    if not MIRROR or not (Path(MIRROR) / source.archives[0].name).exists():
        pytest.skip(f"DEFECTLAB_MIRROR does not hold {source.name}")
    fetch(source, folder / "raw", folder / "downloads")
    prepare(settings, folder / "raw", folder, folder)
    data = Prepared(folder, folder)
    assert source.content_checksum in (None, data.manifest["content_checksum"])
    return data
