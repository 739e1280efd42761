"""Spreadsheets: writing them safely, and the one in which instructors mark written answers."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

COLUMNS = ["student", "assignment", "task", "out of", "mark", "comment", "key"]
MAX_BYTES = 20_000_000
KEY = re.compile(r"k[0-9a-f]{10}-[0-9a-f]{6}")


def as_csv(rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[-=+@]", cell) else cell
            for cell in row
        )
    return text.getvalue()


class Mark(NamedTuple):
    points: float | None
    comment: str
    row: int


class MarkSheet:
    """marks.csv. Rows are only ever added to it, and are known by their keys, in any order."""

    def __init__(self, path: Path) -> None:
        self.path, self.header, self.separator, self.text = path, COLUMNS, ",", ""
        self.marks: dict[str, Mark] = {}
        try:
            if path.exists():
                self._read()
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}: {error}") from None

    def add(self, rows: Sequence[Mapping[str, object]]) -> None:
        new = {row["key"]: row for row in rows if row["key"] not in self.marks}.values()
        lines = [[row.get(name, "") for name in self.header] for row in new]
        if not self.text:
            self.path.write_bytes(as_csv([COLUMNS, *lines]).encode("utf-8-sig"))
        elif lines:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write("\r\n" * (self.text[-1] != "\n") + as_csv(lines, self.separator))

    def _read(self) -> None:
        if self.path.stat().st_size > MAX_BYTES:
            raise ValueError(f"It is past the limit of {MAX_BYTES // 10**6} MB")
        self.text = self.path.read_text("utf-8-sig")
        for separator in ",;\t":
            cells = csv.reader(io.StringIO(self.text), delimiter=separator, skipinitialspace=True)
            rows = enumerate(cells, 1)
            for _, row in rows:
                header = [" ".join(cell.lower().split()) for cell in row]
                if header.count("key") == header.count("mark") == 1:
                    self.header, self.separator = header, separator
                    for number, row in rows:
                        self._take(number, row)
                    return
        raise ValueError("It needs a header with one column named mark, and one named key")

    def _take(self, number: int, cells: list[str]) -> None:
        row = dict(zip(self.header, map(str.strip, cells), strict=False))
        key, mark = row.get("key", "").lower(), row.get("mark", "")
        if not any(row.values()):
            return
        if len(KEY.findall(" ".join(cells))) > 1 or "\n" in key:
            raise ValueError(f"Row {number} runs on into the next. Look for a quote left open")
        if not KEY.fullmatch(key):
            raise ValueError(f"Row {number} has no key. Look for a stray {self.separator!r} or row")
        try:
            points = float(mark.replace(",", ".")) if mark else None
        except ValueError:
            points = math.nan
        if points is not None and not 0 <= points < math.inf:
            raise ValueError(f"Row {number} has the mark {mark!r}, which is not a number from 0 up")
        if key in self.marks and self.marks[key].points != points:
            raise ValueError(f"Rows {self.marks[key].row} and {number} mark the same answer")
        comment = row.get("comment", "")
        if comment or key not in self.marks:
            self.marks[key] = Mark(points, comment, number)
