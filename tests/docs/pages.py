"""Reads a page of the manual: its blocks with their marks, its links, its anchors and its inline code."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

CHECKOUT = Path(__file__).resolve().parents[2]
_MARK = re.compile(r"<!--\s*(not run|run|file|printed by|figures vary)(?::\s+(\S.*?))?\s*-->\s*", re.DOTALL)
_LANGUAGES_THAT_RUN = ("sh", "console", "python", "cpp")


class ManualError(Exception):
    """The manual is wrong, at the place that the message starts with."""


@dataclass(frozen=True)
class Block:
    """A fenced block, or the commands of a `run` comment. docs/architecture.md explains the marks."""

    place: str
    language: str
    text: str
    mark: str = ""
    argument: str = ""


@dataclass
class Page:
    path: Path
    blocks: list[Block] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)
    code: list[str] = field(default_factory=list)


def manual() -> list[Path]:
    return [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def read_page(path: Path) -> Page:
    """Raises ManualError for a block that would be neither run nor excused."""
    page = Page(path)
    tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))
    mark = argument = ""
    for index, token in enumerate(tokens):
        place = f"{path.name}:{token.map[0] + 1 if token.map else 0}"
        if token.type in ("fence", "code_block"):
            if mark in ("", "figures vary") and token.info not in _LANGUAGES_THAT_RUN:
                raise ManualError(f"{place}: nothing runs this block. Give it one of {_LANGUAGES_THAT_RUN}, or a mark.")
            page.blocks.append(Block(place, token.info, token.content, mark, argument))
            mark = argument = ""
        elif token.type == "html_block" and token.content.startswith("<!--"):
            found = _MARK.fullmatch(token.content)
            if not found or (found[1] == "figures vary") != (found[2] is None):
                raise ManualError(f"{place}: this comment is not a mark.")
            if found[1] == "run":
                page.blocks.append(Block(place, "sh", found[2] + "\n"))
            elif index + 1 < len(tokens) and tokens[index + 1].type == "fence":
                mark, argument = found[1], found[2] or ""
            else:
                raise ManualError(f"{place}: no block follows this mark.")
        elif token.type == "inline":
            _read_inline(token, tokens[index - 1].type == "heading_open", page)
    return page


def _read_inline(inline: Token, is_heading: bool, page: Page) -> None:
    children = inline.children or []
    page.code += [child.content for child in children if child.type == "code_inline"]
    page.links += [str(child.attrs[name]) for child in children for name in ("href", "src") if name in child.attrs]
    if is_heading:  # As GitHub names it.
        title = "".join(child.content for child in children)
        page.anchors.add(re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-"))
