"""Print a book with Chromium, number its contents, and add the bookmarks."""

import io
import os
import re
import shutil
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from playwright.sync_api import Browser, Page
from pypdf import PdfReader, PdfWriter
from pypdf.generic import Fit, IndirectObject

from . import PrintError
from .chapters import Book, Heading

NUMBER_CONTENTS = """pages => document.querySelectorAll("nav .folio").forEach(folio => {
  folio.textContent = pages[folio.parentElement.hash.slice(1)];
})"""
RESPACE = """([ids, spacing]) => ids.forEach(id => {
  document.getElementById(id).style.setProperty("--spacing", spacing);
})"""
SHOW_ONLY = """ids => document.querySelectorAll("body > article").forEach(chapter => {
  chapter.hidden = !ids.includes(chapter.id);
})"""
FEW_CHARACTERS = 700  # about a fifth of a page
SPACINGS = 0.96, 1.04, 0.92, 1.08  # of lines, as a share of the usual, in the order of trial


def find_chromium() -> str:
    named = os.environ.get("CHROMIUM")
    names = [named] if named else ["chromium-headless-shell", "chromium"]
    for path in filter(None, map(shutil.which, names)):
        return path
    raise PrintError(
        f"Found no {' or '.join(names)}. Install Chromium 131 or later (on Debian, `apt install"
        " chromium-headless-shell`), or set CHROMIUM to the path of Chromium or Chrome."
    )


def print_book(browser: Browser, book: Book, draft: Path) -> PdfWriter:
    """Write the book as one web page to `draft`, and print that."""
    if int(browser.version.split(".")[0]) < 131:
        raise PrintError(f"Page numbers need Chromium 131 or later, and this is {browser.version}.")
    draft.write_text(compose(book), encoding="utf-8")
    with browser.new_page() as tab:
        tab.emulate_media(media="print")
        tab.goto(draft.as_uri(), timeout=0)
        if faults := tab.evaluate("fitToPaper()"):
            raise PrintError("\n  ".join([f"Open {draft} to see these faults:", *faults]))
        # CSS cannot tell on which page anything falls, but a proof can.
        proof = printed(tab)
        if fill_last_pages(tab, proof, [chapter.anchor for chapter in book.chapters]):
            proof = printed(tab)
        pages = page_numbers(proof)
        tab.evaluate(NUMBER_CONTENTS, pages)
        final = printed(tab)
        targets = tab.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    if page_numbers(final) != pages:
        raise PrintError("Numbering the contents moved the pages.")
    if lost := {target for target in targets if target[0] == "#" and target[1:] not in pages}:
        raise PrintError(f"These links lead nowhere: {', '.join(sorted(lost))}")
    return with_bookmarks(final, book)


def compose(book: Book) -> str:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.filters["css"] = lambda text: re.sub(r"[^\w ]", lambda c: f"\\{ord(c[0]):x} ", text)
    return templates.get_template("book.html").render(
        book=book,
        static=(book.site / "_static").as_uri(),
        numbered=lambda title: re.findall(r"^(?:(\d+)\. )?(.*)", title)[0],
    )


def printed(tab: Page) -> PdfReader:
    return PdfReader(io.BytesIO(tab.pdf(prefer_css_page_size=True, print_background=True)))


def page_numbers(pdf: PdfReader) -> dict[str, int]:
    """The page of each element to which something links, by its id."""
    return {
        name.removeprefix("/"): (pdf.get_destination_page_number(place) or 0) + 1
        for name, place in pdf.named_destinations.items()
    }


def fill_last_pages(tab: Page, proof: PdfReader, anchors: list[str]) -> bool:
    """Respace each chapter that spills a few lines onto a last page. Return whether any did."""
    spilling = found = spill(proof, anchors)
    for spacing in SPACINGS:
        if spilling:
            tab.evaluate(RESPACE, [spilling, spacing])
            tab.evaluate(SHOW_ONLY, spilling)
            spilling = spill(printed(tab), spilling)
    tab.evaluate(RESPACE, [spilling, 1])  # nothing helped these
    tab.evaluate(SHOW_ONLY, anchors)
    return bool(found)


def spill(pdf: PdfReader, anchors: list[str]) -> list[str]:
    """Of the chapters in a PDF, those whose last page is nearly empty and is not their first."""
    pages = page_numbers(pdf)
    starts = [pages[anchor] - 1 for anchor in anchors]
    return [
        anchor
        for anchor, start, stop in zip(anchors, starts, [*starts[1:], len(pdf.pages)])
        if stop - start > 1 and len(pdf.pages[stop - 1].extract_text()) < FEW_CHARACTERS
    ]


def with_bookmarks(pdf: PdfReader, book: Book) -> PdfWriter:
    writer, places = PdfWriter(pdf, incremental=True), pdf.named_destinations

    def mark(heading: Heading, parent: IndirectObject | None = None) -> IndirectObject:
        place = places[f"/{heading.anchor}"]
        page, fit = pdf.get_destination_page_number(place), Fit.xyz(top=place.top)
        return writer.add_outline_item(
            title=heading.title, page_number=page, parent=parent, fit=fit, is_open=not parent
        )

    mark(Heading("Contents", "contents"))
    for part, group in groupby(book.chapters, key=lambda chapter: chapter.part):
        chapters = list(group)
        parent = mark(Heading(part, chapters[0].anchor)) if part else None
        for chapter in chapters:
            bookmark = mark(chapter, parent)
            for section in chapter.sections:
                mark(section, bookmark)
    writer.add_metadata({"/Title": book.title, "/Author": book.author})
    writer.page_mode = "/UseOutlines"
    return writer
