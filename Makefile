PYTHON ?= python3
BIN := .venv/bin

.PHONY: handouts test lint bench

handouts: .venv/installed
	$(BIN)/symprior build derivations --out build --student --solutions
	$(BIN)/symprior build derivations/lecture.py --out build --format beamer
	$(BIN)/symprior build derivations/exam.py --out build --format pdf --variants 3 --seed 1

test: .venv/installed
	$(BIN)/pytest -q -n auto --maxprocesses 4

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
