"""Put the package's wheel and an archive of the whole book into the site, for the Install page."""

import shutil
import zipfile
from pathlib import Path

from docutils import nodes
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from sphinx.application import Sphinx

from nsvm_helpers import __version__

PAGE = "book/install"
ARCHIVE = "nsvm-book.zip"
WHEEL = f"nsvm_helpers-{__version__}-py3-none-any.whl"


def link_files(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Fill in the version, and turn each file's name, where it stands alone, into its link."""
    if docname != PAGE:
        return
    for code in list(doctree.findall(lambda n: isinstance(n, nodes.literal | nodes.literal_block))):
        text = code.rawsource = code.astext().replace("VERSION", __version__)
        code[:] = [nodes.Text(text)]
        if text in (WHEEL, ARCHIVE):
            link = nodes.reference("", text, internal=True, refuri=f"../downloads/{text}")
            link["classes"].append("file")
            code.parent.replace(code, link)


def build_files(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html" or PAGE not in app.env.found_docs:
        return
    root, folder = str(app.srcdir), Path(app.outdir, "downloads")
    shutil.rmtree(folder, ignore_errors=True)
    list(WheelBuilder(root).build(directory=str(folder), versions=["standard"]))
    # The files of a source distribution are all that .gitignore does not name.
    sources = list(SdistBuilder(root).recurse_included_files())
    with zipfile.ZipFile(
        folder / ARCHIVE, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as archive:
        for file in sources:
            archive.write(file.path, Path(Path(ARCHIVE).stem, file.relative_path))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", link_files)
    app.connect("build-finished", build_files)
    # Every build writes these again: the page depends on the package's version, and both may link
    # to a PDF that `build_files` removes.
    app.connect("env-updated", lambda app, env: {PAGE, app.config.root_doc} & env.found_docs)
    return {"parallel_read_safe": True}
