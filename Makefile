PYTHON ?= python3
MICROMAMBA ?= micromamba
BIN := .venv/bin

.PHONY: handouts test test-samplers lint bench

handouts: .venv/installed
	$(BIN)/symprior build derivations --out build --student --solutions
	$(BIN)/symprior build derivations/lecture.py --out build --format beamer
	$(BIN)/symprior build derivations/exam.py --out build --format pdf --variants 3 --seed 1

test: .venv/installed
	$(BIN)/pytest -q -n auto --maxprocesses 4

# The exported code, in the real Stan and the real PyMC. Stan comes from conda-forge, by micromamba.
test-samplers: .venv/samplers-installed
	$(MICROMAMBA) run --prefix $(CURDIR)/.venv/stan $(BIN)/pytest -q -n 2 --dist loadfile tests/samplers

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python benchmarks/run.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev,pdf]"
	touch $@

.venv/samplers-installed: .venv/installed
	$(BIN)/pip install --quiet --editable ".[samplers]"
	$(MICROMAMBA) create --yes --quiet --prefix $(CURDIR)/.venv/stan --channel conda-forge cmdstan
	touch $@
