"""Link the built site to its PDF.

Each build of the site empties `downloads` and writes these pages afresh (see finding/downloads.py),
so the link never outlives the file.
"""

import re
from pathlib import Path

PDF = "downloads/nsvm-book.pdf"
PAGES = ["book/index.html", "book/install.html"]
# The article's title, and the link that an earlier run put under it.
PLACE = re.compile(r'(<article\b.*?</h1>)(?:<p class="pdf-link">.*?</p>)?', re.DOTALL)


def offer(site: Path, length: int) -> None:
    size = f"{length} pages, {(site / PDF).stat().st_size / 1e6:.0f} MB"
    link = f'<p class="pdf-link"><a href="../{PDF}">The whole book as a PDF</a> ({size})</p>'
    for name in PAGES:
        text = (site / name).read_text(encoding="utf-8")
        (site / name).write_text(PLACE.sub(rf"\1{link}", text, count=1), encoding="utf-8")
