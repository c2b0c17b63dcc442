"""The one notation in which a whole column of numbers, dates or durations is written."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import parsers, refusals
from .cells import plain_spaces
from .parsers import CURRENCY, GROUP_MARK, MONTH

_TIME_SHAPES = (
    r"\d\d?(?P<mark>[-/. ])\d\d?(?P=mark)(\d\d){1,2}([ _].*)?",  # 28.09.21
    r"(19|20)\d\d[^\d.](0[1-9]|1[0-2])(\D.*)?|\d{4}[-/.]\d\d?[-/.]\d\d?",  # 2021M09
    r"(0\d|1[0-2])/\d\d|[0-3]\d/(0\d|1[0-2])",  # 09/21
    rf"(\d+\W*)?({MONTH})\W*\d.*|\d+\W*({MONTH})",  # Sep 28
    r"\d\d?\W+[^\W\d]+\W+(19|20)\d\d",  # 28. Okt 2021
    r"(.*\d[ t])?\d+[:h]\d\d(:\d\d)?([ .+-].*)?",  # 14h05
)
_LIKE_A_TIME = re.compile("|".join(_TIME_SHAPES), re.IGNORECASE)
_LIKE_A_LENGTH = re.compile(r"""\d' ?\d\d?"?|\d+ \d+/\d+""")  # 5'11" and 2 1/2
_ORDERS = "dmy", "mdy", "ymd", "my", "ym", "md", "dm"
_FEW = 12  # so few whole numbers beside a word are levels, as in 1, 2, 3, "more"


@dataclass
class Notation:
    """One way to write a kind of quantity."""

    kind: str = "number"  # or "date" or "duration"
    style: str = "."  # the decimal mark; an order such as "dmy"; or what 1:30 is, "h:m" or "m:s"
    suffix: str = ""  # of a number, such as "%"
    first_year: int = 1969  # of the hundred that a year of two digits may mean

    def parse(self, text: str) -> float:
        """A number, or seconds. Raises ValueError if the text is not in this notation."""
        text = plain_spaces(text)
        if self.kind == "number":
            return parsers.parse_number(text, self.style, plain_spaces(self.suffix))
        if self.kind == "duration":
            return parsers.parse_duration(text, self.style)
        moment = parsers.parse_date(text, self.style, self.first_year)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def reads(self, text: str) -> bool:
        with suppress(ValueError):
            self.parse(text)
            return True
        return False


class _Reading(NamedTuple):
    notation: Notation
    values: np.ndarray


def notations(texts: list[str]) -> list[Notation]:
    """Those worth trying. If several kinds fit a column, the earliest is taken."""
    amounts = [parsers.match_amount(plain_spaces(text)) for text in _sample(texts)]
    suffixes = Counter(amount["suffix"] for amount in amounts if amount).most_common(3)
    return [
        *(Notation("date", order) for order in ("", *_ORDERS)),
        *(Notation("duration", style) for style in ("h:m", "m:s")),
        *(Notation("number", mark, suffix) for suffix, _ in suffixes for mark in ".,"),
        Notation("duration", "words"),
    ]


def settle(texts: list[str], candidates: list[Notation], name: str) -> Notation | None:
    """The notation that reads every text, or None. Two that disagree are an error."""
    readings = _likely_readings(texts, candidates)
    if not readings:
        return None
    (notation, values), *others = readings
    for other in others:
        differs = other.values != values
        if differs.any():
            styles = [reading.notation.style for reading in readings]
            raise refusals.ambiguous(name, texts[differs.argmax()], notation.kind, styles)
    if notation.kind == "number":
        return notation
    if others:  # no cell tells them apart, so a later one is not held to either
        return replace(notation, style="")
    if notation.kind == "date":
        return replace(notation, first_year=_first_year(values, texts, name))
    return notation


def refuse_near_miss(texts: list[str], name: str) -> None:
    """Raise if a column that no notation fits looks like quantities, and not like categories."""
    candidates = notations(texts)
    sample = [plain_spaces(text) for text in _sample(texts)]

    def is_read(text: str, kind: str) -> bool:
        return any(notation.reads(text) for notation in candidates if notation.kind == kind)

    times = {text for text in sample if _LIKE_A_TIME.fullmatch(text) or is_read(text, "date")}
    numbers = [text for text in sample if is_read(text, "number")]
    amounts = {text for text in numbers if CURRENCY.search(text) or re.search(r"\d[.,]\d", text)}
    lengths = {text for text in sample if _LIKE_A_LENGTH.fullmatch(text)}
    quantities = times | amounts | lengths
    mostly_numbers = len(numbers) > max(_FEW, 0.8 * len(sample))
    if mostly_numbers or len(quantities) > len(sample) / 2:
        best = max(candidates, key=lambda notation: sum(map(notation.reads, sample)))
        strays = [text for text in texts if not best.reads(text)]
        usual = next(filter(best.reads, sample), None)
        maybe_codes = not quantities or bool(re.search(r"\d", "".join(strays)))
        kind = "dates or times" if times else "numbers"
        raise refusals.strays(name, strays, usual, kind, maybe_codes)


def _sample(texts: list[str]) -> list[str]:
    return texts[:: len(texts) // 200 + 1]


def _likely_readings(texts: list[str], candidates: list[Notation]) -> list[_Reading]:
    """The readings of the first kind that fits. If the column speaks for some, only those."""
    readings = []
    kind = None
    for notation in candidates:
        if kind in (None, notation.kind):
            with suppress(ValueError):
                values = np.array([notation.parse(text) for text in texts])
                readings.append(_Reading(notation, values))
                kind = notation.kind
    evident = [reading for reading in readings if _is_evident(reading, texts)]
    if evident:
        return evident
    # A day without a year needs that evidence.
    return [reading for reading in readings if reading.notation.style not in ("md", "dm")]


def _is_evident(reading: _Reading, texts: list[str]) -> bool:
    """Whether the column as a whole speaks for this reading, against others that also fit."""
    notation, values = reading
    if notation.kind == "date":  # days run through the month, as years and months do not
        days = pd.DatetimeIndex(values.astype("M8[s]")).day
        return days.max() >= 28 and days.max() - days.min() >= 20
    written = "\n".join(texts)
    if notation.kind == "duration":  # a day has no hour 59, and a clock shows no 1:30.5
        minutes = re.search(r"(?m)^-?((2[5-9]|[3-9]\d|\d{3}):\d\d|\d+:\d\d\.\d+)$", written)
        if notation.style == "m:s":
            return bool(minutes)
        seconds = re.search(r"(?m):\d\d:[\d.]+$", written)
        return not (minutes or seconds)
    if notation.style == "." and "," in written and re.search(r"[£¥₹]|(?<!R)\$", written):
        return True  # £ and $ go with a decimal point
    # Who pads 1.2 to "1,200" would not leave "950" bare.
    padded = re.search(rf"[{GROUP_MARK[notation.style]}]\d\d0", written)
    bare = re.search(r"(?<![\d.,])\d{3}(?![\d.,])", written)
    return bool(padded and bare)


def _first_year(seconds: np.ndarray, texts: list[str], name: str) -> int:
    """Years of two digits change their century in the longest stretch that the column skips."""
    years = pd.DatetimeIndex(seconds.astype("M8[s]")).year
    short = [year for year, text in zip(years, texts) if year >= 2000 and str(year) not in text]
    used = np.unique([2000, *short, 2069])
    skips = np.diff(used)
    if skips.max() < 3:
        raise refusals.no_century(name, texts[years.argmax()])
    last_year = used[skips.argmax()] + skips.max() // 2
    return int(last_year) - 99
