"""Extensions from PyPI, built unedited, then checked by their file in checks/ on a GPU or in the emulator.

`make packages` takes all of them. The default run takes the few that are quick.
"""

import os
from pathlib import Path

import pytest
import torch

from benchmarks.extensions import sources

QUICK = {"sam2", "spatial-correlation-sampler", "torch-linear-assignment"}

# The packages' own tests, which run before ours.
OWN_TESTS = {
    # Its test_pdf.py compares two formulas that agree only for some random numbers.
    "nerfacc": [f"tests/test_{subject}.py" for subject in ("camera", "grid", "pack", "rendering", "scan")],
    "qtorch": [f"test/test_{subject}.py" for subject in ("backward", "device", "random", "relation")],
    "warp-rnnt": ["warp_rnnt/test.py"],
}

# What a package's setup.py or its Python imports, beyond our own test requirements. Each is installed with no
# dependencies, beside the package. With no network, name a folder of wheels in PIP_FIND_LINKS.
REQUIREMENTS = {
    "inplace-abn": ["setuptools-scm==8.3.1"],
    "transformers": [
        *("huggingface-hub==0.36.0", "tokenizers==0.19.1", "regex", "safetensors"),
        *("requests", "certifi", "charset-normalizer", "idna", "urllib3"),
    ],
}


@pytest.mark.compiler
@pytest.mark.parametrize("name", [name for name in sources.PACKAGES if name in QUICK or os.environ.get("ALL_PACKAGES")])
def test_package(name, machine):
    package, target = sources.PACKAGES[name], machine.folder / "installed"
    search_path = [target, *sources.import_path(package, machine.folder / "setuptools"), sources.ROOT / "tests"]
    machine.variables = package.variables | {
        "PYTHONPATH": os.pathsep.join(map(str, [*search_path, *filter(None, [os.environ.get("PYTHONPATH")])])),
        "TORCH_EXTENSIONS_DIR": machine.folder / "loaded",
    }
    beside = ["--no-deps", "--no-compile", "--target", target]
    if name in REQUIREMENTS:
        machine.finish(machine.start(["-m", "pip", "install", *REQUIREMENTS[name], *beside]))
    installer = "pip" if package.file.endswith(".whl") else "jitops"  # a wheel's sources are built by load()
    machine.finish(machine.start(["-m", installer, "install", sources.archive(package), "--no-index", *beside]))

    source = sources.unpack(package, machine.folder / "source") if name in OWN_TESTS else None
    own_tests = [(source / file).rename(machine.folder / Path(file).name) for file in OWN_TESTS.get(name, [])]
    checks = Path(__file__).parent / "checks" / f"{name.lower().replace('-', '_')}.py"
    settings = ["-c", os.devnull, "--rootdir=.", "--noconftest", "-p", "no:cacheprovider", "-p", "packages.plugin"]
    command = ["-m", "pytest", "-q", "--tb=short", "--disable-warnings", *settings, *own_tests, checks]
    # Other installed plugins would take longer to import than the checks take to run.
    machine.variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    if not torch.cuda.is_available():
        # warp-rnnt's test_calls checks nothing, and takes the emulator a minute.
        command = ["-m", "jitops", "emulate", *command, "-k", "not test_calls"]
    print(machine.finish(machine.start(command)).stdout)
