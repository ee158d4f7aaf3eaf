"""Runs tests against a runtime built with sanitizers: `make sanitize`. It needs GCC."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# "compile" leaves out torch.compile and every test marked `compiler`. torch's ONNX exporter prints whole graphs, which
# would bury a sanitizer's report.
WITHOUT_COMPILER = [
    "tests/runtime",
    "tests/ops",
    "tests/authoring",
    "-k",
    "not (emulator or compile or opcheck or mmcv or onnx)",
]
# Tests that need a C++ compiler are slow, so only these two groups of them run. The first takes varied sources through
# the preprocessor and the splitter, and the second makes varied calls into built extensions.
FRONT_END = [
    *(f"tests/authoring/test_load{part}.py" for part in ("", "_macros", "_sources", "_variables")),
    "tests/extension/test_preprocessor.py",
]
EXTENSIONS = [
    "tests/public/test_built_module.py",
    *(f"tests/extension/test_{part}.py" for part in ("bindings", "kernels", "specialisation")),
]

# The flags, the sanitizer's library, and the arguments of each run of pytest.
RUNS = {
    "address": (
        "-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS",
        "libasan.so",
        [FRONT_END, EXTENSIONS, WITHOUT_COMPILER],
    ),
    "thread": ("-fsanitize=thread", "libtsan.so", [["tests/runtime/test_concurrency.py", "-k", "threads"]]),
}


def library(name: str) -> str:
    return subprocess.check_output(["c++", f"-print-file-name={name}"], text=True).strip()


def passes(name: str) -> bool:
    flags, sanitizer, selections = RUNS[name]
    folder = ROOT / "build" / f"sanitize-{name}"
    settings = [
        f"build-dir={folder / 'cmake'}",
        f"cmake.define.CMAKE_CXX_FLAGS={flags}",
        "cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O1 -g1",
        "install.strip=false",
    ]
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--upgrade", "--target", str(folder / "site")]
    subprocess.run([sys.executable, "-m", "pip", *install, *(f"-C{each}" for each in settings), ROOT], check=True)
    variables = {
        "PYTHONPATH": str(folder / "site"),
        # The sanitizer must come first, and must find the exceptions of libstdc++ when it starts.
        "LD_PRELOAD": f"{library(sanitizer)} {library('libstdc++.so')}",
        "ASAN_OPTIONS": "detect_leaks=0",
        "TSAN_OPTIONS": "die_after_fork=0 ignore_noninstrumented_modules=1",
    }
    # With the GPU hidden, the extensions' GPU tests run in the emulator, and other GPU tests are skipped.
    environment = os.environ | variables | {"CUDA_VISIBLE_DEVICES": ""}
    pytest = [sys.executable, "-m", "pytest", "-q", "--capture=sys"]
    runs = [subprocess.run([*pytest, *tests], cwd=ROOT, env=environment, check=False) for tests in selections]
    return all(run.returncode == 0 for run in runs)


if __name__ == "__main__":
    results = [passes(name) for name in sys.argv[1:] or RUNS]
    sys.exit(0 if all(results) else 1)
