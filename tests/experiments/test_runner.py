"""``nsvm reproduce`` as its users run it: resumed, killed, in parallel and on a cluster."""

import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from importlib import import_module

import pandas as pd
import pytest
from filelock import FileLock
from pandas.testing import assert_frame_equal

from nsvm_helpers.datasets import DATA, load_results
from nsvm_helpers.experiments import cli
from nsvm_helpers.experiments.catalogue import Experiment, catalogue
from nsvm_helpers.experiments.digest import fingerprint
from nsvm_helpers.experiments.runner import reproduce
from nsvm_helpers.solvers.thesis.presets import PRESETS

GRID = [{"dataset": ["hepatitis", "baseball"], "model": ["nsvm", "linear"]}]
SMALL = Experiment("small", "", "nsvm_helpers.experiments.protocols.thesis", 3, 1, GRID)
COMMAND = f"""
from nsvm_helpers.experiments import cli
cli.catalogue = lambda: {{"small": cli.{SMALL!r}}}
cli.main()
"""


def rows(path):
    return pd.read_csv(path).drop(columns="fit_seconds")


def start(folder, *options):
    command = [sys.executable, "-c", COMMAND, "reproduce", "small", "--out", folder, *options]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def pid_experiment(folder):
    (folder / "pids.py").write_text(
        "import os, time\n"
        "build = lambda case: None\n"
        "run = lambda model, case, seed: time.sleep(0.1) or {'pid': os.getpid()}\n"
    )
    (folder / "pids.toml").write_text('[pids]\nprotocol = "pids.py"\nsplits = 9999\ngrid = [{}]')
    return str(folder / "pids.toml")


def wait_for(path):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return rows(reproduce(SMALL, tmp_path_factory.mktemp("plain"), splits=20))


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(cli, "catalogue", lambda: {"small": SMALL})


def test_a_row_for_each_split_says_what_made_it(expected):
    assert len(expected) == 80 and not expected.duplicated(["dataset", "model", "split"]).any()
    assert (expected.seed == expected.split).all() and expected.settings.nunique() == 4


def test_more_splits_extend_the_file_and_fewer_leave_it(tmp_path):
    before = reproduce(SMALL, tmp_path, splits=1).read_text()
    after = reproduce(SMALL, tmp_path, splits=2).read_text()
    assert after.startswith(before) and after.count("\n") == 9
    assert reproduce(SMALL, tmp_path, splits=1).read_text() == after


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes(tmp_path, expected, how):
    run = start(tmp_path, "--splits", "2000")
    wait_for(tmp_path / "small.csv")
    os.killpg(run.pid, getattr(signal, how))
    assert "Traceback" not in run.communicate()[1]
    kept = (tmp_path / "small.csv").read_text().splitlines()
    path = reproduce(SMALL, tmp_path, splits=20)
    assert set(kept) <= set(path.read_text().splitlines())
    assert_frame_equal(rows(path).query("split < 20"), expected)


def test_jobs_do_not_change_the_rows(tmp_path, expected):
    assert_frame_equal(rows(reproduce(SMALL, tmp_path, splits=20, jobs=2)), expected)


def test_a_cluster_gives_the_same_rows_though_a_worker_is_killed(tmp_path, expected):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, **local) as cluster:
        address = cluster.scheduler_address
        options = "--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"
        command = [sys.executable, "-m", "dask", "worker", address, *options]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=120)
            run = start(tmp_path, "--splits", "20", "--scheduler", address)
            wait_for(tmp_path / "small.csv")
            busiest = max(cluster.scheduler.workers.values(), key=lambda w: len(w.processing))
            assert busiest.processing and len(rows(tmp_path / "small.csv")) < len(expected)
            next(worker for worker in workers if worker.pid == busiest.pid).kill()
            errors = run.communicate(timeout=120)[1]
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert run.returncode == 0, errors
    assert_frame_equal(rows(tmp_path / "small.csv"), expected)


def test_a_lone_worker_with_one_thread_gets_the_work(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        options = "--scheduler", cluster.scheduler_address, "--splits", "3"
        cli.main(["reproduce", pid_experiment(tmp_path), "--out", str(tmp_path), *options])
        (worker,) = cluster.workers.values()
        assert pd.read_csv(tmp_path / "pids.csv").pid.tolist() == [worker.pid] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_killing_the_run_alone_ends_its_workers(tmp_path, how):
    options = "--out", tmp_path, "--jobs", "2"
    command = [sys.executable, "-c", COMMAND, "reproduce", pid_experiment(tmp_path), *options]
    run = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        wait_for(tmp_path / "pids.csv")
        run.send_signal(getattr(signal, how))
        errors = run.communicate(timeout=60)[1]  # the workers hold this pipe open while they live
    except BaseException:
        os.killpg(run.pid, signal.SIGKILL)
        raise
    assert run.pid not in set(pd.read_csv(tmp_path / "pids.csv").pid)
    if how == "SIGTERM":
        assert run.returncode == 143 and "resumes" in errors and "Traceback" not in errors


def test_an_unreachable_scheduler_is_named(tmp_path, small):
    pytest.importorskip("distributed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(SystemExit, match=f"no Dask scheduler answers at {address}"):
            cli.main(["reproduce", "small", "--out", str(tmp_path), "--scheduler", address])


def test_rows_with_other_settings_are_refused_and_kept(tmp_path, monkeypatch):
    before = reproduce(SMALL, tmp_path, splits=1).read_bytes()
    with pytest.raises(ValueError, match="other settings"):
        reproduce(replace(SMALL, grid=[{"dataset": "iris", "model": "nsvm"}]), tmp_path)
    monkeypatch.setitem(PRESETS["hepatitis"]["solver"], "epochs", 3)
    with pytest.raises(ValueError, match="other settings"):
        reproduce(SMALL, tmp_path)
    assert (tmp_path / "small.csv").read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-9].encode(),
        lambda text: text.replace(",", ";").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("accuracy", "pr\xe9cision").encode("cp1252"),
        lambda text: b"my own notes\n",
    ],
)
def test_a_file_that_cannot_be_continued_is_refused_and_kept(tmp_path, damage):
    path = reproduce(SMALL, tmp_path, splits=1)
    path.write_bytes(content := damage(path.read_text()))
    with pytest.raises(ValueError, match="small.csv"):
        reproduce(SMALL, tmp_path)
    assert path.read_bytes() == content


def test_a_file_saved_by_a_spreadsheet_resumes(tmp_path, expected):
    path = reproduce(SMALL, tmp_path, splits=1)
    path.write_text(path.read_text() + ",,,\n", encoding="utf-8-sig", newline="\r\n")
    assert_frame_equal(rows(reproduce(SMALL, tmp_path, splits=2)), expected[:8])


@pytest.mark.parametrize("name", ["thesis_nsvm", "cartpole", "svm_speed", "usps_degrees"])
@pytest.mark.parametrize("twice", [lambda lines: lines * 2, lambda lines: sorted(lines * 2)])
def test_repeated_rows_are_kept_once(tmp_path, name, twice):
    header, *lines = (DATA / "results" / f"{name}.csv").read_text().splitlines()[:200]
    (tmp_path / f"{name}.csv").write_text("\n".join([header, *twice(lines), header]))
    kept = reproduce(catalogue()[name], tmp_path, splits=1).read_text().splitlines()
    assert sorted(kept[1:]) == sorted(lines)


def test_repeated_rows_that_differ_are_refused_and_kept(tmp_path):
    path = reproduce(SMALL, tmp_path, splits=1)
    lines = path.read_text().splitlines()
    path.write_text(content := "\n".join([*lines, lines[1].replace("accuracy", "mse")]))
    with pytest.raises(ValueError, match="line 6: .* as line 2, but differs in metric"):
        reproduce(SMALL, tmp_path)
    assert path.read_text() == content


def test_two_runs_do_not_share_a_file(tmp_path, small):
    with FileLock(tmp_path / "small.lock"):
        run = start(tmp_path)
        assert "another run" in run.communicate()[1] and run.returncode == 1


@pytest.mark.parametrize("options", [["tiny"], ["small", "--splits", "0"], ["--jobs", "0"]])
def test_a_bad_option_is_named(options, capsys, small):
    with pytest.raises(SystemExit):
        cli.main(["reproduce", *options])
    assert options[-1] in capsys.readouterr().err.splitlines()[-1]


def test_no_name_lists_the_experiments(capsys):
    cli.main(["reproduce"])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]] == [*catalogue()]


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", COMMAND, "reproduce"]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, "")


def test_every_stored_file_is_a_declared_experiment():
    assert {path.stem for path in (DATA / "results").glob("*.csv")} <= set(catalogue())


@pytest.mark.parametrize("experiment", catalogue().values(), ids=catalogue())
def test_stored_results_are_complete_and_have_todays_settings(experiment):
    build = import_module(experiment.protocol).build
    wanted = {
        (mark, split)
        for case, count in experiment.cases()
        for mark in [fingerprint(experiment.protocol, case, build(case))]
        for split in range(count)
    }
    stored = load_results(experiment.name)
    assert set(zip(stored.settings, stored.split)) == wanted
