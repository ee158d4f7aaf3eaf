"""Runs clang-tidy on all C and C++ code: `python tools/tidy.py BUILD_FOLDER`."""

import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def commands(build: Path) -> list[list[str]]:
    standalone = ["--", "-std=c++20", "-Wall", "-Wextra", "-Wno-missing-field-initializers"]
    packages = Path(sysconfig.get_path("purelib"))

    # The binding is built as one unit, so its files are not in the build's database.
    binding = [*standalone, f"-I{ROOT}/runtime/include", f"-I{ROOT}/runtime/api"]
    binding += [f"-isystem{folder}" for folder in (packages / "pybind11/include", sysconfig.get_path("include"))]
    tests = [*standalone, f"-I{ROOT}/runtime", *(f"-isystem{folder}" for folder in packages.glob("nvidia/*/include"))]

    # Kernels are checked as the emulator compiles them.
    kernels = build / "all_kernels.cpp"
    names = [
        "emulator/builtins.cuh",
        *(str(path.relative_to(ROOT / "kernels_src")) for path in _files("kernels_src", "cuh")),
    ]
    kernels.write_text("".join(f'#include "{name}"\n' for name in names))

    # torch's headers are slow to parse, so all that uses them is one unit. The adapter must stay C++17.
    with_torch = _files("tests/cpp", "cpp") + _files("examples", "cpp")
    adapter = build / "all_with_torch.cpp"
    adapter.write_text("".join(f'#include "{path}"  // NOLINT(bugprone-suspicious-include)\n' for path in with_torch))
    public = f"-I{ROOT}/runtime/include"
    torch = [f"-isystem{packages}/torch/{folder}" for folder in ("include", "include/torch/csrc/api/include")]

    return [
        [str(adapter), *standalone, "-Wpre-c++20-compat-pedantic", public, *torch],
        *(
            [str(path), "--", "-std=c99", "-Wall", "-Wextra", public]
            for path in _files("examples", "c") + _files("tests", "c")
        ),
        [str(ROOT / "benchmarks/mmcv_host.cpp"), *standalone, f"-isystem{packages}/mmcv/ops/csrc/common"],
        *([str(path), *binding] for path in _files("python/binding", "cpp")),
        *([str(path), "-p", str(build)] for path in _files("runtime", "cpp")),
        *([str(path), *tests] for path in _files("tests", "cpp") if path not in with_torch),
        [str(kernels), *standalone, f"-I{ROOT}/kernels_src"],
    ]


def _files(folder: str, extension: str) -> list[Path]:
    return sorted((ROOT / folder).rglob(f"*.{extension}"))


def passes(arguments: list[str]) -> bool:
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, commands(Path(sys.argv[1]).resolve())))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
