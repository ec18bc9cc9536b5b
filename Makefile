PYTHON ?= python3
BIN := .venv/bin
SAMPLE := samples/emergency_room/emergency_room.wfsl

.PHONY: run test test-long lint bench bundle test-bundle

run: .venv/.installed
	$(BIN)/wfdesigner $(SAMPLE)

test: .venv/.installed-dev
	QT_QPA_PLATFORM=offscreen $(BIN)/pytest -q -n 4 --dist worksteal -m "not long"

test-long: .venv/.installed-dev
	QT_QPA_PLATFORM=offscreen $(BIN)/pytest -q -n 3 --dist worksteal -m long

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports

bench: .venv/.installed-benchmarks
	$(BIN)/python benchmarks/designer.py
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/tracking.py
	$(BIN)/python benchmarks/pipelines.py
	$(BIN)/python benchmarks/recovery.py
	$(BIN)/python benchmarks/simulation.py
	.ci/with-slurm $(BIN)/python benchmarks/sites.py
	$(BIN)/python benchmarks/managers.py
	$(BIN)/python benchmarks/planning.py
	$(BIN)/python benchmarks/soundness.py
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/waiting_runs.py

# Built from an environment of its own, so that the tools for development stay out of it.
bundle:
	$(PYTHON) -m venv --clear build/venv
	build/venv/bin/pip install --quiet --no-compile -c constraints.txt ".[bundle]"
	build/venv/bin/pyinstaller --noconfirm --clean --log-level WARN packaging/wfstudio.spec
	cp -R packaging/desktop dist/wfstudio/

test-bundle: .venv/.installed-dev
	TEST_INSTALLED=dist/wfstudio $(BIN)/pytest -q tests/installed/test_installed.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@
