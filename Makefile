PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin
# One thread per test process: the processes already fill the cores.
TESTS := -m pytest -q -n auto --maxprocesses 4

.PHONY: demo test test-oldest test-newest lint docs

demo: .venv/installed
	$(BIN)/corrgan demo --out demo

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python $(TESTS)

# On the lowest versions that pyproject.toml allows, or on the highest, without constraints.txt.
test-oldest test-newest: test-%: .venv-%/installed
	OMP_NUM_THREADS=1 .venv-$*/bin/python $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/installed-dev
	$(BIN)/sphinx-build -q -W -c docs . site

.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	grep -oE '[a-z-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > $(@D)/pins.txt
	$(@D)/bin/pip install -q -c $(@D)/pins.txt -e '.[dev]'
	touch $@

.venv-newest/installed: pyproject.toml
	$(NEWEST_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install -q -e '.[dev]'
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
