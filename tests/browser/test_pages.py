"""Every page of the built book: its links, its looks, the search, and the launch links."""

import re
import shutil
import subprocess
import sys
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"
CHAPTERS = sorted((ROOT / "notebooks").glob("*.ipynb"))
ASSIGNMENTS = sorted((ROOT / "notebooks" / "assignments").glob("*.ipynb"))
PAGES = [f"book/{path.stem}" for path in sorted((ROOT / "book").glob("*.md"))]
PAGES += [f"notebooks/{path.stem}" for path in CHAPTERS]
PAGES += [f"book/assignments/{path.stem}" for path in ASSIGNMENTS]


@cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@cache
def anchors(path):
    return {"", *(tag["id"] for tag in parsed(path).select("[id]"))}


@pytest.mark.parametrize("name", PAGES)
def test_no_link_is_broken(name):
    path, broken = SITE / f"{name}.html", []
    for tag in parsed(path).select("a[href]"):
        address = urlsplit(tag["href"])
        if not address.scheme:
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            if not target.exists() or (
                address.fragment and address.fragment not in anchors(target)
            ):
                broken.append(tag["href"])
    assert broken == []


@pytest.mark.parametrize("name", PAGES)
def test_it_reads_on_a_phone_in_the_dark(page, name):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 380, "height": 800})
    page.goto((SITE / f"{name}.html").as_uri())
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.locator("article .math:not(:has(mjx-container)), mjx-merror")).to_have_count(0)
    expect(page.locator("article img:not([alt]), article img[alt='']")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.refused == []


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_downloads_as_it_is_stored_and_tested(chapter):
    path = SITE / "notebooks" / f"{chapter.stem}.html"
    address = parsed(path).select_one(".launch-links a")["href"]
    assert (path.parent / address).read_bytes() == chapter.read_bytes()


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_every_slider_follows_the_mouse(page, chapter):
    page.goto((SITE / "notebooks" / f"{chapter.stem}.html").as_uri())
    for slider in page.locator(".xl-sliders").get_by_role("slider").all():
        box = slider.bounding_box()
        for x, value in (2, "0"), (box["width"] - 2, slider.get_attribute("max")):
            slider.click(position={"x": x, "y": box["height"] / 2})
            expect(slider).to_have_value(value)


def test_search_finds_a_chapter(page):
    handler = partial(SimpleHTTPRequestHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/search.html?q=Gittins")
        found = page.locator("#search-results a[href*='09_bayes_adaptive']")
        expect(found.first).to_be_visible()
        server.shutdown()


def test_launch_links_appear_once_the_address_is_set(tmp_path):
    for name in "book/launch_links.py", "book/static/book.css", "notebooks/01_maze.ipynb":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    settings = (ROOT / "_config.yml").read_text().replace("notebooks: cache", "notebooks: 'off'")
    address = "https://github.com/example/book"
    (tmp_path / "_config.yml").write_text(
        re.sub("book_address: .*", f"book_address: {address}", settings)
    )
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: notebooks/01_maze")
    command = [shutil.which("jupyter-book", path=Path(sys.executable).parent), "build", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    line = parsed(tmp_path / "_build/html/notebooks/01_maze.html").select_one(".launch-links")
    assert [tag["href"] for tag in line.select("a")][2:] == [
        "https://mybinder.org/v2/gh/example/book/main?labpath=notebooks/01_maze.ipynb",
        "https://colab.research.google.com/github/example/book/blob/main/notebooks/01_maze.ipynb",
    ]
    assert f"%pip install git+{address}@main" in " ".join(line.text.split())
