import sys
from itertools import count, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import train_test_split

from nsvm_helpers.datasets import load_results
from nsvm_helpers.experiments.catalogue import catalogue
from nsvm_helpers.experiments.protocols import interval_cost, tables

# Mean scores by the same protocol, from an implementation that is not in the project.
YARDSTICKS = pd.read_csv(Path(__file__).with_name("peers_elsewhere.csv"))
YARDSTICKS = YARDSTICKS.set_index(["dataset", "model"])[["error", "log_loss"]]


def measure(dataset, model, splits):
    case = {"dataset": dataset, "model": model}
    return pd.DataFrame(tables.run(tables.build(case), case, k) for k in range(splits)).mean()


@pytest.mark.parametrize(
    "dataset, model, splits",
    [
        ("carseats", "linear", 6),
        ("car", "linear", 3),  # whose rows are sorted
        ("carseats", "svm_tuned", 6),
        ("orange_juice", "boosting", 3),
        ("telco", "boosting", 1),
    ],
)
def test_peers_agree_with_a_separate_implementation(dataset, model, splits):
    ours = measure(dataset, model, splits).reindex(["error", "log_loss"])
    np.testing.assert_allclose(ours, YARDSTICKS.loc[dataset, model][ours.index], rtol=0.03)


def test_every_table_is_declared_with_the_folds_of_its_size():
    index = tables.index()
    for part, models in product(index.part.unique(), ["tables", "tables_peers"]):
        counts = {case["dataset"]: n for case, n in catalogue()[f"{models}_{part}"].cases()}
        rows = index.rows[index.part == part]
        assert counts == rows.map(lambda n: 6 if n < 1000 else 3 if n <= 5000 else 1).to_dict()


def test_a_ratio_is_to_the_best_peer_on_the_same_folds():
    rows = pd.DataFrame(
        {
            "dataset": "car",
            "model": ["nsvm", "nsvm", "forest", "forest", "svm_tuned", "svm_tuned"],
            "split": [0, 1] * 3,
            "error": [0.0, 0.08, 0.29, 0.09, 0.09, 0.09],
            "log_loss": [0.59, 0.59, 0.29, 0.29, np.nan, np.nan],
        }
    )
    expected = {"nsvm": 0.5, "forest": 2, "svm_tuned": 1}
    assert tables.ratios(rows).loc["car"].to_dict() == pytest.approx(expected)
    assert tables.ratios(rows, "log_loss").loc["car"].tolist() == pytest.approx([1, 2])
    with pytest.raises(ValueError, match="on car must each have one row"):
        tables.ratios(rows[1:])


def test_catboost_counts_with_the_better_of_its_two_scores():
    rows = pd.DataFrame(
        [
            ("words", "nsvm", 0.19),
            ("words", "catboost", 0.39),
            ("words", "catboost_text", 0.09),
            ("numbers", "nsvm", 0.19),
            ("numbers", "catboost", 0.39),
        ],
        columns=["dataset", "model", "error"],
    )
    found = tables.ratios(rows.assign(split=0))
    assert found.columns.tolist() == ["catboost", "nsvm"]
    assert found["nsvm"].to_dict() == pytest.approx({"words": 2, "numbers": 0.5})


def test_the_stored_runs_are_whole_and_solved():
    for part in "development", "confirmation", "untouched":
        name = f"tables_{part}"
        rows = load_results(name)
        assert len(rows) == sum(n for _, n in catalogue()[name].cases())
        assert rows.gap.max() <= 1e-3


@pytest.mark.parametrize(
    "part, peer", [("development", "tables_intervals"), ("untouched", "tables_intervals_untouched")]
)
def test_intervals_are_compared_on_the_same_folds(part, peer):
    values = tables.index().query("part == @part and task == 'regression'").index
    ours = {case["dataset"]: n for case, n in catalogue()[f"tables_{part}"].cases()}
    theirs = {case["dataset"]: n for case, n in catalogue()[peer].cases()}
    assert theirs == {name: ours[name] for name in values}
    with pytest.raises(ValueError, match="got 'catboost_quantiles'"):
        tables.build({"dataset": "car", "model": "catboost_quantiles"})


def test_the_interval_peer_covers_the_right_rank_of_its_held_out_rows(monkeypatch):
    class Trees(DummyRegressor):
        """Quantiles of -1, 0 and 1, which have crossed."""

        def predict(self, X):
            return np.tile([1.0, -1.0, 0.0], (len(X), 1))

    library = SimpleNamespace(CatBoostRegressor=lambda **settings: Trees())
    monkeypatch.setitem(sys.modules, "catboost", library)
    X, y = pd.DataFrame({"x": range(100)}), np.random.default_rng(0).normal(size=100)
    peer = tables.build({"dataset": "wage", "model": "catboost_quantiles"})
    peer.set_params(random_state=0).fit(X, y)
    held = train_test_split(y, test_size=0.2, random_state=0)[1]
    end = np.sort(abs(held))[18]  # 0.9 (20 + 1) rounds up to 19
    np.testing.assert_allclose(peer.predict_interval(X[:1]), [[-end, end]])
    assert peer.predict(X[:1]) == 0


def test_the_cost_of_intervals_counts_two_stages(monkeypatch):
    monkeypatch.setattr(interval_cost, "time", SimpleNamespace(process_time=count().__next__))
    case = {"dataset": "process_yield", "model": "nsvm"}
    assert interval_cost.run(interval_cost.build(case), case, 0)["interval_seconds"] == 2


def test_what_is_not_installed_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "catboost", None)
    with pytest.raises(ImportError, match=r"catboost.*\[peers\]"):
        measure("carseats", "catboost", 1)
    monkeypatch.setattr(tables, "DATA", tmp_path)
    with pytest.raises(FileNotFoundError, match="not part of the installed package"):
        tables.load_table("car")
