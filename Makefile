# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
CORPORA ?= .corpora
FUZZ_SECONDS ?= 180

.PHONY: demo test test-long fuzz lint bench docs clean

demo: $(VENV)/with-core
	$(BIN)/tfidf index sample_corpus
	$(BIN)/tfidf search authentication timeout -n 3
	$(BIN)/tfidf explain sample_corpus/auth.md authentication timeout --scheme lnc.ltc

test: $(VENV)/with-test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 8 --dist worksteal

test-long: $(VENV)/with-test
	HYPOTHESIS_PROFILE=long $(BIN)/python -m pytest -q -n auto -m hypothesis

fuzz: $(VENV)/with-test
	HYPOTHESIS_PROFILE=long FUZZ_SECONDS=$(FUZZ_SECONDS) $(BIN)/python -m pytest -q -n auto tests/cli/test_fuzz.py

lint: $(VENV)/with-test $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

bench: $(VENV)/with-bench $(CORPORA)/linux
	$(BIN)/python benchmarks/peers.py $(CORPORA)/linux/Documentation $(CORPORA)/linux/drivers
	$(BIN)/python benchmarks/commands.py $(CORPORA)/linux/Documentation $(CORPORA)/linux

docs: $(VENV)/with-test
	$(BIN)/python scripts/command_reference.py
	$(BIN)/python scripts/screenshots.py

clean:
	rm -rf $(VENV) .tfidf dist

$(CORPORA)/linux:
	benchmarks/fetch-linux $(CORPORA)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q --upgrade pip  # older ones write a launcher that is slower to start

$(VENV)/with-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e .
	touch $@

$(VENV)/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e ".[$*]"
	touch $@
