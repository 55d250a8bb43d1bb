"""A report, and the pictures and counts in it."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from os import PathLike
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from mdteach.documents import (
    PAGE_INCHES,
    Block,
    Text,
    as_html,
    as_markdown,
    as_page,
    for_markdown,
    one_line,
    save,
)
from mdteach.numerics.progress_bar import pulse
from mdteach.plots.notebook_output import image_tag

PIXELS_AN_INCH = 96


@dataclass(frozen=True)
class Picture(Block):
    """A PNG, carried inside the document. Its description is also its caption."""

    png: bytes
    alt: str
    width: int

    def html(self) -> str:
        """As HTML."""
        caption = f"<figcaption>{escape(self.alt)}</figcaption>"
        return f"<figure>{image_tag(self.png, self.alt, self.width)}{caption}</figure>"

    def markdown(self) -> str:
        """As Markdown."""
        source = f"data:image/png;base64,{base64.b64encode(self.png).decode()}"
        return f"![{for_markdown(self.alt)}]({source})\n\n{for_markdown(self.alt)}"

    def add_to(self, word: Any) -> None:
        """Append it to a python-docx document."""
        from docx.shared import Inches

        word.add_picture(
            io.BytesIO(self.png), Inches(min(self.width / PIXELS_AN_INCH, PAGE_INCHES))
        )
        word.add_paragraph(one_line(self.alt), "Caption")


def pictured(draw: Callable[..., Any], alt: str, height: float) -> Picture:
    """What `draw(ax=)` draws, with its description."""
    pulse()
    figure, png = Figure(figsize=(7.2, height), layout="constrained"), io.BytesIO()
    draw(ax=figure.subplots())
    figure.savefig(png, format="png", dpi=130)
    return Picture(png.getvalue(), alt, 720)


def percentage(share: float) -> str:
    """It is 0 or 100 only if it is exactly so."""
    return "<0.1%" if 0 < share < 0.0005 else ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def counted(flags: pd.Series) -> str:
    """How many are True, with their percentage."""
    return f"{flags.sum():,} ({percentage(flags.mean())})"


class Draft(str):
    """Text whose paragraphs are parted by blank lines. A notebook shows it as prose."""

    @property
    def blocks(self) -> list[Text]:
        """Its paragraphs."""
        return [Text(part) for part in self.split("\n\n")]

    def _repr_html_(self) -> str:
        return as_html(self.blocks)


@dataclass(frozen=True, repr=False)
class Report:
    """It shows itself in a notebook. `paragraph` is its draft of the methods."""

    title: str
    blocks: list[Block]
    paragraph: str

    @property
    def html(self) -> str:
        """One page that needs no other file."""
        return as_page(self.title, self._titled)

    @property
    def markdown(self) -> str:
        """One file, with the pictures inside it."""
        return as_markdown(self._titled)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a .html, .md or .docx file. One that exists may hold your edits, so it is kept."""
        save(self.title, self._titled, path, (".html", ".md", ".docx"), overwrite)

    @property
    def _titled(self) -> list[Block]:
        return [Text(self.title, 1), *self.blocks]

    def __repr__(self) -> str:
        return f"Report: {self.title}\n{self.paragraph}"

    def _repr_html_(self) -> str:
        return as_html(self._titled)
