# Every target makes the environment it needs. To use one of your own: make test BIN=path/to/bin
PYTHON ?= python3
BIN ?= .venv/bin
ENV = $(if $(filter .venv/bin,$(BIN)),.venv/installed)
PYTEST = pytest --numprocesses 2 --dist loadfile
QUICK = (not wider and not snowflake and (everyday or not postgres))
ORCHESTRATORS = .venv-dagster/installed .venv-airflow/installed
APART = (soak or orchestrator)
CORE = core and not postgres and not snowflake

export DO_NOT_TRACK = 1

.PHONY: demo test test-wider test-orchestrators lint soak docs bench test-snowflake
.PRECIOUS: .venv-dbt-%/installed

demo: $(ENV)  ## Build the example on DuckDB and check it
	@PATH="$(abspath $(BIN)):$$PATH" shelflife demo

test: $(ENV)  ## Run the quicker cases on DuckDB, and a few on PostgreSQL
	$(BIN)/$(PYTEST) -m "not $(APART) and $(QUICK)"

test-wider: $(ENV)  ## Run the slower cases, and those on PostgreSQL and the Snowflake stand-in
	$(BIN)/$(PYTEST) -m "not $(APART) and not $(QUICK)"

test-orchestrators: $(ENV) $(ORCHESTRATORS)  ## Run the manual's recipes on Dagster and Airflow
	$(BIN)/pytest -m orchestrator

lint: $(ENV)  ## Check style and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/sqlfmt --check .

soak: $(ENV)  ## Run the long tests that `make test` leaves out
	$(BIN)/pytest -m soak --capture=no

docs: $(ENV)  ## Write docs/cli.md from --help
	$(BIN)/python -m integration_tests.cli_reference > docs/cli.md

bench: $(ENV)  ## Measure speed
	PATH="$(abspath $(BIN)):$$PATH" python -m benchmarks

test-snowflake: $(ENV)  ## Run the Snowflake cases on a real account; see docs/snowflake.md
	$(BIN)/$(PYTEST) -m "snowflake and not soak" --snowflake-account

test-dbt-2: $(ENV) .venv-dbt-2/installed
	.venv-dbt-2/bin/$(PYTEST) -m "$(CORE)" --dbt=.venv-dbt-2/bin/dbt integration_tests
	.venv-dbt-2/bin/offline $(BIN)/$(PYTEST) -m "core and snowflake" --dbt=.venv-dbt-2/alone/dbt integration_tests

test-dbt-%: .venv-dbt-%/installed
	.venv-dbt-$*/bin/$(PYTEST) -m "$(CORE) and not wider"

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Shelflife needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Installing into .venv, which takes a minute or two the first time."
	@$(PYTHON) -m venv .venv
	@.venv/bin/pip install --quiet --no-deps --requirement constraints.txt --editable .
	@touch $@

$(ORCHESTRATORS): .venv-%/installed: .ci/%.txt pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement $< --editable .
	@touch $@

.venv-dbt-2/installed: pyproject.toml .ci/install-dbt-v2
	.ci/install-dbt-v2 $(PYTHON) $(@D)
	@touch $@

.venv-dbt-%/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --editable '.[dev]' $(patsubst %,'dbt-%~=$*.0',core duckdb snowflake)
	@touch $@
