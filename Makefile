PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install --quiet

.PHONY: run test lint serve bench constraints sandbox-image sgi-bench-image service-image

run: .venv/installed
	$(BIN)/sgieval grade examples/submissions.jsonl examples/sgi-bench/*.json --model demo -o grades.jsonl

# Four even on two cores, since the tests of the service mostly wait.
test: .venv/hosts
	$(BIN)/pytest -q -n 4 --dist worksteal

lint: .venv/hosts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

serve: .venv/installed
	$(BIN)/sgieval serve

bench: .venv/hosts
	$(BIN)/python -m benchmarks

DOCKER_BUILD = docker build $(BUILD_FLAGS) --file deploy/sandbox.Dockerfile

sandbox-image:
	$(DOCKER_BUILD) --build-arg BASE=$(or $(BASE),python:3.12-slim) --tag sgieval-sandbox deploy

sgi-bench-image:
	$(DOCKER_BUILD) --build-arg BASE=$(or $(BASE),python:3.10-slim) --build-arg STACK=sgi-bench \
		--tag sgieval-sandbox:sgi-bench deploy

service-image:
	docker build $(BUILD_FLAGS) --file deploy/service.Dockerfile --build-arg BASE=$(or $(BASE),python:3.12-slim) \
		--tag sgieval .

# Pins what is installed now, the `hosts` extra included. Run it after changing the dependencies in pyproject.toml.
constraints:
	$(BIN)/pip freeze --exclude-editable --exclude uv > constraints.txt

# The tools of development, the harnesses that the tests run, and the tokenizers that comes with a trainer.
.venv/hosts: .venv/installed
	$(INSTALL) --constraint constraints.txt --editable '.[dev,hosts]'
	$(INSTALL) --no-deps --upgrade --target .venv/beside-trainers tokenizers==0.23.3
	@touch $@

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sgieval needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --constraint constraints.txt --editable '.[parquet,science]'
	@touch $@
