# The first on PATH that will do, or else python3, which is then refused by name.
PYTHON ?= $(shell for each in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$each check_python.py 2>/dev/null && echo $$each && exit; done; echo python3)
BIN := .venv/bin
READY := .venv/ready
INSTALL := $(BIN)/python -m pip install --quiet $(PIP_OPTIONS) --constraint constraints.txt --editable

.PHONY: demo install compile test test-browser test-alerts test-cluster test-kvrocks test-dask chaos bench lint format

demo: $(READY)
	$(BIN)/wellworn demo

install: $(READY)

compile: $(READY)
	$(BIN)/python -m tests.compile_first

# Three at once, even on two cores: the tests of faults and deployment mostly wait.
test: compile
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

# Needs `chromium-headless-shell` on PATH, or else `chromium`, which is slower.
BROWSERS ?= 2
test-browser: compile
	$(BIN)/pytest --numprocesses $(BROWSERS) --dist loadfile tests/browser

# Needs `promtool` on PATH.
test-alerts:
	promtool check config deploy/prometheus/prometheus.yml
	promtool test rules deploy/prometheus/alerts.test.yml

test-cluster: $(READY)
	$(BIN)/pytest -m cluster tests/e2e

test-kvrocks: $(READY)
	$(BIN)/pytest -m kvrocks tests/e2e

test-dask: $(READY)
	$(BIN)/pytest -m dask tests/e2e

chaos: $(READY)
	$(BIN)/pytest -m chaos -s tests/faults tests/guards tests/kvrocks tests/unit/planning

bench: $(READY)
	$(INSTALL) '.[peers]'
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# An environment that is half made, or of a Python that will not do, is replaced.
$(READY): pyproject.toml constraints.txt
	@($(BIN)/python check_python.py && $(BIN)/python -m pip --version) >/dev/null 2>&1 \
		|| ($(PYTHON) check_python.py && $(PYTHON) -m venv --clear .venv)
	$(INSTALL) '.[dev]'
	touch $@
