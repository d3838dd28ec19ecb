import hashlib
import shutil
from dataclasses import replace

import pytest

from defectlab.data.fetch import fetch
from defectlab.data.sets import SOURCES
from defectlab.data.sources import content_checksum
from defectlab.errors import DefectlabError
from layouts import pack


def served(name, server):
    """The set with its archives on the loopback server, under their own kind of checksum."""
    folder, address = server
    pack(name, folder)
    archives = []
    for archive in SOURCES[name].archives:
        kind = archive.checksum and archive.checksum.split(":")[0]
        content = (folder / archive.name).read_bytes()
        checksum = kind and f"{kind}:{hashlib.new(kind, content).hexdigest()}"
        archives.append(replace(archive, url=f"{address}/{archive.name}", checksum=checksum))
    return replace(SOURCES[name], archives=tuple(archives))


@pytest.mark.parametrize(
    ("name", "sides", "marked"),
    [
        ("kolektor-sdd2", (12, 4), [1, 1, 1]),
        ("mvtec-tile", (5, 3), [1, 4]),
        ("dagm", (20, 20), sorted(2 * list(range(1, 11)))),
    ],
)
def test_sets_are_downloaded_and_read(name, sides, marked, server, tmp_path):
    source = served(name, server)
    fetch(source, tmp_path / "raw", tmp_path / "downloads")
    samples = source.samples(tmp_path / "raw")
    assert tuple(sum(s.released == side for s in samples) for side in ("train", "test")) == sides
    assert sorted(s.mask().max() for s in samples if s.mask and s.mask().any()) == marked


def test_downloads_come_first_then_the_mirror(server, tmp_path, monkeypatch):
    source = served("crack-forest", server)
    mirror, downloads = tmp_path / "mirror", tmp_path / "downloads"
    shutil.copytree(server[0], mirror)
    (server[0] / "crack-forest.zip").unlink()
    monkeypatch.setenv("DEFECTLAB_MIRROR", str(mirror))
    fetch(source, tmp_path / "from-mirror", downloads)

    shutil.copytree(mirror, downloads)
    (mirror / "crack-forest.zip").write_bytes(b"damaged")
    fetch(source, tmp_path / "placed", downloads)
    assert len(source.samples(tmp_path / "from-mirror")) == 8
    assert len(source.samples(tmp_path / "placed")) == 8

    with pytest.raises(DefectlabError, match="does not match its checksum"):
        fetch(source, tmp_path / "raw", tmp_path / "empty")


@pytest.mark.parametrize(
    "line", ["{sum} *{name}\r\n", "\ufeff{upper}  ./{name}", "# ours\n\n{sum} {name} \n"]
)
def test_checksum_lists_are_read_as_people_save_them(line, server, tmp_path, monkeypatch):
    source = served("severstal", server)
    sums = server[0] / "SHA256SUMS"
    checksum, name = sums.read_text().split()
    sums.write_bytes(line.format(sum=checksum, upper=checksum.upper(), name=name).encode())
    monkeypatch.setenv("DEFECTLAB_MIRROR", str(server[0]))
    fetch(source, tmp_path / "raw", tmp_path / "downloads")
    assert len(source.samples(tmp_path / "raw")) == 10
    assert not (tmp_path / "downloads").exists()


@pytest.mark.parametrize("fault", ["absent", "changed", "no address"])
def test_a_failed_fetch_says_which_file_to_put_where(fault, server, tmp_path):
    source = served("kolektor-sdd2", server)
    if fault == "absent":
        (server[0] / "KolektorSDD2.zip").unlink()
    elif fault == "changed":
        (server[0] / "KolektorSDD2.zip").write_bytes(b"a login page")
    else:
        source = replace(source, archives=(replace(source.archives[0], url=None),))
    with pytest.raises(DefectlabError) as error:
        fetch(source, tmp_path / "raw", tmp_path / "downloads")
    assert f"save it as {tmp_path / 'downloads' / 'KolektorSDD2.zip'}" in str(error.value)
    assert not [*tmp_path.glob("raw/*"), *tmp_path.glob("downloads/*")]


def test_an_archive_without_a_fixed_checksum_is_checked_by_content(server, tmp_path):
    source = served("crack-forest", server)
    with pytest.raises(DefectlabError, match="not those that the study used"):
        fetch(source, tmp_path / "raw", tmp_path / "downloads")
    assert not list(tmp_path.glob("downloads/*"))

    true = replace(source, content_checksum=content_checksum(source.samples(tmp_path / "raw")))
    fetch(true, tmp_path / "raw", tmp_path / "downloads")
    assert (tmp_path / "downloads/crack-forest.zip").exists()


def test_a_placed_file_that_is_wrong_is_named_and_kept(server, tmp_path):
    source = served("kolektor-sdd2", server)
    pack("crack-forest", tmp_path / "downloads")
    placed = (tmp_path / "downloads/crack-forest.zip").rename(
        tmp_path / "downloads/KolektorSDD2.zip"
    )
    with pytest.raises(DefectlabError, match="no images in the layout of KolektorSDD2"):
        fetch(source, tmp_path / "raw", placed.parent)
    placed.write_bytes(placed.read_bytes()[:1000])
    with pytest.raises(DefectlabError, match=r"KolektorSDD2\.zip is not a whole archive"):
        fetch(source, tmp_path / "raw", placed.parent)
    assert placed.exists()
