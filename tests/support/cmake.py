"""Builds CMake projects, and runs what they make."""

import os
import shutil
import subprocess
import sys


def run(*command, status=0, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=800, check=False)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def build(source, folder, **settings):
    """With no build type, and so at -O0."""
    generator = ["-GNinja"] if shutil.which("ninja") else []
    run("cmake", *generator, "-S", source, "-B", folder, *(f"-D{name}={value}" for name, value in settings.items()))
    run("cmake", "--build", folder, "--parallel", str(min(len(os.sched_getaffinity(0)), 8)))
    return folder


def wheels_cmake_dir():
    return run(sys.executable, "-m", "jitops", "config", "--cmake-dir").stdout.removesuffix("\n")
