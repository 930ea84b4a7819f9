PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEMO_INSTALLED := .venv/.demo-installed
# uv installs the stack in seconds; compiled bytecode cuts Airflow's start-up to a quarter.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt

.PHONY: install demo lint types sql test test-long airflow cluster bench calibrate

install: $(INSTALLED)

$(BIN)/uv:
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable ".[dev]"
	$(BIN)/python -m compileall -q pipelines
	touch $@ $(DEMO_INSTALLED)

# The demo runs neither Airflow nor the tests.
$(DEMO_INSTALLED): pyproject.toml constraints.txt | $(BIN)/uv
	echo apache-airflow | $(INSTALL) --excludes - --editable .
	$(BIN)/python -m compileall -q pipelines
	touch $@

demo: $(DEMO_INSTALLED)
	$(BIN)/netlift demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(MAKE) --jobs 2 --no-print-directory types sql

types: install
	$(BIN)/mypy

sql: install
	$(BIN)/sqlfluff lint dbt_project/models pipelines

# Each core already has a worker, and the threads of BLAS and OpenMP spin while they wait.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder --durations 15

test: lint
	$(PYTEST) -m "not long"

test-long: install
	$(PYTEST) -m long

airflow: install
	$(BIN)/netlift airflow

cluster: install
	$(BIN)/netlift airflow --cluster

calibrate: install
	$(BIN)/python -m tests.calibration

# BENCH=permutations runs one benchmark.
BENCH ?= *
bench: install
	status=0; for file in tests/benchmarks/bench_$(BENCH).py; do \
		$(BIN)/python -m tests.benchmarks.$$(basename $$file .py) || status=1; done; exit $$status
