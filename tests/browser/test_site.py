"""The built book, with no kernel and no network."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
CHAPTERS = sorted((ROOT / "notebooks").glob("*.ipynb"))
ASSIGNMENTS = sorted((ROOT / "notebooks" / "assignments").glob("*.ipynb"))
chapters = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)


def visit(page, name):
    path = ROOT / "_build" / "html" / "notebooks" / f"{name}.html"
    page.goto(path.as_uri())
    return path


@chapters
def test_every_slider_changes_its_picture(page, chapter):
    visit(page, chapter.stem)
    widgets = page.locator(".xl-sliders").all()
    assert len(widgets) == chapter.read_text("utf-8").count("xl.sliders(") > 0
    for widget in widgets:
        picture = widget.locator("img")
        for slider in widget.get_by_role("slider").all():
            start, pictures = slider.input_value(), set()
            for key in ("Home", "End"):
                slider.press(key)
                picture.evaluate("image => image.decode()")
                pictures.add(picture.screenshot())
            assert len(pictures) == 2
            slider.fill(start)


@chapters
def test_the_page_is_whole(page, chapter):
    path = visit(page, chapter.stem)
    expect(page.locator("article mjx-container").first).to_be_attached()
    expect(page.locator("article .math:not(:has(mjx-container)), mjx-merror")).to_have_count(0)
    expect(page.locator("article .stderr, article .traceback")).to_have_count(0)
    figures = page.locator(".cell_output > img")
    expect(figures).to_have_count(chapter.read_text("utf-8").count('"alt":'))
    for image in page.locator("article img").all():
        assert len(image.get_attribute("alt").split()) > 5, image.get_attribute("alt")
        assert image.evaluate("image => image.naturalWidth") > 100
    assert page.refused == []
    assert [error for error in page.errors if "THEBE_JS_URL" not in error] == []
    assert path.stat().st_size < 5_000_000


@chapters
def test_it_fits_a_phone(page, chapter):
    page.set_viewport_size({"width": 380, "height": 800})
    visit(page, chapter.stem)
    expect(page.locator("article mjx-container").first).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.locator("button.primary-toggle:visible").first.click()
    link = page.get_by_role("link", name="Notation").first
    link.scroll_into_view_if_needed()  # the contents are longer than the screen
    expect(link).to_be_in_viewport()


def test_walking_the_maze(page):
    visit(page, "01_maze")
    walk = page.locator(".xl-walk")
    for name in ["up", *["right"] * 5, *["down"] * 4]:
        walk.get_by_role("button", name=name).click()
    expect(walk).to_contain_text("Step 10: now at (5, 6), reward 0.")
    page.keyboard.press("ArrowDown")
    expect(walk).to_contain_text("Return: 34.87")
    walk.get_by_role("button", name="Start again").click()
    page.keyboard.press("ArrowRight")
    expect(walk).to_contain_text("Step 1: now at (1, 2)")
    assert page.url.endswith("01_maze.html")  # the theme also uses arrow keys, to turn pages


def test_pulling_arms(page):
    visit(page, "04_basic_strategies")
    bandit = page.locator(".xl-bandit")
    for _ in range(29):
        bandit.get_by_role("button", name="Pull B").click()
    expect(bandit).to_contain_text("Pulls left: 1.")
    expect(bandit).not_to_contain_text("true mean")
    for _ in range(2):
        bandit.get_by_role("button", name="Pull D").click()
    expect(bandit).to_contain_text("The best arm alone would average 21.")
    assert re.findall(r"pulls (\d+)", bandit.inner_text()) == ["0", "29", "0", "1"]
    means = re.findall(r"true mean (\S+)", bandit.inner_text())
    assert sorted(map(float, means)) == [0.2, 0.4, 0.5, 0.7]
    bandit.get_by_role("button", name="Start again").click()
    expect(bandit).to_contain_text("Total: 0. Pulls left: 30.")


def test_tilting_the_board(page):
    visit(page, "07_brio_tournament")
    board = page.locator(".xl-walk")
    moves = "up right,up,down,down,up,down left,left,up left,left,left,down right,right,up,up,down"
    for name in moves.split(","):
        board.get_by_role("button", name=name, exact=True).click()
    expect(board).to_contain_text("Step 15: now at (7, 7), reward 50.")
    expect(board).to_contain_text("Return: 36.")
    board.get_by_role("button", name="Start again").click()
    page.keyboard.press("ArrowRight")
    expect(board).to_contain_text("now at (2, 3), reward -1. Tilt: right.")
    for _ in range(3):
        board.get_by_role("button", name="hold").click()
    expect(board).to_contain_text("Return: -13.")


def test_playing_tiger(page):
    visit(page, "08_pomdps")
    game = page.locator(".xl-hidden")
    game.get_by_role("button", name="listen").click()
    expect(game).to_contain_text("Total: -1.")
    heard_left = "hear left" in game.inner_text()
    expect(game.locator("output")).to_have_text(["0.850", "0.150"][:: 1 if heard_left else -1])
    game.get_by_role("button", name="open left").click()
    expect(game).to_contain_text(re.compile(r"Total: (9|-101)\."))
    expect(game.locator("output")).to_have_text(["0.500", "0.500"])


def test_clicking_on_evidence(page):
    visit(page, "11_dbn_inference")
    lawn = page.locator(".xl-evidence")
    rain = lawn.locator(".xl-variable", has_text="rain").locator("output").last
    for click, chance in [
        ("wet is 1", "0.708"),
        ("sprinkler is 1", "0.320"),
        ("wet is 1", "0.300"),
    ]:
        lawn.get_by_role("button", name=click).click()
        expect(rain).to_have_text(chance)
    lawn.get_by_role("button", name="Start again").click()
    for click in ("sprinkler is 0", "rain is 0", "wet is 1"):
        lawn.get_by_role("button", name=click).click()
    expect(lawn).to_contain_text("impossible")


def test_playing_an_episode(page):
    visit(page, "03_shortest_paths")
    replay = page.locator(".xl-replay")
    before = replay.locator(".xl-stage").screenshot()
    replay.get_by_role("button", name="Play").click()
    expect(replay.locator("output")).to_have_text(re.compile(r"^[1-9]\d+ of"), timeout=30_000)
    replay.get_by_role("button", name="Pause").click()
    assert replay.locator(".xl-stage").screenshot() != before


def test_balancing_the_pole(page):
    visit(page, "16_dqn")
    game = page.locator(".xl-balance")
    upright = game.locator("svg").screenshot()
    game.get_by_role("button", name="right").click()
    for _ in range(14):
        page.keyboard.press("ArrowRight")
    expect(game).to_contain_text(re.compile(r"Step (8|9|10|11): .* leans -1.*The pole fell"))
    assert game.locator("svg").screenshot() != upright
    game.get_by_role("slider").press("End")  # now it runs by itself, and keeps up the last push
    game.get_by_role("button", name="left").click()
    expect(game).to_contain_text(re.compile(r"leans 1\d\.\d degrees. The pole fell"))


def test_the_film_of_the_pole(page):
    visit(page, "16_dqn")
    film = page.locator(".xl-film")
    before = [scene.screenshot() for scene in film.locator("svg").all()]
    film.get_by_role("button", name="Play").click()
    expect(film.locator("output")).to_have_text(re.compile(r"^[1-9]\d\d of 500"), timeout=30_000)
    film.get_by_role("button", name="Pause").click()
    after = [scene.screenshot() for scene in film.locator("svg").all()]
    assert [one != other for one, other in zip(before, after, strict=True)] == [True, True]


@pytest.mark.parametrize("source", ASSIGNMENTS, ids=lambda path: path.stem)
def test_an_assignment_is_shown_and_offered_with_no_solution(page, source):
    site = ROOT / "_build" / "html"
    page.goto((site / "book" / "coursework.html").as_uri())
    link = page.locator("a.download", has_text=source.name).get_attribute("href")
    assert "YOUR CODE HERE" in (site / "book" / link).read_text("utf-8")
    page.goto((site / "book" / "assignments" / f"{source.stem}.html").as_uri())
    expect(page.locator("article")).to_contain_text("YOUR ANSWER HERE")
    for path in site.rglob(f"{source.stem}.*"):
        assert not re.search("BEGIN|cw.hidden", path.read_text("utf-8")), path
