"""One number, duration or date from its text. Each parser raises ValueError for any other text."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache

import pandas as pd
from babel import Locale
from babel.numbers import parse_decimal
from dateutil import parser

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD|KRW"
CURRENCY = re.compile(rf"[A-Z]{{0,2}}\$|[€£¥₹₩₽₺₪₫₱฿]|\bRs\b\.?|\b(?:kr|{_CODES})\b")
GROUP_MARK = {".": ",", ",": "."}  # for each decimal mark
MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)

_LOCALES = {".": [Locale("en"), Locale("en", "IN")], ",": [Locale("de")]}
_AMOUNT = re.compile(
    r"(?i)(?P<sign>[-+]?)\s*(?P<digits>[.,]?\d([\d.,'’\s]*\d)?(\.$|\.?e[-+]?\d+)?|inf(inity)?$)"
    r"\s*(?P<suffix>\D*|\D*[a-z]\d)"
)
_SPAN = re.compile(r"(-?\d+ days?,? \+?|-)?\d+:\d\d?:\d\d(\.\d+)?|-?\d+ days?")
_WORDED_SPAN = re.compile(  # "6m" alone may be months
    r"(?!\d+ ?m$)(\d+(\.\d+)? ?((day|hour|hr|minute|min|second|sec)s?|ms|[hms]) ?)+"
)
_CLOCK = re.compile(
    r"(?:t|\b)(\d\d?(?:(?::\d\d){1,2}(?:[.,]\d+)? ?(?:[ap]m)?| ?[ap]m)"
    r" ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)(?!\S)"
)
_FILLER = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)|\b(?:of|at)\b"
# With two fields the year is in full, since 10-12 is a range. And 1.2021 is a number.
_NUMERIC_DAY = re.compile(r"[\s,]*(\d+([-/.]) ?\d+\2 ?\d+\.?|\d\d?[-/]\d{4}|\d{4}[-/]\d\d?)[\s,]*")


def match_amount(text: str) -> re.Match[str] | None:
    """The sign, the digits and the suffix of a number, without its currency."""
    text = CURRENCY.sub("", text).replace("−", "-").strip()
    text = {"true": "1", "false": "0"}.get(text.lower(), text)
    text = re.sub(r"^\((.*)\)", r"-\1", text)  # an accountant's minus
    return _AMOUNT.fullmatch(text)


def parse_number(text: str, decimal_mark: str, suffix: str) -> float:
    if not suffix and re.fullmatch(rf"-?\d+([{decimal_mark}]\d+)?", text):  # twenty times as quick
        return float(text.replace(",", "."))
    amount = match_amount(text)
    if amount and amount["suffix"] == suffix:
        digits = re.sub(r"[\s'’]", GROUP_MARK[decimal_mark], amount["digits"])
        for locale in _LOCALES[decimal_mark]:
            with suppress(ValueError, ArithmeticError):
                size = float(parse_decimal(digits, locale, strict=True))
                return -size if amount["sign"] == "-" else size
    raise ValueError(text)


def parse_duration(text: str, style: str) -> float:
    """Seconds. The style says that 1:30 is "h:m" or "m:s", or that there may be "words"."""
    text = text.lower()
    if _CLOCK.fullmatch(text) and text.endswith("m"):  # 2:05 PM
        since_midnight = datetime.combine(date.min, _clock(text)) - datetime.min
        return since_midnight.total_seconds()
    if style in ("h:m", "m:s") and re.fullmatch(r"-?\d+:[0-5]\d(\.\d+)?", text):
        first, second = text.split(":")
        seconds = pd.Timedelta(f"{first} min {second} s").total_seconds()
        return seconds if style == "m:s" else 60 * seconds
    worded = style == "words" and _WORDED_SPAN.fullmatch(text)
    if worded or _SPAN.fullmatch(text):
        return pd.Timedelta(re.sub(r"(min|sec|hr)s", r"\1", text)).total_seconds()
    raise ValueError(text)


def parse_date(text: str, order: str, first_year: int) -> datetime:
    """ISO 8601 and quarters in any column, and otherwise the fields in the given order."""
    if re.match(r"\d{4}-W?\d\d\b|\d{8}[T ]\d\d:?\d\d", text):
        with suppress(ValueError):
            lacks_day = len(text) == len("2021-09")
            return datetime.fromisoformat(f"{text}-01" if lacks_day else text)
    year_first = re.sub(r"^(Q\d)\W?(.*)", r"\2\1", text)
    match = re.fullmatch(r"(?P<year>\d{4})\W?Q(?P<quarter>[1-4])", year_first)
    if match:
        return datetime(int(match["year"]), 3 * int(match["quarter"]) - 2, 1)
    text = text.lower().replace(".m.", "m")
    clock = _CLOCK.search(text)
    day = _day(_CLOCK.sub(" ", text), order, first_year)
    return datetime.combine(day, _clock(clock[1]) if clock else time.min)


@lru_cache(2**16)
def _clock(text: str) -> time:
    return parser.parse(text.upper()).timetz()


@lru_cache(2**16)
def _day(text: str, order: str, first_year: int) -> date:
    text = re.sub(_FILLER, " ", text)
    fields = re.findall(r"\d+|[^\W\d]+", text)
    words = [field for field in fields if not field.isdigit()]
    if words:
        short_year_first = order.startswith("y") and len(fields[0]) < 4
        if short_year_first or not re.fullmatch(MONTH, words[0]):
            raise ValueError(text)
    elif not _NUMERIC_DAY.fullmatch(text):
        raise ValueError(text)
    parts = dict(zip(order, fields, strict=True))
    year = parts.get("y", "2000")
    if len(year) == 2:
        year = str(first_year + (int(year) - first_year) % 100)
    day = parts.get("d", "1")
    if words:
        return datetime.strptime(f"{year} {parts['m'][:3]} {day}", "%Y %b %d").date()
    return datetime.strptime(f"{year} {parts['m']} {day}", "%Y %m %d").date()
