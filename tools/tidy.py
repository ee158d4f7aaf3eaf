"""Runs clang-tidy on all C and C++ code: `python tools/tidy.py BUILD_FOLDER`."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Only jitops' own preprocessor reads these, and their macros would break every other file.
PREPROCESSOR_ONLY = ("shims/predefined.cuh", "shims/assert.cuh", "authoring/cxx20.cuh")
# These imitate old extensions, faults and all, or may never change.
IMITATIONS = ("tests/extension/fixtures", "tests/packages", "tests/public/built", "examples/legacy_extension")


def commands(build: Path) -> list[list[str]]:
    standalone = ["--", "-std=c++20", "-Wall", "-Wextra", "-Wno-missing-field-initializers"]
    packages = Path(sysconfig.get_path("purelib"))

    # The binding is built as one unit, so its files are not in the build's database.
    binding = [*standalone, f"-I{ROOT}/runtime/include", f"-I{ROOT}/runtime/api", f"-I{ROOT}/runtime"]
    pybind11 = [f"-isystem{folder}" for folder in (packages / "pybind11/include", sysconfig.get_path("include"))]
    binding += pybind11
    tests = [*standalone, f"-I{ROOT}/runtime", f"-I{ROOT}/runtime/include"]
    tests += [f"-isystem{folder}" for folder in packages.glob("nvidia/*/include")]

    # Kernels are checked as the emulator compiles them.
    names = [path.relative_to(ROOT / "kernels_src").as_posix() for path in _files("kernels_src", "cuh", "h")]
    names = ["emulator/builtins.cuh", *(name for name in names if name not in PREPROCESSOR_ONLY)]
    kernels = _unit(build / "all_kernels.cpp", names)

    # The host's shims must stay C++17. Their folder is put together from two.
    includes = [f"-I{ROOT}/runtime", f"-I{ROOT}/kernels_src"]
    # A header with no guard is part of another's text.
    headers = [path for path in _files("runtime/shims", "h") if "#pragma once" in path.read_text()]
    # This one replaces the look-alike, so it cannot share a unit with it.
    real_pybind11 = headers.pop(headers.index(ROOT / "runtime/shims/python/real_pybind11.h"))
    shims = _unit(build / "all_shims.cpp", ["shims/support/all.cpp", *headers])
    with_real = ["-DJITOPS_REAL_PYBIND11", "-DJITOPS_INSTANCE=template"]
    with_pybind11 = _unit(build / "real_pybind11.cpp", [real_pybind11])

    # torch's headers are slow to parse, so all that uses them is one unit. The adapter must stay C++17.
    with_torch = _files("tests/cpp", "cpp") + _files("examples", "cpp")
    adapter = _unit(build / "all_with_torch.cpp", with_torch)
    (build / "calls.inc").write_text("")  # the adapter's tests generate it
    public = f"-I{ROOT}/runtime/include"
    torch = [f"-isystem{packages}/torch/{folder}" for folder in ("include", "include/torch/csrc/api/include")]

    return [
        [adapter, *standalone, "-Wpre-c++20-compat-pedantic", public, f"-I{build}", f"-I{build}/include", *torch],
        [shims, *standalone, "-std=c++17", *includes],
        [with_pybind11, *standalone, "-std=c++17", *with_real, *includes, *pybind11],
        *(
            [str(path), "--", "-std=c99", "-Wall", "-Wextra", public]
            for path in _files("examples", "c") + _files("tests", "c")
        ),
        [str(ROOT / "benchmarks/mmcv_host.cpp"), *standalone, f"-isystem{packages}/mmcv/ops/csrc/common"],
        *([str(path), *binding] for path in _files("python/binding", "cpp")),
        *([str(path), "-p", str(build)] for path in _files("runtime", "cpp") if "shims" not in path.parts),
        *([str(path), *tests] for path in _files("tests", "cpp") if path not in with_torch),
        [kernels, *standalone, f"-I{ROOT}/kernels_src"],
    ]


def _files(folder: str, *extensions: str) -> list[Path]:
    paths = [path for extension in extensions for path in (ROOT / folder).rglob(f"*.{extension}")]
    return sorted(path for path in paths if not path.relative_to(ROOT).as_posix().startswith(IMITATIONS))


def _unit(path: Path, files: Iterable[object]) -> str:
    path.write_text("".join(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files))
    return str(path)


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
