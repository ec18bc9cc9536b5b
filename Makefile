PYTHON ?= python3
BIN := .venv/bin
SAMPLE := samples/emergency_room/emergency_room.wfsl

.PHONY: run test lint bench

run: .venv/.installed
	$(BIN)/wfdesigner $(SAMPLE)

test: .venv/.installed-dev
	QT_QPA_PLATFORM=offscreen $(BIN)/pytest -q -n 2

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-benchmarks
	$(BIN)/python benchmarks/designer.py
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/recovery.py
	$(BIN)/python benchmarks/simulation.py
	.ci/with-slurm $(BIN)/python benchmarks/sites.py
	$(BIN)/python benchmarks/managers.py
	$(BIN)/python benchmarks/planning.py
	$(BIN)/python benchmarks/soundness.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@
