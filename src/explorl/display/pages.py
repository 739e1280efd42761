"""Pieces of HTML that work with no kernel and no network."""

import html
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from explorl.display.figures import Picture

STATUS = '<div class="xl-status" aria-live="polite"></div>'
RESTART = '<button type="button" value="restart">Start again</button>'


@dataclass(repr=False)
class Html:
    """HTML for a notebook or the book, and the text that stands for it elsewhere."""

    markup: str
    text: str

    def _repr_html_(self) -> str:
        return self.markup

    def __repr__(self) -> str:
        return self.text


def description(draw: Callable[..., object]) -> str:
    """The picture's alt text: the docstring of the function that draws it."""
    written = inspect.getdoc(draw) if inspect.isroutine(draw) else None
    return " ".join((written or "A plot that changes with the controls").split())


def image(picture: Picture, alt: str) -> str:
    return f'<img src="{picture.url()}" alt="{html.escape(alt)}">'


def captioned(picture: Picture, draw: Callable[..., object]) -> str:
    """The picture that draw made, over what it printed."""
    return image(picture, description(draw)) + f"<p>{html.escape(picture.printed)}</p>"


def still(markup: str, widget: str) -> Html:
    """What the book shows in place of a widget that cannot do without a kernel."""
    note = f"This {widget} needs Python running. Open the notebook with <code>make lab</code>."
    return Html(f'<div class="xl-still">{markup}<p><em>{note}</em></p></div>', note)


def component(kind: str, body: str, data: Any, text: str) -> Html:
    """Markup, brought to life by the function `kind` in widgets.js."""
    folder = files("explorl.display")
    script, style = ((folder / f"widgets.{end}").read_text("utf-8") for end in ("js", "css"))
    # Notebook front ends run a script apart from its markup, so it looks for sleeping components.
    return Html(
        f'<div class="xl-widget xl-{kind}" data-asleep="{kind}" '
        f'data-settings="{html.escape(json.dumps(data, separators=(",", ":")))}">{body}</div>'
        f"<style>{style}</style><script>{script}</script>",
        text,
    )
