"""Nested values as JSON plus NumPy arrays, in a ZIP archive. The package describes the format."""

import hashlib
import io
import json
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pandas as pd
from scipy import sparse

_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


class Layout(NamedTuple):
    """What a file holds of one class. Names are parted by spaces, and ``name?`` may be absent."""

    make: Callable[..., Any]  # builds the object from its fields
    fields: str
    fitted: str = ""  # an estimator's attributes, which are set once it is built

    def plus(self, fields: str = "", fitted: str = "") -> "Layout":
        return Layout(self.make, f"{self.fields} {fields}", f"{self.fitted} {fitted}".strip())

    def without(self, *fitted: str) -> "Layout":
        kept = (name for name in self.fitted.split() if name not in fitted)
        return Layout(self.make, self.fields, " ".join(kept))


class Archive:
    """Encode and decode values. ``layouts`` names the only classes that may occur."""

    def __init__(self, file: ZipFile, layouts: Mapping[str, Layout]) -> None:
        self._file = file
        self._records = {name: layout for name, layout in layouts.items() if not layout.fitted}

    def write_json(self, name: str, node: Any) -> None:
        self._write(name, json.dumps(node, indent=1).encode())

    def digest(self, node: Any) -> str:
        """The SHA-256 of ``node`` as JSON with sorted keys, then of the arrays in order of name."""
        digest = hashlib.sha256(json.dumps(node, sort_keys=True).encode())
        for name in sorted(self._file.namelist()):
            if name.endswith(".npy"):
                digest.update(self._file.read(name))
        return digest.hexdigest()

    def encode(self, value: Any, where: str) -> Any:
        """Write the arrays inside ``value``, and return JSON that refers to them."""
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, list):
            return [self.encode(item, f"{where}/{k}") for k, item in enumerate(value)]
        if isinstance(value, np.generic):
            return {"scalar": self._write_array(np.asarray(value), where)}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return {"array": self._write_array(value, where)}
        for name, layout in self._records.items():
            if type(value) is layout.make:
                return {name: self.encode_fields(value, layout.fields, where)}
        tag, content = _simplify(value, where)
        return {tag: self.encode(content, where)}

    def encode_fields(self, value: Any, names: str, where: str) -> dict[str, Any]:
        present = _present(names, vars(value))
        return {name: self.encode(getattr(value, name), f"{where}/{name}") for name in present}

    def decode(self, node: Any) -> Any:
        """The value that ``encode`` was given."""
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((tag, content),) = node.items()
        if tag == "array":
            return self._read_array(content)
        if tag == "scalar":
            return self._read_array(content)[()]
        if tag in self._records:
            layout = self._records[tag]
            return layout.make(**self.decode_fields(content, layout.fields))
        return _REBUILD[tag](self.decode(content))

    def decode_fields(self, nodes: Mapping[str, Any], names: str) -> dict[str, Any]:
        fields = {name: self.decode(nodes[name]) for name in _present(names, nodes)}
        unknown = nodes.keys() - fields.keys()
        if unknown:
            raise ValueError(f"this version of the format has no field {min(unknown)}")
        return fields

    def _read_array(self, name: str) -> np.ndarray:
        data = self._file.read(name)
        stream = io.BytesIO(data)
        if np.lib.format.read_magic(stream) != (1, 0):
            raise ValueError(f"{name} has a kind of header that save_model never writes")
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if math.prod(shape) * max(dtype.itemsize, 1) > len(data):  # NumPy would allocate it first
            raise ValueError(f"{name} declares the shape {shape}, but has {len(data)} bytes")
        return np.load(io.BytesIO(data), allow_pickle=False)

    def _write_array(self, array: np.ndarray, where: str) -> str:
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        self._write(f"{where}.npy", buffer.getvalue())
        return f"{where}.npy"

    def _write(self, name: str, data: bytes) -> None:
        # A bare ZipInfo has a fixed date, so the same model always gives the same bytes.
        self._file.writestr(ZipInfo(name), data, ZIP_DEFLATED)


def _present(names: str, held: Mapping[str, Any]) -> list[str]:
    """A layout's ``names``, without the optional ones that are not ``held``."""
    absent = {name for name in names.split() if name.endswith("?") and name[:-1] not in held}
    return [name.removesuffix("?") for name in names.split() if name not in absent]


def _simplify(value: Any, where: str) -> tuple[str, Any]:
    """A tag of ``_REBUILD``, and simpler content from which it rebuilds ``value``."""
    if isinstance(value, tuple):
        return "tuple", list(value)
    if isinstance(value, dict):
        return "dict", [list(item) for item in value.items()]
    if isinstance(value, np.ndarray):
        return "objects", value.tolist()
    if isinstance(value, sparse.csr_array):
        return "sparse", [value.data, value.indices, value.indptr, value.shape]
    if isinstance(value, pd.Index):
        return "index", value.tolist()
    if isinstance(value, pd.DataFrame):
        return "table", [[name, column.to_numpy()] for name, column in value.items()]
    if isinstance(value, np.random.Generator):
        return "generator", value.bit_generator.state
    if isinstance(value, np.random.RandomState):
        return "random_state", value.get_state(legacy=False)
    tools = "joblib.dump, since a network holds code," if "network" in where else "joblib or skops"
    raise TypeError(
        f"Cannot store {where}, of type {type(value).__name__}, as plain arrays. "
        f"Use {tools} for this model."
    )


def _generator(state: dict[str, Any]) -> np.random.Generator:
    bits = _BIT_GENERATORS[state["bit_generator"]]()
    bits.state = state
    return np.random.Generator(bits)


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    random = np.random.RandomState(_BIT_GENERATORS[state["bit_generator"]]())
    random.set_state(state)
    return random


def _sparse(parts: list[Any]) -> sparse.csr_array:
    values, indices, pointers, shape = parts
    matrix = sparse.csr_array((values, indices, pointers), shape=shape)
    matrix.check_format(full_check=True)  # compiled code will trust the indices
    return matrix


_REBUILD: dict[str, Any] = {
    "tuple": tuple,
    "dict": dict,
    "objects": lambda items: np.array(items, dtype=object),
    "sparse": _sparse,
    "index": pd.Index,
    "table": lambda columns: pd.DataFrame(dict(columns)),
    "generator": _generator,
    "random_state": _random_state,
}
