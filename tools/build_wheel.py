"""Builds the release wheel into dist/: one manylinux file for every supported Python. Run `make wheel`.

It needs micromamba, mamba or conda, which fetches each Python and a compiler that targets glibc 2.17.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build" / "release"
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
PLATFORM = "manylinux_2_17_x86_64"


def run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, check=True, env=os.environ | variables)


def environment(name: str, *packages: str) -> Path:
    """The bin folder of a conda-forge environment, which is made on first use."""
    prefix = WORK / name
    if not (prefix / "complete").exists():
        installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
        if installer is None:
            sys.exit("The release wheel needs micromamba, mamba or conda on PATH.")
        run(
            installer,
            "create",
            "--quiet",
            "--yes",
            "--prefix",
            prefix,
            "--override-channels",
            "-c",
            "conda-forge",
            *packages,
        )
        (prefix / "complete").touch()
    return prefix / "bin"


def build(folder: Path) -> Path:
    """Builds and unpacks a wheel that holds a binding for each Python."""
    compiler = environment("compiler", "gxx_linux-64=13", "sysroot_linux-64=2.17") / "x86_64-conda-linux-gnu-g++"
    interpreters = [str(environment(f"python{version}", f"python={version}") / "python") for version in PYTHONS]
    settings = [f"build-dir={WORK / 'cmake'}", f"cmake.define.JITOPS_INTERPRETERS={';'.join(interpreters)}"]
    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--no-build-isolation",
        "-w",
        folder,
        *(f"-C{each}" for each in settings),
        ROOT,
        CXX=str(compiler),
    )
    run(sys.executable, "-m", "wheel", "unpack", "--dest", folder / "unpacked", next(folder.glob("*.whl")))
    return next((folder / "unpacked").iterdir())


def remove_toolchain_paths(package: Path) -> None:
    """conda's compiler writes its own folder into every library's search path."""
    run("patchelf", "--remove-rpath", package / "lib" / "libjitops.so")
    for binding in package.glob("_native.*.so"):
        run("patchelf", "--set-rpath", "$ORIGIN/lib", binding)


def pack(unpacked: Path) -> Path:
    """The tag names each Python and ABI: py3-none would also match those with no binding, free-threaded ones too."""
    manifest = next(unpacked.glob("*.dist-info")) / "WHEEL"
    lines = [line for line in manifest.read_text().splitlines() if line and not line.startswith("Tag:")]
    names = [f"cp{version.replace('.', '')}" for version in PYTHONS]
    lines += [f"Tag: {python}-{abi}-{PLATFORM}" for python in names for abi in names]
    manifest.write_text("\n".join(lines) + "\n")
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", unpacked.parent, unpacked)
    return next(unpacked.parent.glob("*.whl"))


def audit(wheel: Path) -> None:
    report = subprocess.run(["auditwheel", "show", wheel], check=True, stdout=subprocess.PIPE, text=True).stdout
    print(report)
    if f'following platform tag: "{PLATFORM}"' not in " ".join(report.split()):
        sys.exit(f"auditwheel does not find the wheel to be {PLATFORM}.")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        unpacked = build(Path(folder))
        remove_toolchain_paths(unpacked / "jitops")
        wheel = pack(unpacked)
        audit(wheel)
        for version in PYTHONS:
            python = environment(f"python{version}") / "python"
            run(python, "-B", "-c", "from jitops import ops", PYTHONPATH=str(unpacked))
        (ROOT / "dist").mkdir(exist_ok=True)
        print(shutil.copy(wheel, ROOT / "dist"))


if __name__ == "__main__":
    main()
