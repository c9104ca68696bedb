PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check

# An editable install is never compiled, so pip need not fetch the compiler.
export NETGLASS_COMPILE := 0
export ORT_DISABLE_TELEMETRY ?= 1

.PHONY: demo test quick lint bench fuzz limits lock generate flatc chromium firefox screenshot

# The demo installs only what a user needs, in an environment of its own.
demo: .venv-demo/.installed
ifdef MODEL
	.venv-demo/bin/netglass view "$(MODEL)"
else
	@mkdir -p out
	.venv-demo/bin/python -m netglass.build.example out/example.onnx
	.venv-demo/bin/netglass view out/example.onnx
endif

test: lint flatc chromium firefox
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

quick: .venv/.installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal \
		-m "not (slow or browser or install)"

# An oracle for the ESP-DL writer. Where it can't be installed, its test skips and says so.
flatc:
	@command -v flatc >/dev/null || (apt-get update -qq && apt-get install -qq flatbuffers-compiler) \
		>/dev/null 2>&1 || echo "flatc is missing: install flatbuffers-compiler to run its test"

# The viewer's tests drive the browsers on the PATH.
chromium:
	@command -v chromium >/dev/null || (apt-get update -qq && apt-get install -qq chromium) \
		>/dev/null 2>&1 || echo "chromium is missing: put it on the PATH to run the viewer's tests"

firefox:
	@command -v firefox-esr >/dev/null || (apt-get update -qq && apt-get install -qq firefox-esr) \
		>/dev/null 2>&1 || echo "firefox-esr is missing: put it on the PATH to run its tests"

lint: .venv/.installed node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	npm run --silent lint

bench: .venv/.installed
ifdef ARGS
	$(BIN)/python -m benchmarks $(ARGS)
else
	@status=0; for part in benchmarks benchmarks.viewing benchmarks.growth benchmarks.remote \
		benchmarks.crossings; \
		do $(BIN)/python -m $$part || status=1; done; exit $$status
endif

fuzz: .venv/.installed
	$(BIN)/python $(INSTALL) atheris==3.0.0
	$(BIN)/python -m fuzz $(ARGS)
ifndef ARGS
	$(BIN)/python -m fuzz.page
endif

limits: .venv/.installed
	$(BIN)/python -m tools.limits $(ARGS)

generate: .venv/.installed
	$(BIN)/python -m tools.generate_ops
	$(BIN)/python -m tools.generate_runtime
	$(BIN)/python -m tools.generate_reference
	$(BIN)/python -m tests.project.surface
	$(BIN)/python -m tools.generate_page

screenshot: .venv/.installed
	$(BIN)/python -m tools.screenshot

lock: .venv/.installed
	$(BIN)/python $(INSTALL) uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev pyproject.toml --output-file requirements-dev.txt

.venv/.installed: pyproject.toml requirements-dev.txt requirements-targets.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --requirement requirements-dev.txt
	$(BIN)/python $(INSTALL) --no-deps --requirement requirements-targets.txt --editable .
# Tests use only its generated FlatBuffers classes, so PyTorch and its older onnx stay out.
	$(BIN)/python $(INSTALL) --no-deps --ignore-requires-python esp-ppq==1.3.12
# Many tests start Python, which would compile the package anew if it may not write bytecode.
	$(BIN)/python -m compileall -q src
	@touch $@

node_modules/.installed: package.json package-lock.json
	@command -v npm >/dev/null || (apt-get update -qq && apt-get install -qq npm) >/dev/null
	npm ci --silent --no-audit --no-fund
	@touch $@

.venv-demo/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python $(INSTALL) --editable .
	@touch $@
