# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
CORPORA ?= .corpora
FUZZ_SECONDS ?= 180
COMPILE = $(BIN)/python setup.py -q build_ext --inplace
PYTEST = $(BIN)/python -m pytest -q -n auto --maxprocesses 8 --dist worksteal
# pytest exits with 5 when no test has the mark.
OR_NONE = || test $$? = 5

.PHONY: demo build test test-uncompiled test-forged test-lowest test-long fuzz lint bench docs clean

demo: build
	$(BIN)/tfidf index sample_corpus
	$(BIN)/tfidf search authentication timeout -n 3
	$(BIN)/tfidf explain sample_corpus/auth.md authentication timeout --scheme lnc.ltc

build: $(VENV)/with-build
	$(COMPILE)

test: $(VENV)/with-test build
	$(PYTEST)

test-uncompiled: $(VENV)/with-test
	TFIDF_BUILD=uncompiled $(PYTEST) -m loops $(OR_NONE)

# A function that is declared noexcept can only report an index out of bounds as an unraisable exception.
test-forged: $(VENV)/with-test
	TFIDF_BUILD=checked $(COMPILE)
	$(PYTEST) -m forged -W error::pytest.PytestUnraisableExceptionWarning $(OR_NONE); \
	status=$$?; $(COMPILE) && exit $$status

# In an environment of its own, with the lowest version that pyproject.toml allows of each library that we use.
test-lowest: $(VENV)/with-lint
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(VENV)/lowest
	$(BIN)/uv pip compile -q --python $(VENV)/lowest --resolution lowest-direct pyproject.toml \
		$(addprefix --extra ,build cluster matrix mcp plot semantic ui) -o $(VENV)/lowest/versions.txt
	$(BIN)/uv pip install -q --python $(VENV)/lowest -c $(VENV)/lowest/versions.txt -e ".[test]"
	$(VENV)/lowest/bin/python setup.py -q build_ext --inplace
	HF_HUB_CACHE=$(abspath $(VENV))/lowest/models $(VENV)/lowest/bin/python -m pytest -q -n auto $(TESTS)

test-long: $(VENV)/with-test build
	HYPOTHESIS_PROFILE=long $(BIN)/python -m pytest -q -n auto -m hypothesis

fuzz: $(VENV)/with-test build
	HYPOTHESIS_PROFILE=long FUZZ_SECONDS=$(FUZZ_SECONDS) $(BIN)/python -m pytest -q -n auto tests/cli/test_fuzz.py

lint: $(VENV)/with-test $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

bench: $(VENV)/with-bench build $(CORPORA)/linux
	$(BIN)/python benchmarks/peers.py $(CORPORA)/linux/Documentation $(CORPORA)/linux/drivers
	$(BIN)/python benchmarks/commands.py $(CORPORA)/linux/Documentation $(CORPORA)/linux

docs: $(VENV)/with-test build
	$(BIN)/python scripts/command_reference.py
	$(BIN)/python scripts/screenshots.py

clean:
	rm -rf $(VENV) .tfidf build dist *.egg-info tfidf_cli/_build.*
	find tfidf_cli -name '*.so' -delete

$(CORPORA)/linux:
	benchmarks/fetch-linux $(CORPORA)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q --upgrade pip  # older ones write a launcher that is slower to start

# Compiling is left to the target `build`, which redoes only what changed.
$(VENV)/with-%: pyproject.toml | $(BIN)/python
	TFIDF_BUILD=uncompiled $(BIN)/python -m pip install -q --disable-pip-version-check -e ".[build,$*]"
	touch $@
