# Every target sets up what it needs in .venv. The machine needs Python 3.10+ and a C++20 compiler.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

CPP_FILES = $(shell find runtime kernels_src python tests examples benchmarks -name '*.c' -o -name '*.cpp' -o -name '*.hpp' -o -name '*.h' -o -name '*.cuh')

.PHONY: demo test slow packages benchmark sweep nvcc-builds sanitize fuzz arm lint format wheel versions oldest compiler install

demo: install .venv/demo.installed
	$(BIN)/python examples/demo.py $(ARGS)

test: install .venv/test.installed build/nvrtc-12.0
	$(BIN)/pytest -n auto --maxprocesses 8 --dist loadgroup $(ARGS)

# The tests that compile every kernel once more, for which CI has no time.
slow: install .venv/test.installed
	SLOW_TESTS=1 $(BIN)/pytest -n auto --maxprocesses 4 -m slow $(ARGS)

# Builds and checks every pinned extension from PyPI. SDIST_DIR names a folder that already has their sources.
packages: install .venv/test.installed
	ALL_PACKAGES=1 $(BIN)/pytest -n auto --maxprocesses 8 tests/packages $(ARGS)
	ALL_PACKAGES=1 $(BIN)/pytest -n auto --maxprocesses 4 tests/compat/test_transformers.py

benchmark: install .venv/test.installed .venv/benchmark.installed
	$(BIN)/python -m benchmarks $(ARGS)

sweep: install .venv/test.installed .venv/benchmark.installed
	$(BIN)/python -m benchmarks.sweep $(ARGS)

# The peers of the benchmark's extension rows. It would otherwise build them itself, one at a time.
nvcc-builds: .venv/test.installed
	$(BIN)/python -m benchmarks.extensions $(ARGS)

sanitize: install .venv/test.installed
	$(BIN)/python tools/sanitize.py $(ARGS)

# Fuzzes the preprocessor and the splitter, for 20 minutes each. It needs clang 16 or later, with libFuzzer.
fuzz: .venv/build.installed
	$(BIN)/python tools/fuzz.py $(ARGS)

# Cross-builds the runtime for aarch64, and checks every operator under qemu. It needs g++-aarch64-linux-gnu and qemu-user.
arm: install .venv/test.installed
	$(BIN)/python tools/check_arm.py $(ARGS)

lint: install .venv/test.installed .venv/lint.installed
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/python tools/tidy.py build/dev

format: .venv/lint.installed
	$(BIN)/clang-format -i $(CPP_FILES)
	$(BIN)/ruff format .

wheel: .venv/release.installed
	$(BIN)/python tools/build_wheel.py

# Runs one built extension under the oldest and newest Python and torch. ARGS names a wheel, if not that of `make wheel`.
versions: .venv/release.installed
	$(BIN)/python tools/check_versions.py $(ARGS)

# Runs the tests that depend on their versions under the oldest Python, torch and NVRTC. It needs micromamba or conda.
oldest: build/nvrtc-12.0
	$(PYTHON) tools/check_oldest.py $(ARGS)

# Checks the extra `compiler`: on a machine that has no other, and then against the tests of extensions.
compiler: install .venv/test.installed .venv/compiler.installed
	$(BIN)/python tools/check_without_compiler.py
	CXX=ziglang ZIG_GLOBAL_CACHE_DIR=$(CURDIR)/build/zig $(BIN)/pytest -n auto --maxprocesses 8 --dist loadgroup tests/extension $(ARGS)

# The build folder is kept, so this recompiles only what changed.
install: .venv/build.installed
	$(BIN)/pip install --quiet --no-build-isolation -C build-dir=build/dev \
		-C cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON .

# In a folder of its own, since an environment holds one version of each package.
build/nvrtc-12.0: | .venv/created
	$(BIN)/pip install --quiet --no-deps --target $@ --group oldest-nvrtc

.venv/%.installed: pyproject.toml | .venv/created
	$(BIN)/pip install --quiet --group $*
	touch $@

.venv/created:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	touch $@
