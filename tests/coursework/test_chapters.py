import re
import subprocess
import sys
import zipfile
from pathlib import Path

from explorl.coursework.command import main

ROOT = Path(__file__).parents[2]
CHAPTERS = sorted(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))


def test_a_readers_edits_are_never_overwritten(tmp_path, capsys):
    folder = tmp_path / "my chapters"
    assert main(["notebooks", str(folder)]) == 0
    assert sorted(path.name for path in folder.glob("*.ipynb")) == CHAPTERS
    edited, lost = folder / CHAPTERS[0], folder / CHAPTERS[1]
    edited.write_text("my work")
    lost.unlink()
    capsys.readouterr()
    assert main(["notebooks", str(folder)]) == 0
    assert (edited.read_text(), lost.exists()) == ("my work", True)
    said = capsys.readouterr().out
    assert [name for name in CHAPTERS if name in said] == [edited.name]


def test_the_copies_links_lead_somewhere(tmp_path):
    main(["notebooks", str(tmp_path)])
    links = [
        path.parent / address
        for path in [*tmp_path.glob("*.ipynb"), tmp_path / "book" / "methods.md"]
        for address in re.findall(r"\]\(([\w./]+\.(?:md|ipynb))", path.read_text("utf-8"))
    ]
    assert len(links) > 50
    assert [link for link in links if not link.exists()] == []


def test_a_file_in_place_of_the_folder(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main(["notebooks", str(tmp_path / "notes")]) == 2
    assert "notes" in capsys.readouterr().err


def test_the_wheel_has_the_chapters_and_no_assignment(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert sorted(Path(n).name for n in wheel.namelist() if n.endswith(".ipynb")) == CHAPTERS
        wheel.extractall(tmp_path / "site packages")
    command = [sys.executable, "-m", "explorl", "notebooks", tmp_path / "out"]
    subprocess.run(command, cwd=tmp_path / "site packages", check=True)
    assert sorted(path.name for path in (tmp_path / "out").glob("*.ipynb")) == CHAPTERS
