"""Use the package where nothing but its requirements is installed: `make test-install`."""

import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

import nsvm_helpers as nsvm

EXPERIMENTS = """
[iris]
protocol = "thesis"
splits = 2
grid = [{ dataset = "iris", model = ["nsvm", "linear"] }]

[cart]
protocol = "cartpole"
splits = 1
grid = [{ model = "random", iterations = 5 }]
"""


def reproduce(folder, *arguments):
    (folder / "mine.toml").write_text(EXPERIMENTS)
    command = [Path(sys.executable).with_name("nsvm"), "reproduce", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def rows(folder, name, *options):
    run = reproduce(folder, f"mine.toml:{name}", *options)
    assert run.returncode == 0, run.stderr
    return len(pd.read_csv(folder / "results" / f"{name}.csv"))


def core(folder):
    for name in ("matplotlib", "IPython", "sympy", "cvxpy", "gymnasium", "distributed", "torch"):
        assert importlib.util.find_spec(name) is None, f"{name} is installed"

    X, y = nsvm.load_dataset("iris")
    for model in (
        nsvm.SVMClassifier(),
        nsvm.NSVMClassifier(random_state=0),
        nsvm.thesis_model("iris", random_state=0),
    ):
        assert model.fit(X, y).score(X, y) > 0.9, model
        nsvm.save_model(model, folder / "model.nsvm")
        assert (nsvm.load_model(folder / "model.nsvm").predict(X) == model.predict(X)).all()
    inputs, width = X.iloc[:, :3], X.iloc[:, 3]
    for model in nsvm.SVMRegressor(), nsvm.NSVMRegressor(random_state=0):
        assert model.fit(inputs, width).score(inputs, width) > 0.85, model
    encoder = nsvm.NSVMAutoencoder(2, random_state=0).fit(X)
    assert np.abs(encoder.inverse_transform(encoder.transform(X)) - X.to_numpy()).mean() < 0.3
    images, digits = load_digits(n_class=3, return_X_y=True)
    reader = nsvm.NSVMClassifier(network=nsvm.ConvNetwork((8, 8), (8,), 16), random_state=0)
    assert reader.fit(images[::2], digits[::2]).score(images[1::2], digits[1::2]) > 0.95

    assert "thesis_nsvm" in reproduce(folder).stdout
    assert rows(folder, "iris", "--jobs", "2") == 4
    assert "not part of the installed package" in reproduce(folder, "tables_development").stderr


def extras(folder):
    import matplotlib
    from distributed import LocalCluster

    from nsvm_helpers import plots

    matplotlib.use("agg")
    plots.architecture()
    matplotlib.pyplot.savefig(folder / "architecture.png")
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        assert rows(folder, "cart", "--scheduler", cluster.scheduler_address) == 1


if __name__ == "__main__":
    assert Path(nsvm.__file__).is_relative_to(sys.prefix), "this is the checkout's copy"
    with tempfile.TemporaryDirectory() as name:
        (extras if sys.argv[1:] == ["extras"] else core)(Path(name))
    print("The installed package works.")
