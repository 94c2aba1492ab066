BIN := .venv/bin

.PHONY: test lint demo accuracy accuracy-long accuracy-short bench lock system byte-code

test: lint system byte-code
	$(BIN)/pytest --numprocesses=auto -m 'not alone'
	$(BIN)/pytest -m alone

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: .venv/installed
	scripts/apt-install git gcc make libc6-dev libc6-dbg valgrind
	$(BIN)/cgci demo

# The second study runs even if the first fails, and never beside it, since cgci times programs.
accuracy: system byte-code
	$(BIN)/python bench/accuracy/study.py; counts=$$?; $(BIN)/python bench/accuracy/stopwatch.py && exit $$counts

# PART=2/4 runs the second quarter.
accuracy-long: system byte-code
	$(BIN)/python bench/accuracy/long.py $(if $(PART),--part $(PART))

accuracy-short: system byte-code
	$(BIN)/python bench/accuracy/short.py

bench: system byte-code
	$(BIN)/python bench/speed/run.py $(GROUPS)

# Where PYTHONDONTWRITEBYTECODE is set, each of hundreds of starts would compile cgci again.
byte-code: .venv/installed
	$(BIN)/python -m compileall -q src

system:
	scripts/apt-install git git-lfs gcc g++ clang make cmake ccache binutils graphviz libc6-dbg valgrind
	scripts/apt-install libbenchmark-dev librust-criterion-dev meson ninja-build python3-dev
	command -v cargo >/dev/null || scripts/apt-install cargo rustc
# Ubuntu's chromium is a stub for a snap. There the page's tests use Chrome, if it is installed.
	! grep -qx ID=debian /etc/os-release || scripts/apt-install chromium

.venv/installed: pyproject.toml requirements/dev.txt
	scripts/apt-install ca-certificates python3 python3-venv
	python3 -m venv .venv
	$(BIN)/pip install --quiet --require-hashes --requirement requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# Needs uv. Add UPGRADE=--upgrade to move the pins.
COMPILE := uv pip compile --quiet --universal --python-version=3.11 --generate-hashes --no-header $(UPGRADE)
lock:
	$(COMPILE) pyproject.toml --output-file=requirements/runtime.txt
	$(COMPILE) pyproject.toml --group=dev --constraint=requirements/runtime.txt --output-file=requirements/dev.txt

include tests/e2e/e2e.mk
