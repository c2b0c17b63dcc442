"""A user's own TOML file and protocol: the book's examples, and the mistakes that one can make."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from nsvm_helpers import load_dataset, thesis_model
from nsvm_helpers.experiments import cli
from nsvm_helpers.experiments.catalogue import catalogue
from nsvm_helpers.experiments.runner import build_models

PAGE = (Path(__file__).parents[2] / "book" / "reproducing.md").read_text(encoding="utf-8")
HEAD = '[mine]\nprotocol = "thesis"\nsplits = 1\n'
GOOD = HEAD + '[[mine.grid]]\ndataset = "iris"\nmodel = "nsvm"\n'
OWN = '[mine]\nprotocol = "own.py"\nsplits = 2\n[[mine.grid]]\nwidth = [1, 2]\n'
ONE_OF_EACH = {e.protocol.rpartition(".")[2]: e for e in catalogue().values()}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(toml, *options, protocol=None, name="mine"):
    Path("mine.toml").write_bytes(toml if isinstance(toml, bytes) else toml.encode())
    if protocol:
        Path("own.py").write_text(protocol)
    cli.main(["reproduce", "mine.toml", *options])
    return pd.read_csv(f"results/{name}.csv")


def refusal(capsys, *arguments, **options):
    with pytest.raises(SystemExit) as stop:
        run(*arguments, **options)
    assert stop.value.code and not list(Path().rglob("*.csv"))
    return capsys.readouterr().err + str(stop.value.code)


def module(build="None", run="{'twice': 2 * case['width']}"):
    return f"build = lambda case: {build}\nrun = lambda model, case, seed: {run}\n"


def test_the_books_examples_run():
    examples = re.findall(r"```toml\n(.*?)```", PAGE, re.S)
    Path("noisy.py").write_text(re.search(r"`noisy.py`:\s*```python\n(.*?)```", PAGE, re.S)[1])
    glass = run("\n".join(examples), "--splits", "2", name="glass_epochs")
    assert glass.solver__epochs.fillna(0).tolist() == [5, 20, 80, 0] * 2
    X, X_test, y, y_test = train_test_split(*load_dataset("glass"), test_size=0.1, random_state=0)
    score = thesis_model("glass", 0, solver__epochs=5).fit(X, y).score(X_test, y_test)
    assert glass.score[0] == pytest.approx(100 * score)
    moons = pd.read_csv("results/wrong_labels.csv").groupby(["C", "flips"]).accuracy.mean()
    assert moons[1000, 0.2] < moons[1000, 0] > 0.95


def test_one_experiment_of_a_file_can_be_chosen():
    Path("own.py").write_text(module())
    Path("both.toml").write_text(OWN + OWN.replace("mine", "other"), encoding="utf-8-sig")
    cli.main(["reproduce", "both.toml:other"])
    assert [path.name for path in Path().rglob("*.csv")] == ["other.csv"]


def test_a_moved_folder_resumes_and_a_grown_grid_adds_its_cases(tmp_path, monkeypatch):
    before = run(OWN, protocol=module())
    Path("moved").mkdir()
    for name in "own.py", "results":
        shutil.move(name, "moved")
    monkeypatch.chdir("moved")
    after = run(OWN.replace("[1, 2]", "[3, 1, 2]"))
    assert after.twice.tolist() == [6, 2, 4] * 2 and set(before.settings) < set(after.settings)


def test_a_protocol_with_a_class_and_a_neighbour_runs_in_workers():
    Path("own_neighbour.py").write_text("FACTOR = 3")
    start = "from dataclasses import dataclass\nfrom own_neighbour import FACTOR\n"
    start += "@dataclass\nclass Box:\n    width: int\n"
    protocol = start + module("Box(**case)", "{'y': FACTOR * model.width}")
    assert run(OWN, "--jobs", "2", protocol=protocol).y.tolist() == [3, 6, 3, 6]


@pytest.mark.parametrize(
    "build, part, seeds",
    [
        ("NSVMClassifier()", "model", [0, 0, 1, 1]),
        ("{'ours': [make_pipeline(NSVMClassifier())]}", "model['ours'][0][0]", [0, 0, 1, 1]),
        ("NSVMClassifier(random_state=7)", "model", [7, 7, 7, 7]),
    ],
)
def test_a_model_with_no_seed_gets_that_of_the_split(build, part, seeds):
    start = "from sklearn.pipeline import make_pipeline\nfrom nsvm_helpers import NSVMClassifier\n"
    protocol = start + module(build, f"dict(case, own={part}.random_state)")
    assert run(OWN, protocol=protocol).own.tolist() == seeds


def test_equal_rows_of_one_split_and_odd_text_survive_resuming():
    protocol = module(run=r"[{'text': 'a,\n\u2028b' * case['width']}] * 2")
    run(OWN, "--splits", "1", protocol=protocol)
    assert run(OWN).text.tolist() == (["a,\n\u2028b"] * 2 + ["a,\n\u2028b" * 2] * 2) * 2


@pytest.mark.parametrize("experiment", ONE_OF_EACH.values(), ids=ONE_OF_EACH)
def test_every_protocol_refuses_an_unread_key_before_running(experiment):
    with pytest.raises(ValueError, match="Nothing reads 'widht'"):
        build_models(replace(experiment, grid=[experiment.grid[0] | {"widht": [1, 2]}]))


@pytest.mark.parametrize("experiment", catalogue().values(), ids=catalogue())
def test_every_declared_key_is_read(experiment):
    assert len(build_models(experiment)) == len(experiment.cases())


MISTAKES = {
    "declares no experiment": "# nothing yet",
    "not valid TOML.*line 6": GOOD.replace('"nsvm"', "nsvm"),
    "not UTF-8": GOOD.encode("utf-16"),
    "protocol must follow the name": GOOD.removeprefix("[mine]\n"),
    "letters, digits": GOOD.replace("mine", '"../mine"'),
    "split is not one of": GOOD.replace("splits", "split"),
    "There is no grid": HEAD,
    "double brackets": GOOD.replace("[[mine.grid]]", "[mine.grid]"),
    "one of cartpole.*got 'theses'": GOOD.replace("thesis", "theses"),
    "no protocol file.*absent.py": GOOD.replace("thesis", "absent.py"),
    "splits must be.*got 0": GOOD + "splits = 0",
    "splits must be.*got '1'": GOOD.replace("1", '"1"'),
    "C is empty": GOOD + "C = []",
    "C = 1.0 twice": GOOD + "C = [1, 1.0]",
    "seed cannot be a key": GOOD + "seed = [1, 2]",
    "Nothing reads 'random_state'": GOOD + "random_state = [1, 2]",
    "Nothing reads 'solver__epoch'": GOOD + "solver.epoch = 3",
    "Nothing reads 'C'.*model = 'linear'": GOOD.replace('"nsvm"', '["nsvm", "linear"]') + "C = 1",
    "must give the key 'model'": GOOD.replace("model", "modle"),
    "model must be one of 'nsvm'.*'linear'": GOOD.replace("nsvm", "NSVM"),
    r"C .*must be.*In \[mine\].*C = -1": GOOD + "C = -1",
    "task must be": GOOD.replace("thesis", "default") + 'task = "classification"',
    "over 1,000,000 runs": GOOD + "".join(f"k{k} = [1, 2, 3]\n" for k in range(40)),
    r"dataset must be.*In \[late\]": GOOD + GOOD.replace("mine", "late").replace("iris", "isis"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_in_the_file_is_named(capsys, message):
    assert re.search(message, refusal(capsys, MISTAKES[message]), re.S)


@pytest.mark.parametrize(
    "protocol, message",
    [
        (module(run="{'y': 1}"), "Nothing reads 'width'"),
        (module(build="case", run="{'y': 1}"), "Nothing reads 'width'"),
        (module(run="{'y': case['depth']}"), "must give the key 'depth'"),
        (module(run="case['width']"), "must return a dict"),
        (module(run="1 / 0"), "ZeroDivisionError.*width = 1, at .*own.py:2"),
        (module(build="__import__('time').time_ns()"), "depend on the case alone"),
        ("def build(case): pass", r"no function run\(model"),
        ("def build(", "SyntaxError.*own.py"),
    ],
)
def test_a_mistake_in_the_protocol_is_named(capsys, protocol, message):
    assert re.search(message, refusal(capsys, OWN, protocol=protocol), re.S)
