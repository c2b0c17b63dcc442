"""A column is read as its writer meant it, or refused with a line of code that mends it."""

import datetime as dt
import io
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from time import sleep
from zipfile import ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import r2_score

from nsvm_helpers import (
    JointDescent,
    NSVMRegressor,
    SVMClassifier,
    SVMRegressor,
    load_model,
    read_columns,
    save_model,
)
from nsvm_helpers.persistence import _old_tables
from nsvm_helpers.tables.encoding import Encoding
from nsvm_helpers.tables.targets import read_label_matrix, read_values
from nsvm_helpers.tables.weights import encode_label_matrix

NAN = np.nan
QUICK = {"C": 1, "solver": JointDescent(steps=20), "random_state": 0}


def frame(cells):
    return pd.DataFrame({"c": cells})


def read(X):
    return read_columns(X)["c"].to_numpy()


def seconds(*dates):
    return [dt.datetime.fromisoformat(d).replace(tzinfo=dt.UTC).timestamp() for d in dates]


def encode(table, y=None, **more):
    encoding = Encoding()
    y = np.arange(len(table)) % 7.0 if y is None else y
    X, _ = encoding.fit_transform(table, y[:, None], np.random.default_rng(0), True, **more)
    return encoding, X


def reader(cells):
    """Reads later frames as a model that was fitted on these cells does."""
    encoding = encode(frame(cells))[0]
    return lambda X: encoding.transform(X, True)[:, 0]


def mended(call, which=0, **names):
    """Expect a refusal, run one of the lines that it offers, and call again."""
    with pytest.raises(ValueError, match="'c'|y") as caught:
        call(**names)
    lines = [line.strip() for line in str(caught.value).splitlines() if line.startswith("    ")]
    scope = {"pd": pd, "np": np} | names
    exec(lines[which], scope)
    return call(**{name: scope[name] for name in names})


@pytest.mark.parametrize(
    "cells, values",
    [
        (["1.200 €", "950 €"], [1200, 950]),
        (["1,200", "950", "12,500"], [1200, 950, 12500]),
        (["1.234.567", "234.567"], [1234567, 234567]),
        (["£231,000", "£185,500"], [231000, 185500]),
        (["0.125", "27.125"], [0.125, 27.125]),
        (["1’200.5 sq ft", "3 sq ft"], [1200.5, 3]),
        (["59:30", "1:00:10"], [3570, 3610]),
        (["1:02.5", "0:59.25"], [62.5, 59.25]),
        (["02:05 PM", "12:10 am", "9:00"], [50700, 600, 32400]),
        (["1h 30m", "45 min", "2 days 3 hours"], [5400, 2700, 183600]),
        (["15/03/55", "01/02/90", "20/01/05"], seconds("1955-03-15", "1990-02-01", "2005-01-20")),
        (["9999-12-31", "2021-9-3"], seconds("9999-12-31", "2021-09-03")),
        (["Sept 3rd, 2021", "Friday, October 1, 2021 at 2 PM"], [1630627200, 1633096800]),
        (["2021Q2", "Q4 2020"], seconds("2021-04-01", "2020-10-01")),
        ([dt.date(9999, 12, 31), None], [*seconds("9999-12-31"), NAN]),
    ],
)
def test_the_one_reading_is_taken(cells, values):
    assert_array_equal(read(frame(cells)), values)
    copied = frame(cells).replace(" ", "\u00a0", regex=True)  # as from a web page
    assert_array_equal(read(pd.concat([copied, frame(cells)])), values * 2)


@pytest.mark.parametrize("day", ["%d-%m-%y", "%m-%d-%y", "%y/%m/%d", "%d %b %y", "%d%b%Y", "%a %F"])
@pytest.mark.parametrize("clock", ["", " %I:%M %p", " %H:%M:%S+0000"])
def test_dates_come_back_from_their_text(day, clock):
    minutes = np.random.default_rng(0).integers(10**6, size=40)
    times = pd.to_datetime(minutes, unit="m", origin="2019").floor("min" if clock else "D")
    assert_array_equal(read(frame(times.strftime(day + clock))), times.as_unit("s").asi8)


@pytest.mark.parametrize("month", ["%b-%y", "%m/%Y", "%Y-%m", "%B %Y", "%Y %b"])
def test_months_come_back_from_their_text(month):
    times = pd.date_range("1998", periods=200, freq="MS")[::7]
    assert_array_equal(read(frame(times.strftime(month))), times.as_unit("s").asi8)


@pytest.mark.parametrize(
    "cells, readings",
    [
        (["27,125 kg", "1,200 kg"], [[27125, 1200], [27.125, 1.2]]),
        (["1.234", "?", "5"], [[1234, NAN, 5], [1.234, NAN, 5]]),
        (["01/02/2020"], [seconds("2020-02-01"), seconds("2020-01-02")]),
        (["28-09-21"], [seconds("2021-09-28"), seconds("2028-09-21")]),
        (["9:30", "1:00:10"], [[34200, 3610], [570, 3610]]),
        (["13/01/2020", "pending", "14/01/2020"], [[1578873600, NAN, 1578960000]]),
        (["£5", " POA", "£6"], [[5, NAN, 6]]),
        (["1.5", "1.5b", "2.5"], [[1.5, NAN, 2.5], ["1.5", "1.5b", "2.5"]]),
        (["2020-01-01 01:00+01:00", "2020-01-01 00:00"], [seconds("2020-01-01") * 2]),
    ],
)
def test_each_remedy_gives_the_reading_that_it_names(cells, readings):
    for which, values in enumerate(readings):
        assert_array_equal(mended(read, which, X=frame(cells)), values)


def test_a_hundred_years_of_two_digits_do_not_show_their_century():
    X = frame([f"{year % 27 + 2}/01/{year:02}" for year in range(100)] + ["31/01/99"])
    assert mended(read, X=X).max() < pd.Timestamp.now().timestamp()


@pytest.mark.parametrize(
    "cells",
    [
        [f"{k} {unit}" for k in range(1, 20) for unit in ("kg", "g", "lb")],
        [f"{k:02}/21" for k in range(1, 13)],
        [f"2021-09-{k:02}_12-27" for k in range(1, 20)],
        [f"{k}h05" for k in range(24)],
        [f"{k}. Okt 2021" for k in range(1, 20)],
        [f"{k}/01/2021" for k in range(1, 29)] + [f"01/{k}/2021" for k in range(1, 29)],
    ],
)
def test_what_looks_like_quantities_never_passes_for_an_id(cells):
    with pytest.raises(ValueError, match="Column 'c' of X"):
        read(frame(cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["18-24", "25-34", "10-12"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["May", "June", "Mon"],
        [f"{row}{seat}" for row in range(1, 30) for seat in "ABCDEF"],
        [f"{k} {name} Street" for k in range(9) for name in "High Mill May Elm Oak Bay".split()],
    ],
)
def test_words_with_digits_stay_words(cells):
    assert read(frame(cells)).tolist() == cells


@pytest.mark.parametrize(
    "first, later, which, value",
    [
        ([16.0, 53.0], "27,125", 1, 27.125),
        (["16.5", "53"], "27,125", 0, 27125),
        (["1:00:10", "2:00:00"], "59:30", 1, 3570),
        (["2020-01-01", "2020-01-02"], "03/04/2020", 0, *seconds("2020-04-03")),
        (["2020-01-01", "2020-01-02"], "2020-01-01 09:00+09:00", 0, *seconds("2020-01-01")),
        (["2020-01-01 00:00Z", "2020-01-02 00:00Z"], pd.Timestamp(1970, 1, 2), 0, 86400),
        (["13/01/2020", "14/01/2020"], "01/13/2020", 1, *seconds("2020-01-13")),
        (["12%", "5%"], 7.5, 0, 7.5),
    ],
)
def test_a_later_cell_that_fit_did_not_settle_is_refused(first, later, which, value):
    assert_array_equal(mended(reader(first), which, X=frame([later])), [value])


def test_later_rows_are_held_to_the_reading_of_fit():
    assert reader(["13/01/2020", "14/01/2020"])(frame(["03/04/2020"])) == seconds("2020-04-03")
    assert reader(["15/03/55", "01/02/90"])(frame(["01/01/49"])) == seconds("1949-01-01")
    assert reader(["£30", "£40"])(frame(["£1,200"])) == 1200
    with pytest.raises(ValueError, match="currencies"):
        reader(["£30", "£40"])(frame(["€30"]))
    millions, file = reader(["1.234.567", "950"]), "c\n234.567"
    assert millions(pd.read_csv(io.StringIO(file), dtype=str)) == 234567
    with pytest.raises(ValueError, match="(?s)234.567.*dtype=str"):
        millions(pd.read_csv(io.StringIO(file)))


@pytest.mark.parametrize("others", [[], [f"other {k}" for k in range(40)]])
@pytest.mark.parametrize(
    "first, later",
    [
        (["yes", "no way"], [" YES", "No  Way"]),
        ([1234, 7], ["01234", "7.00"]),
        (["01234", "007"], [1234.0, 7.0]),
        ([0.1, 0.7], np.float32([0.1, 0.7])),
        ([True, False], [1, 0]),
        (["a", "A"], ["a", "A"]),
    ],
)
def test_categories_match_in_any_spelling_that_fit_did_not_tell_apart(first, later, others):
    cells = pd.Categorical(np.tile(np.array(first + others, dtype=object), 3))
    encoding = encode(frame(cells), cells.codes * 1.0)[0]
    expected = encoding.transform(frame([*first, "new"]), True)
    assert len(np.unique(expected, axis=0)) == 3
    assert_array_equal(encoding.transform(frame(later), True), expected[:2])


@pytest.fixture(scope="module")
def patients():
    r = np.random.default_rng(0)
    X = pd.DataFrame({"c": r.choice(["yes", "no"], 200), "age": r.uniform(18, 80, 200)})
    X["town"], X["idle"] = r.choice([*"abc"], 200), r.normal(size=200)
    X["seen"] = pd.to_datetime(r.integers(900, size=200), unit="D").strftime("%d/%m/%Y")
    y = 3 * (X.c == "yes") + X.age / 20 + 2 * (X.town == "a")
    return NSVMRegressor(random_state=0).fit(X, y), X, y


def test_a_column_that_is_relied_on_may_not_be_lost(patients):
    model, X, _ = patients
    for name, cells in ("c", X.c.str[0]), ("c", None), ("age", NAN), ("town", X.town * 2):
        with pytest.raises(ValueError, match=f"'{name}' of X holds nothing but"):
            model.predict(X.assign(**{name: cells}))
        assert np.isfinite(model.predict(X.assign(**{name: cells})[:1]))
    assert np.isfinite(model.predict(X.assign(town="new", idle=NAN))).all()
    initials = X.assign(c=X.c.str[0].str.upper())
    assert_array_equal(mended(model.predict, X=initials), model.predict(X))
    with pytest.raises(ValueError, match="Row 200 of X has a gap in every column"):
        model.predict(X.reindex(range(201)))


def test_threads_predict_alike_and_leave_the_filters_of_warnings_alone(patients, monkeypatch):
    model, X, _ = patients
    rows, filters, enter = (
        X[:3].to_dict("records"),
        warnings.filters,
        warnings.catch_warnings.__enter__,
    )
    # Give way to another thread just where an overlap does harm.
    monkeypatch.setattr(warnings.catch_warnings, "__enter__", lambda c: (enter(c), sleep(1e-3))[0])
    with ThreadPoolExecutor(8) as pool:
        predictions = list(pool.map(model.predict, [rows] * 16))
    assert warnings.filters is filters
    assert_allclose(predictions, [model.predict(X[:3])] * 16)


@pytest.mark.parametrize(
    "kind, style, cell, value",
    [
        ("number", ".kr", "1,200 kr", 1200),
        ("number", ",", "1.200 €", 1200),
        ("date", "%d/%m/%y", "01/02/68", *seconds("2068-02-01")),
        ("date", "%a, %d %b %Y %H:%M:%S %Z", "Thu, 01 Jan 1970 00:00:51 GMT", 51),
        ("duration", "", "59:30", 59.5 * 3600),
    ],
)
def test_a_column_of_format_2_is_read_as_it_was(kind, style, cell, value):
    column = _old_tables.column(kind, style, [], None, (), unit="s", zoned=False, cycles=[])
    assert column.read(pd.Series([cell]), "c") == value


def test_rare_dtypes_and_a_column_that_was_empty():
    assert_array_equal(read(pl.DataFrame({"c": pl.Series([1, None], dtype=pl.Int128)})), [1, NAN])
    table = pd.DataFrame({"x": np.arange(9.0), "note": NAN})
    model = NSVMRegressor(**QUICK).fit(table, table.x)
    assert_array_equal(model.predict(table.assign(note="late")), model.predict(table))


def test_arrow_dates():
    pytest.importorskip("pyarrow")
    file = io.StringIO("c,n\n1970-01-02,1\n,\n")
    table = pd.read_csv(file, dtype_backend="pyarrow", engine="pyarrow")
    assert_array_equal(read_columns(table), [[86400, 1], [NAN, NAN]])


X = np.arange(60.0)[:, None]
PRICES = pd.Series([f"£{k},000" for k in range(200, 260)])


def test_a_target_is_read_as_an_input_is():
    model = SVMRegressor(kernel="linear", C=1e4).fit(X, PRICES)
    assert_allclose(model.predict(X), 1000 * (200 + X[:, 0]), atol=1)
    assert model.score(X, PRICES) == pytest.approx(1)
    with pytest.raises(ValueError, match="60 numbers, such as '£200,000'. Use a regressor"):
        SVMClassifier().fit(X, PRICES)
    for model in SVMClassifier(), SVMRegressor():
        for gap in "?", None:
            fitted = mended(model.fit, X=X, y=pd.Series([gap, *map(str, np.arange(59) // 20)]))
            assert fitted.support_vectors_.min() > 0


def test_padding_makes_no_class_and_labels_keep_their_spelling():
    y = np.repeat([" no", "yes", "yes "], [30, 20, 10])
    model = SVMClassifier().fit(X, y)
    assert model.classes_.tolist() == [" no", "yes"]
    assert model.score(X, y) == model.score(X, np.strings.upper(y)) == 1


@pytest.mark.parametrize("space", ["\u00a0", "\u202f"])
def test_a_no_break_space_makes_no_category_and_no_class(space):
    clean = np.repeat(["New York", "new york", "Leeds"], 20).tolist()
    copied = [*clean[:25], f"new{space}york", *clean[26:]]
    assert_array_equal(encode(frame(copied))[1], encode(frame(clean))[1])
    assert read(frame(copied)).tolist() == clean
    assert SVMClassifier().fit(X, copied).classes_.tolist() == sorted(set(clean))


@pytest.mark.parametrize("label, dropped", [("shop", 0), ("Total", 8)])
def test_a_row_of_totals_is_refused(label, dropped):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (30, 2)), columns=["c", "sales"])
    table.loc[30] = table.sum().round(1)
    table = table.assign(name=[*"ab" * 15, label])[dropped:]
    assert len(mended(read, X=table)) == 30 - dropped
    model = NSVMRegressor(**QUICK)
    assert mended(model.fit, X=table[["c", "name"]], y=table.sales).predict(table[:-1]).max() < 12


def test_a_warm_start_learns_a_new_category_among_many_and_refuses_one_among_few():
    shop = np.arange(400) % 40
    model = NSVMRegressor(warm_start=True, **QUICK).fit(frame([f"s{k}" for k in shop]), shop)
    new = frame([f"new {k}" for k in shop])
    assert model.fit(new, shop).score(new, shop) > 0.9
    model = clone(model).fit(frame([*"ab"] * 9), [0, 1] * 9)
    with pytest.raises(ValueError, match="(?s)'c' of X holds 'x'.*warm_start=False"):
        model.fit(frame([*"xy"] * 9), [0, 1] * 9)


def test_many_categories_are_stored_without_their_text_or_the_rare_ones(tmp_path):
    who = np.r_[np.arange(120) % 20, 20 + np.arange(200) // 2, np.arange(120, 200)]
    table = frame([f"person{k}@example.org" for k in who])
    model = NSVMRegressor(**QUICK).fit(table, who + np.linspace(0, 1, 400))
    save_model(model, tmp_path / "model.nsvm")
    with ZipFile(tmp_path / "model.nsvm") as file:
        assert b"example" not in pickle.dumps(model) + b"".join(map(file.read, file.namelist()))
    assert_array_equal(load_model(tmp_path / "model.nsvm").predict(table), model.predict(table))
    assert len(model.encoding_.columns[0].inputs) == 20 + 1
    assert not model.encoding_.transform(table[120:], True).any()


def test_counts_encode_categories_as_repeated_rows_do():
    r = np.random.default_rng(0)
    rows = frame([f"s{k}" for k in r.integers(50, size=5000)]).assign(x=r.integers(2, size=5000))
    rows["y"] = 1.0 * (r.random(5000) < rows.c.str[1:].astype(int) / 50)
    counts = rows.value_counts().reset_index()
    table, y, weights = counts[["c", "x"]], counts.y.to_numpy(), counts["count"].to_numpy(float)
    expected = encode(rows[["c", "x"]], rows.y.to_numpy())[0].transform(table, True)
    model = NSVMRegressor(**QUICK).fit(table, y, sample_weight=weights)
    assert_allclose(model.encoding_.transform(table, True), expected, atol=1e-12)
    tiny = encode(table, y, weights=weights / 1e9)[0].transform(table, True)
    assert tiny[:, -1].std() > 0.2 * expected[:, -1].std()


def test_the_dates_are_found_among_the_encoded_columns():
    days = pd.date_range("2020", periods=30)
    encoding, inputs = encode(pd.DataFrame({"c": [*"abc"] * 10, "x": 1.0, "day": days}))
    assert_array_equal(inputs[:, encoding.dates(3)], days.as_unit("s").asi8[:, None])


@pytest.mark.parametrize("model", [NSVMRegressor(**QUICK), SVMRegressor()])
def test_a_target_that_was_not_measured_has_no_weight(model):
    Y = np.c_[np.sin(X / 9), X / 60]
    Y[::3, 1] = NAN
    known = ~np.isnan(Y)
    expected = clone(model).fit(X, np.nan_to_num(Y), sample_weight=known).predict(X)
    assert_array_equal(model.fit(X, pd.DataFrame(Y).convert_dtypes()).predict(X), expected)
    scores = [r2_score(y[k], p[k]) for y, p, k in zip(Y.T, expected.T, known.T)]
    assert model.score(X, Y) == pytest.approx(np.mean(scores))
    with pytest.raises(ValueError, match="Column 1 of y has no measured value"):
        model.fit(X, Y * [1, NAN])
    with pytest.raises(ValueError, match="y contains NaN"):
        read_values(Y[:, 1])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_a_matrix_of_labels_gives_signs_and_weights(form):
    labels = read_label_matrix(form(np.array([[1, 0], [0, NAN], [0, 1]])))
    signs, weights = encode_label_matrix(labels, None, "balanced")
    assert (signs * weights).tolist() == [[1.5, -1], [-0.75, 0], [-0.75, 1]]
    with pytest.raises(ValueError, match="column 1 holds 2"):
        read_label_matrix(form(np.array([[1, 2], [0, 1], [0, 1]])))
