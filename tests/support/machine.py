"""Fresh processes, since the runtime reads its settings and opens its libraries once."""

import json
import os
import site
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def nvrtc_path(version):
    """12 or 13, or "12.0" for the oldest, which the Makefile installs apart since pip keeps one of each package."""
    folders = [ROOT / "build" / "nvrtc-12.0"] if version == "12.0" else site.getsitepackages()
    for folder in folders:
        for path in Path(folder).glob(f"nvidia/*/lib/libnvrtc.so.{int(float(version))}"):
            return str(path)
    pytest.skip(f"NVRTC {version} is not installed")


def build_mock_driver(folder):
    source = ROOT / "tests" / "native" / "mock_driver.cpp"
    command = ["c++", "-std=c++20", "-shared", "-fPIC", f"-I{ROOT / 'runtime'}", source, "-o", folder / "libcuda.so.1"]
    subprocess.run(command, check=True)
    return folder


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.executable = sys.executable
        self.cache = folder / "cache"
        self.driver_log = folder / "driver.log"
        self.variables = {"JITOPS_CACHE_DIR": str(self.cache), "JITOPS_LOG": "1"}

    def start(self, arguments, **variables):
        """Starts Python. A variable set to None is removed."""
        search_path = os.pathsep.join(filter(None, [str(ROOT / "tests"), os.environ.get("PYTHONPATH")]))
        merged = os.environ | {"PYTHONPATH": search_path, "TORCH_CUDA_ARCH_LIST": None} | self.variables | variables
        return subprocess.Popen(
            [self.executable, *map(str, arguments)],
            env={name: str(value) for name, value in merged.items() if value is not None},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, status=0):
        try:
            out, err = process.communicate(timeout=800)
        finally:
            process.kill()
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(process.args, status, out, err)

    def python(self, program, status=0, **variables):
        return self.finish(self.start(["-c", textwrap.dedent(program)], **variables), status)

    def jitops(self, *arguments, status=0, **variables):
        return self.finish(self.start(["-m", "jitops", *arguments], **variables), status)

    def pool(self, arguments="", status=0, **variables):
        """Makes one roi_align call on an imaginary GPU, and returns what the process wrote to stderr."""
        return self.python(f"from support.c_api import pool; pool({arguments})", status, **variables).stderr

    def entries(self, **variables):
        return json.loads(self.jitops("cache", "list", "--json", **variables).stdout)

    def driver_calls(self):
        return self.driver_log.read_text().splitlines() if self.driver_log.exists() else []
