"""Builds the runtime for 64-bit Arm, and runs the operators' tests on its results, under qemu: `make arm`."""

import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import jitops
from jitops import _native

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "arm"
COMPILER = "aarch64-linux-gnu-g++"
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]

# The tests of numbers on the CPU. Those of the stand-ins have the operators that nothing else calls.
FILES = ["tests/ops", "tests/compat/test_small_modules.py", "tests/compat/test_mmcv_functions.py"]
SELECTION = ["-m", "not gpu and not compiler", "-k", "not (compile or opcheck or machinery or import)"]


def run(*command: str | Path) -> None:
    subprocess.run(command, cwd=ROOT, check=True)


def build_with(compiler: str, source: str, runtime: Path, *flags: str) -> Path:
    """Builds one end of tests/native/remote against the libjitops.so in `runtime`."""
    output = BUILD / Path(source).stem
    includes = ["-Iruntime", "-Iruntime/include"]
    linked = [f"-L{runtime}", f"-Wl,-rpath,{runtime}", "-ljitops"]
    run(compiler, "-std=c++20", "-O1", *flags, *includes, f"tests/native/remote/{source}", *linked, "-o", output)
    return output


def main(arguments: list[str]) -> int:
    if not shutil.which(COMPILER) or not shutil.which(QEMU[0]):
        sys.exit("This needs a cross compiler and qemu: apt-get install g++-aarch64-linux-gnu qemu-user")
    run("cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", "--toolchain", ROOT / "cmake" / "aarch64.cmake")
    run("cmake", "--build", BUILD)
    server = build_with(COMPILER, "serve.cpp", BUILD / "runtime")
    forwarder = build_with("c++", "forward.cpp", Path(jitops.__file__).parent / "lib", "-shared", "-fPIC")

    log = BUILD / "calls.log"
    log.write_text("")
    variables = {"LD_PRELOAD": str(forwarder), "REMOTE_RUNTIME": shlex.join([*QEMU, str(server), str(log)])}
    command = [sys.executable, "-m", "pytest", "-q", "--capture=sys", *FILES, *SELECTION, *arguments]
    tests = subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=False)

    calls, operators = Counter(log.read_text().split()), _native.report("operators")
    print(f"The Arm runtime answered {calls.total()} calls, of {len(calls)} of the {len(operators)} operators.")
    if missed := [name for name in operators if name not in calls]:
        sys.exit(f"No test called {', '.join(missed)}.")
    return tests.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
