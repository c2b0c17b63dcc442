"""A column of categories: which cells are the same one, and the inputs that each becomes."""

import re
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from .._checks import warn
from . import refusals
from .cells import GAPS, as_text, distinct, factorize, kind_of, plain_spaces, unwrap
from .means import TrainingRows

UNSEEN = -1

_LEVELS = 32  # the most categories that each get an indicator, and are stored as text
_COMMON_SHARE = 0.01  # among more, a category earns an indicator with this share of the weight
_COMMON_ROWS = 20  # and this many rows
_RARE = 3  # the mean of fewer rows would give their targets away
_MACHINES = 100  # the most machines whose targets encode a category
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e-\d+)?")


@dataclass
class Categories:
    """``places[key][spelling]`` is a category's row of ``inputs``. The last row is for the unseen.

    Spellings that differ only in case or number type share a key. With a ``salt``, keys and
    spellings are digests.
    """

    kind: ClassVar[str] = "text"
    places: dict[str, dict[str, int]] = field(default_factory=dict)
    inputs: np.ndarray = field(default_factory=lambda: np.empty((1, 0)))
    machines: tuple[int, ...] = ()  # those whose target means are the last of the inputs
    salt: str = ""

    @classmethod
    def of(cls, cells: pd.Series, name: str) -> Self:
        codes, texts = factorize(unwrap(cells), name)
        present = sorted({plain_spaces(texts[code]) for code in np.unique(codes)})
        ordered = [plain_spaces(as_text(level)) for level in _ordered_levels(cells)]
        categories = cls()
        if len(present) > _LEVELS or _is_id(len(present), len(cells)):
            categories.salt = blake2b(repr(present).encode(), digest_size=8).hexdigest()
        categories.add(list(dict.fromkeys(ordered + present)))
        return categories

    @property
    def n_added(self) -> int:
        """How many inputs :meth:`expand` gives."""
        return self.inputs.shape[1]

    def add(self, texts: list[str]) -> None:
        """Give each text a place, which starts with the inputs of the unseen."""
        for place, text in enumerate(texts, len(self.inputs) - 1):
            spellings = self.places.setdefault(self._hide(_key(text)), {})
            spellings[self._hide(text)] = place
        self.inputs = np.pad(self.inputs, [(0, len(texts)), (0, 0)], "edge")

    def read(self, cells: pd.Series | np.ndarray, name: str) -> np.ndarray:
        """Each cell's place, or UNSEEN, or NaN for a gap."""
        codes, texts = factorize(cells, name)
        if self.n_added and kind_of(cells, name) == "number":
            self._check_numbers(texts[:-1], name)
        places = [self._place(text) if text else np.nan for text in texts]
        return np.array(places, dtype=float)[codes]

    def expand(self, places: np.ndarray) -> np.ndarray:
        return self.inputs[self._fill_gaps(places)]

    def known(self) -> list[str]:
        """The categories, unless they are hidden."""
        if self.salt:
            return []
        return [text for spellings in self.places.values() for text in spellings if text]

    def choose_inputs(self, cells: pd.Series, name: str, training: TrainingRows, j: int) -> int:
        """Indicators, then a rank if there is an order, then room for means. Count the first."""
        places = self._fill_gaps(training.values[:, j])
        filled = places[~np.isnan(training.values[:, j])]
        size = len(self.inputs)
        shares = np.bincount(places, training.weights, size) / training.weights.sum()
        present = np.flatnonzero(shares)
        ranks = _ranks(len(_ordered_levels(cells)), size)
        common = shares >= _COMMON_SHARE

        if _is_id(len(np.unique(filled)), len(filled)):
            if not ranks.size:
                column = refusals.subject(name)
                warn(f"{column} differs in nearly every row, like an ID: it is ignored.")
            counts = np.bincount(places, minlength=size)
            indicated = np.flatnonzero(common & (counts >= _COMMON_ROWS))
        elif len(present) > _LEVELS:
            positives = training.weights @ (training.targets > 0)
            commonest = np.argsort(-positives, kind="stable")
            self.machines = tuple(commonest[:_MACHINES].tolist())
            _, observations = training.observations(j)
            counts = np.bincount(places, observations, size)
            indicated = np.flatnonzero(common & (counts >= _COMMON_ROWS))
        elif len(present) > 2:
            indicated = present
        else:  # one indicator tells two categories apart
            indicated = present[1:]

        indicators = np.arange(size)[:, None] == indicated
        self.inputs = np.hstack([indicators, ranks, np.zeros((size, len(self.machines)))])
        if not self.salt:  # among many, the unseen are like the rare
            self.inputs[UNSEEN] = shares @ self.inputs
        return len(indicated)

    def admit(self, cells: pd.Series, name: str) -> None:
        """Make room for the new categories of a warm start, which only a mean can tell apart."""
        texts = [plain_spaces(text) for text in distinct(cells, name)]
        new = [text for text in texts if text and self._place(text) == UNSEEN]
        if self.machines:
            self.add(list(dict.fromkeys(new)))
        elif new and self.places and not self.salt:
            raise refusals.new_in_warm_start(name, new[0])

    def learn(self, training: TrainingRows, j: int, others: np.ndarray) -> np.ndarray:
        """Learn the target means, and return the inputs of the training rows, cross-fitted."""
        places = self._fill_gaps(training.values[:, j])
        inputs = self.inputs[places]
        codes = places + 1  # bincount cannot count UNSEEN
        labels, observations = training.observations(j)
        means, cross_fitted = training.means(codes, others, self.machines, labels)
        counts = np.bincount(codes, observations).round()
        enough = (counts[codes] >= _RARE) & (places != UNSEEN)
        first = self.n_added - len(self.machines)
        self.inputs[places[enough], first:] = means[enough]  # an absent one keeps its mean
        inputs[:, first:] = cross_fitted
        return inputs

    def forget_rare(self, places: np.ndarray) -> np.ndarray:
        """Of many categories, drop those with the inputs of the unseen. Return the new places."""
        if not self.salt:
            return places
        kept = (self.inputs != self.inputs[UNSEEN]).any(axis=1)
        moved = np.where(kept, kept.cumsum() - 1, UNSEEN)
        places = np.where(np.isnan(places), np.nan, moved[self._fill_gaps(places)])
        remaining = {
            key: {spelling: int(moved[k]) for spelling, k in spellings.items() if kept[k]}
            for key, spellings in self.places.items()
        }
        self.places = {key: spellings for key, spellings in remaining.items() if spellings}
        self.inputs = np.vstack([self.inputs[kept], self.inputs[UNSEEN]])
        return places

    def _hide(self, text: str) -> str:
        if not self.salt:
            return text
        data = text.encode(errors="replace")
        return blake2b(data, digest_size=8, salt=self.salt.encode()).hexdigest()

    def _spellings(self, text: str) -> dict[str, int]:
        return self.places.get(self._hide(_key(text)), {})

    def _place(self, text: str) -> float:
        """That of this very spelling, or else of the first with the same key."""
        spellings = self._spellings(text)
        for spelling in map(self._hide, (text, plain_spaces(text))):
            if spelling in spellings:
                return spellings[spelling]
        if text.lower() in GAPS:
            return np.nan
        return min(spellings.values(), default=UNSEEN)

    def _fill_gaps(self, places: np.ndarray) -> np.ndarray:
        """Rows of ``inputs``. A gap is the category that was empty in ``fit``, or "NA" or such."""
        gaps = np.isnan(places)
        if gaps.any():
            spellings = self._spellings("")
            first = min(spellings.values(), default=UNSEEN)
            places = np.where(gaps, spellings.get(self._hide(""), first), places)
        return places.astype(int)

    def _check_numbers(self, texts: list[str], name: str) -> None:
        """A number cannot stand for a word, nor say whether it was written 01 or 1."""
        worded = not self.salt and not any(map(_NUMBER.fullmatch, self.places))
        wrong = [text for text in texts if worded or len(self._spellings(text)) > 1]
        if wrong:
            raise refusals.changed(name, wrong, len(texts), "text")


def _key(text: str) -> str:
    """What is left of a category without its letter case, its spacing and its type of number."""
    key = " ".join(text.casefold().split())
    if key in GAPS:
        return ""
    if not _NUMBER.fullmatch(key):
        return {"true": "1", "false": "0"}.get(key, key)
    whole, _, fraction = key.partition(".")
    if whole.lstrip("+-").isdigit() and not fraction.strip("0"):
        return str(int(whole))
    return f"{np.float32(key):.7g}"


def _ordered_levels(cells: pd.Series) -> list[object]:
    return list(cells.cat.categories) if getattr(cells.dtype, "ordered", False) else []


def _ranks(n_levels: int, size: int) -> np.ndarray:
    """A column with each place's rank, which beyond the levels is the middle one. Two need none."""
    if n_levels <= 2:
        return np.empty((size, 0))
    ranks = np.arange(size, dtype=float)
    ranks[n_levels:] = (n_levels - 1) / 2
    return ranks[:, None]


def _is_id(n_categories: int, n_cells: int) -> bool:
    return n_categories > max(0.9 * n_cells, _LEVELS / 2)
