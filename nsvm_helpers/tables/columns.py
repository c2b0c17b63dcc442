"""A column of numbers, dates or durations, whether its dtype says so or it is written as text."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from . import refusals
from .cells import distinct, factorize, kind_of, without_gaps
from .notation import Notation, notations, refuse_near_miss, settle
from .parsers import CURRENCY, GROUP_MARK

PER_SECOND = {"D": 1 / 86400, "s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}

_CYCLES = 86400.0, 7 * 86400.0, 365.2425 * 86400  # a day, a week and a year
_ZONE = re.compile(r"(?i):\d\d(?:[.,]\d+)?\s?(?:[ap]m\s?)?(?:z|utc|gmt|[-+]\d\d)")


@dataclass
class Column(Notation):
    """What ``fit`` found in a column, to which later rows are held. The kind may be "empty"."""

    currency: str = ""  # "*" allows any
    grouped: bool = False  # whether a mark was seen to part thousands
    zoned: bool = False  # whether the dates name a time zone
    unit: str = "s"  # of a date or a duration
    cycles: list[float] = field(default_factory=list)  # the periods of a date's phases, in seconds

    @property
    def n_added(self) -> int:
        """How many inputs :meth:`expand` gives."""
        return 2 * len(self.cycles)

    def read(self, cells: pd.Series, name: str) -> np.ndarray:
        """Floats, with NaN for a gap."""
        kind = kind_of(cells, name)
        if self.kind == "empty":
            return np.full(len(cells), np.nan)
        if kind == "text":
            return self._read_texts(cells, name)
        if kind != self.kind or self.suffix:
            if cells.isna().all():
                return np.full(len(cells), np.nan)
            texts = distinct(cells, name)
            raise refusals.changed(name, texts, len(texts), self.kind, self.suffix)
        if kind == "number":
            return self._read_numbers(cells, name)
        return self._read_times(cells, name)

    def find_cycles(self, seconds: np.ndarray) -> None:
        """Keep each cycle that the dates go round twice, at more than two points of it."""
        known = seconds[~np.isnan(seconds)]
        for period in _CYCLES:
            points = np.unique((known % period / period * 24).astype(int))
            if len(points) > 2 and np.ptp(known) >= 2 * period:
                self.cycles.append(period)

    def expand(self, seconds: np.ndarray) -> np.ndarray:
        """The inputs that a date adds: the sines and cosines of its phases."""
        angles = 2 * np.pi * (seconds[:, None] / self.cycles % 1)
        return np.hstack([np.sin(angles), np.cos(angles)])

    def _read_numbers(self, cells: pd.Series, name: str) -> np.ndarray:
        values = cells.to_numpy(float, na_value=np.nan)
        # pandas takes 234.567 for a fraction, unless a currency keeps the cell as text.
        points_part_thousands = self.style == "," and self.grouped
        if points_part_thousands and not self.currency and cells.dtype.kind == "f":
            known = values[~np.isnan(values)]
            suspect = (abs(known) < 1000) & (known == known.round(3))
            if len(known) and suspect.all():
                fault = f"had points between thousands in fit, so {known[0]:.3f} may be misread."
                remedy = "X = pd.read_csv(file, dtype=str)"
                raise refusals.refusal(name, fault, {"Keep the cells as text": remedy})
        return values

    def _read_times(self, cells: pd.Series, name: str) -> np.ndarray:
        if self.kind == "date" and cells.notna().any():
            zoned = cells.dt.tz is not None
            if zoned != self.zoned:
                raise refusals.time_zone(name, str(cells.dropna().iloc[0]), self.zoned)
        ticks = cells.to_numpy(f"{cells.dtype.kind}8[{cells.dt.unit}]").astype(float)
        ticks[cells.isna()] = np.nan
        ticks_per_unit = PER_SECOND[cells.dt.unit] / PER_SECOND[self.unit]
        return ticks / ticks_per_unit

    def _read_texts(self, cells: pd.Series, name: str) -> np.ndarray:
        codes, texts = factorize(cells, name)
        filled = without_gaps(texts)
        notation = self._notation(filled, name)
        try:
            parsed = {text: notation.parse(text) for text in filled}
        except ValueError:
            strays = [text for text in filled if not notation.reads(text)]
            raise refusals.changed(name, strays, len(filled), self.kind, self.suffix) from None
        for text in filled:
            if self.kind == "date" and bool(_ZONE.search(text)) != self.zoned:
                raise refusals.time_zone(name, text, self.zoned)
        signs = {*CURRENCY.findall(" ".join(filled)), self.currency} - {"", "*"}
        if len(signs) > 1:
            fault = f"mixes the currencies {sorted(signs)}, as in {filled[-1]!r}. Convert to one."
            raise refusals.refusal(name, fault, {"Or, to fit without the column": f"del {name}"})
        values = np.array([parsed.get(text, np.nan) for text in texts])
        return values[codes] * PER_SECOND[self.unit]

    def _notation(self, texts: list[str], name: str) -> Notation:
        """That of ``fit``, unless these texts raise a question that its cells did not answer."""
        if self.kind == "number":
            if self.grouped or GROUP_MARK[self.style] not in "".join(texts):
                return self
        elif self.style or all(map(self.reads, texts)):
            return self
        for text in texts:
            if self.kind == "duration" and re.fullmatch(r"\d+:\d\d", text):
                raise refusals.ambiguous(name, text, self.kind, ["h:m", "m:s"])
        alike = [n for n in notations(texts) if n.kind == self.kind and n.suffix == self.suffix]
        return settle(texts, alike, name) or self


def describe(cells: pd.Series, name: str) -> Column | None:
    """Find what a column of the training data holds. None means words."""
    kind = kind_of(cells, name)
    if cells.isna().all():
        return Column("empty")
    if kind == "number":
        return Column()
    if kind == "date":
        return Column(kind, style="", unit=cells.dt.unit, zoned=cells.dt.tz is not None)
    if kind == "duration":
        return Column(kind, style="", unit=cells.dt.unit)
    texts = without_gaps(distinct(cells, name))
    if not texts:
        return None
    notation = settle(texts, notations(texts), name)
    if notation is None:
        refuse_near_miss(texts, name)
        return None
    column = Column(**vars(notation))
    written = "\n".join(texts)
    if column.kind == "date":
        column.zoned = bool(_ZONE.search(written))
    if column.kind == "number":
        column.currency = min(CURRENCY.findall(written), default="")
        column.grouped = bool(re.search(rf"\d[{GROUP_MARK[column.style]}]\d", written))
    return column
