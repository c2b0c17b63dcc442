"""Print a built site: ``PYTHONPATH=book/_ext python -m printing _build/html``."""

import argparse
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from . import PrintError
from .chapters import read_book
from .offer import PDF, offer
from .press import find_chromium, print_book


def main() -> None:
    parser = argparse.ArgumentParser(prog="printing", description=f"Write SITE/{PDF}.")
    parser.add_argument("site", type=Path, help="the folder that `make book` fills")
    site = parser.parse_args().site.resolve()
    try:
        chromium, book = find_chromium(), read_book(site)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
            pdf = print_book(browser, book, draft=site.with_name("print.html"))
    except PrintError as error:
        sys.exit(f"No PDF was made. {error}")
    pdf.write(site / PDF)
    offer(site, len(pdf.pages))
    print(f"{site / PDF}: {len(pdf.pages)} pages")


if __name__ == "__main__":
    main()
