"""Getting a data set's files: from the downloads folder, a mirror, or its authors."""

import os
import shutil
import sys
import tarfile
import zipfile
from lzma import LZMAError
from pathlib import Path

import pooch

from defectlab.data.sources import Archive, Source, content_checksum
from defectlab.errors import DefectlabError
from defectlab.progress import progress

MIRROR_VARIABLE = "DEFECTLAB_MIRROR"


def from_mirror(archive: Archive) -> Path | None:
    mirror = os.environ.get(MIRROR_VARIABLE)
    if not mirror:
        return None
    path, sums = Path(mirror) / archive.name, Path(mirror) / "SHA256SUMS"
    if not sums.is_file():
        raise DefectlabError(f"{MIRROR_VARIABLE} names {mirror}, which has no file SHA256SUMS.")
    if not path.is_file():
        return None
    lines = sums.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    # sha256sum writes 64 digits, a space, a space or a star, and the name.
    listed = {Path(line[64:].strip(" *\t")).name: line[:64].lower() for line in lines}
    if archive.name not in listed:
        raise DefectlabError(f"{sums} has no line for {archive.name} in sha256sum's format.")
    if pooch.file_hash(str(path)) != listed[archive.name]:
        raise DefectlabError(f"{path} does not match its checksum in {sums}. Copy it again.")
    return path


def by_hand(source: Source, archive: Archive, downloads: Path, reason: str) -> DefectlabError:
    return DefectlabError(
        f"Could not fetch {source.title}: {reason}\n"
        f"Get it from {archive.url or source.origin} and save it as {downloads / archive.name}, "
        f"or set {MIRROR_VARIABLE} to a folder that holds {archive.name} and SHA256SUMS."
    )


def download(source: Source, archive: Archive, downloads: Path) -> Path:
    if archive.url is None:
        raise by_hand(source, archive, downloads, "it has no address that a program can use.")
    try:
        return Path(
            pooch.retrieve(archive.url, archive.checksum, archive.name, downloads, progressbar=True)
        )
    except (OSError, ValueError) as error:  # no connection or a refusal; a wrong checksum
        raise by_hand(source, archive, downloads, str(error)) from error


def unpack(path: Path, folder: Path) -> None:
    try:
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as zipped:
                for member in progress(zipped.infolist(), f"unpack {path.name}"):
                    zipped.extract(member, folder)
        else:
            with tarfile.open(path) as tar:
                tar.extractall(folder, filter="data")
    except (zipfile.BadZipFile, tarfile.TarError, LZMAError, EOFError) as error:
        raise DefectlabError(f"{path} is not a whole archive ({error}). Replace it.") from error


def fetch(source: Source, folder: Path, downloads: Path) -> None:
    """Leave the set's files in `folder`, in place of whatever was there."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if source.write:
        source.write(folder)
    for archive in source.archives:
        placed = downloads / archive.name
        at_hand = placed if placed.is_file() else from_mirror(archive)
        path = at_hand or download(source, archive, downloads)
        try:
            unpack(path, folder)
            checksum = source.content_checksum
            if checksum and checksum != content_checksum(source.samples(folder)):
                differs = f"the files in {archive.name} are not those that the study used."
                if not at_hand:
                    raise by_hand(source, archive, downloads, differs)
                print(f"Note: {differs}", file=sys.stderr)
        except DefectlabError:
            if not at_hand:
                path.unlink()  # or the next fetch would take it for the user's own choice
            raise
    source.samples(folder)
