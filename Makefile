ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

.PHONY: demo test lint docs benchmark

demo: .venv/has-gametools
	$(BIN)/gametools run expedition --learner tccla --seeds 10 --out runs/demo-expedition --force
	$(BIN)/gametools run pursuit-trio --learner tccla --set alpha=1 --set delta=0.01 --seeds 4 \
		--out runs/demo-pursuit-trio --force
	$(BIN)/gametools run pursuit --learner tccla --seeds 10 --out runs/demo-pursuit --force

# Each core has a test process, so BLAS threads would only spin against each other. Tests start
# many Pythons, which need the bytecode even where they may not write it.
test: export OPENBLAS_NUM_THREADS = 1
test: .venv/has-dev
	$(BIN)/python -m compileall -q gametools
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs/site docs site
	@echo "Open site/index.html"

benchmark: .venv/has-peers
	$(BIN)/python -m benchmarks

.venv/has-gametools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/has-%: .venv/has-gametools
	$(INSTALL) ".[$*]"
	touch $@
