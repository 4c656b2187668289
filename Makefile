PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint format signatures install-test

demo: $(INSTALLED)
	$(BIN)/tiltyard tournament

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n 2 tests/games/test_conformance.py -k 'signature or invariants'

# mypy finds the four packages under their installed names through a folder of links.
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/source/tiltyard
	for package in sim agents cluster sweeps; do ln -sfn ../../../$$package build/source/tiltyard/$$package; done
	$(BIN)/mypy
	PYTHONPATH=build/source $(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

install-test: $(INSTALLED)
	.ci/install-test

signatures: $(INSTALLED)
	$(BIN)/python tests/signatures.py

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
