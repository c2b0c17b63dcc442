"""The image sets: USPS digits and LFW eyes, which are downloaded, and the bundled ORL eyes.

Downloads are kept in the folder named by the environment variable ``NSVM_DATA``, or else in the
user's cache folder. A file that is already there is used, also one that a browser has unpacked.
"""

import gzip
import hashlib
import os
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pooch

from ._checks import check_choice
from .datasets import DATA

__all__ = ["load_eyes", "load_usps"]

_GZIP = b"\x1f\x8b"  # how a gzip file begins

# File: (folders to try, SHA-256). Copies of these files differ in their compression, so the
# checksum is that of the parsed array.
_USPS = (
    "https://web.stanford.edu/~hastie/ElemStatLearn/datasets/",
    "https://hastie.su.domains/ElemStatLearn/datasets/",
)
_FILES = {
    "zip.train.gz": (_USPS, "2cc216e7da7dd0cd381c17183347bb4a9f06630c9512abdc6401a855ae8d575a"),
    "zip.test.gz": (_USPS, "74bb82c5a296d6087871338c6bb8058fdb0af287a5b31a17f025c74abaea877f"),
    "lfwcrop_grey.zip": (
        ("https://conradsanderson.id.au/lfwcrop/",),
        "5c28e5e13258de7300b5201998f0d57f942d4ca80b5fd993674ffbf295d5332f",
    ),
}


def load_usps() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Load the USPS handwritten digits, downloading them (2 MB) on first use.

    Returns
    -------
    X_train : ndarray of shape (7291, 256)
        Images of 16 x 16 pixels in [-1, 1], row by row.
    y_train : ndarray of shape (7291,)
        The digits, 0 to 9.
    X_test : ndarray of shape (2007, 256)
    y_test : ndarray of shape (2007,)
    """
    train = _load("zip.train.gz", _read_digits) / 1000
    test = _load("zip.test.gz", _read_digits) / 1000
    return train[:, 1:].copy(), train[:, 0].astype(int), test[:, 1:].copy(), test[:, 0].astype(int)


def load_eyes(source: str = "orl", *, return_person: bool = False) -> Any:
    """Load pictures of eyes, each of 20 x 20 grey levels.

    Parameters
    ----------
    source : {"orl", "lfw"}, default="orl"
        ``"orl"`` is the bundled set: 796 eyes of 40 people. ``"lfw"`` is one eye of each of 1300
        people from Labeled Faces in the Wild, downloaded (49 MB) on first use.
    return_person : bool, default=False
        Also return whose eye each is. Split the bundled set by person, or the test rows will
        have near copies among the training rows.

    Returns
    -------
    X : ndarray of shape (n_samples, 400)
        Grey levels from 0 to 255, row by row: ``X[i].reshape(20, 20)`` is a picture.
    person : ndarray of shape (n_samples,)
        Only with ``return_person=True``.

    Examples
    --------
    >>> X, person = load_eyes(return_person=True)
    >>> X.shape, len(set(person))
    ((796, 400), 40)
    """
    check_choice("source", source, ("orl", "lfw"))
    if source == "orl":
        with np.load(DATA / "orl_eyes.npz") as arrays:
            images, person = arrays["images"], arrays["person"].astype(int)
    else:
        images = _load("lfwcrop_grey.zip", _read_eyes)
        person = np.arange(1, len(images) + 1)
    X = images.reshape(len(images), -1).astype(float)
    return (X, person) if return_person else X


def _load(name: str, read: Callable[[Path], np.ndarray]) -> np.ndarray:
    """Parse and check a file. If it is not there, fetch it from the first address that has it."""
    addresses, checksum = _FILES[name]
    folder = Path(os.environ.get("NSVM_DATA") or pooch.os_cache("nsvm_helpers")).expanduser()
    path = folder.absolute() / name
    for copy in path, path.with_name(name.removesuffix(".gz")):
        if copy.is_file():
            try:
                return _checked(copy, read, checksum)
            except OSError as error:
                raise OSError(f"{error}. Delete it to download it again.") from error

    failures = []
    for address in addresses:
        url = address + name
        try:
            pooch.retrieve(url, known_hash=None, fname=name, path=folder)
        except OSError as error:
            failures.append(f"{url} ({type(error).__name__})")
            continue
        try:
            return _checked(path, read, checksum)
        except OSError:  # a site that has moved may answer with a page
            path.unlink()
            failures.append(f"{url} (its {name} does not hold the expected data)")
    raise OSError(
        f"Could not download {' or '.join(failures)}. Fetch it some other way and "
        f"save it as {path}, or set NSVM_DATA to a folder that holds {name}."
    )


def _checked(path: Path, read: Callable[[Path], np.ndarray], checksum: str) -> np.ndarray:
    damaged = f"{path} does not hold the expected data"
    try:
        array = read(path)
    except (OSError, EOFError, ValueError, BadZipFile, zlib.error) as error:
        raise OSError(damaged) from error
    if hashlib.sha256(array.tobytes()).hexdigest() != checksum:
        raise OSError(damaged)
    return array


def _read_digits(path: Path) -> np.ndarray:
    """The file's numbers, which have three decimals, in thousandths."""
    content = path.read_bytes()  # a browser may unpack the file and leave its name
    text = gzip.decompress(content) if content.startswith(_GZIP) else content
    return np.rint(np.loadtxt(text.decode().splitlines()) * 1000).astype("<i2")


def _read_eyes(path: Path) -> np.ndarray:
    """One eye from the first photograph of each of 1300 people, chosen by a hash of the name."""
    with ZipFile(path) as archive:
        files = [PurePosixPath(name) for name in archive.namelist()]
        files = [file for file in files if file.match("lfwcrop_grey/faces/*_0001.pgm")]
        files.sort(key=lambda file: hashlib.sha256(file.stem.encode()).hexdigest())
        # A binary PGM file ends with its pixels.
        pixels = b"".join(archive.read(str(file))[-64 * 64 :] for file in files[:1300])
    return np.frombuffer(pixels, np.uint8).reshape(-1, 64, 64)[:, 6:26, 7:27]
