"""Give a reader the chapters, and the pages that they link to."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries the book inside the package. An editable installation has the repository.
BOOK = PACKAGE / "_book" if (PACKAGE / "_book").is_dir() else PACKAGE.parents[1]


def copy_chapters(folder: Path) -> tuple[list[Path], list[Path]]:
    """Write the files that are missing. Return those, and any that differ and were left alone."""
    (folder / "book").mkdir(parents=True, exist_ok=True)
    written, kept = [], []
    for source in sorted(BOOK.glob("notebooks/*.ipynb")) + sorted(BOOK.glob("book/*.md")):
        target = folder / source.relative_to(BOOK).as_posix().removeprefix("notebooks/")
        text = source.read_bytes().replace(b"](../book/", b"](book/")
        text = text.replace(b"](../notebooks/", b"](../")
        try:
            with target.open("xb") as file:
                file.write(text)
            written.append(target)
        except FileExistsError:
            kept += [target] * (target.read_bytes() != text)
    return written, kept
