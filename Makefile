# Each target does its own set-up, in .venv. PYTHON must be 3.15 or newer.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo lab site test lint benchmark notebooks

demo: .venv/runs
	$(BIN)/hpso dashboard

lab: .venv/runs
	$(BIN)/hpso lab

site: .venv/publishes
	$(BIN)/python -m scripts.website

test: .venv/develops
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/develops
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/develops
	$(BIN)/python benchmarks/run.py $(CORPUS)

notebooks: .venv/develops
	$(BIN)/python scripts/refresh_notebooks.py

.venv/runs: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/publishes: .venv/runs
	$(BIN)/python -m pip install --editable ".[site]"
	touch $@

.venv/develops: .venv/runs
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@
