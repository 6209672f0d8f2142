PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PROTOS := $(wildcard proto/jethro/v1/*.proto)
KERNELS := $(shell find services/engine -name '*.[ch]')
# Where `make proto` writes.
GENERATED ?= .

.PHONY: run test test-cluster test-faults lint format proto check-proto manifests clean

run: $(VENV)/.run  ## Translate an example
	$(BIN)/jethro translate examples/letter.txt --from en --to de

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(TESTS)

test-cluster: $(VENV)/.dev  ## Needs TESTCLUSTER or CONTEXT
	PYTHON=$(abspath $(BIN))/python tests/cluster/run -x -s $(TESTS)

test-faults: $(VENV)/.dev  ## Ten minutes; FAULTS="--seconds 60 --seed 2" changes that
	$(BIN)/python -m tests.faults $(FAULTS)

lint: $(VENV)/.dev check-proto
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto

format: $(VENV)/.dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

proto: $(VENV)/.dev
	$(BIN)/buf breaking proto --against proto/released.binpb
	mkdir -p $(GENERATED)/proto
	$(BIN)/buf build proto --exclude-source-info --as-file-descriptor-set --output $(GENERATED)/proto/released.binpb
	$(BIN)/python -m grpc_tools.protoc -Iproto --python_out=$(GENERATED) --grpc_python_out=$(GENERATED) \
		--plugin=$(BIN)/protoc-gen-mypy --mypy_out=quiet:$(GENERATED) \
		--plugin=$(BIN)/protoc-gen-mypy_grpc --mypy_grpc_out=quiet:$(GENERATED) $(PROTOS)

check-proto: $(VENV)/.dev
	@fresh=$$(mktemp -d) && trap 'rm -r $$fresh' EXIT && $(MAKE) -s proto GENERATED=$$fresh && \
		diff -r -x __init__.py -x __pycache__ $$fresh/jethro/v1 jethro/v1 && \
		cmp $$fresh/proto/released.binpb proto/released.binpb || { echo "Run 'make proto'."; exit 1; }

manifests:
	helm template jethro helm/jethro --namespace jethro --skip-tests --kube-version 1.30.0 > k8s/jethro.yaml

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Jethro needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt $(KERNELS) | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

# `make $(VENV)/.peers` adds what the engine is compared with, PyTorch among it.
$(VENV)/.dev $(VENV)/.peers: $(VENV)/.%: pyproject.toml constraints.txt $(KERNELS) | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@ $(VENV)/.run
