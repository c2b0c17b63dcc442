"""Tables as people have them: what each kind of column becomes on its way to the solver."""

import datetime as dt
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import GroupKFold

from nsvm_helpers import (
    JointDescent,
    NSVMClassifier,
    NSVMRegressor,
    PenalizedAscent,
    load_model,
    save_model,
)
from nsvm_helpers.tables.encoding import Encoding

pytestmark = pytest.mark.filterwarnings("error", "ignore:X does not have valid feature names")
NAN = np.nan
QUICK = {"C": 1, "solver": JointDescent(steps=60), "random_state": 0}


class Handed(Exception):
    pass


def handed(X, y=None, solver=JointDescent, **fit):
    """The task that the solver receives, and the encoding."""

    class Spy(solver):
        def solve(self, task):
            raise Handed(task)

    model = NSVMRegressor(solver=Spy(), random_state=0)
    with pytest.raises(Handed) as caught:
        model.fit(X, np.arange(X.shape[0]) if y is None else y, **fit)
    return caught.value.args[0], model.encoding_


def encoded(cells):
    return handed(pd.DataFrame({"c": cells}))[0].X


def messy(n=240):
    """A table in which every column bears on the target."""
    r = np.random.default_rng(0)
    days, late, size = r.integers(0, 900, n), r.integers(0, 99, n), r.integers(0, 3, n)
    table = pd.DataFrame(
        {
            "x": r.normal(size=n).round(3),
            "colour": r.choice(["red", "green", "bleu pâle"], n),
            "size": pd.Categorical.from_codes(size, ["S", "M", "L"], ordered=True),
            "member": pd.array(r.random(n) < 0.5, "boolean"),
            "joined": pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(days, unit="D"),
            "late": pd.to_timedelta(late, unit="h"),
            "shop": [f"{k:05}" for k in r.integers(0, 40, n)],
        }
    )
    y = table.x + 2 * (table.colour == "red") + size + 2 * table.member.to_numpy(float)
    table = table.mask(r.random(table.shape) < 0.03)
    return table, y + days / 300 + late / 40 + 5 * table.x.isna()


@pytest.fixture(scope="module")
def fitted():
    table, y = messy()
    return NSVMRegressor(**QUICK).fit(table, y), table


@pytest.mark.parametrize("solver", [JointDescent, PenalizedAscent])
def test_a_numeric_table_reaches_the_solver_as_it_is(solver):
    table = pd.DataFrame({"a": [0.1, 2, 1e9], "row": [0, 1, 2], "c": [True, False, True]})
    for X in table, table.to_numpy(), table.convert_dtypes(), pl.DataFrame(table.to_dict("list")):
        task = handed(X, solver=solver)[0]
        assert_array_equal(task.X, table.to_numpy(float), strict=True)
        assert not task.indicators.any()
        assert task.rng.random() == np.random.default_rng(0).random()


def test_a_gap_is_an_input_but_not_for_the_thesis():
    X = np.array([[1, NAN, NAN], [2, NAN, NAN], [NAN, NAN, NAN], [4, 5, NAN]])
    task, encoding = handed(X)
    assert_array_equal(task.X, np.column_stack([X, [1, 1, 1, 0]]))
    assert task.indicators.tolist() == [False, False, False, True]
    assert encoding.sources(3).tolist() == [0, 1, 2, 1]
    assert_array_equal(handed(X, solver=PenalizedAscent)[0].X, X)


def test_categories_become_indicators_and_an_unseen_one_is_their_average():
    table = pd.DataFrame({"c": ["b", "a", " b ", None], "two": [*"nyyy"], "x": [1, 2, 3, 4]})
    task, encoding = handed(table)
    expected = [[1, 0, 0, 1, 0], [2, 0, 1, 0, 1], [3, 0, 0, 1, 1], [4, 1, 0, 0, 1]]
    assert task.X.tolist() == expected and task.indicators.tolist() == [0, 1, 1, 1, 1]
    assert encoding.sources(3).tolist() == [2, 0, 0, 0, 1]
    new = pd.DataFrame({"c": ["z", "NA"], "two": [None, "n"], "x": [0, 0]})
    assert encoding.transform(new, True).tolist() == [[0, 0.25, 0.25, 0.5, 0.75], [0, 1, 0, 0, 0]]


def test_ordered_categories_also_give_their_rank():
    sizes = ["L", "S", "XL"], ["S", "M", "L", "XL"]
    assert encoded(pd.Categorical(*sizes, ordered=True))[:, -1].tolist() == [2, 0, 3]
    enum = pl.DataFrame({"c": pl.Series(sizes[0], dtype=pl.Enum(sizes[1]))})
    assert handed(enum)[0].X[:, -1].tolist() == [2, 0, 3]


def test_a_row_of_weight_zero_teaches_the_encoding_nothing():
    table = pd.DataFrame({"c": [*"abcd"], "x": [1, 2, 3, NAN]})
    assert_array_equal(handed(table, sample_weight=[1, 1, 1, 0])[0].X, handed(table[:3])[0].X)


@pytest.mark.parametrize(
    "cells, numbers",
    [
        (["1.5", "n/a", " 2 ", "?", "1e3"], [1.5, NAN, 2, NAN, 1000]),
        (["1,200.50", "3", "1,00,000"], [1200.5, 3, 100_000]),
        (["1,5", "1.200,25", "−3", "1 200"], [1.5, 1200.25, -3, 1200]),
        (["$5", "-$1,000.5", "($2)", "$ 7"], [5, -1000.5, -2, 7]),
        (["12%", "0.5 %", "-"], [12, 0.5, NAN]),
        (["3 m2", "4.5 m2"], [3, 4.5]),
        (["-3°C", "4°C"], [-3, 4]),
        (["R$ 3,50", "R$ 4"], [3.5, 4]),
        (["USD 3.50", "4 USD"], [3.5, 4]),
        ([Decimal("1.10"), None, Decimal(2)], [1.1, NAN, 2]),
        ([1, "2.5", 0.1, pd.NA], [1, 2.5, 0.1, NAN]),
        ([True, None, False], [1, NAN, 0]),
        (["TRUE", "false", ""], [1, 0, NAN]),
    ],
)
def test_numbers_written_as_text_are_numbers(cells, numbers):
    assert_array_equal(encoded(pd.Series(cells, dtype=object))[:, 0], numbers)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(-(10**11), 10**11), min_size=2, max_size=5), st.booleans())
def test_any_amount_survives_either_convention(cents, continental):
    swap = str.maketrans(",.", ".," if continental else ",.")
    texts = [f"{amount / 100:,.2f} €".translate(swap) for amount in cents]
    assert_array_equal(encoded(texts)[:, 0], np.array(cents) / 100)


@pytest.mark.parametrize(
    "cells, message",
    [
        ([*map(str, range(50)), "see note"], "numbers such as '0', but also 'see note'"),
        ([*map(str, range(50)), "12%"], "but also '12%'"),
        ([f"{k}.5" for k in range(20)] + [f"{k},5" for k in range(20)], "but also '0,5'"),
        ([f"2020-01-{k:02}" for k in range(1, 33)], "dates .* but also '2020-01-32'"),
        (["$5", "€5"], "currencies"),
        (["01/02/2020", "03/04/2020"], "more than one way"),
        (["1", "inf"], "infinity, in column 'c'"),
        ([{"a": 1}, {}], "unhashable"),
        ([np.ones(2), np.ones(2)], "unhashable"),
    ],
)
def test_what_cannot_be_read_is_named(cells, message):
    with pytest.raises((ValueError, TypeError), match=message) as caught:
        NSVMRegressor().fit(pd.DataFrame({"c": cells}), np.arange(len(cells)))
    assert "'c'" in str(caught.value)


@pytest.mark.parametrize(
    "cells",
    [
        ["00123", "123", "45"],
        ["2", "4", "5more"],
        ["12A", "12B", "14C"],
        ["9" * 20, "9" * 19 + "8", "1"],
        ["None", "NA", "EU"],
        ["10.0.0.1", "10.0.0.2", "1.2.3"],
        pd.Categorical([10, 20, 30]),
        pd.cut([1, 2, 3], 3, ordered=False, labels=[*"abc"]),
    ],
)
def test_codes_stay_text(cells):
    X = encoded(cells)
    assert_array_equal(X @ X.T, np.eye(3))


DAYS = pd.Series(pd.to_datetime(["2020-01-31", None, "1969-07-20"]))
SECONDS = [1580428800, NAN, -14256000]


@pytest.mark.parametrize(
    "cells",
    [
        *(DAYS.dt.as_unit(unit) for unit in ("s", "ms", "us", "ns")),
        DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        DAYS.dt.date,
        DAYS.astype("category"),
        DAYS.dt.to_period("D"),
        *(DAYS.dt.strftime(f) for f in ("%F", "%FT%TZ", "%d.%m.%Y", "%m/%d/%y", "%b %d, %Y")),
        *(DAYS.dt.strftime(f) for f in ("%d-%b-%y", "%m/%d/%Y %I:%M %p", "%d/%m/%y %H:%M")),
        ["2020-01-31 01:00:00+01:00", "n/a", "1969-07-19 20:00:00-04:00"],
        pd.to_timedelta(SECONDS, unit="s"),
        pd.Series(pd.to_timedelta(SECONDS, unit="s")).astype(str),
        pd.Series([dt.timedelta(0, SECONDS[0]), None, dt.timedelta(0, SECONDS[2])], dtype=object),
    ],
)
def test_dates_and_durations_are_seconds(cells):
    assert_array_equal(encoded(cells)[:, 0], SECONDS)


def test_a_time_of_day_is_seconds_since_midnight():
    assert encoded([dt.time(1, 0, 5), "9:30 AM"])[:, 0].tolist() == [3605, 34200]


def test_the_weekday_of_a_date_is_learnt():
    table = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=200)})
    weekend = table.day.dt.day_of_week >= 5
    model = NSVMClassifier(**QUICK).fit(table[:150], weekend[:150])
    assert model.score(table[150:], weekend[150:]) == 1


def shops(n=3000, levels=1000):
    r = np.random.default_rng(0)
    shop = r.integers(0, levels, n)
    table = pd.DataFrame({"x": r.normal(size=n), "shop": [f"s{k}" for k in shop]})
    return table, r.normal(size=levels)[shop], r.normal(size=n)


@pytest.mark.parametrize("copies", [1, 2])
def test_many_categories_are_one_column_that_does_not_leak(copies):
    table, effect, noise = shops()
    rows = np.tile(np.arange(len(table)), copies)
    X = handed(table.iloc[rows], noise[rows])[0].X
    assert X.shape[1] == 2 and abs(np.corrcoef(X[:, 1], noise[rows])[0, 1]) < 0.06
    assert_array_equal(X[: len(table)], X[-len(table) :])
    alone = handed(table[["shop"]].iloc[rows], noise[rows])[0].X
    assert np.corrcoef(alone[:, 0], X[:, 1])[0, 1] > 0.99
    effect[0] = 1e9
    assert np.corrcoef(handed(table, effect)[0].X[1:, 1], effect[1:])[0, 1] > 0.8


def test_many_categories_are_learnt_when_they_are_the_only_column():
    table, effect, _ = shops(600, 60)
    model = NSVMClassifier(**QUICK).fit(table[["shop"]][:500], effect[:500] > 0)
    assert model.score(table[["shop"]][500:], effect[500:] > 0) > 0.95
    assert np.corrcoef(handed(table[["shop"]], effect)[0].X[:, -1], effect)[0, 1] > 0.9


def test_given_splits_keep_a_group_from_encoding_itself():
    table, effect, _ = shops(600, 100)
    splits = list(GroupKFold(3).split(table, groups=table.shop))
    X, _ = Encoding().fit_transform(table, effect[:, None], np.random.default_rng(0), True, splits)
    assert not X[:, -1].any()


def test_an_id_is_ignored_with_a_word():
    table, effect, _ = shops(100, 5)
    with pytest.warns(UserWarning, match="'id'.*like an ID"):
        task, encoding = handed(table.assign(id=[f"7590-V{k}" for k in range(100)]), effect)
    assert_array_equal(task.X, handed(table, effect)[0].X)
    assert_array_equal(encoding.transform(table.assign(id=5), True), task.X)
    assert "7590" not in repr(encoding)


def test_codes_with_a_stray_letter_and_accents_in_either_form_are_categories():
    assert encoded([f"{k % 20:05}" for k in range(99)] + ["A0001"]).shape == (100, 21)
    assert encoded(["é", "e\u0301", "e"])[:, 0].tolist() == [1, 1, 0]


@pytest.mark.parametrize("solver", [JointDescent(steps=100), PenalizedAscent()])
def test_a_messy_table_is_learnt_and_saved(solver, tmp_path):
    table, y = messy(400)
    model = NSVMRegressor(solver=solver, C=1, random_state=0).fit(table[:300], y[:300])
    assert model.score(table[300:], y[300:]) > (0.8 if isinstance(solver, JointDescent) else 0.4)
    assert len(model.get_feature_names_out()) == model.transform(table).shape[1]
    save_model(model, tmp_path / "model.nsvm")
    assert_array_equal(load_model(tmp_path / "model.nsvm").predict(table), model.predict(table))


def as_polars(table):
    return pl.DataFrame(table.astype(object).where(table.notna(), None).to_dict("list"))


FORMS = {
    "csv": lambda t: pd.read_csv(io.StringIO(t.to_csv(index=False))),
    "csv as text": lambda t: pd.read_csv(io.StringIO(t.to_csv(index=False)), dtype=str),
    "polars csv": lambda t: pl.read_csv(io.StringIO(t.to_csv(index=False, na_rep="NA"))),
    "polars": as_polars,
    "objects": lambda t: t.astype(object),
    "categories": lambda t: t.astype("category"),
    "nullable": lambda t: t.convert_dtypes(),
    "another zone": lambda t: t.assign(joined=t.joined.dt.tz_convert("Asia/Kolkata")),
    "array": lambda t: t.to_numpy(),
    "rows": lambda t: t.to_numpy().tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_rows_does_not_change_the_predictions(fitted, form):
    model, table = fitted
    expected = model.predict(table)
    assert_allclose(model.predict(FORMS[form](table)), expected)
    for row in table.isna().idxmax():  # alone, a gap gives its column another dtype
        assert_allclose(model.predict(FORMS[form](table[row : row + 1])), expected[row])


def test_polars_and_lists_of_rows_train_as_pandas_does():
    table, y = messy()
    table = table.astype({"size": object})
    expected = handed(table, y)[0].X
    assert_array_equal(handed(as_polars(table), pl.Series(y.to_numpy()))[0].X, expected)
    rows = table.to_numpy().tolist()
    assert_array_equal(*(NSVMRegressor(**QUICK).fit(X, y).predict(X) for X in (rows, table)))


@pytest.mark.parametrize(
    "name, value",
    [
        ("x", "high"),
        ("x", "12%"),
        ("x", np.inf),
        ("x", pd.Timestamp(2020, 1, 1)),
        ("colour", 2),
        ("joined", 1.6e9),
        ("joined", "01/02/2020"),
        ("late", 3),
        ("late", "soon"),
    ],
)
def test_a_column_that_has_changed_its_meaning_is_named(fitted, name, value):
    model, table = fitted
    with pytest.raises(ValueError, match=f"olumn '{name}'"):
        model.predict(table.assign(**{name: value}))


def test_a_code_that_lost_its_zeros_is_refused_if_it_could_be_two():
    encoding = handed(pd.DataFrame({"c": ["01", "1", "02"]}))[1]
    assert encoding.transform(pd.DataFrame({"c": [2.0]}), True).tolist() == [[0, 1, 0]]
    with pytest.raises(ValueError, match="held text"):
        encoding.transform(pd.DataFrame({"c": [1]}), True)


def test_sparse_rows_reach_the_default_solver_as_csr():
    X = sparse.random_array((20, 10**6), density=1e-5, rng=0, dtype="float32")
    task, encoding = handed(X, sample_weight=np.arange(20))
    assert task.X.format == "csr" and task.X.dtype == float and (task.X != X.tocsr()[1:]).nnz == 0
    assert len(task.indicators) == len(encoding.sources(10**6)) == 10**6
