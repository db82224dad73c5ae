PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test bench lint types clean

run: $(READY)
	$(BIN)/python client.py --local

test: lint types
	$(BIN)/python -m pytest -n 6 --dist worksteal

bench: $(READY)
	$(BIN)/python -m bench

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: $(READY)
	$(BIN)/mypy

$(READY): setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@

clean:
	rm -rf .venv build dist *.egg-info .hypothesis .mypy_cache .pytest_cache .ruff_cache
