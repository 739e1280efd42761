"""The files in a folder or a zip. Zips are read in memory, so none can write anywhere."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from explorl.coursework.cells import MAX_BYTES, Notebook, read_notebook

MAX_BATCH_BYTES, MAX_INNER_BYTES, MAX_FILES = 2_000_000_000, 100_000_000, 20_000
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class File(NamedTuple):
    path: tuple[str, ...]
    notebook: Notebook | None = None
    trouble: str = ""  # why it could not be read; empty for a file that is simply not a notebook


def files_in(batch: Path) -> list[File]:
    if batch.is_dir():
        return list(_in_folder(batch))
    try:
        with batch.open("rb") as file:
            return list(_in_zip(file, (), MAX_BATCH_BYTES, depth=0))
    except ZIP_ERRORS as error:
        raise ValueError(f"{batch} cannot be read as a folder or a zip: {error}") from None


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


def _in_folder(root: Path) -> Iterator[File]:
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not _is_litter(name)]
        links = [name for name in folders if Path(folder, name).is_symlink()]
        found += [Path(folder, name) for name in names + links if not _is_litter(name)]
        if folder != str(root) and not folders + names:
            found.append(Path(folder, "nothing"))
        if len(found) > MAX_FILES:
            raise ValueError(f"{root} is past the limit of {MAX_FILES:,} files")
    for each in sorted(found):
        path = tuple(
            part.encode(errors="replace").decode() for part in each.relative_to(root).parts
        )
        if each.is_symlink():  # it could point at the solution
            yield File(path, trouble="it is a link, and links are not followed")
        elif not each.is_file():
            yield File(path)
        else:
            try:
                with each.open("rb") as file:
                    yield from _read(file, path, depth=0)
            except OSError as error:
                yield File(path, trouble=f"it cannot be opened ({error.strerror})")


def _in_zip(file: IO[bytes], prefix: tuple[str, ...], limit: int, depth: int) -> Iterator[File]:
    with zipfile.ZipFile(file) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename)
        if sum(member.file_size for member in members) > limit or len(members) > MAX_FILES:
            raise ValueError(
                f"it unpacks past the limit of {limit // 10**6:,} MB or {MAX_FILES:,} files"
            )
        names = [member.filename for member in members]
        for number, member in enumerate(members):
            parts = [p for p in member.filename.replace("\\", "/").split("/") if p.strip(".")]
            if not parts or any(map(_is_litter, parts)):
                continue
            path = (*prefix, *parts)
            if member.is_dir():  # in sorted order, whatever it holds comes next
                if not "".join(names[number + 1 : number + 2]).startswith(member.filename):
                    yield File((*path, "nothing"))
                continue
            try:
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("unusual compression")  # whose output cannot be limited
                with archive.open(member) as inner:
                    yield from _read(inner, path, depth)
            except ZIP_ERRORS as error:
                yield File(path, trouble=f"it cannot be unpacked ({error})")


def _read(file: IO[bytes], path: tuple[str, ...], depth: int) -> list[File]:
    name, start = path[-1].lower(), file.read(1000)
    is_zip = name.endswith(".zip")
    if not (is_zip or ".ipynb" in name or b'"cells"' in start or b'"nbformat"' in start):
        return [File(path)]
    data = start + file.read(MAX_BYTES)
    try:
        if not is_zip:
            return [File(path, read_notebook(data))]
        if depth or len(data) > MAX_BYTES:
            raise ValueError(f"it is inside a student's zip, or over {MAX_BYTES // 10**6} MB")
        inside = list(_in_zip(io.BytesIO(data), path, MAX_INNER_BYTES, depth + 1))
        return inside or [File(path)]
    except ZIP_ERRORS as error:
        return [File(path, trouble=str(error))]
