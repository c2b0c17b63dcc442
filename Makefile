PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Notebooks must start the kernel of this environment.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book pdf test test-install test-lowest lint lab clean

book: $(READY)  ## Build the site in _build/html
	$(BIN)/jupyter-book build . -W --keep-going --all

pdf: book  ## Print the site as one PDF, in _build/html/downloads, and link to it; needs Chromium
	PYTHONPATH=book/_ext $(BIN)/python -m printing _build/html

# One thread for each process; a notebook's cells must stay together, hence loadfile.
test: $(READY)  ## Run the unit tests, the docstring examples, every notebook and the site's test
	OMP_NUM_THREADS=1 $(BIN)/pytest --nbval --numprocesses auto --maxprocesses 4 --dist loadfile

test-install:  ## Install the package alone in a new environment, and use it there
	$(PYTHON) -m venv --clear _build/install
	_build/install/bin/python -m pip install --quiet .
	_build/install/bin/python -I tests/use_installed.py

# Old releases have no wheels for a new Python, so PYTHON should be 3.11.
test-lowest:  ## The same with the lowest declared version of each dependency, then with the extras
	$(PYTHON) -m venv --clear _build/lowest
	$(PYTHON) tests/lowest_versions.py > _build/lowest/constraints.txt
	_build/lowest/bin/python -m pip install --quiet -c _build/lowest/constraints.txt .
	_build/lowest/bin/python -I tests/use_installed.py
	_build/lowest/bin/python -m pip install --quiet -c _build/lowest/constraints.txt \
		".[plots,cluster,control]"
	_build/lowest/bin/python -I tests/use_installed.py extras

lint: $(READY)  ## Run ruff on all code, and mypy on the package and the site's extensions
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: $(READY)  ## Open the chapters in JupyterLab
	$(BIN)/jupyter lab book

clean:  ## Remove the built site
	rm -rf _build

# CVXPY requires OSQP, which we do not use. It has no wheel for Python 3.15, and its build needs git
# and GitHub, so there requirements.txt lists only what CVXPY imports.
$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -c "import sys; sys.exit(sys.version_info >= (3, 15))" || \
		$(BIN)/python -m pip install --quiet --no-deps cvxpy==1.10.0
	touch $@
