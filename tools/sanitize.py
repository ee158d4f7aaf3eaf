"""Runs tests against a runtime built with sanitizers: `make sanitize`. It needs GCC."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The flags, the sanitizer's library, and pytest's arguments.
RUNS = {
    "address": (
        "-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS",
        "libasan.so",
        ["tests/runtime", "tests/ops", "tests/authoring", "-k", "not (emulator or compile or opcheck or mmcv)"],
    ),
    "thread": ("-fsanitize=thread", "libtsan.so", ["tests/runtime/test_concurrency.py", "-k", "threads"]),
}


def library(name: str) -> str:
    return subprocess.check_output(["c++", f"-print-file-name={name}"], text=True).strip()


def passes(name: str) -> bool:
    flags, sanitizer, tests = RUNS[name]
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
    command = [sys.executable, "-m", "pytest", "-q", "--capture=sys", "-m", "not gpu", *tests]
    return subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=False).returncode == 0


if __name__ == "__main__":
    results = [passes(name) for name in sys.argv[1:] or RUNS]
    sys.exit(0 if all(results) else 1)
