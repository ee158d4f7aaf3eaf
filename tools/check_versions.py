"""Builds an extension with `jitops install` and `jitops wheel`, and runs each under the oldest and the newest Python
and torch: `make versions`.

It needs the release wheel, and micromamba, mamba or conda. The environments are kept in build/release, and take 8 GB.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from build_wheel import PYTHONS, ROOT, audit, environment, run
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile

EXAMPLES = ROOT / "examples"
SYSTEM_LIBRARIES = {"ld-linux-x86-64", "libc", "libdl", "libgcc_s", "libm", "libpthread", "libstdc++"}
DESCRIBE = "import platform, torch; print(f'Python {platform.python_version()}, torch {torch.__version__}')"


def oldest() -> Path:
    """conda-forge picks a small build of torch where there is no GPU."""
    return environment("oldest", f"python={PYTHONS[0]}", "pytorch=2.4.1", "numpy", "uv") / "python"


def newest() -> Path:
    """conda-forge's torch lags behind PyPI's."""
    python = environment("newest", f"python={PYTHONS[-1]}", "uv") / "python"
    install(python, "--upgrade-package=torch", "torch", "numpy", "pip", "setuptools")
    return python


def install(python: Path, *arguments: str | Path) -> None:
    run(python.with_name("uv"), "pip", "install", "--quiet", "--python", python, *arguments)


def output_of(python: Path, program: str) -> str:
    return subprocess.run([python, "-c", program], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def build(python: Path, folder: Path) -> Path:
    """Installs the example in a folder of its own, and leaves neither its sources nor the build's cache."""
    target = folder / "installed"
    with tempfile.TemporaryDirectory() as scratch:
        sources = shutil.copytree(EXAMPLES / "legacy_extension", Path(scratch, "sources"))
        options = [f"--target={target}", "--no-deps", "--quiet"]
        run(python, "-m", "jitops", "install", sources, *options, JITOPS_CACHE_DIR=f"{scratch}/cache")
    return target


def build_wheel(python: Path, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        sources = shutil.copytree(EXAMPLES / "legacy_extension", Path(scratch, "sources"))
        run(python, "-m", "jitops", "wheel", sources, "-w", folder, "--quiet", JITOPS_CACHE_DIR=f"{scratch}/cache")
    (wheel,) = folder.glob("*-cp310-abi3-manylinux_2_17_*.whl")
    return wheel


def check_wheel(pythons: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(f"Building a wheel under {output_of(pythons[-1], DESCRIBE)}:", flush=True)
        wheel = build_wheel(pythons[-1], Path(folder))
        audit(wheel)
        for place, python in enumerate(pythons):
            install(python, "--no-deps", f"--target={folder}/{place}", wheel)
            check_results(python, Path(folder, str(place)))
    print("The same wheel ran under both.")


def check_libraries(module: Path) -> None:
    with module.open("rb") as file:
        (section,) = (each for each in ELFFile(file).iter_sections() if isinstance(each, DynamicSection))
        needed = sorted(vars(tag)["needed"] for tag in section.iter_tags("DT_NEEDED"))
    print(f"  It needs {', '.join(needed)}.")
    if others := [name for name in needed if name.partition(".so")[0] not in SYSTEM_LIBRARIES]:
        sys.exit(f"{module.name} must need only the system's C and C++ libraries, and not {', '.join(others)}.")


def module_hashes(target: Path) -> dict[Path, str]:
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in target.rglob("*.so")}


def check_results(python: Path, target: Path) -> None:
    has_gpu = output_of(python, "import torch; print(torch.cuda.is_available())") == "True"
    print(f"{output_of(python, DESCRIBE)}, {'on the GPU' if has_gpu else 'emulated'}:", flush=True)
    emulate = [] if has_gpu else ["-m", "jitops", "emulate"]
    with tempfile.TemporaryDirectory() as cache:
        run(python, *emulate, EXAMPLES / "check_voxel_pool.py", PYTHONPATH=str(target), JITOPS_CACHE_DIR=cache)


def parse_wheel() -> Path:
    parser = argparse.ArgumentParser(description=__doc__)
    latest = max((ROOT / "dist").glob("jitops-*.whl"), key=os.path.getmtime, default=None)
    parser.add_argument("wheel", nargs="?", type=Path, default=latest, help="default: the latest in dist/")
    wheel: Path | None = parser.parse_args().wheel
    if wheel is None or not wheel.is_file():
        parser.error(f"found no {wheel or 'wheel in dist/'}; `make wheel` builds one")
    return wheel


def main() -> None:
    wheel = parse_wheel()
    os.environ.pop("PYTHONPATH", None)  # it could hide the wheel's jitops
    pythons = [oldest(), newest()]
    for python in pythons:
        install(python, "--reinstall-package=jitops", f"{wheel}[compiler]")

    with tempfile.TemporaryDirectory() as folder:
        print(f"Building under {output_of(pythons[0], DESCRIBE)}:", flush=True)
        target = build(pythons[0], Path(folder))
        built = module_hashes(target)
        ((module, digest),) = built.items()
        print(f"  {module.relative_to(target)} has SHA-256 {digest}.")
        check_libraries(module)
        for python in pythons:
            check_results(python, target)
            if module_hashes(target) != built:
                sys.exit(f"{module.name} was rebuilt.")
    print("The same file ran under both.")
    check_wheel(pythons)


if __name__ == "__main__":
    main()
