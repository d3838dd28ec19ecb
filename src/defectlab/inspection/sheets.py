"""CSV files that are written row by row, and whose text stays text in a spreadsheet."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def is_formula(text: str) -> bool:
    return text.startswith(FORMULA_STARTS) or text.lstrip().startswith(FORMULA_STARTS)


def cell(column: str, value: object) -> object:
    if isinstance(value, str) and is_formula(value):
        return ("./" if column == "image" else "'") + value  # the path still opens
    return value


@contextmanager
def sheet(
    path: Path, columns: Sequence[str], only_ascii: bool
) -> Iterator[Callable[[Mapping[str, object]], None]]:
    # Excel needs a byte order mark to read anything beyond ASCII.
    encoding = "utf-8" if only_ascii else "utf-8-sig"
    with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        plain, quoted = csv.writer(file), csv.writer(file, quoting=csv.QUOTE_ALL)

        def write(row: Mapping[str, object]) -> None:
            cells = [cell(column, row.get(column)) for column in columns]
            # Some spreadsheets split at these too, and the rest could start a formula.
            splits = any(mark in str(own) for own in cells for mark in ";\t")
            (quoted if splits else plain).writerow(cells)
            file.flush()

        write(dict(zip(columns, columns, strict=True)))
        yield write
