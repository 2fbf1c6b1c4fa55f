# Every target sets up what it needs: uv in .tools/, the project in .venv/.
UV := .tools/uv/bin/uv
BIN := .venv/bin
READY := .venv/.ready
FAULTS := tests/faults tests/fuzz tests/simulation
# Or every test process of every target would compile the project and its tests again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-faults test-tools test-real lint wheel conda check bench picture pins

demo: $(READY)
	$(BIN)/loopboard demo $(ARGS)

test: $(READY)
	@sh .ci/need tmux tmux
	$(BIN)/pytest -n 4 -q -m 'not tools' $(addprefix --ignore=,$(FAULTS)) $(ARGS)

test-faults: $(READY)
	$(BIN)/pytest -n 4 -q -m 'not tools' $(FAULTS) $(ARGS)

test-tools: $(READY)
	@sh .ci/need tmux tmux
	@[ "$$(uname)" != Linux ] || sh .ci/need bwrap bubblewrap
	$(BIN)/pytest -n 4 -q -m tools $(ARGS)

test-real: $(READY)
	sh .ci/need-cluster
	$(BIN)/pytest -q tests/real $(ARGS)

lint: $(READY)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: $(UV)
	UV=$(abspath $(UV)) bash .ci/try-wheel

conda:
	bash .ci/try-conda

check: lint test test-faults test-tools test-real wheel conda

bench: $(READY)
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(ARGS)

picture: $(READY)
	PYTHONPATH=tests $(BIN)/python -m support.picture docs/board.svg

pins: $(UV)
	$(UV) pip compile -q pyproject.toml --group dev --universal --upgrade --no-header --no-annotate -o .ci/requirements.txt

$(READY): $(UV) pyproject.toml .ci/requirements.txt
	$(UV) venv -q --allow-existing --python '>=3.11' .venv
	$(UV) pip install -q --compile-bytecode --python .venv -r .ci/requirements.txt -e .
	@touch $@

$(UV):
	python3 -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv
