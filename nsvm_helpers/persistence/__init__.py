"""Save a fitted estimator as plain arrays, and load it without running any code from the file.

A file is a ZIP archive, which ``numpy.load`` also opens. Each array is a ``.npy``
member, never pickled, and the member ``model.json`` holds one object with these keys:

- ``format``, always ``"nsvm"``; ``version``, the format's; ``written_by``, the package's version.
- ``estimator``, the public name of the class.
- ``parameters`` and ``fitted``, which map the settings and the fitted attributes to values.
- ``output``, the choice made with ``set_output``, or null.
- ``sha256``, the hash of all the other keys, as ``json.dumps`` writes them with ``sort_keys``,
  followed by the ``.npy`` members in order of name. It reveals damage and edits, not authorship.

A value is a JSON null, Boolean, number, string or list, or an object whose only key is its type:

- ``array`` or ``scalar``, with the name of a ``.npy`` member.
- ``tuple``, ``objects`` (an array of Python strings) or ``index`` (of pandas), with a list.
- ``dict`` or ``table`` (a DataFrame, by columns), with a list of [key, value] pairs.
- ``sparse``, with a list of a CSR matrix's values, indices, row pointers and shape.
- ``generator`` or ``random_state``, with NumPy's state as a ``dict``.
- The name of a solver, of a splitter or of a part of a model, such as ``Networks``, with its
  fields.

Saving writes version 3, and loading also reads 1 and 2. They differ only in their types and
fields, which ``persistence/_versions.py`` lists.
"""

import io
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from sklearn.utils.validation import check_is_fitted

from .._version import __version__
from . import _old_paths  # noqa: F401
from ._archive import Archive, Layout
from ._versions import VERSIONS

__all__ = ["load_model", "save_model"]

_VERSION = max(VERSIONS)
_LAYOUTS = VERSIONS[_VERSION]
_ESTIMATORS = {layout.make: name for name, layout in _LAYOUTS.items() if layout.fitted}
_HEADER = "model.json"


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator of this package to a file that later versions will also load.

    The file keeps the settings, the fitted attributes and the choice made with ``set_output``.
    If saving fails, a file that was already at ``path`` stays as it was.

    An NSVM's file holds no training row or target, and nothing with an entry for each row. So it
    lacks ``support_`` and ``dual_coef_`` and, unless ``warm_start`` is True, the rows' hashes. It
    does reveal these:

    - The names of the columns and of the classes, and how each column is written.
    - Each input's least and largest value, mean and deviation, and up to seven quantiles. The same
      of each target's held-out predictions, and quantiles of their errors.
    - The centres, each the mean of three distinct rows (or codes), and what the model predicts
      there. A centre shows any value that its three rows share, and is close to them if they are
      near copies.
    - The categories of a column that has up to 32. Of one with more, a salted digest and the mean
      rank of the target for each category with at least three rows. Whoever can guess such a
      category can look it up.
    - Whatever can be inferred from the predictions. This is not differential privacy.

    A plain SVM keeps its support vectors, as LIBSVM does, and so does a model that was fitted by
    version 0.1.0. A joblib file keeps every attribute.

    Parameters
    ----------
    model : SVMClassifier, SVMRegressor, NSVMClassifier, NSVMRegressor or NSVMAutoencoder
    path : str or path
        Used as given. The book ends the name in ``.nsvm``.

    Raises
    ------
    TypeError
        For what holds code: a pipeline, a search, a subclass, a callable kernel, a
        ``TorchNetwork``, or a network, solver or splitter of your own. joblib can save those.

    Examples
    --------
    >>> from nsvm_helpers import SVMClassifier
    >>> model = SVMClassifier().fit([[0], [1]], ["no", "yes"])
    >>> with TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/model.nsvm")
    ...     load_model(f"{folder}/model.nsvm").predict([[0.9]]).tolist()
    ['yes']
    """
    name = _ESTIMATORS.get(type(model))
    if name is None:
        raise TypeError(
            f"save_model(model, path) takes one of {', '.join(_ESTIMATORS.values())}; got "
            f"{type(model).__name__}. Use joblib or skops for a pipeline or any other model."
        )
    check_is_fitted(model)
    if hasattr(model, "model_") and not getattr(model, "warm_start", False):
        model = copy(model)
        model.model_ = replace(model.model_, trained_on=None)
    with _replacing(Path(path)) as partial, ZipFile(partial, "w") as file:
        archive = Archive(file, _LAYOUTS)
        header = {
            "format": "nsvm",
            "version": _VERSION,
            "written_by": __version__,
            "estimator": name,
            "parameters": archive.encode_fields(model, _LAYOUTS[name].fields, "parameters"),
            "fitted": archive.encode_fields(model, _LAYOUTS[name].fitted, "fitted"),
            "output": getattr(model, "_sklearn_output_config", {}).get("transform"),
        }
        archive.write_json(_HEADER, header | {"sha256": archive.digest(header)})


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read the fitted estimator that :func:`save_model` wrote. Nothing in the file is run.

    Raises
    ------
    ValueError
        If the file is damaged, is not a saved model, or needs a newer version of the package.
    """
    data = Path(path).read_bytes()
    header = None
    if data.startswith(b"PK"):  # as a ZIP archive does, even a damaged one
        with _damage_named(path):
            file = ZipFile(io.BytesIO(data))
            if _HEADER in file.namelist():
                header = json.loads(file.read(_HEADER))
    if not (isinstance(header, dict) and header.get("format") == "nsvm"):
        raise ValueError(
            f"{path} is not a file written by save_model. If joblib, pickle or skops wrote it, "
            "load it with the same tool."
        )
    with _damage_named(path):
        version, writer = header["version"], header["written_by"]
        if version <= _VERSION:
            return _read(file, header, VERSIONS[version])
    raise ValueError(
        f"{path} is in version {version} of the format, written by nsvm-helpers {writer}. "
        f"This is {__version__}, which reads up to version {_VERSION}. Upgrade the package."
    )


def _read(file: ZipFile, header: dict[str, Any], layouts: dict[str, Layout]) -> Any:
    archive = Archive(file, layouts)
    layout = layouts[header["estimator"]]
    if header.pop("sha256") != archive.digest(header):
        raise ValueError("the contents have changed since they were saved")
    model = layout.make(**archive.decode_fields(header["parameters"], layout.fields))
    vars(model).update(archive.decode_fields(header["fitted"], layout.fitted))
    check_is_fitted(model)
    return model.set_output(transform=header["output"]) if header["output"] else model


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A place to write a file, which takes the place of ``path`` once it is whole and on disk."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path.name}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise FileExistsError(f"Cannot save to {path}: it exists and is not a file.")
    with TemporaryDirectory(prefix=".saving-", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)


@contextmanager
def _damage_named(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise ValueError(f"{path} is damaged, or too large for this computer's memory.") from error
    except Exception as error:  # zipfile, zlib, json and NumPy each have errors of their own
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"{path} is damaged or incomplete ({cause}).") from error
